"""The tables of a paired study's results."""

from collections.abc import Mapping

from aetherjudge.bench.results import Summary
from aetherjudge.judge.phrases import opening
from aetherjudge.report.finding import means_table
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import NOT_APPLICABLE, PARTS, Html, caveat, prose, signed, stack, table
from aetherjudge.report.wording import (
    cluster_p,
    cost_unit,
    defeats,
    estimate,
    gain_in,
    gating_cost,
    pair_p,
    rate,
    ratio,
    tally,
)
from aetherjudge.study.paired.record import Bench, PairedRecord, Results


def _brackets(results: Results) -> str:
    return f"Tallies are wins–losses–ties. Brackets hold 95% intervals by {results.record.cluster}."


def bench_table(results: Results, cell: str = "") -> Html:
    """One cell in full, with a column for each corpus."""
    record, benches = results.record, results.of_cell(cell)
    columns = [_figures(record, each) for each in benches]
    rows = [(name, *(each.get(name, NOT_APPLICABLE) for each in columns)) for name in columns[0]]
    name = "" if benches[0].cell == LONE_CELL else benches[0].cell
    key = (
        f"{_brackets(results)} Means are the baseline's → the candidate's, over their difference. Every pair "
        "weighs the same."
    )
    return stack(table((name, *map(record.heading, benches)), rows), PARTS.note(key))


def _figures(record: PairedRecord, bench: Bench) -> dict[str, str]:
    clusters, cost = bench.clusters, bench.cost
    units = dict.fromkeys((cost.unit or "cpu", "steps", "cpu"))
    return {
        f"Pairs ({record.cluster}s)": f"{bench.pairs.finished:,} ({clusters.count:,})",
        "RAW": tally(bench.raw),
        "STRICT": tally(bench.strict),
        "Trigger subset, RAW": tally(bench.trigger),
        "STRICT win rate, of decided pairs": rate(bench.rates.strict),
        "Defeats, baseline → candidate": defeats(bench),
        **{
            name: PARTS.captioned(means, "no difference" if change == "0" else change)
            for name, means, change in means_table(bench, record.terms)
            if not name.startswith("Pairs won")
        },
        f"{opening(gain_in(record.measure))} a pair": estimate(clusters.mean_difference, "+.3f"),
        f"{record.cluster.capitalize()}s better, worse": f"{clusters.better}, {clusters.worse}",
        "Cluster test of a lead, one-sided p": record.cluster_p(bench),
        "Sign test on RAW, p (never a gate)": pair_p(bench),
        **{f"Cost in {cost_unit(unit)}, {record.cost_basis}": ratio(cost.ratios.of(unit)) for unit in units},
        "The cost that gates": cost_unit(cost.unit or NOT_APPLICABLE),
    }


def sweep_table(results: Results) -> Html:
    """Every cell on each corpus, the greatest gain first."""
    record = results.record
    roles = list(record.corpora)
    ranked = sorted(results.sweep(), key=lambda each: (roles.index(each.role), -each.clusters.total))
    gain = f"{opening(gain_in(record.measure))} a pair"
    header = ("Corpus", "Cell", gain, "RAW", "STRICT", "Defeats delta", "Cluster p", "Cost ratio")
    rows = [
        (
            each.corpus,
            (record.candidate_in(each.cell) if record.cell_keys else each.cell)
            + " ★" * (each.cell == record.reference),
            estimate(each.clusters.mean_difference, "+.3f"),
            tally(each.raw),
            tally(each.strict),
            signed(each.defeats_delta),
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


def summary_table(results: Results) -> Html:
    """Every bench, a row each."""
    benches = results.record.results
    labelled = {f"{bench.cell}, {bench.place}": bench for bench in benches}
    return stack(summaries(labelled, results.record.criteria.rule), prose(results.provenance(benches)))


def summaries(labelled: Mapping[str, Summary], rule: str = "standard") -> Html:
    rows = (
        (
            label,
            each.pairs.finished,
            each.clusters.count,
            each.raw,
            each.strict,
            signed(each.defeats_delta),
            cluster_p(each.clusters, rule),
            NOT_APPLICABLE if each.cost.ratio is None else f"{each.cost.ratio:.2f}×",
        )
        for label, each in labelled.items()
    )
    header = ("Bench", "Pairs", "Combats", "RAW W-L-T", "STRICT W-L-T", "Defeats", "p by combat", "Cost")
    late = any(each.timed_out for each in labelled.values())
    unfair = caveat("Time ran out, so these pairs are not a fair sample.") if late else Html()
    return stack(table(header, rows), unfair)
