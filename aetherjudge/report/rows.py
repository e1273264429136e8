"""Figures that set estimates in rows, each with its interval and its value written beside it."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aetherjudge.bench.results import Summary
from aetherjudge.judge.criteria import COUNTED, Criteria
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.phrases import opening
from aetherjudge.report.chart import BLUE, INK, MUTED, VERMILION, Chart, chart
from aetherjudge.report.wording import cost_unit, cpu_is_dearer, figure
from aetherjudge.stats.intervals import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ELO = "Elo"
_LINE_INCHES = 0.17
_USUAL = Terms()


@dataclass(frozen=True)
class Column:
    """One panel, with an estimate for each row."""

    heading: str
    estimates: Sequence[Estimate | None]
    written: Callable[[float], str]
    gate: float | None = None
    """For a cost, the most that it may be. A column without one holds gains, which are set against 0."""

    def colour(self, each: Estimate) -> str:
        """Blue if the whole interval is on the good side of the line, and red if it is on the bad side."""
        if each.low is None or each.high is None:
            return MUTED
        over, under = (BLUE, VERMILION) if self.gate is None else (VERMILION, BLUE)
        line = self.gate or 0
        return over if each.low > line else under if each.high < line else MUTED


def gains(measure: str, words: str, estimates: Sequence[Estimate | None]) -> Column:
    """A column of mean gains. Counts are given for 100 pairs, which spares the reader small fractions."""
    if measure not in COUNTED:
        return Column(f"{opening(words)} a pair", estimates, lambda value: figure(value, "+"))
    scaled = [
        each and Estimate(100 * each.value, each.low and 100 * each.low, each.high and 100 * each.high)
        for each in estimates
    ]
    return Column(f"{opening(words)} in 100 pairs", scaled, _tenths)


def costs(
    summaries: Sequence[Summary], deciding: Summary, criteria: Criteria, terms: Terms = _USUAL
) -> list[Column]:
    """A column of cost ratios in the unit that gates the deciding bench, and in CPU time if dearer."""
    cost = deciding.cost
    units = [*filter(None, [cost.unit]), *["cpu"] * cpu_is_dearer(cost)]
    each_decision = " a decision" * (cost.basis == "per_decision")
    return [
        Column(
            "Cost" if unit == "given" else f"Cost in {cost_unit(unit, terms)}{each_decision}",
            [each.cost.ratios.of(unit) for each in summaries],
            times,
            criteria.cost_limit,
        )
        for unit in units
    ]


def times(ratio: float) -> str:
    return f"{ratio:.2f}×"


def span(column: Column, rows: slice = slice(None)) -> str:
    """For a title: the least and the greatest value of some rows, or the one value that they have."""
    values = [each.value for each in column.estimates[rows] if each]
    return " to ".join(dict.fromkeys(map(column.written, (min(values), max(values))))) if values else "n/a"


def told(gain: Column, cost: Sequence[Column], rows: slice = slice(None), aside: str = "") -> str:
    """A title that gives the gain and the cost of some rows, with any `aside` between them."""
    nouns = ("steps", "CPU time") if cost[1:] else ("cost",)
    prices = [f"{span(each, rows)} the {noun}" for each, noun in zip(cost, nouns, strict=False)]
    price = f", at {' and '.join(prices)}" if prices else ""
    unit = ELO if gain.heading == ELO else gain.heading[0].lower() + gain.heading[1:]
    return f"{span(gain, rows)} {unit}{aside}{price}"


def in_rows(
    name: str,
    title: str,
    caption: str,
    labels: Sequence[str],
    columns: Sequence[Column],
    bold: int | None = None,
) -> Chart:
    """Draw the columns side by side. The row numbered `bold` is the one that the verdict rests on."""
    lines = max(label.count("\n") + 1 for label in labels)
    with chart(name, title, caption, 0.75 + len(labels) * (0.07 + lines * _LINE_INCHES)) as made:
        panels = made.panel.subplots(1, len(columns), sharey=True, squeeze=False)[0]
        for axes, column in zip(panels, columns, strict=True):
            _draw(axes, column, room=0.1 + 0.07 * len(columns))
            axes.set_xlabel(textwrap.fill(column.heading, 66 // len(columns)))
            label_rows(axes, labels)
        if bold is not None:
            panels[0].get_yticklabels()[bold].set_fontweight("bold")
    return made


def label_rows(axes: "Axes", labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _draw(axes: "Axes", column: Column, room: float) -> None:
    """`room` is the share of the width that is kept free on the right, for the values."""
    line, reach = column.gate or 0, [0.0, column.gate or 0]
    for row, each in enumerate(column.estimates):
        if each is None:
            continue
        colour = column.colour(each)
        low, high = (each.value if end is None else end for end in (each.low, each.high))
        axes.plot([low, high], [row, row], color=colour, linewidth=2)
        axes.plot(each.value, row, "o", color=colour, markersize=5)
        # The gate's line may run behind the value.
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
        axes.annotate(
            column.written(each.value), (high, row), (6, 0), textcoords="offset points", va="center",
            size=9, bbox=backing,
        )  # fmt: skip
        reach += [low, high]
    width = (max(reach) - min(reach)) or 1
    left = 0 if column.gate else min(reach) - 0.05 * width
    axes.set_xlim(left, max(reach) + width * room / (1 - room))
    axes.locator_params(axis="x", nbins=5)
    ink, dashes = (VERMILION, "--") if column.gate else (INK, "-")
    axes.axvline(line, color=ink, linestyle=dashes, linewidth=0.9, zorder=1)
    axes.annotate(
        f"gate, {line:g}×" if column.gate else "no gain", (line, 1), (0, 3),
        xycoords=("data", "axes fraction"), textcoords="offset points", ha="center", size=8.5, color=ink,
    )  # fmt: skip
    if column.gate:
        axes.xaxis.set_major_formatter("{x:g}×")


def _tenths(value: float) -> str:
    return f"{value:+.1f}".replace("-", "−") if value else "0"
