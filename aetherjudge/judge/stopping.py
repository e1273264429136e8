"""Whether a replay ends at one of its planned looks. The ladder still gives the verdict."""

from typing import Literal

import numpy as np

from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run, Totals
from aetherjudge.judge.verdict import Verdict
from aetherjudge.stats.sequential import futility_bounds, replay_share, z_score

Stop = Literal["passed", "rejected", "futile", "blocked"]


def why_stop(
    verdict: Verdict, evidence: Evidence, criteria: Criteria, sound: Cell | None = None
) -> Stop | None:
    """Why the replay ends before its last look, or None if it does not.

    `verdict` is the ladder's on this evidence. `sound` is the reference cell without the pairs in which a
    trial failed, if any did.
    """
    look, run = evidence.look, evidence.reference.deciding
    if look is None or (bound := futility_bound(evidence, criteria)) is None:
        return None
    if run.baseline_failures:
        return "blocked"
    if verdict == "REJECT":
        return "rejected" if look.may_decide else None
    if verdict in ("OK", "SERIOUS_SIGNAL"):
        # Fewer clusters would hide a loss on a guard or in another cell, so the search for one has to be
        # futile too.
        others = (cell.deciding.signal for cell in (evidence.others or {}).values())
        settled = all(z_score(-each.totals) <= max(bound, 0) for each in (*run.guards, *others))
        return "passed" if settled else None
    if criteria.goal == "cheaper" and run.identical:
        return None
    # Neither failed trials nor an earlier replay may end one that is itself doing well.
    runs = [run, sound.deciding] if sound else [run]
    samples = [each.signal.forgiving(criteria.margin).totals for each in runs]
    samples += [tested(each, criteria, evidence) for each in runs]
    return "futile" if max(map(z_score, samples)) < bound else None


def futility_bound(evidence: Evidence, criteria: Criteria) -> float | None:
    """The z under which the replay is futile. None at the last look. Every replay has the first's bounds."""
    if (look := evidence.look) is None or look.is_last:
        return None
    alpha = replay_share(1, criteria.alpha) if evidence.has_ledger else criteria.alpha
    return futility_bounds(look.sizes, alpha)[look.number - 1]


def tested(run: Run, criteria: Criteria, evidence: Evidence) -> Totals:
    """The totals that a replay's test reads: the earlier replays', and its own with the margin added."""
    own = run.signal.forgiving(criteria.margin)
    return np.concatenate([*evidence.earlier_totals(own.measure), own.totals])
