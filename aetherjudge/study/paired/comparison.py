"""Our results beside someone else's: why the verdicts differ, and each published figure with ours."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aetherjudge.judge.phrases import opening
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, count, prose, stack, table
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
    """Something that a gate asks, and that both sets of figures can answer."""

    gate: str
    bench: Bench
    agreed: str
    """What both find, to follow "the candidate". Empty if they part."""
    theirs: str
    ours: str


def why(results: Results, judgement: Judgement | None, published: Published | None) -> Html:
    """In plain words: the published verdict, where the two results part, and what they agree on."""
    if not (judgement and published and published.verdict):
        return Html()
    claims, same = list(_claims(results, published)), judgement.verdict == published.verdict
    meaning = f" ({_MEANINGS[published.verdict]})" if published.verdict in _MEANINGS else ""
    sentences = [] if same else [f"Its verdict was {published.verdict}{meaning}, on data of its own."]
    # The ladder gives the findings of the gates that decided as its reasons.
    decisive = [each.name for each in judgement.gates if each.failed and each.finding in judgement.reasons]
    parted = [each for each in claims if not each.agreed]
    for each in parted:
        sentences.append(
            f"On its {each.bench.role} corpus the candidate {each.theirs}; on ours it {each.ours}."
        )
        if each.gate in decisive and not same:
            sentences.append(f"That is why our verdict is {judgement.verdict}.")
    if not same:
        unexplained = [name for name in decisive if name not in {each.gate for each in parted}]
        sentences += _other_causes(results, judgement, published, unexplained)
    deciding = results.deciding()
    if agreed := [each.agreed for each in claims if each.agreed and each.bench is deciding]:
        sentences.append(f"On the {deciding.role} corpora, both find that the candidate {_and(agreed)}.")
    if not same and any(each.failed and each.name == "Sampled world" for each in judgement.gates):
        sentences.append(
            f"With {results.record.terms.chance}, for which it gives no figure, we find no clear lead."
        )
    heading = (
        "The published study's verdict is the same." if same else "Why we differ from the published study."
    )
    return PARTS.run_in(heading, " ".join(sentences))


def _other_causes(
    results: Results, judgement: Judgement, published: Published, gates: Sequence[str]
) -> Iterator[str]:
    if gates:
        named = _and([f"“{name}”" for name in gates])
        yield (
            f"Ours is {judgement.verdict} because it fails the gate{'s' * (len(gates) > 1)} {named}; the "
            "published figures do not show why theirs differs."
        )
    if published.verdict == "REJECT" and results.record.criteria.rule == "standard":
        yield "Our rule rejects a candidate only for a loss that luck cannot explain."


def _claims(results: Results, published: Published) -> Iterator[Claim]:
    gate = results.record.criteria.cost_gate
    for entry in (each for each in published.benches if each.cell in (None, results.record.reference)):
        for bench in (each for each in results.of_cell() if each.role == entry.role):
            yield from _strength(bench, entry.figures)
            theirs, ours = entry.figures.get("cost_ratio"), bench.cost.ratio
            if bench.role == "independent" and theirs is not None and ours is not None:
                both = f"costs {'more' if ours > gate else 'no more'} than the {gate:g}× allowed"
                agreed = f"{both} (ours {ours:.2f}×, theirs {theirs:.2f}×)" * (
                    (ours > gate) == (theirs > gate)
                )
                yield Claim(
                    "Cost",
                    bench,
                    agreed,
                    f"cost {theirs:.2f}×",
                    f"costs {ours:.2f}×, against a gate of {gate:g}×",
                )


def _strength(bench: Bench, published: Mapping[str, float]) -> Iterator[Claim]:
    for name, tally in (("strict", bench.strict), ("raw", bench.raw)):
        if {f"{name}_wins", f"{name}_losses"} <= published.keys():
            won, lost = published[f"{name}_wins"], published[f"{name}_losses"]
            theirs, ours = f"{won:,.0f} pairs to {lost:,.0f}", f"{tally.wins:,} pairs to {tally.losses:,}"
            counts = f"{name.upper()}: ours {ours}, theirs {won:,.0f} to {lost:,.0f}"
            both = f"{'is' if won > lost else 'is not'} ahead ({counts})"
            agreed = both * ((won > lost) == (tally.wins > tally.losses))
            yield Claim(f"Direction ({bench.role})", bench, agreed, f"scored {theirs}", f"scores {ours}")
            break
    if "defeats_delta" in published and (delta := bench.defeats_delta) is not None:
        other = round(published["defeats_delta"])
        both = f"saves defeats (ours {-delta:,}, theirs {-other:,})" if delta < 0 else "saves no defeat"
        agreed = both * ((delta < 0) == (other < 0))
        yield Claim(f"Defeats ({bench.role})", bench, agreed, _saved(other), _saved(delta))


def _saved(delta: int) -> str:
    return (
        f"{'caused' if delta > 0 else 'saved'} {count(abs(delta), 'defeat')}" if delta else "saved no defeat"
    )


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
