"""The figure and tables of a recording study's notebook."""

from aetherjudge.aethermancer.live.recording_slice.record import RecordingRecord, headlines, percentage
from aetherjudge.report import chart as style
from aetherjudge.report.markup import Html, count, prose, signed, stack, table
from aetherjudge.report.wording import tally
from aetherjudge.study.reports import Report

_MOST_MECHANICS = 8
_OUTCOMES = {
    "right": ("Inferred, and right", style.BLUE),
    "wrong": ("Inferred, and wrong", style.VERMILION),
    "unknown": ("Marked unknown", style.PALE),
}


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
            percentage(each.right, each.known),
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


def read(report: Report) -> RecordingRecord:
    return RecordingRecord.read(report.folder)


FIGURES = [inference_figure]
TABLES = [inference_table, crosscheck_table, bench_table]
