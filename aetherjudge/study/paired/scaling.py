"""Strength against a budget: for a sweep whose cells differ in one number."""

import math
from itertools import pairwise
from typing import NamedTuple

from matplotlib.ticker import NullLocator

from aetherjudge.io.errors import InputError
from aetherjudge.judge.phrases import opening
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import Html, prose, signed, stack, table
from aetherjudge.report.wording import estimate, gain_in, ratio, tally
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.paired.record import Bench, Results


class Point(NamedTuple):
    budget: float
    strength: Estimate
    cost: Estimate
    bench: Bench


def points(results: Results, parameter: str) -> list[Point]:
    """The design corpus's cells, by budget."""
    found = []
    for bench in results.sweep():
        budget = results.record.cells[bench.cell].get(parameter)
        if not isinstance(budget, int | float) or budget <= 0:
            raise InputError(f"cell {bench.cell}: gives no positive {parameter}; set it in every cell")
        if bench.role == "design" and bench.clusters.mean_difference and bench.cost.interval:
            found.append(Point(budget, bench.clusters.mean_difference, bench.cost.interval, bench))
    return sorted(found, key=lambda point: point.budget)


def at_equal_cost(curve: list[Point]) -> tuple[float, float] | None:
    """Budget and strength where the cost ratio is 1, interpolated on logarithmic scales."""
    for low, high in pairwise(curve):
        if 0 < low.cost.value <= 1 < high.cost.value:
            share = math.log(1 / low.cost.value) / math.log(high.cost.value / low.cost.value)
            strength = low.strength.value + share * (high.strength.value - low.strength.value)
            return low.budget * (high.budget / low.budget) ** share, strength
    return None


def strength_by_budget(results: Results, parameter: str) -> Chart:
    curve, record = points(results, parameter), results.record
    caption = f"Lines are 95% intervals by {record.cluster}. {results.provenance(p.bench for p in curve)}"
    with chart(
        "strength-by-budget", f"Strength against {parameter}, and against cost", caption, 3.2
    ) as drawn:
        by_budget, by_cost = drawn.panel.subplots(1, 2, sharey=True)
        for axes, places in (
            (by_budget, [p.budget for p in curve]),
            (by_cost, [p.cost.value for p in curve]),
        ):
            axes.plot(places, [point.strength.value for point in curve], "s-", color=style.BLUE)
            for place, point in zip(places, curve, strict=True):
                if point.strength.low is not None:
                    axes.vlines(place, point.strength.low, point.strength.high, color=style.BLUE)
            axes.axhline(0, color=style.MUTED, linestyle="--", label=f"as strong as {record.baseline}")
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
            axes.set_xticks(places, [f"{x:,.0f}" if axes is by_budget else f"{x:.2g}×" for x in places])
            axes.grid(axis="y")
        by_cost.axvline(1, color=style.VERMILION, linestyle=":", label="equal cost")
        by_budget.set(
            xlabel=f"{parameter.capitalize()} (logarithmic)",
            ylabel=f"{opening(gain_in(record.measure))} a pair",
        )
        by_cost.set(xlabel=f"Cost over that of {record.baseline} (logarithmic)")
        drawn.panel.legend(*by_cost.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return drawn


def scaling_table(results: Results, parameter: str) -> Html:
    curve, record = points(results, parameter), results.record
    measure = f"{opening(gain_in(record.measure))} a pair"
    equal = "No two cells lie either side of equal cost."
    if crossing := at_equal_cost(curve):
        equal = (
            f"At equal cost, about {crossing[0]:.0f} {parameter}, the interpolated figure is "
            f"{signed(round(crossing[1], 2))}."
        )
    ahead = [f"{point.budget:,.0f}" for point in curve if (point.strength.low or 0) > 0]
    behind = [f"{point.budget:,.0f}" for point in curve if (point.strength.high or 0) < 0]
    ledger = (
        f"By its interval, {record.candidate} is ahead of {record.baseline} at "
        f"{', '.join(ahead) or 'no number of'} "
        f"{parameter}, and behind at {', '.join(behind) or 'none'}."
    )
    rows = [
        (
            f"{p.budget:,.0f}",
            tally(p.bench.strict),
            signed(p.bench.defeats_delta),
            estimate(p.strength, "+.2f"),
            ratio(p.cost),
        )
        for p in curve
    ]
    return stack(
        prose(f"{ledger} {equal}"),
        table((parameter.capitalize(), "STRICT", "Defeats delta", measure, "Cost"), rows),
    )
