"""The figures that look into a paired study: who won and how, and what it cost."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from aetherjudge.bench.cost import cost_column
from aetherjudge.bench.plan import SIDES
from aetherjudge.io.errors import InputError
from aetherjudge.judge.phrases import opening
from aetherjudge.report import chart as style
from aetherjudge.report import rows
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import count
from aetherjudge.report.wording import cost_unit, cost_units, figure, words
from aetherjudge.stats.intervals import Estimate, cost_ratio
from aetherjudge.study.paired import fallback
from aetherjudge.study.paired.record import BASES, Bench, Results

_LENGTH_BANDS = 5
_LATENCY_POINTS = 400
_POINTS = {"0": style.VERMILION, "½": style.ORANGE, "1": style.PALE, "1½": style.SKY, "2 points": style.BLUE}


def outcomes(results: Results, cell: str = "") -> Chart:
    benches, strict = results.of_cell(cell), results.deciding(cell).strict
    counting = results.record.terms.counting
    title = f"The candidate wins {count(strict.wins, 'pair')} and loses {strict.losses:,}{counting}"
    title += " on the independent corpus" * (len(benches) > 1)
    return _outcomes(results, benches, list(map(results.record.heading, benches)), "outcomes", title)


def outcomes_by_cell(results: Results) -> Chart:
    benches = results.sweep()
    ahead = sum(each.strict.wins > each.strict.losses for each in benches)
    title = f"More {results.record.terms.strict}wins than losses in {ahead} of {count(len(benches), 'row')}"
    return _outcomes(results, benches, _cell_labels(results), "outcomes-by-cell", title)


def _cell_labels(results: Results) -> list[str]:
    several = len(results.record.corpora) > 1
    return [f"{each.corpus}: {each.cell}" if several else each.cell for each in results.sweep()]


def _outcomes(
    results: Results, benches: Sequence[Bench], labels: Sequence[str], name: str, title: str
) -> Chart:
    last = words(results.record.chain_steps[-1])
    parts = {
        "STRICT\nwin": (style.BLUE, [each.strict.wins for each in benches]),
        f"Win on\n{last}": (style.SKY, [each.raw.wins - each.strict.wins for each in benches]),
        "Tie": (style.PALE, [each.raw.ties for each in benches]),
        f"Loss on\n{last}": (style.ORANGE, [each.raw.losses - each.strict.losses for each in benches]),
        "STRICT\nloss": (style.VERMILION, [each.strict.losses for each in benches]),
    }
    if not results.record.terms.strict:
        parts = dict(zip(("Win", "Tie", "Loss"), list(parts.values())[::2], strict=True))
    warning = "Zero losses in the exact world hold by construction. " * results.cannot_lose()
    caption = (
        f"Numbers are pairs, and a bar is their share of its row. {warning}{results.provenance(benches)}"
    )
    return _counts(name, title, caption, labels, parts)


def pentanomial(results: Results, cell: str = "") -> Chart:
    """For a match: how many pairs of games gave the candidate each number of points."""
    benches, deciding = results.of_cell(cell), results.deciding(cell)
    assert deciding.match
    parts = {
        points: (colour, [each.match.pentanomial[at] for each in benches if each.match])
        for at, (points, colour) in enumerate(_POINTS.items())
    }
    lost, *_, won = deciding.match.pentanomial
    title = f"The candidate wins both games in {count(won, 'pair')}, and loses both in {lost:,}"
    title += " on the independent corpus" * (len(benches) > 1)
    caption = f"Numbers are pairs of games, by the candidate's points. {results.provenance(benches)}"
    return _counts("pentanomial", title, caption, list(map(results.record.heading, benches)), parts)


def scores(results: Results, cell: str = "") -> Chart:
    """Each pair's two scores, which in episodes are the returns."""
    bench, name = results.deciding(cell), results.record.terms.score
    pairs = results.pairs(bench)
    if "gain_score" not in pairs.columns:
        raise InputError("figure scores: some trials ended with no finite score; choose another figure")
    gains = pairs["gain_score"]
    title = f"The candidate's {name} is greater in {count(int((gains > 0).sum()), 'pair')}, and less in "
    caption = f"A dot is one pair, and the line marks equal {name}s. {results.provenance([bench])}"
    with chart("scores", f"{title}{(gains < 0).sum():,}", caption, 2.8) as made:
        axes = made.panel.subplots()
        theirs, ours = (pairs[f"{side}_measure_score"] for side in SIDES)
        axes.plot(theirs, ours, "o", color=style.BLUE, alpha=0.5, markeredgewidth=0)
        axes.axline((theirs[0], theirs[0]), slope=1, color=style.INK, linewidth=0.9)
        axes.set(xlabel=f"The baseline's {name}", ylabel=f"The candidate's {name}")
    return made


