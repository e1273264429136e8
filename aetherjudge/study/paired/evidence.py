"""From a bench's pairs to the plain evidence that the ladder takes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from aetherjudge.bench.cost import cluster_costs
from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.results import Summary
from aetherjudge.bench.summary import summarize
from aetherjudge.bench.totals import ByCluster
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, OpenDrift, Run, Signal, Terms, UnitCost
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.verdict import with_tags
from aetherjudge.report.wording import cost_unit
from aetherjudge.study.paired.record import Bench, CellVerdict, Results
from aetherjudge.study.resolved import Role

_USUAL = Terms()
SOUND = pl.all_horizontal(pl.col(f"{side}_failure").is_null() for side in SIDES)
"""Picks the pairs in which neither engine failed."""


def evidence(results: Results, shared_snapshots: int) -> Evidence:
    record = results.record
    others = [name for name in record.cells if name != record.reference]
    rivals = others if record.choice else record.cell_keys
    return Evidence(
        _cell(results, record.reference),
        {name: _cell(results, name) for name in others if name not in rivals},
        shared_snapshots,
        open_drift=_open_drift(results),
        terms=record.terms,
        rivals=len(rivals),
        chosen=record.choice is not None,
        look=record.looks.last if record.looks else None,
    )


def with_cell_verdicts(results: Results, shared_snapshots: int) -> Results:
    """Add what the ladder says of each cell's benches, taken alone."""
    record, verdicts = results.record, {}
    for name in record.cells:
        alone = Evidence(_cell(results, name), None, shared_snapshots, terms=record.terms)
        said = judge(alone, record.criteria)
        verdicts[name] = CellVerdict(verdict=said.verdict, tags=said.tags, reasons=said.reasons)
    return replace(results, record=record.model_copy(update={"cell_verdicts": verdicts}))


def replay_alone(found: Evidence, criteria: Criteria) -> Iterator[str]:
    """Under the paper rule, say what the replay alone would get, if that differs from the whole."""
    cell, chance = found.reference, found.terms.chance
    if criteria.rule != "paper" or cell.independent is None:
        return

    def verdict(design: Run, sampled: Run | None) -> str:
        said = judge(Evidence(Cell(design, cell.independent, sampled)), criteria)
        return with_tags(said.verdict, said.tags)

    whole, alone = verdict(cell.design, cell.sampled), verdict(cell.independent, cell.sampled)
    if alone != whole:
        exact = verdict(cell.independent, cell.independent)
        yield (
            "Judged as the study judged its replay, on the independent corpus alone, taken as unseen and "
            f"without {chance}, it would be {exact}{f'; with {chance}, {alone}' * (alone != exact)}."
        )


def run_of(
    pairs: pl.DataFrame, summary: Summary, where: str, guards: Sequence[str], terms: Terms = _USUAL
) -> Run:
    """Build the judge's input from a bench's pairs and their summary."""
    table, measure = ByCluster(pairs), summary.clusters.measure
    trigger, mean = summary.trigger_strict, summary.clusters.mean_difference
    failures = sum(sum(causes.values()) for _, causes in summary.failures)
    has_moves = table.has("baseline_moves", "candidate_moves")
    return Run(
        where=where,
        signal=_signal(table, measure),
        decided=summary.raw.decided,
        guards=[_signal(table, name) for name in guards if name != measure and name in table.measures],
        identical=has_moves and not failures and pairs["baseline_moves"].equals(pairs["candidate_moves"]),
        least_gain=mean.at_least if mean else None,
        trigger_net=trigger.wins - trigger.losses if trigger else None,
        baseline_defeats=summary.defeats.baseline if summary.defeats else None,
        defeats_delta=summary.defeats_delta,
        costs=_costs(table, summary, terms) if has_moves or table.has("baseline_cost") else None,
        baseline_failures=sum(summary.failures.baseline.values()),
    )


def run_among(pairs: pl.DataFrame, criteria: Criteria, where: str, guards: Sequence[str]) -> Run:
    """Build the judge's input from a subset of a bench's pairs. `criteria` must be `settled`."""
    assert criteria.measure
    assert criteria.cost_basis
    summary = summarize(
        pairs,
        criteria.measure,
        criteria.cost_basis,
        cost_unit=criteria.cost_unit,
        cost_gate=criteria.cost_limit,
    )
    return run_of(pairs, summary, where, guards)


def sound_cell(results: Results) -> Cell | None:
    """The reference cell without the pairs in which an engine failed. None if there is no such pair."""
    if not any(bench.errors for bench in results.of_cell()):
        return None
    return _cell_among(results, lambda _: SOUND)


def _cell_among(results: Results, kept: Callable[[Bench], pl.Expr]) -> Cell:
    record = results.record
    runs = {
        each.role: run_among(
            results.pairs(each).filter(kept(each)), record.criteria, _where(results, each), record.guards
        )
        for each in results.of_cell()
    }
    return _by_role(runs)


def _cell(results: Results, name: str) -> Cell:
    record = results.record

    def run(bench: Bench) -> Run:
        return run_of(results.pairs(bench), bench, _where(results, bench), record.guards, record.terms)

    return _by_role({each.role: run(each) for each in results.of_cell(name)})


def _where(results: Results, bench: Bench) -> str:
    return (
        "in the sampled world"
        if bench.role == "sampled"
        else f"on the {results.record.corpus_name(bench.role)}"
    )


def _by_role(runs: dict[Role, Run]) -> Cell:
    return Cell(runs["design"], runs.get("independent"), runs.get("sampled"))


def _open_drift(results: Results) -> OpenDrift | None:
    record = results.record
    if not record.open_mechanics:
        return None
    cell = _cell_among(results, lambda bench: ~pl.col("snapshot").is_in(record.suspects[bench.corpus]))
    return OpenDrift(record.open_mechanics, cell)


def _signal(table: ByCluster, measure: str) -> Signal:
    values = np.concatenate([table.values(measure, side) for side in SIDES])
    extremes = (values.min(), values.max()) if values.size else (0.0, 0.0)
    return Signal(measure, table.gains(measure), table.sizes, extremes)


def _costs(table: ByCluster, summary: Summary, terms: Terms) -> list[UnitCost]:
    cost, measured = summary.cost, summary.cost.ratios.measured
    steady = {"steps"} if "steps" in measured else {"cpu", cost.unit}
    return [
        UnitCost(
            measured[unit].value,
            # A ratio without an interval could be anything, so it clears no gate.
            measured[unit].low or 0.0,
            math.inf if (high := measured[unit].high) is None else high,
            cost_unit(unit, terms) + " for each decision" * (cost.basis == "per_decision"),
            *cluster_costs(table, unit, cost.basis),
            noisy=unit not in steady,
        )
        for unit in sorted(measured, key=lambda unit: unit != cost.unit)
    ]
