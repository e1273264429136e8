"""The figures of a paired study."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from aetherjudge.bench.cost import cost_column
from aetherjudge.bench.plan import SIDES
from aetherjudge.report import chart as style
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.wording import cost_unit, rate, tally, words
from aetherjudge.stats.intervals import Estimate, cost_ratio
from aetherjudge.study.paired import fallback
from aetherjudge.study.paired.record import BASES, Bench, Results

_ROW_INCHES = 0.36
_LENGTH_BANDS = 5
_LATENCY_POINTS = 400


def outcomes(results: Results, cell: str = "") -> Chart:
    benches = results.of_cell(cell)
    return _outcomes(results, benches, [each.place for each in benches], "outcomes", "by corpus")


def outcomes_by_cell(results: Results) -> Chart:
    benches = results.sweep()
    return _outcomes(results, benches, _cell_labels(results), "outcomes-by-cell", "by cell")


def _cell_labels(results: Results) -> list[str]:
    several = len(results.record.corpora) > 1
    return [f"{each.role}: {each.cell}" if several else each.cell for each in results.sweep()]


def _outcomes(results: Results, benches: Sequence[Bench], labels: Sequence[str], name: str, by: str) -> Chart:
    last = words(results.record.chain_steps[-1])
    parts = {
        "STRICT win": (style.BLUE, [each.strict.wins for each in benches]),
        f"Win on {last}": (style.SKY, [each.raw.wins - each.strict.wins for each in benches]),
        "Tie": (style.PALE, [each.raw.ties for each in benches]),
        f"Loss on {last}": (style.ORANGE, [each.raw.losses - each.strict.losses for each in benches]),
        "STRICT loss": (style.VERMILION, [each.strict.losses for each in benches]),
    }
    warning = " Zero losses in the exact world hold by construction." if results.cannot_lose() else ""
    caption = (
        f"Numbers in bars are pairs. Right: STRICT wins–losses–ties and the win rate of decided pairs, with "
        f"{_intervals(results)}{warning} {results.provenance(benches)}"
    )
    with chart(name, f"The candidate's wins, losses and ties {by}", caption, _height(labels)) as made:
        axes = made.panel.subplots()
        _stacked(axes, labels, parts, np.array([each.pairs.finished for each in benches]))
        axes.set(xlim=(0, 1), xlabel="Share of pairs")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        right = axes.secondary_yaxis("right")
        notes = [f"{tally(each.strict)}\n{rate(each.rates.strict)}" for each in benches]
        right.set_yticks(range(len(benches)), notes, size=8)
        right.tick_params(length=0)
        right.spines["right"].set_visible(False)
        made.panel.legend(loc="outside lower center", ncols=len(parts))
    return made


def fallback_classes(results: Results) -> Chart:
    benches, labels = results.sweep(), _cell_labels(results)
    classes = [fallback.class_counts(results.pairs(each)) or {} for each in benches]
    parts = {"STRICT win": (style.BLUE, [each.strict.wins for each in benches])}
    for name, colour in zip(fallback.CLASSES, (style.SKY, style.ORANGE), strict=True):
        parts[name] = colour, [each.get(name, 0) for each in classes]
    if not all(classes):
        parts["Not classified"] = style.PALE, [each.raw.wins - each.strict.wins for each in benches]
    with chart(
        "fallback", "What the candidate's wins rest on", results.provenance(benches), _height(labels)
    ) as made:
        axes = made.panel.subplots()
        _stacked(axes, labels, parts, np.ones(len(benches)))
        axes.set(xlim=(0, max(1, *(each.raw.wins for each in benches))), xlabel="RAW wins (pairs)")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        made.panel.legend(loc="outside lower center", ncols=len(parts))
    return made


def _height(rows: Sequence[object]) -> float:
    return 0.95 + _ROW_INCHES * len(rows)


def _stacked(
    axes: Axes, labels: Sequence[str], parts: Mapping[str, tuple[str, list[int]]], wholes: np.ndarray
) -> None:
    left = np.zeros(len(labels))
    # A number needs about this much of the longest bar to fit inside its own.
    room = 0.035 * (np.sum([counts for _, counts in parts.values()], axis=0) / wholes).max()
    for name, (colour, counts) in parts.items():
        widths = np.array(counts) / wholes
        bars = axes.barh(range(len(labels)), widths, 0.7, left, color=colour, label=name, edgecolor="white")
        texts = [str(number) if width > room else "" for number, width in zip(counts, widths, strict=True)]
        ink = "white" if colour in (style.BLUE, style.VERMILION) else style.INK
        axes.bar_label(bars, texts, label_type="center", color=ink, size=8.5)
        left += widths
    _rows(axes, labels)


def _rows(axes: Axes, labels: Sequence[str]) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def chain_steps(results: Results, cell: str = "") -> Chart:
    benches = results.of_cell(cell)
    failures = ["failure"] if any("failure" in each.decided_by for each in benches) else []
    steps = [*results.record.chain_steps, *failures]
    caption = f"Steps are in the order in which they are tried. {results.provenance(benches)}"
    with chart(
        "chain-steps", "The step of the comparison that decided", caption, _height(steps) + 0.2
    ) as made:
        panels = made.panel.subplots(1, len(benches), sharey=True, squeeze=False)[0]
        for axes, bench in zip(panels, benches, strict=True):
            for offset, result, colour in ((-0.2, "wins", style.BLUE), (0.2, "losses", style.VERMILION)):
                counts = [getattr(bench.decided_by.get(step), result, 0) for step in steps]
                label = f"The candidate's {result}" if bench is benches[0] else None
                bars = axes.barh(np.arange(len(steps)) + offset, counts, 0.38, color=colour, label=label)
                axes.bar_label(bars, [str(each or "") for each in counts], padding=2, size=8)
            axes.set(
                title=bench.place.capitalize(), xlabel="Pairs", xlim=(0, max(1, axes.get_xlim()[1]) * 1.08)
            )
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
            _rows(axes, [words(step) for step in steps])
        made.panel.legend(loc="outside lower center", ncols=2)
    return made


def latency(results: Results, cell: str = "") -> Chart:
    bench = results.deciding(cell)
    caption = f"CPU time on the machine that played the pairs. {results.provenance([bench])}"
    with chart("latency", "How long one decision takes", caption, 3.1) as made:
        axes = made.panel.subplots()
        for side, colour, dashes in zip(SIDES, (style.MUTED, style.BLUE), ("--", "-"), strict=True):
            if (summary := bench.latency[side]) is None:
                continue
            seconds = np.concatenate(results.pairs(bench)[f"{side}_latencies"].to_list())
            shares = np.linspace(0, 1, _LATENCY_POINTS)
            label = (
                f"{getattr(results.record, side)}: mean {summary.mean_ms:.3g} ms, "
                f"p95 {summary.p95_ms:.3g} ms, maximum {summary.max_ms:.4g} ms, "
                f"in {summary.decisions:,} decisions"
            )
            # A coarse clock reads zero, which a logarithmic axis cannot show.
            milliseconds = np.maximum(np.quantile(seconds, shares) * 1000, 1e-3)
            axes.plot(milliseconds, shares, dashes, color=colour, label=label)
        axes.set(
            xscale="log", xlabel="Milliseconds (logarithmic)", ylabel="Decisions made within", ylim=(0, 1.02)
        )
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        if axes.lines:
            made.panel.legend(loc="outside lower center")
    return made


def cost_by_cell(results: Results) -> Chart:
    benches, record = results.sweep(), results.record
    costs: dict[tuple[str, str], Estimate | None] = {(e.role, e.cell): e.cost.interval for e in benches}
    series = {role: [costs.get((role, cell)) for cell in record.cells] for role in record.corpora}
    units = " or ".join(sorted({cost_unit(each.cost.unit) for each in benches if each.cost.unit})) or "cost"
    label = f"Candidate's {units} over the baseline's, {record.cost_basis}"
    return _costs(results, benches, list(record.cells), series, "cell", label)


def cost_by_corpus(results: Results) -> Chart:
    """The reference cell's cost: in steps, in CPU time and in whatever unit gates, on both bases."""
    benches, gating = results.of_cell(), results.deciding().cost
    ways = [
        (unit, basis) for basis in BASES for unit in dict.fromkeys(("steps", "cpu", gating.unit or "cpu"))
    ]
    rows = [
        f"{cost_unit(unit)}, {BASES[basis]}"
        + ("\n(this one gates)" if (unit, basis) == (gating.unit, gating.basis) else "")
        for unit, basis in ways
    ]
    series = {each.place: [getattr(each.cost, basis).of(unit) for unit, basis in ways] for each in benches}
    return _costs(results, benches, rows, series, "corpus", "Candidate's cost over the baseline's")


