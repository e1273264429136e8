"""Our results beside someone else's: why the verdicts differ, and each published figure with ours."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aetherjudge.judge.phrases import opening
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, prose, stack, table
from aetherjudge.report.wording import cost_unit
from aetherjudge.study.paired.fallback import class_counts
from aetherjudge.study.paired.published import FIGURES, Published
from aetherjudge.study.paired.record import Bench, Results

_MEANINGS = {
    "OK": "a pass",
    "SERIOUS_SIGNAL": "a real lead, but no promotion",
    "REJECT": "the candidate is dropped",
    "INCONCLUSIVE": "no answer either way",
}


class Claim(NamedTuple):
    """Something that gates ask, and that both sets of figures can answer."""

    gate: str
    agrees: bool
    text: str


def why(results: Results, judgement: Judgement | None, published: Published | None) -> Html:
    """In plain words: the published verdict, where the two results part, and what they agree on."""
    if not (judgement and published and published.verdict):
        return Html()
    claims = list(_claims(results, published))
    same = judgement.verdict == published.verdict
    meaning = f" ({_MEANINGS[published.verdict]})" if published.verdict in _MEANINGS else ""
    sentences = [] if same else [f"It was {published.verdict}{meaning}."]
    # The ladder gives the findings of the gates that decided as its reasons.
    decisive = [each.name for each in judgement.gates if each.failed and each.finding in judgement.reasons]
    for claim in (each for each in claims if not each.agrees):
        decides = f": that is why ours is {judgement.verdict}" * (claim.gate in decisive and not same)
        sentences.append(f"{claim.text}{decides}.")
    if not same:
        sentences += _other_causes(results, judgement, published, decisive, claims)
    if agreed := [each.text for each in claims if each.agrees]:
        sentences.append(f"Both find that the candidate {_and(agreed)}.")
    heading = "The published verdict is the same." if same else "Why the published verdict differs."
    return PARTS.run_in(heading, " ".join(sentences))


def _other_causes(
    results: Results, judgement: Judgement, published: Published, decisive: list[str], claims: list[Claim]
) -> Iterator[str]:
    answered = {each.gate for each in claims if not each.agrees}
    if unexplained := [f"“{name}”" for name in decisive if name not in answered]:
        yield (
            f"Ours is {judgement.verdict} because it fails the gate{'s' * (len(unexplained) > 1)} "
            f"{_and(unexplained)}, on which no published figure disagrees with ours."
        )
    elif not decisive:
        yield f"Ours is {judgement.verdict}, and no failed gate stands behind that."
    if published.verdict == "REJECT" and results.record.criteria.rule == "standard":
        yield "Our rule rejects a candidate only for a loss that luck cannot explain."
    if any(each.failed and each.name == "Sampled world" for each in judgement.gates):
        yield "We also played with dice, where a lead is not shown; no figure was published for that."


def _claims(results: Results, published: Published) -> Iterator[Claim]:
    record = results.record
    for entry in (each for each in published.benches if each.cell in (None, record.reference)):
        for bench in (each for each in results.of_cell() if each.role == entry.role):
            where, theirs, is_deciding = (
                record.corpus_name(bench.role),
                entry.figures,
                bench is results.deciding(),
            )
            # Agreement is told of the deciding corpus alone, to keep the paragraph short.
            yield from (
                claim
                for claim in _of_bench(
                    bench, theirs, f"On the {where}", record.criteria.cost_gate, is_deciding
                )
                if is_deciding or not claim.agrees
            )


def _of_bench(
    bench: Bench, theirs: Mapping[str, float], where: str, gate: float, is_deciding: bool
) -> Iterator[Claim]:
    def claim(gate: str, holds: tuple[bool, bool], both: tuple[str, str], ours: str, other: str) -> Claim:
        if holds[0] == holds[1]:
            return Claim(gate, True, f"{both[holds[0]]} (ours {ours}, published {other})")
        sides = [f"{both[each]} ({text})" for each, text in zip(holds, (ours, other), strict=True)]
        return Claim(gate, False, f"{where}, the published candidate {sides[1]}, but ours {sides[0]}")

    for name, tally in (("strict", bench.strict), ("raw", bench.raw)):
        if {f"{name}_wins", f"{name}_losses"} <= theirs.keys():
            won, lost = theirs[f"{name}_wins"], theirs[f"{name}_losses"]
            yield claim(
                f"Direction ({bench.role})",
                (tally.wins > tally.losses, won > lost),
                ("has no lead in pairs", "wins more pairs than it loses"),
                f"{tally.wins}–{tally.losses}",
                f"{won:.0f}–{lost:.0f}",
            )
            break
    if (delta := theirs.get("defeats_delta")) is not None and bench.defeats_delta is not None:
        yield claim(
            f"Defeats ({bench.role})",
            (bench.defeats_delta < 0, delta < 0),
            ("saves no defeat", "saves defeats"),
            _change(bench.defeats_delta),
            _change(round(delta)),
        )
    if is_deciding and (cost := theirs.get("cost_ratio")) is not None and bench.cost.ratio is not None:
        both = (f"costs more than the {gate:g}× allowed", f"costs under the {gate:g}× allowed")
        yield claim(
            "Cost", (bench.cost.ratio <= gate, cost <= gate), both, f"{bench.cost.ratio:.2f}×", f"{cost:.2f}×"
        )


def _change(defeats: int) -> str:
    return f"{abs(defeats):,} {'more' if defeats > 0 else 'fewer'}" if defeats else "as many as the baseline"


def _and(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))


def beside(results: Results, judgement: Judgement | None, published: Published) -> Html:
    verdicts = ""
    if judgement and published.verdict:
        ours, theirs = (with_tags(each.verdict or "", each.tags) for each in (judgement, published))
        verdicts = f"Our verdict is {ours}, and the published one is {theirs}."
    tables = []
    for entry in published.benches:
        for bench in (each for each in results.of_cell(entry.cell or "") if each.role == entry.role):
            measured = _measured(results, bench)
            rows = [_compared(name, measured[name], figure, bench) for name, figure in entry.figures.items()]
            cell = "" if bench.cell == LONE_CELL else f", {bench.cell}"
            header = (opening(results.record.corpus_name(bench.role)) + cell, "Ours", "Published", "Ours is")
            tables.append(table(header, rows))
    origin = "The published figures come from other corpora and another simulator, and no gate reads them."
    return stack(prose(verdicts, f"{origin} {published.note}".strip()), *tables)


def _compared(name: str, ours: float | None, theirs: float, bench: Bench) -> tuple[str, ...]:
    label, form = FIGURES[name]
    if name == "cost_ratio" and bench.cost.unit:
        label += f" (ours in {cost_unit(bench.cost.unit)})"
    if ours is None:
        return label, NOT_APPLICABLE, _written(form, theirs), ""
    shown = [_written(form, figure) for figure in (ours, theirs)]
    return label, *shown, "the same" if shown[0] == shown[1] else "higher" if ours > theirs else "lower"


def _written(form: str, figure: float) -> str:
    return form.format(figure).replace("-", "−").removeprefix("+" * (figure == 0))


def _measured(results: Results, bench: Bench) -> dict[str, float | None]:
    """Our value for each of the published `FIGURES`."""
    raw, strict, trigger, lost, rates = bench.raw, bench.strict, bench.trigger, bench.defeats, bench.rates
    fallback, classes = raw.wins - strict.wins, class_counts(results.pairs(bench))
    return {
        "snapshots": results.record.corpora[bench.role].snapshots,
        "combats": bench.clusters.count,
        "raw_wins": raw.wins,
        "raw_losses": raw.losses,
        "raw_ties": raw.ties,
        "raw_rate": rates.raw.value if rates.raw else None,
        "strict_wins": strict.wins,
        "strict_losses": strict.losses,
        "strict_rate": rates.strict.value if rates.strict else None,
        "strict_share": strict.wins / raw.wins if raw.wins else None,
        "fallback_wins": fallback,
        "legitimate_tie_share": classes["legitimate_tie"] / fallback if classes and fallback else None,
        "comparator_gaps": classes["comparator_gap"] if classes else None,
        "p_value": bench.p_value,
        "trigger_wins": trigger.wins if trigger else None,
        "trigger_losses": trigger.losses if trigger else None,
        "trigger_rate": rates.triggered.value if rates.triggered else None,
        "baseline_defeats": lost.baseline if lost else None,
        "candidate_defeats": lost.candidate if lost else None,
        "defeats_delta": bench.defeats_delta,
        "cost_ratio": bench.cost.ratio,
    }
