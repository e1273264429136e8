"""A recording study's results, as its verdict.json holds them and as its report shows them."""

from pydantic import BaseModel

from aetherjudge.aethermancer.fidelity.slice.record import CheckSummary
from aetherjudge.bench.results import Summary
from aetherjudge.report import banners
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import NOT_APPLICABLE, count, digest_table, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.study.kind import Result
from aetherjudge.study.paired.record import CorpusFacts


class Inferred(BaseModel, frozen=True):
    """Steps from one frame to the next, by how their moves compare with those really made."""

    right: int = 0
    wrong: int = 0
    unknown: int = 0

    @property
    def known(self) -> int:
        return self.right + self.wrong

    @property
    def total(self) -> int:
        return self.known + self.unknown


class LiveCorpus(BaseModel, frozen=True):
    corpus: CorpusFacts
    overlaps: tuple[str, ...]


class RecordingRecord(StoredRecord, frozen=True):
    slice_kind = "recording"

    recording: str
    """Its folder, from the workspace."""
    rules: str
    sittings: int
    stray: float
    combats_played: int
    frames: int
    corpus: CorpusFacts
    joined: int
    rebuilt: bool
    steps: dict[str, Inferred]
    shared: dict[str, int]
    """The combats that it shares with each corpus of the workspace."""
    control_caught: bool
    check: CheckSummary
    engines: tuple[str, str]
    """The baseline and the candidate."""
    bench: Summary
    live: tuple[LiveCorpus, ...]

    @property
    def all_steps(self) -> Inferred:
        return Inferred(
            **{
                name: sum(getattr(each, name) for each in self.steps.values())
                for name in Inferred.model_fields
            }
        )


def percentage(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else NOT_APPLICABLE


def finding(record: RecordingRecord) -> str:
    steps, live = record.all_steps, ", ".join(each.corpus.id for each in record.live)
    real = f"Recorded from the real game: {live}." if live else "Nobody has recorded the real game here yet."
    return (
        f"The recorder kept {record.corpus.combats:,} of {count(record.combats_played, 'combat')} of a "
        f"stand-in game. From its frames alone it named the moves of {percentage(steps.known, steps.total)} "
        f"of the steps, and was right in {percentage(steps.right, steps.known)} of those. {real}"
    )


def headlines(record: RecordingRecord) -> tuple[str, ...]:
    steps, corpus, check = record.all_steps, record.corpus, record.check
    return (
        f"The stand-in recording has {count(record.frames, 'frame')}, {count(corpus.combats, 'combat')} and "
        f"{count(corpus.snapshots, 'snapshot')}.",
        f"Moves were inferred for {steps.known:,} of {count(steps.total, 'step')} "
        f"({percentage(steps.known, steps.total)}); {steps.right:,} of those were right "
        f"({percentage(steps.right, steps.known)}).",
        f"The cross-check drifts in {len(check.drifts):,} of {count(check.judged, 'judged step')}.",
    )


def sections(result: Result[RecordingRecord]) -> Sections:
    record = result.details
    rows = [
        ("Source", f"The stand-in, polled over loopback HTTP in {count(record.sittings, 'sitting')}"),
        ("Its player", f"beam, with a random move {record.stray:.0%} of the time"),
        ("Rules", f"“{record.rules}”, partly assumed"),
        ("Recording", record.recording),
    ]
    digests = {
        "Corpus": record.corpus.content_hash,
        "Capture": record.check.capture_digest,
        "Trials": record.bench.trials_digest,
    }
    setup = stack(prose(headlines(record)[0]), table((), rows, labels=2))
    return Sections({"Provenance": digest_table(digests)}, setup, gate_banner=banners.RECORDING)
