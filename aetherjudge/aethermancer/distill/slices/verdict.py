"""GO or NO-GO, and whether more data is what a NO-GO lacked."""

from collections.abc import Sequence

from aetherjudge.aethermancer.distill.slices.record import Cell, Curve, Rule, Trained, adjusted, points
from aetherjudge.judge.ladder import FEW_CLUSTERS
from aetherjudge.judge.standard import FALSIFYING_P
from aetherjudge.judge.verdict import Gate, Judgement, Verdict
from aetherjudge.report.markup import count
from aetherjudge.stats.exact import format_p


def passing(cells: Sequence[Cell], rule: Rule) -> list[Cell]:
    tests = _tests(cells, rule).values()
    return [cell for cell, *passed in zip(cells, *tests, strict=True) if all(passed)]


def judge_cells(record: Trained) -> Judgement:
    """A GO is a signal, never a promotion: no student has played a bench."""
    cells, rule = record.cells, record.rule
    went = passing(cells, rule)
    gates = [
        _clause(name, requirement, sum(passed), len(cells))
        for (name, requirement), passed in _tests(cells, rule).items()
    ]
    gates.append(_clause("GO", "One cell meets all of the above.", len(went), len(cells)))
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
    return Judgement(verdict, tags, (f"{reason} {least}", *record.headlines), tuple(gates))


def size_answer(curve: Curve, earlier: str, earlier_went: bool) -> str:
    smallest, rule = curve.smaller[0], curve.rule
    grown = sum(p <= rule.alpha for p in adjusted(curve.growth.values()))
    if earlier_went:
        answer = f"The question does not arise here: slice {earlier} was a GO already."
    elif passing(smallest.cells, rule):
        answer = f"No: {smallest.rows:,} generated rows already earn a GO, so other data was enough."
    elif passing(curve.cells, rule):
        answer = "Yes: the same rows earn a GO only when there are more of them."
    elif grown:
        answer = "Not of size alone: more rows make better students, but none is shown to beat the beam."
    else:
        answer = "Not that this can show: more rows give neither a GO nor a student shown to be better."
    return (
        f"Was the failure one of size? {answer} From {smallest.rows:,} to {curve.training_rows:,} rows, "
        f"{grown} of {count(len(curve.growth), 'formulation')} are shown to improve; {curve.reference} "
        f"moves by {points(curve.growth[curve.reference].gain)} points."
    )


def _adjusted(cells: Sequence[Cell]) -> list[float]:
    return adjusted(cell.marks["independent"] for cell in cells)


def _tests(cells: Sequence[Cell], rule: Rule) -> dict[tuple[str, str], list[bool]]:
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


def _clause(name: str, requirement: str, met: int, cells: int) -> Gate:
    return Gate.of(name, requirement, met > 0, f"Met by {met} of {cells} cells.")
