"""The parts of a paired slice's report that are shown whichever notebooks run."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aetherjudge.core.measures import BUILT_IN
from aetherjudge.judge.criteria import COUNTED
from aetherjudge.judge.ledger.events import Closed
from aetherjudge.judge.phrases import named, one
from aetherjudge.report import banners
from aetherjudge.report.finding import difference, finding, match_table, weighting
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import (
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
    both_means,
    defeats,
    tally,
)
from aetherjudge.study.audits.record import AuditsRecord
from aetherjudge.study.kind import Result
from aetherjudge.study.paired import comparison, sensitivity
from aetherjudge.study.paired.boundaries import looks_section, stopped
from aetherjudge.study.paired.flips import flips_section
from aetherjudge.study.paired.overview import main_figure
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.record import Bench, CorpusFacts, PairedRecord, Results
from aetherjudge.study.paired.tables import bench_table, sweep_table

_PROVENANCES = {
    "synthetic": "synthetic (generated, not recorded from play)",
    "stand-in": "recorded from a stand-in, not from the game",
}
_PAIRS = {
    "match": "In a pair, the two engines play each other twice from the same opening, and each moves first "
    "once. A win is a point, and a draw half a point. An engine that fails forfeits that game.",
    "episodes": "In a pair, both policies play an episode from the same seed. The greater return wins it.",
}


class Details(NamedTuple):
    results: Results
    plan: PairedPlan
    world_notes: Mapping[str, str]
    """The game's own words for what its worlds hold."""
    repeated: Closed | None
    """The verdict of the slice that this one repeats."""


def sections(result: Result[Details]) -> Sections:
    results, plan, world_notes, repeated = result.details
    closing = {}
    if results.record.choice:
        closing["The choice"] = stack(prose(_rule(results.record)), sweep_table(results))
    closing["All the figures"] = bench_table(results)
    if results.record.looks:
        closing["Planned looks"] = looks_section(results)
    if repeated:
        closing["Pairs that flipped"] = flips_section(result.record["flipped"], repeated)
    if plan.published:
        closing["Beside the published figures"] = comparison.beside(results, result.judgement, plan.published)
    closing["Provenance"] = _provenance(results.record)
    glance = prose(sensitivity.survival(results)) if results.record.cell_verdicts else _at_a_glance(results)
    audited = result.record.get("diagnostics")
    return Sections(
        closing,
        _setup(results, world_notes),
        glance,
        remark=comparison.why(results, result.judgement, plan.published),
        figure=main_figure(results, plan),
        gate_banner=banners.GATE,
        diagnostics=listed(AuditsRecord.model_validate(audited).headlines) if audited else "",
        vocabulary=results.record.play,
    )


def caveats(results: Results, of_game: Sequence[str]) -> list[str]:
    record = results.record
    found = (
        " ".join((*_labels(record), *of_game)),
        _flattered(record),
        _by_construction(results),
        _unlike_the_corpora(results),
        _open_drifts(record),
        weighting(results.deciding(), f"On the {record.corpus_name(results.deciding().role)}", record.terms),
        *dict.fromkeys(warning for bench in record.results for warning in bench.warnings),
    )
    return list(filter(None, found))


def opening(results: Results, lead: str | None = None) -> str:
    """The finding on the corpus that decides and, under the paper rule, with real chance.

    It is the reference cell's, after that of the cell `lead` if the slice names one.
    """
    record, bench = results.record, results.deciding()
    if lead and lead != record.reference and any(each.cell == lead for each in record.results):
        led = results.deciding(lead)
        there = "There" if led.role == bench.role else _where(record, bench)
        where = f"The verdict rests on another cell. {there}"
        sentences = [_finding(record, led, _where(record, led)), _finding(record, bench, where)]
    else:
        sentences = [_finding(record, bench, _where(record, bench))]
    sentences += stopped(record)
    for each in results.of_cell():
        if each.role == "sampled" and not each.timed_out:
            shown = each.clusters.p_value <= record.criteria.alpha
            keeps = "keeps a lead" if shown else "has no measurable lead"
            text = difference(each, "it", record.baseline, record.terms).partition(", ")[2]
            sentences.append(f"With real {record.terms.chance} it {keeps}, {text}.")
    forecast = record.play == "trials" and all(each.world == "exact" for each in record.results)
    if record.criteria.goal == "cheaper" and forecast:
        sentences.append(
            "That cost is shown only in the exact world, where every forecast comes true, and not with "
            f"{record.terms.chance}."
        )
    # A run that ran out of time or failed may have chosen nothing.
    if record.choice and not (results.of_cell()[0].errors or any(each.timed_out for each in record.results)):
        sentences.append(
            f"It was chosen as the best of {len(record.cells)} cells on the {record.corpus_name('design')}."
        )
    return " ".join(sentences)