def _costs(
    results: Results,
    benches: Sequence[Bench],
    rows: Sequence[str],
    series: Mapping[str, Sequence[Estimate | None]],
    by: str,
    label: str,
) -> Chart:
    caption = (
        f"Lines are {_intervals(results)} Only an independent corpus gates. {results.provenance(benches)}"
    )
    height = 1.05 + len(rows) * (0.2 + 0.16 * len(series))
    with chart(f"cost-by-{by}", f"Cost ratio by {by}, against the gate", caption, height) as made:
        axes = made.panel.subplots()
        gate = results.record.criteria.cost_gate
        reach = gate
        for at, (name, ratios) in enumerate(series.items()):
            colour, marker = style.SERIES[at]
            axes.plot([], [], marker=marker, color=colour, label=name)
            for row, ratio in enumerate(ratios):
                if ratio is None:
                    continue
                y, end = row + (at - (len(series) - 1) / 2) * 0.8 / len(series), ratio.high or ratio.value
                axes.plot([ratio.low or ratio.value, end], [y, y], color=colour, linewidth=2)
                axes.plot(ratio.value, y, marker, color=colour)
                # The gate's line may run behind the figure.
                backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5} if end < gate else None
                axes.annotate(
                    f"{ratio.value:.2f}×", (end, y), (6, 0), textcoords="offset points", va="center",
                    size=8.5, bbox=backing,
                )  # fmt: skip
                reach = max(reach, end)
        axes.axvline(gate, color=style.VERMILION, linestyle="--", label=f"gate, {gate:g}×", zorder=1)
        axes.axvspan(gate, reach * 1.12, color=style.VERMILION, alpha=0.05, linewidth=0)
        axes.set(xlim=(0, reach * 1.12), xlabel=label)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}×"))
        axes.hlines(np.arange(1, len(rows)) - 0.5, 0, reach * 1.12, color=style.PALE, linewidth=0.8)
        _rows(axes, rows)
        made.panel.legend(loc="outside lower center", ncols=len(series) + 1)
    return made


