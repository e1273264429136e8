"""A judgement as HTML, for a report or a notebook."""

from collections.abc import Sequence

from aetherjudge.judge.verdict import Gate, Judgement, with_tags
from aetherjudge.report.markup import Html, count, listed, prose, stack

_MARKS = {"passed": "✓", "failed": "✗"}


def ruling(judgement: Judgement) -> Html:
    """The finding first, then the verdict with its reasons."""
    finding = Html("<p><strong>{}</strong></p>").format(judgement.finding) if judgement.finding else Html()
    verdict = Html("<h4>{}</h4>").format(with_tags(judgement.verdict, judgement.tags))
    return stack(finding, verdict, prose(*judgement.reasons))


def gate_table(gates: Sequence[Gate]) -> Html:
    """The gates that do not apply are folded away under it."""
    row = Html('<tr class="{0}"><td>{1}</td><td>{2}</td><td class="status">{3} {0}</td><td>{4}</td></tr>')
    rows = (
        row.format(each.status, each.name, each.requirement, _MARKS[each.status], each.finding)
        for each in gates
        if each.status in _MARKS
    )
    table = Html(
        '<div class="wide"><table id="gate-table">\n'
        "<thead><tr><th>Clause</th><th>Requirement</th><th>Status</th><th>Finding</th></tr></thead>\n"
        "<tbody>\n{}\n</tbody></table></div>"
    ).format(stack(*rows))
    if not (idle := [f"{each.name}: {each.finding}" for each in gates if each.status not in _MARKS]):
        return table
    return stack(table, folded(f"Not applicable: {count(len(idle), 'gate')}", listed(idle)))


def folded(title: str, body: Html) -> Html:
    return Html("<details><summary>{}</summary>{}</details>").format(title, body)
