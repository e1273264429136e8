"""The candidate's cost over the baseline's, in each unit, and which of them gates."""

import math
from collections.abc import Iterator, Mapping

import polars as pl

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.results import Cost, CostRatios
from aetherjudge.bench.totals import ByCluster, Column
from aetherjudge.core.measures import CostBasis
from aetherjudge.stats.intervals import Estimate, cost_ratio

_COLUMNS = {"steps": "steps", "cpu": "cpu_seconds", "wall": "wall_seconds", "given": "cost"}
"""Each unit's column. Any other unit is one of the engines' own counts."""
_TIMES = ("cpu", "wall")
_HIDDEN_WORK = 2.0
"""Time gates in place of steps when its ratio is clearly more than this many times the ratio of steps."""


def cost_of(table: ByCluster, basis: CostBasis, unit: str | None, gate: float) -> Cost:
    """Summarise the cost ratios. `unit` is the one that gates; if None, `_dearest` chooses."""
    unit = "given" if table.has("baseline_cost") else unit
    total, per_decision = _ratios(table, "total", unit, gate), _ratios(table, "per_decision", unit, gate)
    chosen = total if basis == "total" else per_decision
    return Cost(
        ratio=chosen.gating.value if chosen.gating else None,
        cpu_ratio=chosen.cpu.value if chosen.cpu else None,
        steps_ratio=chosen.steps.value if chosen.steps else None,
        interval=chosen.gating,
        unit=chosen.gating_unit,
        basis=basis,
        total=total,
        per_decision=per_decision,
    )


def cluster_costs(table: ByCluster, unit: str, basis: CostBasis) -> tuple[Column, Column]:
    """The candidate's and the baseline's cost in each cluster, in a unit that has a ratio.

    Per decision, the figures are linearised, to have the mean and variance of the cost per decision.
    """
    costs, decisions = table.costs(cost_column(unit)), table.costs("decisions")
    assert costs is not None
    if basis == "total" or decisions is None:
        return costs
    ours, theirs = (
        spent.sum() / made.sum() + (spent - spent.sum() / made.sum() * made) / made.mean()
        for spent, made in zip(costs, decisions, strict=True)
    )
    return ours, theirs


def cost_column(unit: str) -> str:
    """The unit's column in the frame of pairs, without the `baseline_` or `candidate_` prefix."""
    return _COLUMNS.get(unit, f"count_{unit}")


def _ratio(table: ByCluster, unit: str, basis: CostBasis) -> Estimate | None:
    costs, per = table.costs(cost_column(unit)), table.costs("decisions") if basis == "per_decision" else None
    if costs is None or (basis == "per_decision" and per is None):
        return None
    # A time of zero means that the clock was too coarse, not that the decisions were free.
    return None if unit in _TIMES and not costs[0].any() else cost_ratio(*costs, per, table.tails)


def _ratios(table: ByCluster, basis: CostBasis, unit: str | None, gate: float) -> CostRatios:
    steps, cpu, wall = (_ratio(table, each, basis) for each in ("steps", *_TIMES))
    named = _ratio(table, unit, basis) if unit else None
    gating = (unit if named else None) if unit else _dearest(steps, cpu, wall, gate)
    return CostRatios(steps=steps, cpu=cpu, wall=wall, named=named, gating_unit=gating)


def _dearest(steps: Estimate | None, cpu: Estimate | None, wall: Estimate | None, gate: float) -> str | None:
    """Choose the unit that gates: the steadiest (steps, then CPU, then wall) unless another is clearly
    higher.
    """
    if steps is None:
        return None if cpu is None else "wall" if _least(wall) > cpu.value else "cpu"
    limit = min(_HIDDEN_WORK * steps.value, gate if steps.value <= gate else math.inf)
    over = {unit: ratio for unit, ratio in (("cpu", cpu), ("wall", wall)) if _least(ratio) > limit}
    return _dearest(None, cpu, wall, gate) if len(over) > 1 else next(iter(over), "steps")


def _least(ratio: Estimate | None) -> float:
    return ratio.low or 0.0 if ratio else 0.0


def cost_warnings(pairs: pl.DataFrame, cost: Cost, compiled: Mapping[Side, bool]) -> Iterator[str]:
    if cost.ratios.named and cost.unit not in ("cpu", "wall"):
        return
    # A policy is not expected to count steps.
    is_episodes = any((pairs[f"{side}_outcome"] == "finished").any() for side in SIDES)
    if is_episodes and cost.unit in _TIMES:
        yield "The cost ratio is in CPU or wall time, which varies with the machine and its load."
    for side in () if is_episodes else SIDES:
        sound = pairs.filter(pl.col(f"{side}_failure").is_null())
        if silent := sound[f"{side}_steps"].null_count():
            extent = "" if silent == sound.height else " in some of its trials"
            yield (
                f"The {side} reports no steps{extent}, so the cost ratio is in CPU or wall time, which "
                "varies with the machine and its load. Return Decision(plan, steps) to report them."
            )
    if cost.cpu_ratio is not None and compiled["baseline"] != compiled["candidate"]:
        fast, slow = SIDES if compiled["baseline"] else SIDES[::-1]
        reading = "Steps gate here." if cost.unit == "steps" else "Time gates here."
        yield (
            f"The {slow} is interpreted and the {fast} is compiled, so the ratio of CPU time compares "
            f"Python with machine code more than one method with another. {reading} An engine whose work is "
            "done in compiled code can declare compiled = True."
        )