def fallback_classes(results: Results) -> Chart:
    benches, deciding = results.sweep(), results.deciding()
    classes = [fallback.class_counts(results.pairs(each)) or {} for each in benches]
    parts = {"STRICT win": (style.BLUE, [each.strict.wins for each in benches])}
    for name, colour in zip(fallback.CLASSES, (style.SKY, style.ORANGE), strict=True):
        parts[name] = colour, [each.get(name, 0) for each in classes]
    if not all(classes):
        parts["Not classified"] = style.PALE, [each.raw.wins - each.strict.wins for each in benches]
    title = f"STRICT keeps {deciding.strict.wins:,} of the reference cell's {count(deciding.raw.wins, 'win')}"
    caption = f"Numbers are pairs won, and a bar is their share of its row. {results.provenance(benches)}"
    return _counts("fallback", title, caption, _cell_labels(results), parts)


def _counts(
    name: str, title: str, caption: str, labels: Sequence[str], parts: Mapping[str, tuple[str, list[int]]]
) -> Chart:
    """A column of bars for each part, under its name."""
    wholes = np.maximum(1, np.sum([counts for _, counts in parts.values()], axis=0))
    with chart(name, title, caption, 0.55 + 0.3 * len(labels)) as made:
        panels = made.panel.subplots(1, len(parts), sharey=True)
        for axes, (part, (colour, counts)) in zip(panels, parts.items(), strict=True):
            bars = axes.barh(range(len(labels)), counts / wholes, 0.7, color=colour)
            axes.bar_label(bars, [f"{each:,}" for each in counts], padding=3, size=8.5)
            axes.set(xlim=(0, 1.3), xticks=[])
            axes.set_title(part, loc="left")
            axes.spines["bottom"].set_visible(False)
            rows.label_rows(axes, labels)
    return made


def chain_steps(results: Results, cell: str = "") -> Chart:
    benches, deciding = results.of_cell(cell), results.deciding(cell)
    failures = ["failure"] if any("failure" in each.decided_by for each in benches) else []
    steps = [*results.record.chain_steps, *failures]
    title = "Every pair is a tie"
    if deciding.raw.decided:
        step, most = max(deciding.decided_by.items(), key=lambda item: item[1].decided)
        name = opening(results.record.terms.name(step))
        title = f"{name} decides the most pairs: {most.decided:,} of {deciding.raw.decided:,}"
    title += " on the independent corpus" * (len(benches) > 1)
    caption = f"The steps are tried from the top. {results.provenance(benches)}"
    with chart("chain-steps", title, caption, 0.7 + 0.24 * len(steps)) as made:
        panels = made.panel.subplots(1, len(benches), sharey=True, squeeze=False)[0]
        for axes, bench in zip(panels, benches, strict=True):
            reach = 1.3 * max([1, *(max(each.wins, each.losses) for each in bench.decided_by.values())])
            for way, result, colour in ((1, "wins", style.BLUE), (-1, "losses", style.VERMILION)):
                counts = [getattr(bench.decided_by.get(step), result, 0) for step in steps]
                bars = axes.barh(range(len(steps)), way * np.array(counts), 0.7, color=colour)
                axes.bar_label(bars, [f"{each:,}" if each else "" for each in counts], padding=2, size=8.5)
            axes.axvline(0, color=style.INK, linewidth=0.8)
            axes.set(title=results.record.heading(bench), xlim=(-reach, reach))
            axes.set_xticks([-reach / 2, reach / 2], ["pairs lost", "pairs won"])
            axes.tick_params(length=0)
            rows.label_rows(axes, [results.record.terms.name(step) for step in steps])
    return made


