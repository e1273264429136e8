"""A recording study's results, as its verdict.json holds them and as its report shows them."""

from pydantic import BaseModel

from aetherjudge.bench.results import Summary
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners, style
from aetherjudge.report.fidelity.results import Check
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, digest_table, prose, signed, stack, table
from aetherjudge.report.page import Findings
from aetherjudge.report.paired.results import CorpusFacts
from aetherjudge.report.wording import tally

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


class Record(StoredRecord, frozen=True):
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
    check: Check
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


def headlines(record: Record) -> tuple[str, ...]:
    steps, corpus, check = record.all_steps, record.corpus, record.check
    return (
        f"The stand-in recording has {count(record.frames, 'frame')}, {count(corpus.combats, 'combat')} and "
        f"{count(corpus.snapshots, 'snapshot')}.",
        f"Moves were inferred for {steps.known:,} of {count(steps.total, 'step')} "
        f"({_share(steps.known, steps.total)}); {steps.right:,} of those were right "
        f"({_share(steps.right, steps.known)}).",
        f"The cross-check drifts in {len(check.drifts):,} of {count(check.judged, 'judged step')}.",
    )


def findings(record: Record, judgement: Judgement | None) -> Findings:
    caveat = (
        "Every figure here is of the stand-in game, which is our own simulator. They test the recorder, and "
        "say nothing about the real game."
    )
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
    return Findings(
        judgement,
        [caveat],
        table((), rows, labels=2),
        {"Provenance": digest_table(digests)},
        prose(" ".join(headlines(record))),
        banners.RECORDING,
    )


def inference_figure(record: Record) -> style.Chart:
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


def inference_table(record: Record) -> Html:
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


def crosscheck_table(record: Record) -> Html:
    check = record.check
    accuracy = "" if check.tier_1_accuracy is None else f" Tier 1 accuracy is {check.tier_1_accuracy:.2%}."
    unjudged = "".join(f" Not judged, as {reason}: {steps:,}." for reason, steps in check.unjudged.items())
    rows = [(each.mechanic, each.severity, each.drifts, each.frames) for each in check.drifting]
    header = ("Charged to", "Severity", "Drifting steps", "Steps that used it")
    drifts = table(header, rows[:_MOST_MECHANICS], labels=2) if rows else Html()
    return stack(prose(f"{headlines(record)[-1]}{accuracy}{unjudged}"), drifts)


def bench_table(record: Record) -> Html:
    bench, (baseline, candidate) = record.bench, record.engines
    row = (
        f"{candidate} against {baseline}",
        f"{bench.pairs.finished:,}",
        tally(bench.raw),
        tally(bench.strict),
        signed(bench.defeats_delta),
    )
    return table(("Exact world", "Pairs", "RAW (W–L–T)", "STRICT (W–L–T)", "Defeats delta"), [row])
