"""Setting a run of a closed slice beside its record."""

from dataclasses import replace
from typing import Any, cast

from aetherjudge.judge.ladder import VERSION
from aetherjudge.judge.verdict import Judgement, Verdict, with_tags
from aetherjudge.ledger.events import Closed
from aetherjudge.report.markup import count
from aetherjudge.study.docket import Docket
from aetherjudge.study.registration import fingerprints_of, moved
from aetherjudge.study.slices import Outcome


def reproduction(recorded: Closed, docket: Docket, outcome: Outcome) -> dict[str, Any]:
    """Only pairs that were played again count as reproduced."""
    same, reused = recorded.trials_digest == outcome.digest, outcome.work["reused"]
    differing = moved(recorded.fingerprints, fingerprints_of(docket, outcome))
    if not same:
        cause = (
            "No fingerprint moved, so the code changed with no new version, an engine is not "
            "deterministic, or time ran out."
        )
        note = (
            "The recorded digest was NOT reproduced. "
            f"{f'What moved: {_listed(differing)}.' if differing else cause}"
        )
    elif reused:
        note = (
            f"The digest matches the recorded one, but {count(reused, outcome.unit)} came from the store; "
            "--fresh plays all."
        )
    else:
        note = "The recorded digest was reproduced."
    return {"digest_matches": same, "reproduced": same and not reused, "moved": differing, "note": note}


def held_to_record(
    judgement: Judgement, slice_id: str, changed: tuple[str, ...], recorded: Closed | None, same_digest: bool
) -> Judgement:
    """A report shows the recorded verdict, or INCONCLUSIVE. Running a slice again never earns another."""
    if not changed and (recorded is None or same_digest):
        return _beside(judgement, recorded) if recorded and differs(judgement, recorded) else judgement
    reasons = [
        f"Changed since registration: {_listed(changed)}."
        if changed
        else "This run differs from the recorded one."
    ]
    tags: tuple[str, ...] = ("CHANGED",) if changed else ()
    if not changed and judgement.verdict == "INCONCLUSIVE":
        reasons, tags = [*reasons, *judgement.reasons], judgement.tags
    if recorded:
        reasons.append(f"The ledger's verdict, {with_tags(recorded.verdict, recorded.tags)}, stands.")
    reasons.append(
        f"A changed plan needs a new slice. `aetherjudge slice rerun {slice_id} --as NEW` repeats the "
        "registered one under today's rules."
    )
    return replace(
        judgement,
        verdict="INCONCLUSIVE",
        tags=tags,
        reasons=("This run can give no verdict.", *reasons),
    )


def differs(judgement: Judgement, recorded: Closed) -> bool:
    return (recorded.verdict, set(recorded.tags)) != (judgement.verdict, set(judgement.tags))


def _beside(today: Judgement, recorded: Closed) -> Judgement:
    """The same trials can be judged otherwise: by a later judge, or where the cost rests on a clock."""
    judged = (
        "under an earlier version of the judge" if recorded.judge < VERSION else "when the slice first ran"
    )
    conclusion = (
        f"That verdict was recorded {judged}, and stands. Today the same trials give "
        f"{with_tags(today.verdict, today.tags)}; the reasons and gates that follow are today's."
    )
    verdict = cast(Verdict, recorded.verdict)
    return replace(today, verdict=verdict, tags=recorded.tags, reasons=(conclusion, *today.reasons))


def _listed(names: tuple[str, ...] | list[str]) -> str:
    return "; ".join(names)
