"""A league's strength against cost, laid out for the page to draw as SVG.

It needs no matplotlib, and its text keeps its size and takes the theme's colours on any screen.
"""

import math
from dataclasses import dataclass

from aetherjudge.report.wording import figure
from aetherjudge.study.league.points import Point, close_up, points, spread
from aetherjudge.study.league.record import LeagueRecord

_LEFT, _RIGHT = 0.0, 86.0
"""Of the plot's width, in percent. The ties to the names fan out in the rest."""
_TOP, _ROW, _LEAST_HEIGHT = 12, 22, 200
"""In pixels."""


@dataclass(frozen=True)
class Mark:
    point: Point
    x: float
    y: float
    bar: tuple[float, float] | None
    label_y: float


@dataclass(frozen=True)
class Plot:
    """Across is in percent, and down in pixels."""

    record: LeagueRecord
    height: int
    marks: list[Mark]
    x_ticks: dict[float, str]
    y_ticks: dict[float, str]
    left_out: list[Point]
    """Engines so far behind that they would crush the rest together."""


def plot(record: LeagueRecord) -> Plot | None:
    every = points(record)
    if len(shown := close_up(every)) < 2:
        return None
    height = max(_LEAST_HEIGHT, _ROW * (len(shown) + 1))
    ends = [end for p in shown for end in (p.gain.value, p.gain.low, p.gain.high) if end is not None]
    least, most = (min(ends), max(ends)) if min(ends) < max(ends) else (-1, 1)
    cheapest, dearest = min(p.cost for p in shown) / 1.2, max(p.cost for p in shown) * 1.1

    def across(cost: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * math.log(cost / cheapest, dearest / cheapest), 2)

    def down(gain: float) -> float:
        return round(_TOP + (height - 2 * _TOP) * (most - gain) / (most - least), 1)

    def bar(point: Point) -> tuple[float, float] | None:
        low, high = point.gain.low, point.gain.high
        return None if low is None or high is None else (down(high), down(low))

    labels = spread([down(each.gain.value) for each in shown], _ROW, _TOP, height - _TOP)
    marks = [
        Mark(each, across(each.cost), down(each.gain.value), bar(each), round(label, 1))
        for each, label in zip(shown, labels, strict=True)
    ]
    # Doublings, and only so many as fit a phone.
    stride = math.ceil(math.log2(dearest / cheapest) / 4)
    powers = range(math.ceil(math.log2(cheapest)), math.floor(math.log2(dearest)) + 1)
    x_ticks = {across(2.0**n): f"{figure(2.0**n, digits=2)}×" for n in powers if n % stride == 0}
    step = _round_step((most - least) / 7)
    steps = range(math.ceil(least / step), math.floor(most / step) + 1)
    y_ticks = {down(n * step): figure(n * step, "+") for n in steps}
    return Plot(record, height, marks, x_ticks, y_ticks, [each for each in every if each not in shown])


def _round_step(least: float) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    return next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least)