def latency(results: Results, cell: str = "") -> Chart:
    bench = results.deciding(cell)
    names = {"baseline": results.record.baseline, "candidate": results.record.candidate_in(bench.cell)}
    theirs, ours = (bench.latency[side] for side in SIDES)
    title = "An engine made no decision that could be timed"
    if theirs and ours:
        title = (
            f"95% of the candidate's decisions take under {figure(ours.p95_ms)} ms, against "
            f"{figure(theirs.p95_ms)} ms"
        )
    caption = f"CPU time on the machine that played the pairs. {results.provenance([bench])}"
    with chart("latency", title, caption, 2.4) as made:
        axes, shares = made.panel.subplots(), np.linspace(0, 1, _LATENCY_POINTS)
        slower = "candidate" if theirs and ours and ours.mean_ms >= theirs.mean_ms else "baseline"
        for side, colour, dashes in zip(SIDES, (style.MUTED, style.BLUE), ("--", "-"), strict=True):
            seconds = results.pairs(bench)[f"{side}_latencies"].explode().drop_nulls().to_numpy()
            if not seconds.size:
                continue
            # A coarse clock reads zero, which a logarithmic axis cannot show.
            milliseconds = np.maximum(np.quantile(seconds, shares) * 1000, 1e-3)
            axes.plot(milliseconds, shares, dashes, color=colour)
            # The slower engine's line is on the right, so each name goes on its outer side.
            at, offset, end = (0.5, (6, -12), "left") if side == slower else (0.7, (-6, 4), "right")
            place = milliseconds[int(at * _LATENCY_POINTS)], at
            axes.annotate(names[side], place, offset, textcoords="offset points", ha=end, color=colour)
        axes.set(
            xscale="log", xlabel="Milliseconds (logarithmic)", ylabel="Decisions made within", ylim=(0, 1.02)
        )
        axes.minorticks_off()
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.grid()
    return made


def cost_by_cell(results: Results) -> Chart:
    benches, record = results.sweep(), results.record
    column = rows.Column(
        f"The candidate's cost over the baseline's, {record.cost_basis}",
        [each.cost.interval for each in benches],
        rows.times,
        record.criteria.cost_limit,
    )
    labels = [
        f"{label}, in {cost_unit(each.cost.unit or 'cpu', record.terms)}"
        for label, each in zip(_cell_labels(results), benches, strict=True)
    ]
    title = f"The cells cost {rows.span(column)} as much as the baseline"
    return rows.in_rows("cost-by-cell", title, _cost_caption(results, benches), labels, [column])


def cost_by_corpus(results: Results) -> Chart:
    """The reference cell's cost: in steps, in CPU time and in whatever unit gates, on both bases."""
    record, benches, gating = results.record, results.of_cell(), results.deciding().cost
    ways = [
        (unit, basis)
        for basis in BASES
        for unit in dict.fromkeys((*cost_units(gating, record.terms), gating.unit or "cpu"))
    ]
    columns = [
        rows.Column(
            record.heading(each),
            [getattr(each.cost, basis).of(unit) for unit, basis in ways],
            rows.times,
            record.criteria.cost_limit,
        )
        for each in benches
    ]
    labels = [f"{cost_unit(unit, record.terms)}, {BASES[basis]}" for unit, basis in ways]
    bold = ways.index((gating.unit or "cpu", gating.basis))
    title = "The cost could not be measured"
    if gating.ratio is not None:
        title = f"The cost that gates, in bold, is {rows.times(gating.ratio)} the baseline's"
    return rows.in_rows("cost-by-corpus", title, _cost_caption(results, benches), labels, columns, bold)


