"""The GO or NO-GO verdict on a set of students, and the tables that every training report shows."""

from collections.abc import Sequence

from aetherjudge.aethermancer.distill.slices.record import (
    GoRule,
    StudentCell,
    Trained,
    adjusted,
    points,
)
from aetherjudge.judge.ladder import FEW_CLUSTERS
from aetherjudge.judge.standard import FALSIFYING_P
from aetherjudge.judge.verdict import Gate, Judgement, Verdict
from aetherjudge.report import banners
from aetherjudge.report.markup import Html, count, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import percent
from aetherjudge.stats.exact import format_p

_MEETING = {
    "Design": "are ahead of the beam on the design combats",
    "Independent": "are far enough ahead on the independent corpus",
    "Not by chance": "are ahead on the independent corpus by more than luck would give",
    "GO": "meet every clause",
}


def passing(cells: Sequence[StudentCell], rule: GoRule) -> list[StudentCell]:
    tests = _tests(cells, rule).values()
    return [cell for cell, *passed in zip(cells, *tests, strict=True) if all(passed)]


def judge_cells(record: Trained) -> Judgement:
    """A GO is a signal, never a promotion: no student has played a bench."""
    cells, rule = record.cells, record.rule
    went = passing(cells, rule)
    gates = [
        _gate(name, requirement, sum(passed), len(cells))
        for (name, requirement), passed in _tests(cells, rule).items()
    ]
    gates.append(_gate("GO", "One cell meets all of the above.", len(went), len(cells)))
    least = f"The least adjusted p is {format_p(min(_adjusted(cells)))}, against an alpha of {rule.alpha:g}."
    verdict: Verdict
    if went:
        verdict = "SERIOUS_SIGNAL"
        reason = (
            f"GO: {len(went)} of {len(cells)} cells match the oracle more often than the beam does, on both "
            f"corpora: {'; '.join(cell.name for cell in went)}. That earns a bench, and promotes nothing."
        )
    elif all(cell.marks["independent"].p_worse <= FALSIFYING_P for cell in cells):
        verdict, reason = "REJECT", "NO-GO: every cell is shown to match the oracle less often than the beam."
    else:
        verdict = "INCONCLUSIVE"
        reason = f"NO-GO: none of {len(cells)} cells is shown to match the oracle more often than the beam."
    few = ("FEW_CLUSTERS",) if record.exams["independent"].source.combats < FEW_CLUSTERS else ()
    tags = ("GO" if went else "NO-GO", *few)
    reasons = (f"{reason} {least}", *record.headlines)
    return Judgement(verdict, tags, reasons, tuple(gates), finding=_finding(record, len(went)))


def _finding(record: Trained, passed: int) -> str:
    exam, chosen = record.exams["independent"], record.chosen
    marks = chosen.marks["independent"]
    opening = f"{passed} of {len(record.cells)} linear students {'is' if passed == 1 else 'are'}"
    if not passed:
        opening = f"None of {len(record.cells)} linear students is"
    told = (
        f"{opening} shown to pick the best plan more often than the beam, after learning from "
        f"{count(record.training_rows, 'decision')}. The best on the corpus "
        f"“{record.exams['design'].source.id}” is {chosen.name}. On "
        f"{count(exam.source.combats, 'other combat')} it is right in {marks.accuracy.value:.1%} of "
        f"decisions, against the beam's {exam.beam.accuracy.value:.1%}: {points(marks.gain)} points."
    )
    if not passed and (marks.gain.low or 0) > 0:
        told += " That interval makes no allowance for trying several students, and the rule does."
    return told


def _adjusted(cells: Sequence[StudentCell]) -> list[float]:
    return adjusted(cell.marks["independent"] for cell in cells)


def _tests(cells: Sequence[StudentCell], rule: GoRule) -> dict[tuple[str, str], list[bool]]:
    """By each clause's name and requirement, whether each cell meets it."""
    size = f"Its independent accuracy is over the beam's by more than {100 * rule.least_gain:g} points."
    test = (
        f"The cluster test of that gain gives p ≤ {rule.alpha:g}, after Holm's adjustment for "
        f"{len(cells)} cells."
    )
    return {
        ("Design", "A cell beats the beam on the design combats that it did not learn from."): [
            cell.marks["design"].gain.value > 0 for cell in cells
        ],
        ("Independent", size): [cell.marks["independent"].gain.value > rule.least_gain for cell in cells],
        ("Not by chance", test): [p <= rule.alpha for p in _adjusted(cells)],
    }


def _gate(name: str, requirement: str, met: int, cells: int) -> Gate:
    return Gate.of(name, requirement, met > 0, f"{met} of {cells} cells {_MEETING[name]}.")


def training_sections(record: Trained, learnt: str, more: dict[str, Html]) -> Sections:
    sources = " and on ".join(str(exam.source) for exam in record.exams.values())
    method = (
        "A pick is right if no candidate of its row ends better on the whole chain, so every candidate that "
        "ties for the best is right. Brackets hold 95% intervals by combat."
    )
    accuracies = {
        f"Top-1 accuracy on {count(exam.source.combats, 'combat')} of {exam.source.id}": _cells(record, role)
        for role, exam in record.exams.items()
    }
    return Sections(
        setup=prose(learnt, f"They are tested on {sources}. The rules are partly assumed.", method),
        closing=accuracies | more,
        gate_banner=banners.STUDENTS,
    )


def _cells(record: Trained, role: str) -> Html:
    exam, p_values = record.exams[role], adjusted(cell.marks[role] for cell in record.cells)
    rows = [
        ("The beam's own", "", percent(exam.beam.accuracy), "", "", f"{exam.beam.strict_accuracy:.1%}"),
        *(
            (
                cell.name,
                f"{cell.marks['training'].accuracy.value:.1%}",
                percent(cell.marks[role].accuracy),
                points(cell.marks[role].gain),
                format_p(p),
                f"{cell.marks[role].strict_accuracy:.1%}",
            )
            for cell, p in zip(record.cells, p_values, strict=True)
        ),
    ]
    header = ("Cell", "In training", "Accuracy", "Points over the beam", "Adjusted p", "STRICT")
    note = (
        f"A random candidate would be right in {exam.chance:.1%} of these rows. STRICT also accepts a "
        "candidate that is behind on the final score alone. A cell that is level with the beam in every "
        "combat shows no spread, so its interval is the wide one that the number of combats alone allows."
    )
    return stack(table(header, rows), prose(note))
