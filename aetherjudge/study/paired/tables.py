"""The tables of a paired study's results."""

from collections.abc import Mapping

from aetherjudge.bench.results import Summary
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.phrases import opening
from aetherjudge.report.finding import match_table, means_table
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, caveat, prose, signed, stack, table
from aetherjudge.report.wording import (
    cluster_p,
    cost_unit,
    cost_units,
    defeats,
    estimate,
    gating_cost,
    pair_p,
    rate,
    ratio,
    tallies,
    tally,
)
from aetherjudge.study.paired.record import Bench, Results

_OF_A_MATCH = "Score, Elo, games and pentanomial are the candidate's."


def _brackets(results: Results) -> str:
    key = "Tallies are wins–losses–ties. " * bool(results.record.terms.strict)
    return f"{key}Brackets hold 95% intervals by {results.record.cluster}."


def bench_table(results: Results, cell: str = "") -> Html:
    """One cell in full, with a column for each corpus."""
    record, benches = results.record, results.of_cell(cell)
    columns = [_figures(results, each) for each in benches]
    rows = [(name, *(each.get(name, NOT_APPLICABLE) for each in columns)) for name in columns[0]]
    name = "" if benches[0].cell == LONE_CELL else benches[0].cell
    means = "Means are the baseline's → the candidate's, over their difference."
    key = (
        f"{_brackets(results)} {_OF_A_MATCH if record.play == 'match' else means} Every pair weighs the same."
    )
    return stack(table((name, *map(record.heading, benches)), rows), PARTS.note(key))


def _figures(results: Results, bench: Bench) -> dict[str, str]:
    record, clusters, cost = results.record, bench.clusters, bench.cost
    terms = record.terms
    units = dict.fromkeys((cost.unit or "cpu", *cost_units(cost, terms)))
    sign_test = {f"Sign test on {'RAW' if terms.strict else 'pairs'}, p (never a gate)": pair_p(bench)}
    return {
        f"Pairs ({record.cluster}s)": f"{bench.pairs.finished:,} ({clusters.count:,})",
        **(match_table(bench.match) if bench.match else _outcomes(bench, terms)),
        f"{opening(record.gain)} a pair": estimate(results.per_pair(bench, record.measure), "+.3f"),
        f"{record.cluster.capitalize()}s better, worse": f"{clusters.better}, {clusters.worse}",
        "Cluster test of a lead, one-sided p": record.cluster_p(bench),
        **(sign_test if terms.play == "trials" else {}),
        **{
            f"Cost in {cost_unit(unit, terms)}, {record.cost_basis}": ratio(cost.ratios.of(unit))
            for unit in units
        },
        "The cost that gates": cost_unit(cost.unit or NOT_APPLICABLE, terms),
    }


def _outcomes(bench: Bench, terms: Terms) -> dict[str, str]:
    trigger = {"Trigger subset" + ", RAW" * bool(terms.strict): tally(bench.trigger)}
    return {
        **{name: tally(each) for name, each in tallies(bench, terms).items()},
        **(trigger if terms.play == "trials" else {}),
        opening(f"{terms.strict}win rate, of decided pairs"): rate(bench.rates.strict),
        f"{terms.defeat.capitalize()}s, baseline → candidate": defeats(bench),
        **{
            name: PARTS.captioned(means, "no difference" if change == "0" else change)
            for name, means, change in means_table(bench, terms)
            if not name.startswith("Pairs won")
        },
    }


def sweep_table(results: Results) -> Html:
    """Every cell on each corpus, the greatest gain first."""
    record = results.record
    roles = list(record.corpora)
    ranked = sorted(results.sweep(), key=lambda each: (roles.index(each.role), -each.clusters.total))
    counts = _counts(ranked[0], record.terms, " delta")
    header = ("Corpus", "Cell", f"{opening(record.gain)} a pair", *counts, "Cluster p", "Cost ratio")
    rows = [
        (
            each.corpus,
            (record.candidate_in(each.cell) if record.cell_keys else each.cell)
            + " ★" * (each.cell == record.reference),
            estimate(results.per_pair(each, record.measure), "+.3f"),
            *_counts(each, record.terms, " delta").values(),
            record.cluster_p(each),
            gating_cost(each.cost),
        )
        for each in ranked
    ]
    obstacles = record.choice.passed_over if record.choice else {}
    notes = (
        f"★ marks the {'chosen' if record.choice else 'reference'} cell. Cells are ranked by their gain. "
        f"{_brackets(results)} Neither they nor the p allow for the number of cells.",
        " ".join(f"Cell {cell} has an obstacle: {why}." for cell, why in obstacles.items()),
    )
    return stack(table(header, rows, labels=2), prose(*filter(None, notes)))


def _counts(bench: Summary, terms: Terms, delta: str = "") -> dict[str, str]:
    """The few figures that fit in a row. `delta` ends the heading of the change in defeats."""
    if bench.match:
        return dict(list(match_table(bench.match).items())[:4])
    pairs = {name: tally(each) for name, each in tallies(bench, terms).items()}
    return pairs | {f"{terms.defeat.capitalize()}s{delta}": signed(bench.defeats_delta)}


def summary_table(results: Results) -> Html:
    """Every bench, a row each."""
    benches = results.record.results
    labelled = {f"{bench.cell}, {bench.place}": bench for bench in benches}
    return stack(
        summaries(labelled, results.record.terms, results.record.criteria.rule),
        prose(results.provenance(benches)),
    )


def summaries(labelled: Mapping[str, Summary], terms: Terms, rule: str = "standard") -> Html:
    rows = (
        (
            label,
            each.pairs.finished,
            each.clusters.count,
            *(cell.replace("–", "-") for cell in _counts(each, terms).values()),
            cluster_p(each.clusters, rule),
            NOT_APPLICABLE if each.cost.ratio is None else f"{each.cost.ratio:.2f}×",
        )
        for label, each in labelled.items()
    )
    counts = [name + " W-L-T" * name.isupper() for name in _counts(next(iter(labelled.values())), terms)]
    header = ("Bench", "Pairs", f"{terms.cluster.capitalize()}s", *counts, f"p by {terms.cluster}", "Cost")
    late = any(each.timed_out for each in labelled.values())
    unfair = caveat("Time ran out, so these pairs are not a fair sample.") if late else Html()
    return stack(table(header, rows), unfair)
