"""The parts of a paired slice's report that are shown whichever notebooks run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aetherjudge.judge.ledger.events import Closed
from aetherjudge.judge.phrases import named
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report import banners
from aetherjudge.report.finding import difference, finding, means_table, weighting
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import (
    NOT_APPLICABLE,
    PARTS,
    Html,
    count,
    digest_table,
    listed,
    prose,
    stack,
    table,
)
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import (
    cost_unit,
    defeats,
    gain_in,
    gating_cost,
    tally,
    words,
)
from aetherjudge.study.audits.record import AuditsRecord
from aetherjudge.study.kind import Result
from aetherjudge.study.paired import sensitivity
from aetherjudge.study.paired.boundaries import looks_section, stopped
from aetherjudge.study.paired.fallback import class_counts
from aetherjudge.study.paired.flips import flips_section
from aetherjudge.study.paired.published import FIGURES, Published
from aetherjudge.study.paired.record import Bench, PairedRecord, Results
from aetherjudge.study.paired.tables import sweep_table

_PROVENANCES = {
    "synthetic": "synthetic (generated, not recorded from play)",
    "stand-in": "recorded from a stand-in, not from the game",
}


class Details(NamedTuple):
    results: Results
    published: Published | None
    world_notes: Mapping[str, str]
    """The game's own words for what its worlds hold."""
    repeated: Closed | None
    """The verdict of the slice that this one repeats."""


def sections(result: Result[Details]) -> Sections:
    results, published, world_notes, repeated = result.details
    closing = {}
    if results.record.looks:
        closing["Planned looks"] = looks_section(results)
    if repeated:
        closing["Pairs that flipped"] = flips_section(result.record["flipped"], repeated)
    if published:
        closing["Beside the published figures"] = _beside(results, result.judgement, published)
    closing["Provenance"] = _provenance(results.record)
    summary = prose(sensitivity.survival(results)) if results.record.cell_verdicts else _at_a_glance(results)
    if results.record.choice:
        closing = {"The choice": stack(prose(_rule(results.record)), sweep_table(results)), **closing}
    audited = result.record.get("diagnostics")
    diagnostics = listed(AuditsRecord.model_validate(audited).headlines) if audited else ""
    return Sections(
        closing, _setup(results, world_notes), summary, gate_banner=banners.GATE, diagnostics=diagnostics
    )


def caveats(results: Results, of_game: Sequence[str]) -> list[str]:
    record = results.record
    found = (
        " ".join((*_labels(record), *of_game)),
        _flattered(record),
        _by_construction(results),
        _unlike_the_corpora(results),
        _open_drifts(record),
        weighting(results.deciding(), f"On the {results.deciding().role} corpus", record.terms),
        *dict.fromkeys(warning for bench in record.results for warning in bench.warnings),
    )
    return list(filter(None, found))


def opening(results: Results) -> str:
    """The reference cell's finding on the corpus that decides and, under the paper rule, with real chance."""
    record, bench = results.record, results.deciding()
    where = f"On {count(bench.clusters.count, f'{bench.role} {record.cluster}')} in the {bench.world} world"
    sentences = [finding(bench, record.candidate_in(bench.cell), record.baseline, where, record.terms)]
    sentences += stopped(record)
    for each in results.of_cell():
        if each.role == "sampled" and not each.timed_out:
            shown = each.clusters.p_value <= record.criteria.alpha
            lead = "keeps a lead" if shown else "has no measurable lead"
            text = difference(each, "it", record.baseline, record.terms).partition(", ")[2]
            sentences.append(f"With real dice it {lead}, {text}.")
    # A run that ran out of time or failed may have chosen nothing.
    if record.choice and not (results.of_cell()[0].errors or any(each.timed_out for each in record.results)):
        sentences.append(f"It was chosen as the best of {len(record.cells)} cells on the design corpus.")
    return " ".join(sentences)


def _rule(record: PairedRecord) -> str:
    aim = "lowest cost" if record.criteria.goal == "cheaper" else f"greatest {gain_in(record.measure)}"
    return (
        f"By a rule fixed beforehand, the cell with the {aim} on the design corpus wins, unless it has an "
        "obstacle that another has not. Once recorded, the choice stands."
    )


