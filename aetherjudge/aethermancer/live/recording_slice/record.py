"""A recording study's results, as its verdict.json holds them and as its report shows them."""

from pydantic import BaseModel

from aetherjudge.aethermancer.fidelity.slice.record import CheckSummary
from aetherjudge.bench.results import Summary
from aetherjudge.report import banners
from aetherjudge.report import chart as style
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, digest_table, prose, signed, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import tally
from aetherjudge.study.kind import Result
from aetherjudge.study.paired.record import CorpusFacts

_MOST_MECHANICS = 8
_OUTCOMES = {
    "right": ("Inferred, and right", style.BLUE),
    "wrong": ("Inferred, and wrong", style.VERMILION),
    "unknown": ("Marked unknown", style.PALE),
}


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
            **{name: sum(getattr(each, name) for each in self.steps.values()) for name in _OUTCOMES}
        )


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else NOT_APPLICABLE


def headlines(record: RecordingRecord) -> tuple[str, ...]:
    steps, corpus, check = record.all_steps, record.corpus, record.check
    return (
        f"The stand-in recording has {count(record.frames, 'frame')}, {count(corpus.combats, 'combat')} and "
        f"{count(corpus.snapshots, 'snapshot')}.",
        f"Moves were inferred for {steps.known:,} of {count(steps.total, 'step')} "
        f"({_share(steps.known, steps.total)}); {steps.right:,} of those were right "
        f"({_share(steps.right, steps.known)}).",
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
    provenance, summary = {"Provenance": digest_table(digests)}, " ".join(headlines(record))
    return Sections(provenance, table((), rows, labels=2), summary, gate_banner=banners.RECORDING)


def inference_figure(record: RecordingRecord) -> style.Chart:
    caption = (
        f"Data: {count(record.corpus.combats, 'stand-in combat')}, which say nothing about the real game."
    )
    with style.chart("inferred-moves", "Moves inferred between frames", caption, 1.9) as made:
        axes, left = made.panel.subplots(), [0] * len(record.steps)
        for name, (label, colour) in _OUTCOMES.items():
            widths = [getattr(each, name) for each in record.steps.values()]
            axes.barh(list(record.steps), widths, 0.6, left, color=colour, label=f"{label}: {sum(widths):,}")
            left = [before + width for before, width in zip(left, widths, strict=True)]
        axes.invert_yaxis()
        axes.set_xlabel("Steps")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(_OUTCOMES))
    return made


def inference_table(record: RecordingRecord) -> Html:
    rows = [
        (
            kind,
            f"{each.total:,}",
            f"{each.known:,}",
            f"{each.right:,}",
            each.wrong,
            _share(each.right, each.known),
        )
        for kind, each in (record.steps | {"All": record.all_steps}).items()
    ]
    return table(("Step", "Steps", "Inferred", "Right", "Wrong", "Right, of those inferred"), rows)


def crosscheck_table(record: RecordingRecord) -> Html:
    check = record.check
    accuracy = "" if check.tier_1_accuracy is None else f" Tier 1 accuracy is {check.tier_1_accuracy:.2%}."
    unjudged = "".join(f" Not judged, as {reason}: {steps:,}." for reason, steps in check.unjudged.items())
    rows = [(each.mechanic, each.severity, each.drifts, each.frames) for each in check.drifting]
    header = ("Charged to", "Severity", "Drifting steps", "Steps that used it")
    drifts = table(header, rows[:_MOST_MECHANICS], labels=2) if rows else Html()
    return stack(prose(f"{headlines(record)[-1]}{accuracy}{unjudged}"), drifts)


def bench_table(record: RecordingRecord) -> Html:
    bench, (baseline, candidate) = record.bench, record.engines
    row = (
        f"{candidate} against {baseline}",
        f"{bench.pairs.finished:,}",
        tally(bench.raw),
        tally(bench.strict),
        signed(bench.defeats_delta),
    )
    return table(("Exact world", "Pairs", "RAW (W–L–T)", "STRICT (W–L–T)", "Defeats delta"), [row])
