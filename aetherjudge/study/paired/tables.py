"""The tables and the computed prose of a paired study's notebooks."""

from collections.abc import Callable, Mapping, Sequence

import polars as pl

from aetherjudge.bench.results import Summary
from aetherjudge.judge.phrases import opening
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.markup import NOT_APPLICABLE, Html, caveat, count, prose, share, signed, stack, table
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
    words,
)
from aetherjudge.study.paired import fallback
from aetherjudge.study.paired.record import BASES, Bench, Results


def _brackets(results: Results) -> str:
    return f"Tallies are wins–losses–ties. Brackets hold 95% intervals by {results.record.cluster}."


def bench_table(results: Results, cell: str = "") -> Html:
    """One cell in full, with a column for each corpus."""
    benches, record = results.of_cell(cell), results.record
    clusters = f"{results.record.cluster}s"
    rows: dict[str, Callable[[Bench], str]] = {
        f"Pairs ({clusters})": lambda each: f"{each.pairs.finished:,} ({each.clusters.count:,})",
        "RAW": lambda each: tally(each.raw),
        "STRICT": lambda each: tally(each.strict),
        "Trigger subset, RAW": lambda each: tally(each.trigger),
        "STRICT win rate, of decided pairs": lambda each: rate(each.rates.strict),
        "Defeats, baseline → candidate": defeats,
        "Defeats delta": lambda each: signed(each.defeats_delta),
        f"{opening(gain_in(record.measure))} a pair": lambda each: estimate(
            each.clusters.mean_difference, "+.3f"
        ),
        f"{clusters.capitalize()} better, worse": lambda each: (
            f"{each.clusters.better}, {each.clusters.worse}"
        ),
        "Cluster test, one-sided p (the gate)": record.cluster_p,
        "Sign test on RAW, p (never a gate)": pair_p,
        f"Cost ratio {record.cost_basis}": lambda each: ratio(each.cost.interval),
        "Cost measured in": lambda each: cost_unit(each.cost.unit or NOT_APPLICABLE),
    }
    name = "" if benches[0].cell == LONE_CELL else benches[0].cell
    header = (name, *(each.place.capitalize() for each in benches))
    return stack(
        table(header, [(label, *map(row, benches)) for label, row in rows.items()]), prose(_brackets(results))
    )