def cost_by_length(results: Results) -> Chart:
    benches = [each for each in results.of_cell() if each.role != "sampled"]
    cost, gate = results.deciding().cost, results.record.criteria.cost_gate
    unit = cost.unit or "cpu"
    caption = (
        f"A faint dot is one pair. Marks pool pairs of like length, with {_intervals(results)} "
        f"{results.provenance(benches)}"
    )
    title = f"Cost ratio against the length of the {results.record.cluster}"
    with chart("cost-by-length", title, caption, 3.6) as made:
        axes = made.panel.subplots()
        for bench, (colour, marker) in zip(benches, style.SERIES, strict=False):
            pairs = _pair_costs(results.pairs(bench), cost_column(unit), cost.basis)
            axes.plot(pairs["length"], pairs["ratio"], ".", color=colour, alpha=0.25, markeredgewidth=0)
            bands = _bands(pairs)
            lengths, ratios = [length for length, _ in bands], [each for _, each in bands]
            axes.plot(lengths, [each.value for each in ratios], marker=marker, color=colour, label=bench.role)
            lows, highs = (
                [each.low or each.value for each in ratios],
                [each.high or each.value for each in ratios],
            )
            axes.vlines(lengths, lows, highs, color=colour)
        axes.axhline(gate, color=style.VERMILION, linestyle="--", label=f"gate, {gate:g}×")
        # An interval from two or three combats can be vast, and must not set the scale.
        top = max(max(np.asarray(line.get_ydata()), default=0) for line in axes.lines)
        axes.set(
            xlim=(0, None), ylim=(0, top * 1.08), ylabel=f"Ratio of {cost_unit(unit)}, {BASES[cost.basis]}"
        )
        axes.set_xlabel("Decisions that the baseline needed, from the snapshot to the end")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}×"))
        axes.grid(axis="y")
        made.panel.legend(loc="outside lower center", ncols=len(benches) + 1)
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