def _cost_caption(results: Results, benches: Sequence[Bench]) -> str:
    return f"Lines are {_intervals(results)} Only an independent corpus gates. {results.provenance(benches)}"


def cost_by_length(results: Results) -> Chart:
    benches = [each for each in results.of_cell() if each.role != "sampled"]
    cost, gate = results.deciding().cost, results.record.criteria.cost_limit
    unit, terms = cost.unit or "cpu", results.record.terms
    costs = [_pair_costs(results.pairs(each), cost_column(unit), cost.basis) for each in benches]
    banded = [_bands(each) for each in costs]
    title = "No pair has a cost to set against its length"
    if last := banded[-1]:
        short, long = (rows.times(ratio.value) for _, ratio in (last[0], last[-1]))
        title = f"The cost is {short} in the shortest trials and {long} in the longest"
        title = title if last[1:] else f"The trials are of like length, and cost {short}"
    caption = (
        f"A faint dot is one pair. Marks pool pairs of like length, with {_intervals(results)} The title is "
        f"of the {results.record.corpus_name(benches[-1].role)}. {results.provenance(benches)}"
    )
    with chart("cost-by-length", title, caption, 2.8) as made:
        axes = made.panel.subplots()
        for bench, pairs, bands, (colour, marker) in zip(benches, costs, banded, style.SERIES, strict=False):
            axes.plot(pairs["length"], pairs["ratio"], ".", color=colour, alpha=0.25, markeredgewidth=0)
            lengths, ratios = [length for length, _ in bands], [each for _, each in bands]
            (line,) = axes.plot(lengths, [each.value for each in ratios], marker=marker, color=colour)
            lows, highs = (
                [each.low or each.value for each in ratios],
                [each.high or each.value for each in ratios],
            )
            axes.vlines(lengths, lows, highs, color=colour)
            if bands:
                made.label_line(line, bench.role)
        made.label_line(
            axes.axhline(gate, color=style.VERMILION, linestyle="--", linewidth=0.9), f"gate, {gate:g}×"
        )
        # An interval from two or three combats can be vast, and must not set the scale.
        top = max(max(np.asarray(line.get_ydata()), default=0) for line in axes.lines)
        axes.set(
            xlim=(0, None),
            ylim=(0, top * 1.1),
            ylabel=f"{opening(cost_unit(unit, terms))}, {BASES[cost.basis]}",
        )
        span = "in a pair's two games" if terms.play == "match" else f"from the {terms.item} to the end"
        axes.set_xlabel(f"Decisions that the baseline needed, {span}")
        axes.locator_params(axis="x", integer=True)
        axes.yaxis.set_major_formatter("{x:g}×")
        axes.grid(axis="y")
    return made


def _intervals(results: Results) -> str:
    return f"95% intervals by {results.record.cluster}."


def _pair_costs(pairs: pl.DataFrame, column: str, basis: str) -> pl.DataFrame:
    """Each sound pair's costs, what they are divided by on this basis, and their ratio."""
    costs = pairs.select(
        "cluster",
        length="baseline_decisions",
        **{side: f"{side}_{column}" for side in SIDES},
        **{f"{side}_per": pl.col(f"{side}_decisions") if basis == "per_decision" else 1 for side in SIDES},
    )
    ratio = (pl.col("candidate") / pl.col("candidate_per")) / (pl.col("baseline") / pl.col("baseline_per"))
    return costs.drop_nulls().with_columns(ratio=ratio).filter(pl.col("ratio").is_finite())


def _bands(costs: pl.DataFrame) -> list[tuple[float, Estimate]]:
    """The mean length and the cost ratio of groups of about equal size."""
    band = (pl.col("length").rank("min") - 1) * _LENGTH_BANDS // pl.len()
    bands = []
    for pairs in costs.with_columns(band=band).sort("band").partition_by("band"):
        totals = pairs.group_by("cluster", maintain_order=True).sum()
        per = totals["candidate_per"], totals["baseline_per"]
        if ratio := cost_ratio(totals["candidate"], totals["baseline"], per):
            bands.append((float(pairs["length"].to_numpy().mean()), ratio))
    return bands
