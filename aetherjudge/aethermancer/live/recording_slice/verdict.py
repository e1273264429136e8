"""The verdict of a recording study."""

from aetherjudge.aethermancer.live.recording_slice.record import RecordingRecord
from aetherjudge.judge.ledger.events import BLOCKED
from aetherjudge.judge.verdict import Gate, Judgement
from aetherjudge.report.markup import count

_INSTRUCTIONS = (
    "Install the game with the AethermancerHarness mod, as docs/live.md describes. Run `aetherjudge live "
    "--record corpora --record-id my-runs` in this workspace, play 40 to 60 combats, and press Ctrl-C. "
    "Then run this slice again."
)


def judge_recording(record: RecordingRecord) -> Judgement:
    rehearsal, live = _rehearsal(record), _live(record)
    gates, faults = (*rehearsal, live), [each.finding for each in rehearsal if each.failed]
    works = "The recorder failed its rehearsal." if faults else "The recorder works on the stand-in game."
    if live.failed:
        reasons = (f"{works} A person has to record the real one.", *faults, live.finding, _INSTRUCTIONS)
        return Judgement("INCONCLUSIVE", (BLOCKED,), reasons, gates)
    if faults:
        return Judgement("INCONCLUSIVE", (), (works, *faults, live.finding), gates)
    return Judgement("OK", (), (f"{works} A live corpus exists, and can be replayed.", live.finding), gates)


def _rehearsal(record: RecordingRecord) -> tuple[Gate, ...]:
    corpus, bench, check = record.corpus, record.bench, record.check
    overlaps = [f"{name} ({combats})" for name, combats in record.shared.items() if combats]
    failures = sum(bench.failures.baseline.values()) + sum(bench.failures.candidate.values())
    return (
        Gate.of(
            "Recorded",
            "Every combat is in the corpus, and no two are joined",
            corpus.combats == record.combats_played and not record.joined,
            f"Of {count(record.combats_played, 'combat')} played, the corpus holds {corpus.combats}. "
            f"Joined: {record.joined or 'none'}.",
        ),
        Gate.of(
            "Rebuilt",
            "The frames alone give the same snapshots again",
            record.rebuilt,
            f"Read again, {count(record.frames, 'frame')} {'agree' if record.rebuilt else 'differ'}.",
        ),
        Gate.of(
            "Distinct",
            "It shares no combat with a corpus of the workspace",
            not overlaps if record.shared else None,
            f"It shares combats with {', '.join(overlaps)}."
            if overlaps
            else f"Corpora that share no combat with it: {', '.join(record.shared) or 'there is none'}.",
        ),
        Gate.of(
            "Control",
            "The same comparison catches a renamed copy of its last combat",
            record.control_caught,
            f"The copy was {'caught' if record.control_caught else 'missed'}.",
        ),
        Gate.of(
            "Usable",
            "The cross-check and the bench take it unchanged",
            bool(check.judged) and bench.pairs.finished == corpus.snapshots and not failures,
            f"The cross-check judged {check.judged:,} of {count(check.frames, 'step')}. The bench finished "
            f"{bench.pairs.finished:,} of {count(corpus.snapshots, 'pair')}. Failures: {failures}.",
        ),
    )


def _live(record: RecordingRecord) -> Gate:
    found = [
        f"{each.corpus.id} is live, with {count(each.corpus.combats, 'combat')}"
        + (f", but shares some with {', '.join(each.overlaps)}." if each.overlaps else ".")
        for each in record.live
    ]
    return Gate.of(
        "Live corpus",
        "The workspace has a live corpus that shares no combat with one of another provenance",
        any(not each.overlaps for each in record.live),
        " ".join(found) or "The workspace has no live corpus.",
    )
