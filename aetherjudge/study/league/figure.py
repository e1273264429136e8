"""Strength against cost."""

import itertools
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from aetherjudge.core.catalogue import EngineStatus
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.league.view import LeagueView

# Colour gives the kind, and shape the engine. A hollow marker is an engine whose case is closed.
_COLOURS: dict[EngineStatus, tuple[str, str]] = {
    "production": (style.INK, style.INK),
    "candidate": (style.BLUE, style.BLUE),
    "baseline": (style.ORANGE, style.ORANGE),
    "archive": (style.MUTED, "white"),
    "rejected": (style.VERMILION, "white"),
}
_MARKERS: list[Any] = [*"os^Dv<>PXphd", (3, 1, 0), (4, 1, 0), (6, 1, 0), (8, 1, 0)]
_COSTS = {"steps_ratio": "Simulator steps", "cpu_ratio": "CPU time"}
_LEGEND_COLUMNS = 3
_LEGEND_ROW_INCHES = 0.2
_NARROW_SPAN = 100
_NEAR = 0.06
"""Defeats a pair within which an engine is drawn again, close up."""


def strength_against_cost(view: LeagueView) -> Chart:
    league = view.league
    shapes = [(league.champion, "*"), *zip((e.key for e in league.entrants), itertools.cycle(_MARKERS))]
    marks = {key: _mark(key, view.kinds[key], shape) for key, shape in shapes}
    absent = [e.key for e in league.entrants if not all(_drawable(getattr(e, cost)) for cost in _COSTS)]
    caption = f"Up and to the left is better. Bars are 95% intervals by {league.cluster}. {view.provenance()}"
    if absent:
        caption += f" Missing from a panel, for a cost that is zero or unknown: {', '.join(absent)}."
    if view.by_construction:
        caption += f" Zero losses hold by construction for {', '.join(view.by_construction)}."
    near = [e for e in league.entrants if e.defeats_saved and abs(e.defeats_saved.value) < _NEAR]
    close_up = league.measure == "defeats_saved" and 1 < len(near) < len(league.entrants)
    height = (
        2.9 * len(view.strengths) + 3.2 * close_up + _LEGEND_ROW_INCHES * -(-len(marks) // _LEGEND_COLUMNS)
    )
    with chart("strength-against-cost", "Strength against cost", caption, height) as made:
        rows = [(strength, label, list(league.entrants)) for strength, label in view.strengths.items()]
        rows += [("defeats_saved", "Defeats saved, close up", near)] * close_up
        grid = made.panel.subplots(len(rows), 2, sharey="row")
        for row, (strength, label, entrants) in zip(grid, rows, strict=True):
            row[0].set_ylabel(label)
            for axes, cost in zip(row, _COSTS, strict=True):
                _frame(axes)
                _point(axes, Estimate(1), Estimate(0), marks[league.champion])
                for each in entrants:
                    if _drawable(x := getattr(each, cost)):
                        _point(axes, x, getattr(each, strength), marks[each.key])
        for axes, label in zip(grid[-1], _COSTS.values(), strict=True):
            axes.set_xlabel(f"{label} over the champion's (log scale)")
        for axes in grid.flat:
            low, high = axes.get_xlim()
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < _NARROW_SPAN else (1,)))
        made.panel.legend(handles=list(marks.values()), loc="outside lower center", ncols=_LEGEND_COLUMNS)
    return made


def _drawable(cost: Estimate | None) -> bool:
    return cost is not None and cost.value > 0


def _mark(key: str, kind: EngineStatus, shape: Any) -> Line2D:
    edge, face = _COLOURS[kind]
    size = 12 if shape == "*" else 6.5
    return Line2D([], [], marker=shape, ms=size, color=edge, mfc=face, ls="", label=f"{key} ({kind})")


def _frame(axes: Axes) -> None:
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}×"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.grid()
    axes.axhline(0, color=style.MUTED, lw=0.6, zorder=1)
    axes.axvline(1, color=style.MUTED, lw=0.6, zorder=1)


def _point(axes: Axes, x: Estimate, y: Estimate, mark: Line2D) -> None:
    colour = mark.get_color()
    if x.low is not None and x.high is not None:
        axes.plot([x.low, x.high], [y.value] * 2, color=colour, lw=1)
    if y.low is not None and y.high is not None:
        axes.plot([x.value] * 2, [y.low, y.high], color=colour, lw=1)
    (drawn,) = axes.plot(x.value, y.value, zorder=3)
    drawn.update_from(mark)
    drawn.set_transform(axes.transData)
