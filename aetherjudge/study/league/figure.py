"""Strength against cost, with every engine named beside its point."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from aetherjudge.core.catalogue import EngineStatus
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.study.league.points import Point, close_up, points, spread
from aetherjudge.study.league.view import LeagueView

# The edge and the face. A hollow marker is an engine whose case is closed.
_COLOURS: dict[EngineStatus, tuple[str, str]] = {
    "production": (style.INK, style.INK),
    "candidate": (style.BLUE, style.BLUE),
    "baseline": (style.ORANGE, style.ORANGE),
    "archive": (style.MUTED, "white"),
    "rejected": (style.VERMILION, "white"),
}
_LABEL_INCHES = 0.23
_LEAST_INCHES = 1.8
_AXIS_INCHES = 0.65
_NARROW_SPAN = 100


def strength_against_cost(view: LeagueView) -> Chart:
    record, league = view.record, view.league
    every = points(record)
    near = close_up(every)
    # Each panel's points, and those that it names.
    panels = [(near, near)]
    if near != every:
        panels.append((every, [each for each in every if each not in near or each.key == league.champion]))
    heights = [max(_LEAST_INCHES, _LABEL_INCHES * (len(named) + 1)) for _, named in panels]
    caption = f"Up and to the left is better. Bars are 95% intervals by {league.cluster}. {record.provenance}"
    if absent := [each.key for each in league.entrants if each.key not in {point.key for point in every}]:
        caption += f" Not shown, for a gain or a cost that is unknown: {', '.join(absent)}."
    if league.play == "match":
        caption += " Elo beyond ±1,200, as after a sweep, is drawn at ±1,200."
    if view.by_construction:
        caption += f" Zero losses hold by construction for {', '.join(view.by_construction)}."
    title = f"The league: each engine's strength and cost beside {league.champion}"
    with chart("strength-against-cost", title, caption, sum(heights) + _AXIS_INCHES * len(panels)) as made:
        column = made.panel.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
        for axes, (shown, named), height in zip(column, panels, heights, strict=True):
            _draw(axes, shown)
            _name(axes, named, _LABEL_INCHES / height)
            axes.set_ylabel(record.strength)
        if len(panels) > 1:
            column[0].set_title("The strongest, close up", loc="left")
            column[1].set_title("All of them", loc="left")
        basis = " a decision" * (league.cost_basis == "per_decision")
        column[-1].set_xlabel(f"CPU time{basis} over the champion's (log scale)")
    return made


def _draw(axes: Axes, shown: Sequence[Point]) -> None:
    for point in shown:
        edge, face = _COLOURS[point.kind]
        if point.gain.low is not None and point.gain.high is not None:
            axes.vlines(point.cost, point.gain.low, point.gain.high, color=edge, lw=1, alpha=0.5)
        marker, size = ("*", 13) if point.kind == "production" else ("o", 6)
        axes.plot(point.cost, point.gain.value, marker, ms=size, color=edge, mfc=face, zorder=3)
    axes.axhline(0, color=style.MUTED, lw=0.6, zorder=1)
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < _NARROW_SPAN else (1,)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}×"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _name(axes: Axes, named: Sequence[Point], gap: float) -> None:
    """Set the names in a column at the right, in the order of strength, each tied to its point."""
    low, high = axes.get_ylim()
    depths = spread([(high - each.gain.value) / (high - low) for each in named], gap, gap / 2, 1 - gap / 2)
    tie: dict[str, Any] = {"arrowstyle": "-", "color": style.MUTED, "lw": 0.4, "shrinkA": 0, "shrinkB": 0}
    across = axes.get_yaxis_transform()
    for point, depth in zip(named, depths, strict=True):
        # Level as far as the edge, and only then to the name, so that no two ties cross.
        edge, place = (1, point.gain.value), (1.1, 1 - depth)
        axes.annotate(
            "", (point.cost, point.gain.value), edge, textcoords=across, arrowprops=tie | {"ls": ":"}
        )
        axes.annotate("", edge, place, xycoords=across, textcoords="axes fraction", arrowprops=tie)
        weight = "bold" if point.kind == "production" else None
        name = f"{point.key} ({point.kind})"
        axes.text(
            place[0] + 0.01, place[1], name, transform=axes.transAxes, va="center", size=9, weight=weight
        )