def _finding(record: PairedRecord, bench: Bench, where: str) -> str:
    return finding(bench, record.candidate_in(bench.cell), record.baseline, where, record.terms)


def _where(record: PairedRecord, bench: Bench) -> str:
    world = record.terms.world(bench.world)
    world = world and f",{world}" + f" (no {record.terms.chance})" * (bench.world == "exact")
    return f"On {count(bench.clusters.count, record.cluster)} of the {record.corpus_name(bench.role)}{world}"


def _rule(record: PairedRecord) -> str:
    aim = "lowest cost" if record.criteria.goal == "cheaper" else f"greatest {record.gain}"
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
    """The few counts that a reader wants first. The main figure has the gain and the cost."""
    record, benches = results.record, results.of_cell()

    def figures(bench: Bench) -> dict[str, str]:
        counts = {}
        if record.measure not in COUNTED and (means := bench.measures.get(record.measure)):
            name = f"Mean {record.terms.name(record.measure)}, baseline → candidate"
            counts[name] = " → ".join(both_means(means))
        # The tally goes by the chain, which knows nothing of a game's own measures.
        if record.measure in BUILT_IN:
            counts[f"Pairs won–lost–tied{record.terms.counting}"] = tally(bench.strict)
        counts[f"{record.defeat.capitalize()}s, baseline → candidate"] = defeats(bench)
        test = {f"p by {record.cluster}, for the {record.gain}": record.cluster_p(bench)}
        return (match_table(bench.match) if bench.match else counts) | test

    columns = [figures(each) for each in benches]
    rows = [(name, *(each[name] for each in columns)) for name in columns[0]]
    cell = record.reference if len(record.cells) > 1 else ""
    return table((cell, *map(record.heading, benches)), rows)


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
        ids = [f"“{facts.id}”" for facts in record.corpora.values() if facts.provenance == provenance]
        if ids:
            labels.append(f"Both corpora are {meaning}." if ids[1:] else f"The corpus {ids[0]} is {meaning}.")
    return labels


def _by_construction(results: Results) -> str:
    if not results.cannot_lose():
        return ""
    sampled = [bench.strict for bench in results.of_cell() if bench.world == "sampled"]
    test = "Only the sampled world can show a loss, and it was not played here."
    if sampled:
        won, lost = count(sampled[0].wins, "pair"), sampled[0].losses
        counting = results.record.terms.counting
        test = f"In the sampled world, where it can lose, it won {won} and lost {lost}{counting}."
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
    terms, seeds = record.terms, results.trials["repeat"].n_unique()
    worlds = dict.fromkeys(bench.world for bench in record.results if record.play == "trials")
    meanings = {
        "exact": f"No {terms.chance}, and the opponent does as forecast",
        "sampled": f"{terms.chance.capitalize()}, and the opponent's own choices, with the same luck for "
        "both engines",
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
                f"{facts.id} ({facts.provenance}): {_size(facts, record)}",
            )
            for role, facts in record.corpora.items()
        ),
        ("Rules", record.rules_label),
        *((f"{world.capitalize()} world", meanings[world]) for world in worlds),
        *(
            [("Seeds" if worlds else "Pairs", f"{seeds} {one(record.item)}")]
            if "sampled" in worlds or seeds > 1
            else []
        ),
        (
            "Judged by",
            f"The “{record.criteria.rule}” rule, on the {record.gain}{guards}",
        ),
    ]
    return stack(prose(_what_a_pair_is(record)), table((), rows, labels=2))


def _size(facts: CorpusFacts, record: PairedRecord) -> str:
    clusters = count(facts.combats, record.cluster)
    alike = record.play != "trials" and facts.snapshots == facts.combats
    return clusters if alike else f"{count(facts.snapshots, record.item)} from {clusters}"


def _what_a_pair_is(record: PairedRecord) -> str:
    counting = "RAW counts every step; STRICT counts a pair that only the last step decides as a tie. "
    return _PAIRS.get(record.play) or (
        "In a pair, both engines play the same saved position to its end. The first difference between the "
        f"endings wins it: {', '.join(map(record.terms.name, record.chain_steps))}. "
        f"{counting * bool(record.terms.strict)}The trigger subset is the pairs whose first decisions differ."
    )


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
