"""The gates on the candidate's cost, relative to the baseline's."""

from collections.abc import Sequence

import numpy as np

from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Run, UnitCost
from aetherjudge.judge.phrases import costing, opening, p_is
from aetherjudge.judge.verdict import Gate
from aetherjudge.stats.means import gate_test

_UNMEASURED = (
    "the cost could not be measured: a clock read zero, or no pair ran to its end on both sides. Report "
    "steps, or play longer trials."
)


def over(run: Run, gate: float) -> UnitCost | None:
    """The first cost whose whole interval is over the limit `gate`, or None."""
    return next((cost for cost in run.costs or () if cost.low > gate), None)


def likely_over(run: Run, gate: float) -> UnitCost | None:
    """The first cost, noisy ones aside, whose estimate is over `gate`. One costly cluster can cause that."""
    return next((cost for cost in run.costs or () if cost.ratio > gate and not cost.noisy), None)


def is_within(costs: Sequence[UnitCost], gate: float, level: float | None, *, strictly: bool = False) -> bool:
    """Whether the costs are within `gate`. Given a `level`, they must also pass `gate_test`."""
    steady = [cost for cost in costs if not cost.noisy]
    return (
        bool(steady)
        and all(cost.low <= gate for cost in costs)
        and all(cost.high < gate if strictly else cost.high <= gate for cost in steady)
        and (level is None or all(_p_within(cost, gate) <= level or _is_on(cost, gate) for cost in steady))
    )


def affordable(cell: Cell, criteria: Criteria, level: float | None) -> Gate:
    """The cost gate, judged on the replay. With no replay, only an unknown or clearly high cost fails."""
    run, gate = cell.deciding, criteria.cost_gate
    basis = "per decision" if criteria.cost_basis == "per_decision" else "in total"
    name, requirement = "Cost", f"At most {gate:g}× {basis}"
    if run.costs is None:
        return Gate.of(name, requirement, None, "The data record no cost.")
    if cell.independent is None and criteria.rule == "paper":
        return Gate.of(name, requirement, None, "Only the cost on an independent corpus gates.")
    if not run.costs:
        unit = criteria.cost_unit
        unreported = (
            f"the cost could not be measured in {unit!r}. Name steps, cpu, wall, or a count that both "
            "engines return in Decision.counts."
        )
        return Gate.of(
            name, requirement, False, f"{opening(run.where)}, {unreported if unit else _UNMEASURED}"
        )
    within, finding = _against(run, gate, level, strictly=False)
    return Gate.of(
        name, requirement, within or (False if cell.independent or over(run, gate) else None), finding
    )


def cheaper(run: Run, level: float) -> Gate:
    name, requirement = "Cheaper", f"The cost is under 1×, at p ≤ {level:.3g}"
    if not run.costs:
        return Gate.of(name, requirement, False, f"{opening(run.where)}, {_UNMEASURED}")
    return Gate.of(name, requirement, *_against(run, 1.0, level, strictly=True))


def _against(run: Run, gate: float, level: float | None, *, strictly: bool) -> tuple[bool, str]:
    assert run.costs
    within = is_within(run.costs, gate, level, strictly=strictly)
    failing = (
        each for each in run.costs if not each.noisy and not is_within([each], gate, level, strictly=strictly)
    )
    cost = over(run, gate) or next(failing, run.costs[0])
    if within:
        reading = f"that is within {gate:g}×"
    elif cost.low > gate:
        reading = f"the interval lies wholly over {gate:g}×"
    elif cost.high >= gate or level is None:
        reading = f"the interval {'reaches' if cost.high == gate else 'lies on both sides of'} {gate:g}×"
    else:
        reading = (
            f"too few or too uneven figures to show that it is within {gate:g}× "
            f"({p_is(_p_within(cost, gate))}, and a pass needs {level:.3g})"
        )
    return within, f"{opening(run.where)}, the candidate costs {costing(cost)}: {reading}."


def _is_on(cost: UnitCost, gate: float) -> bool:
    """Whether the cost ratio equals `gate` in every cluster, as with equal step counts and a gate of 1."""
    return bool(np.allclose(cost.candidate, gate * cost.baseline, rtol=1e-12, atol=0))


def _p_within(cost: UnitCost, gate: float) -> float:
    return gate_test(gate * cost.baseline - cost.candidate)
