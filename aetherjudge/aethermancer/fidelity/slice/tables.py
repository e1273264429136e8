"""The tables and the computed prose of a fidelity study's notebook."""

from aetherjudge.aethermancer.fidelity.slice.record import CheckSummary, FidelityRecord
from aetherjudge.report.markup import NOT_APPLICABLE, Html, prose, stack, table

_MOST_EXAMPLES = 5
_MOST_DIFFERENCES = 8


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
            ("Moves", Html("<br>").join(example.moves)),
            ("Differences", Html("<br>").join(differences)),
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
