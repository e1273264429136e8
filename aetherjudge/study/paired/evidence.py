"""From bench summaries to the plain evidence that the ladder takes."""

import math

from aetherjudge.bench.results import Summary
from aetherjudge.judge.evidence import Cell, Cost, Evidence, Run, Signal
from aetherjudge.report.paired.results import UNITS, Record


def evidence(record: Record, shared_snapshots: int) -> Evidence:
    cells = {
        name: Cell(**{each.role: run_of(each, each.corpus) for each in record.results if each.cell == name})
        for name in record.cells
    }
    reference = cells.pop(record.reference)
    return Evidence(reference, cells, shared_snapshots)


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