def _flattered(record: PairedRecord) -> str:
    if not record.choice:
        return ""
    cells, obstacle = len(record.cells), record.choice.passed_over.get(record.reference)
    remedy = (
        "The replay had no part in the choice, and no other cell played it."
        if "independent" in record.corpora
        else f"With no replay, a signal needs p ≤ alpha/{cells}."
    )
    stood = f" Every cell had an obstacle, and this one's is that {obstacle}." if obstacle else ""
    return (
        f"Cell {record.reference} was chosen among {cells} for its result on the design corpus, so its "
        f"figures there flatter it. {remedy}{stood}"
    )


def _at_a_glance(results: Results) -> Html:
    """Tabulate the reference cell's main figures, since the deciding gate is seldom the whole answer."""
    record, benches = results.record, results.of_cell()
    columns = [
        {
            "Wins–losses–ties (STRICT)": tally(bench.strict),
            "Defeats": defeats(bench),
            **{
                name: PARTS.captioned(*text)
                for name, *text in means_table(bench, record.terms)
                if not name.startswith("Pairs won")
            },
            f"p by {record.cluster}": record.cluster_p(bench),
            f"Cost (gate {record.criteria.cost_gate:g}×)": gating_cost(bench.cost),
        }
        for bench in benches
    ]
    rows = [(name, *(each.get(name, NOT_APPLICABLE) for each in columns)) for name in columns[0]]
    key = PARTS.note(
        "Means are the baseline's → the candidate's, over their difference and its 95% interval. "
        f"Every pair weighs the same. The p tests the {gain_in(record.measure)}."
    )
    header = ("", *(bench.place.capitalize() for bench in benches))
    return stack(table(header, rows), key)


def _unlike_the_corpora(results: Results) -> str:
    """Warn if the reference cell's rules are not its corpus's. Other cells' rules may differ on purpose."""
    differing = {bench.corpus: bench.differs_from_corpus for bench in results.of_cell()}
    return " ".join(
        f"The corpus {corpus} was made with other {' and '.join(names)} than it is played under here."
        for corpus, names in differing.items()
        if names
    )


def _open_drifts(record: PairedRecord) -> str:
    if not record.open_mechanics:
        return ""
    shares = " and ".join(
        f"{len(record.suspects[facts.id])} of {count(facts.snapshots, 'snapshot')} in {facts.id}"
        for facts in record.corpora.values()
    )
    return (
        f"The simulator has open drifts ({', '.join(record.open_mechanics)}), which make {shares} suspect. "
        "The figures include them; the gate “Open drift” judges the reference cell again without them."
    )


def _labels(record: PairedRecord) -> list[str]:
    labels = []
    for provenance, meaning in _PROVENANCES.items():
        roles = [role for role, facts in record.corpora.items() if facts.provenance == provenance]
        if roles:
            labels.append(
                f"The {' and '.join(roles)} {'corpora are' if roles[1:] else 'corpus is'} {meaning}."
            )
    return labels


def _by_construction(results: Results) -> str:
    if not results.cannot_lose():
        return ""
    sampled = [bench.strict for bench in results.of_cell() if bench.world == "sampled"]
    test = "Only the sampled world can show a loss, and it was not played here."
    if sampled:
        won, lost = count(sampled[0].wins, "pair"), sampled[0].losses
        test = f"In the sampled world, where it can lose, it won {won} and lost {lost} (STRICT)."
    return (
        "The candidate's zero losses in the exact world hold by construction, and are no evidence. There its "
        f"rollouts foresee the trial exactly, and it always tries the baseline's own plan. {test}"
    )


