"""Withhold a verdict that failed trials would decide. A server outage says nothing about an engine."""

from dataclasses import replace

from aetherjudge.judge import standard
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence
from aetherjudge.judge.ladder import judge

_REMEDY = (
    "Nothing was rejected. Mend the cause and run it again, which replays the failed trials. If that changes "
    "the engine of a slice, use `aetherjudge slice rerun`."
)


def blocking(
    evidence: Evidence, sound: Cell | None, criteria: Criteria, *, replay_due: bool = False
) -> Evidence:
    """Return the evidence, marked as blocked if its verdict would rest on failed trials.

    `sound` is the reference cell without the pairs in which a trial failed, or None if none failed. With
    `replay_due`, a guard that fails only through them blocks too, so no held-out corpus is spent in vain.
    """
    if sound is None:
        return evidence
    cell, alone = evidence.reference, replace(evidence, others=None, open_drift=None)
    without = replace(alone, reference=sound)

    def loses_a_guard(given: Evidence) -> bool:
        return any(each.failed for each in standard.guards(given.reference, criteria, given))

    if any(run.baseline_failures for run in (*cell.runs.values(), cell.sampled) if run):
        cause = "the baseline failed in some trials, so nothing can be measured against it."
    elif not all(run.clusters for run in sound.runs.values()):
        cause = "the candidate failed in every trial."
    elif judge(alone, criteria).verdict == "REJECT" and judge(without, criteria).verdict != "REJECT":
        cause = "the candidate would be rejected, but only for the trials in which it failed."
    elif replay_due and loses_a_guard(alone) and not loses_a_guard(without):
        cause = "the candidate failed so often on the design corpus that it could hardly pass."
    else:
        return evidence
    return replace(evidence, blocked=f"{cause} {_REMEDY}")
