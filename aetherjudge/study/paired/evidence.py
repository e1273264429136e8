"""From bench summaries to the plain evidence that the ladder takes."""

import math
from dataclasses import replace

import polars as pl

from aetherjudge.bench.results import Summary
from aetherjudge.bench.summary import summarize
from aetherjudge.judge.evidence import Cell, Cost, Evidence, OpenDrift, Run, Signal, Terms
from aetherjudge.judge.ladder import judge
from aetherjudge.report.paired.results import UNITS, CellVerdict, Results, Role


def evidence(results: Results, shared_snapshots: int) -> Evidence:
    record = results.record
    cells = {name: _cell(results, name) for name in record.cells}
    reference = cells.pop(record.reference)
    return Evidence(reference, cells, shared_snapshots, open_drift=_open_drift(results))


def with_cell_verdicts(results: Results, shared_snapshots: int) -> Results:
    """Add what the ladder says of each cell's benches, taken alone."""
    verdicts = {}
    for name in results.record.cells:
        alone = judge(Evidence(_cell(results, name), None, shared_snapshots), results.record.criteria)
        verdicts[name] = CellVerdict(verdict=alone.verdict, tags=alone.tags, reasons=alone.reasons)
    return replace(results, record=results.record.model_copy(update={"cell_verdicts": verdicts}))


def _cell(results: Results, name: str) -> Cell:
    terms = Terms(cluster=results.record.cluster)
    runs = {each.role: replace(run_of(each, each.corpus), terms=terms) for each in results.of_cell(name)}
    return _by_role(runs)


def _by_role(runs: dict[Role, Run]) -> Cell:
    return Cell(runs["design"], runs.get("independent"), runs.get("sampled"))


def _open_drift(results: Results) -> OpenDrift | None:
    record, runs = results.record, {}
    if not record.open_mechanics:
        return None
    for bench in results.of_cell():
        sound = results.pairs(bench).filter(~pl.col("snapshot").is_in(record.suspects[bench.corpus]))
        summary = summarize(sound, record.criteria.gating_measure, record.criteria.cost_basis)
        runs[bench.role] = run_of(summary, bench.corpus)
    return OpenDrift(record.open_mechanics, _by_role(runs))


def run_of(summary: Summary, corpus: str) -> Run:
    clusters, trigger, mean = summary.clusters, summary.trigger_strict, summary.clusters.mean_difference
    bound = mean.at_least if mean else None
    return Run(
        corpus=corpus,
        clusters=clusters.count,
        decided=summary.raw.decided,
        signal=Signal(clusters.total, clusters.p_value, clusters.reverse_p_value, clusters.totals, bound),
        trigger_net=trigger.wins - trigger.losses if trigger else None,
        baseline_defeats=summary.defeats.baseline if summary.defeats else None,
        defeats_delta=summary.defeats_delta,
        cost=_cost(summary),
        baseline_failures=sum(summary.failures.baseline.values()),
    )


def _cost(summary: Summary) -> Cost | None:
    ratio, unit = summary.cost.interval, summary.cost.unit
    if ratio is None or unit is None:
        return None
    # A ratio without an interval could be anything, so it clears no gate.
    return Cost(ratio.value, ratio.low or 0.0, math.inf if ratio.high is None else ratio.high, UNITS[unit])