def sweep_table(results: Results) -> Html:
    """Every cell on each corpus, the greatest gain first."""
    record = results.record
    roles = list(record.corpora)
    ranked = sorted(results.sweep(), key=lambda each: (roles.index(each.role), -each.clusters.total))
    gain = f"{opening(gain_in(record.measure))} a pair"
    header = ("Corpus", "Cell", gain, "RAW", "STRICT", "Defeats delta", "Cluster p", "Cost ratio")
    rows = [
        (
            each.role,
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


def activity_table(results: Results) -> Html:
    """The candidate's own counts, such as early exits, as shares of its decisions."""
    benches = results.sweep()
    names = sorted({name for bench in benches for name in bench.counts["candidate"]})
    rows = []
    for bench in benches:
        decisions = int(results.pairs(bench)["candidate_decisions"].sum())
        counts = (bench.counts["candidate"].get(name, 0) for name in names)
        shares = (f"{each:,} ({share(each, decisions)})" for each in counts)
        rows.append((bench.role, bench.cell, rate(bench.rates.triggered), f"{decisions:,}", *shares))
    header = ("Corpus", "Cell", "Pairs triggered", "Decisions", *(words(name).capitalize() for name in names))
    return table(header, rows, labels=2)


def deciding_steps(results: Results, cell: str = "") -> Html:
    bench = results.deciding(cell)
    if not bench.raw.decided:
        return prose(f"On the {bench.role} corpus, every pair is a tie.")
    step, most = max(bench.decided_by.items(), key=lambda item: item[1].decided)
    last = bench.raw.decided - bench.strict.decided
    return prose(
        f"On the {bench.role} corpus, {bench.raw.decided:,} of {count(bench.pairs.finished, 'pair')} were "
        f"decided. The step that decided most was {words(step)}, with {most.decided:,}. STRICT sets aside "
        f"{last:,} ({share(last, bench.raw.decided)}), which only the "
        f"{words(results.record.chain_steps[-1])} decided."
    )


def replay_summary(results: Results) -> Html:
    """What changed from the design corpus to the independent one, and then in the sampled world."""
    design, *replays = results.of_cell()
    if not replays:
        return prose("No independent corpus was run, so there is no replay.")
    replay = replays[0]
    paragraphs = [
        f"The candidate wins {share(design.strict.wins, design.pairs.finished)} of pairs under STRICT on the "
        f"design corpus and {share(replay.strict.wins, replay.pairs.finished)} on the independent one, where "
        f"it loses {replay.strict.losses:,} of {replay.pairs.finished:,}. The defeats delta goes from "
        f"{signed(design.defeats_delta)} to {signed(replay.defeats_delta)}."
    ]
    if design.cost.ratio and replay.cost.ratio and design.cost.unit == replay.cost.unit:
        paragraphs.append(
            f"Its cost {BASES[replay.cost.basis]} goes from {gating_cost(design.cost)} to "
            f"{gating_cost(replay.cost)}, a factor of {replay.cost.ratio / design.cost.ratio:.2f}. "
            f"The gate is {results.record.criteria.cost_gate:g}×."
        )
    paragraphs += [
        f"In the sampled world it wins {each.strict.wins} and loses {each.strict.losses} of "
        f"{count(each.pairs.finished, 'pair')} under STRICT (cluster p {results.record.cluster_p(each)}), "
        f"and the defeats delta is {signed(each.defeats_delta)}."
        for each in replays[1:]
    ]
    return prose(*paragraphs)


def lengths_table(results: Results) -> Html:
    rows = []
    for bench in (each for each in results.of_cell() if each.role != "sampled"):
        lengths = results.pairs(bench)["baseline_decisions"].drop_nulls().to_numpy()
        figures = (f"{lengths.mean():.1f}", lengths.max()) if lengths.size else (NOT_APPLICABLE,) * 2
        rows.append((bench.role, *figures, rate(bench.defeats.baseline_rate if bench.defeats else None)))
    return table(("Corpus", "Decisions to the end, mean", "Longest", "Baseline defeated"), rows)


def fallback_table(results: Results) -> Html:
    rows = []
    for bench in results.sweep():
        wins, classes = bench.raw.wins, _class_cells(results, bench)
        kept = f"{bench.strict.wins} ({share(bench.strict.wins, wins)})"
        rows.append((bench.role, bench.cell, wins, kept, wins - bench.strict.wins, *classes))
    definition = (
        f"A fallback win is a comparator_gap if the two endings differ by over {fallback.TOLERANCE:.0%} in "
        "some fact that a player can see. If they do not, it is a legitimate_tie."
    )
    header = ("Corpus", "Cell", "RAW wins", "Kept by STRICT", "Fallback wins", *fallback.CLASSES)
    return stack(prose(definition), table(header, rows, labels=2))


def _class_cells(results: Results, bench: Bench) -> Sequence[object]:
    classes = fallback.class_counts(results.pairs(bench))
    return list(classes.values()) if classes else [NOT_APPLICABLE] * len(fallback.CLASSES)


def gaps_table(results: Results, cell: str = "") -> Html:
    """Which facts the chain missed in one cell's fallback wins."""
    bench = results.deciding(cell)
    wins = fallback.fallback_wins(results.pairs(bench))
    if not (facts := fallback.facts(wins)):
        return prose("This game gives no facts about an ending, so its fallback wins cannot be classified.")
    gaps = wins.filter(pl.col("class") == "comparator_gap").height
    summary = prose(
        f"Cell {bench.cell} has {count(wins.height, 'fallback win')} on the {bench.role} corpus, and the "
        f"chain missed a visible difference in {gaps or 'none'}. STRICT counts them all as ties, so the "
        "verdict does not rest on them."
    )
    rows = []
    for fact in facts:
        differences = wins.filter(fallback.visible(fact)).select(fallback.difference(fact)).to_series()
        if not differences.is_empty():
            median = signed(pl.DataFrame(differences).median().item())
            rows.append((words(fact), (differences > 0).sum(), (differences < 0).sum(), median))
    header = ("Fact that differs visibly", "Candidate has more", "Candidate has less", "Median difference")
    return stack(summary, table(header, rows)) if rows else summary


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