def _setup(results: Results, world_notes: Mapping[str, str]) -> Html:
    record = results.record
    marks = {record.reference: "chosen" if record.choice else "reference", **record.cell_keys}
    cells = [name if marks.get(name, name) == name else f"{name} ({marks[name]})" for name in record.cells]
    settings = record.cells[record.reference]
    alike = record.cell_rules and all(each == settings for each in record.cells.values())
    shared = ", ".join(f"{name}={value}" for name, value in settings.items()) if alike else ""
    worlds = dict.fromkeys(bench.world for bench in record.results)
    meanings = {
        "exact": "No dice, and the opponent does as forecast",
        "sampled": "Dice, and the opponent's own choices, with the same luck for both engines",
        **world_notes,
    }
    guarding = [named(each, record.terms) for each in record.guards if each != record.measure]
    guards = f", guarded by {' and '.join(guarding)}" if guarding else ""
    rows = [
        ("Baseline", record.baseline),
        ("Candidate", record.candidate + (f" ({shared})" if shared else "")),
        *([] if list(record.cells) == [LONE_CELL] else [("Cells", "; ".join(cells))]),
        *(
            (
                f"{role.capitalize()} corpus",
                f"{facts.id} ({facts.provenance}): {count(facts.snapshots, 'snapshot')} "
                f"from {count(facts.combats, record.cluster)}",
            )
            for role, facts in record.corpora.items()
        ),
        ("Rules", record.rules_label),
        *((f"{world.capitalize()} world", meanings[world]) for world in worlds),
        *([("Seeds", f"{results.trials['repeat'].n_unique()} a snapshot")] if "sampled" in worlds else []),
        (
            "Judged by",
            f"The “{record.criteria.rule}” rule, on the {gain_in(record.measure)}{guards}",
        ),
    ]
    return stack(
        prose(
            "In a pair, both engines play the same saved position to its end. The first difference between "
            f"the endings wins it: {', '.join(map(words, record.chain_steps))}. RAW counts every step; "
            "STRICT counts a pair that only the last step decides as a tie. The trigger subset is the pairs "
            "whose first decisions differ."
        ),
        table((), rows, labels=2),
    )


def _beside(results: Results, judgement: Judgement | None, published: Published) -> Html:
    parts = []
    if judgement and published.verdict:
        ours, theirs = (with_tags(each.verdict or "", each.tags) for each in (judgement, published))
        if judgement.verdict != published.verdict:
            parts.append(f"Our verdict, {ours}, differs from the published {theirs}.")
        elif set(judgement.tags) != set(published.tags):
            parts.append(f"Our verdict, {ours}, is the published one but for its tags: {theirs}.")
        else:
            parts.append(f"Our verdict, {ours}, is the same as the published one.")
    tables = []
    for entry in published.benches:
        for bench in (each for each in results.of_cell(entry.cell or "") if each.role == entry.role):
            measured = _measured(results, bench)
            rows = [_compared(name, measured[name], figure, bench) for name, figure in entry.figures.items()]
            cell = "" if bench.cell == LONE_CELL else f", {bench.cell}"
            header = (f"{bench.role.capitalize()} corpus{cell}", "Ours", "Published", "Ours is")
            tables.append(table(header, rows))
    origin = "The published figures come from other corpora and another simulator, and no gate reads them."
    return stack(prose(*parts, f"{origin} {published.note}".strip()), *tables)


def _compared(name: str, ours: float | None, theirs: float, bench: Bench) -> tuple[str, ...]:
    label, form = FIGURES[name]
    if name == "cost_ratio" and bench.cost.unit:
        label += f" (ours in {cost_unit(bench.cost.unit)})"
    if ours is None:
        return label, NOT_APPLICABLE, form.format(theirs), ""
    shown = [form.format(figure).replace("-", "−") for figure in (ours, theirs)]
    return label, *shown, "the same" if shown[0] == shown[1] else "higher" if ours > theirs else "lower"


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


def _provenance(record: PairedRecord) -> Html:
    reference = next(bench for bench in record.results if bench.cell == record.reference)
    digests = {
        "Trials: every move and outcome": record.trials_digest,
        **{f"{role.capitalize()} corpus": facts.content_hash for role, facts in record.corpora.items()},
        **{name.capitalize(): each for name, each in reference.fingerprints.items() if name != "corpus"},
    }
    return stack(
        prose(
            "Two runs that play alike have the same digest of trials. CPU times belong to the machine that "
            "played the pairs. The digests are given in full in verdict.json."
        ),
        digest_table(digests),
    )
