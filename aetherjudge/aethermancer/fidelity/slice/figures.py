"""The figures and tables of a fidelity study's notebook."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from aetherjudge.aethermancer.fidelity.slice.record import CheckSummary, FidelityRecord
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, prose, stack, table
from aetherjudge.study.reports import Report

SEVERITIES = {
    "P0": ("P0 life, death or legality", style.VERMILION),
    "P1": ("P1 a figure", style.ORANGE),
    "P2": ("P2 the events", style.BLUE),
    "P3": ("P3 cosmetic", style.SKY),
}
_MOST_MECHANICS = 12
_MOST_EXAMPLES = 5
_MOST_DIFFERENCES = 8


def by_mechanic(record: FidelityRecord) -> Chart:
    drifting = list(
        dict.fromkeys(each.mechanic for check in record.checks.values() for each in check.drifting)
    )
    names = drifting[:_MOST_MECHANICS]
    more = f" {len(drifting) - len(names)} more are in the table." if drifting != names else ""
    caption = f"A drifting frame is charged to the mechanic most likely at fault.{more} {record.provenance}"
    with chart("drift-by-mechanic", "Drift by mechanic", caption, 1.3 + 0.3 * max(1, len(names))) as made:
        for axes, check in _panels(made, record):
            counts = Counter((drift.mechanic, drift.severity) for drift in check.drifts)
            left = np.zeros(len(names))
            for severity, (_, colour) in SEVERITIES.items():
                widths = [counts[name, severity] for name in names]  # type: ignore[index]
                bars = axes.barh(range(len(names)), widths, 0.65, left, color=colour)
                left += widths
            used = {each.mechanic: each.frames for each in check.mechanics}
            notes = [
                f"{total:.0f} of {used[name]}" if used.get(name) else f"{total:.0f}"
                for name, total in zip(names, left, strict=True)
            ]
            axes.bar_label(bars, notes, padding=4, size=8.5)
            _rows(axes, names, record)
            axes.set_xlabel("Drifting frames, of those that used it")
        _legend(made)
    return made


def by_severity(record: FidelityRecord) -> Chart:
    with chart("drift-by-severity", "Drift by severity", record.provenance, 2.0) as made:
        for axes, check in _panels(made, record):
            counts = [sum(drift.severity == severity for drift in check.drifts) for severity in SEVERITIES]
            bars = axes.barh(
                range(len(counts)), counts, 0.65, color=[each for _, each in SEVERITIES.values()]
            )
            notes = [
                "cannot be observed: no event trace"
                if severity == "P2" and not check.traces_judged
                else str(number)
                for severity, number in zip(SEVERITIES, counts, strict=True)
            ]
            axes.bar_label(bars, notes, padding=4, size=8.5)
            _rows(axes, [label for label, _ in SEVERITIES.values()], record)
            axes.set_xlabel("Drifting frames")
    return made


def by_round(record: FidelityRecord) -> Chart:
    with chart("drift-by-round", "Drift by round of the combat", record.provenance, 2.8) as made:
        for axes, check in _panels(made, record):
            rounds = list(check.judged_by_round)
            axes.bar(rounds, list(check.judged_by_round.values()), color=style.PALE)
            counts = Counter((drift.round, drift.severity) for drift in check.drifts)
            bottom = np.zeros(len(rounds))
            for severity, (_, colour) in SEVERITIES.items():
                heights = [counts[number, severity] for number in rounds]  # type: ignore[index]
                axes.bar(rounds, heights, bottom=bottom, color=colour)
                bottom += heights
            axes.set(xlabel="Round", ylabel="Frames judged")
            axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
            axes.label_outer()
        _legend(made, Patch(color=style.PALE, label="No drift"))
    return made


def _panels(made: Chart, record: FidelityRecord) -> list[tuple[Axes, CheckSummary]]:
    panels = made.panel.subplots(1, len(record.checks), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (stage, check) in zip(panels, record.checks.items(), strict=True):
        when = f"{stage.capitalize()} the fix" if record.fix else stage.capitalize()
        axes.set_title(f"{when}: {len(check.drifts)} of {check.judged} frames drift")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return list(zip(panels, record.checks.values(), strict=True))


def _rows(axes: Axes, labels: Sequence[str], record: FidelityRecord) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(max(1, len(labels)) - 0.5, -0.5)
    axes.set_xlim(0, 1.3 * max(1, *(len(check.drifts) for check in record.checks.values())))
    axes.tick_params(axis="y", length=0)


def _legend(made: Chart, *others: Patch) -> None:
    handles = [*(Patch(color=colour, label=label) for label, colour in SEVERITIES.values()), *others]
    made.panel.legend(handles=handles, loc="outside lower center", ncols=len(handles))


def checks_table(record: FidelityRecord) -> Html:
    checks = list(record.checks.values())
    reasons = dict.fromkeys(reason for check in checks for reason in check.unjudged)
    rows = [
        ("Result", *(f"{each.verdict} {each.severity or ''}" for each in checks)),
        ("Frames judged", *(f"{each.judged} of {each.frames}" for each in checks)),
        *(
            (f"Not judged: {reason}", *(each.unjudged.get(reason, 0) for each in checks))
            for reason in reasons
        ),
        ("Frames that drift", *(len(each.drifts) for each in checks)),
        ("Frames that differ within tolerance", *(each.within_tolerance for each in checks)),
        ("Event traces judged (P2 needs them)", *(each.traces_judged for each in checks)),
        ("Tier 1 accuracy of judged frames: HP, Shield, existence, death", *map(_accuracy, checks)),
    ]
    parts = [table(("", *(stage.capitalize() for stage in record.checks)), rows)]
    if any(each.drifts and each.tier_1_met for each in checks):
        parts.append(
            prose("Tier 1 accuracy meets its target even where frames drift, so it alone would miss this.")
        )
    return stack(*parts)


def _accuracy(check: CheckSummary) -> str:
    return NOT_APPLICABLE if check.tier_1_accuracy is None else f"{check.tier_1_accuracy:.2%}"


def mechanics_table(record: FidelityRecord) -> Html:
    rows = [
        (stage.capitalize(), each.mechanic, each.severity, each.drifts, each.frames)
        for stage, check in record.checks.items()
        for each in check.drifting
    ]
    header = ("Check", "Mechanic, likeliest first", "Worst", "Drifting frames", "Frames that used it")
    return table(header, rows, labels=3) if rows else prose("No mechanic drifts.")


def examples(record: FidelityRecord) -> Html:
    """The smallest example of each of the likeliest mechanics: of those still open, if any is."""
    check, parts = record.last if record.last.drifts else record.first, []
    for example in (each.example for each in check.drifting[:_MOST_EXAMPLES] if each.example):
        differences = list(example.differences[:_MOST_DIFFERENCES])
        if left_out := len(example.differences) - len(differences):
            differences.append(f"and {left_out} more")
        rows = [
            ("Mechanic", f"{example.mechanic} ({example.severity})"),
            ("Frame", f"Round {example.round} of {example.combat}: line {example.line} of {record.capture}"),
            ("Moves", PARTS.lines(example.moves)),
            ("Differences", PARTS.lines(differences)),
        ]
        parts.append(table((), rows, labels=2))
    return stack(*parts) if parts else prose("No frame drifts, so there is no example.")


def untested(record: FidelityRecord) -> Html:
    check = record.last
    exonerated, idle = (
        ", ".join(each.mechanic for each in check.mechanics if each.status == status) or "none"
        for status in ("EXONERATE", "untested")
    )
    rows = [
        ("EXONERATE", exonerated),
        ("Untested mechanics", idle),
        *((f"Untested {kind}", f"{left} of {whole}") for kind, (left, whole) in check.untested_rows.items()),
    ]
    return table((), rows, labels=2)


def read(report: Report) -> FidelityRecord:
    return FidelityRecord.read(report.folder)


FIGURES = [by_mechanic, by_severity, by_round]
TABLES = [checks_table, mechanics_table, examples, untested]
