"""The figure that most audits need: labelled estimates with their intervals."""

from collections.abc import Mapping

import polars as pl

from aetherjudge.report.chart import BLUE, MUTED, SERIES, Chart, chart
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.record import AuditResult

Rows = Mapping[str, Estimate | None]


def forest(
    result: AuditResult,
    name: str,
    title: str,
    series: Mapping[str, Rows],
    *,
    axis: str,
    note: str = "",
    percent: bool = True,
    reference: float | None = None,
) -> Chart:
    """Draw a forest plot of up to three series. Put the sample size in each row's label."""
    from matplotlib.ticker import PercentFormatter  # Running an audit draws nothing, and so does not load it.

    labels = list(dict.fromkeys(label for rows in series.values() for label in rows))
    caption = f"{note} Bars are 95% intervals by combat. {result.provenance}".strip()
    height = 0.9 + len(labels) * (0.14 + 0.1 * len(series))
    with chart(f"{result.name}-{name}", title, caption, height) as drawn:
        axes = drawn.panel.subplots()
        styles = SERIES[: len(series)] if len(series) > 1 else [(BLUE, "o")] * len(series)
        for at, ((legend, rows), (colour, marker)) in enumerate(zip(series.items(), styles, strict=True)):
            shift = 0.26 * (at - (len(series) - 1) / 2)
            known = {labels.index(label) + shift: each for label, each in rows.items() if each}
            values = [each.value for each in known.values()]
            axes.plot(values, list(known), marker, color=colour, label=legend, clip_on=False)
            for y, each in known.items():
                if each.low is not None and each.high is not None:
                    axes.hlines(y, each.low, each.high, color=colour)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel=axis, ylim=(max(len(labels), 1) - 0.5, -0.5))
        axes.grid(axis="x")
        if reference is not None:
            axes.axvline(reference, color=MUTED, linewidth=0.8)
        if percent:
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            if reference is None:
                axes.set_xlim(left=0)
        if len(series) > 1:
            drawn.panel.legend(loc="outside upper right", ncols=len(series))
    return drawn


def sized(groups: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """The groups that have rows, each labelled with how many."""
    return {f"{label} (n = {rows.height})": rows for label, rows in groups.items() if rows.height}
