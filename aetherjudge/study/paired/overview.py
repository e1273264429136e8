"""The figures that can lead a paired report: each sets the candidate's gain beside its cost."""

from collections.abc import Sequence

from aetherjudge.io.errors import InputError
from aetherjudge.judge.phrases import opening
from aetherjudge.report import chart as style
from aetherjudge.report import rows
from aetherjudge.report.chart import Chart, chart
from aetherjudge.report.markup import count, signed
from aetherjudge.report.wording import figure
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.record import Bench, PairedRecord, Results
from aetherjudge.study.paired.sensitivity import unchanged


def main_figure(results: Results, plan: PairedPlan) -> Chart:
    """The figure that answers the slice's question, which its cells and notebooks show."""
    if results.record.cell_rules:
        return forest(results)
    if "ablation" in plan.notebooks:
        return strength_against_cost(results)
    budget = str(plan.parameters.get("scaling", {}).get("parameter") or "")
    if "scaling" in plan.notebooks and (budget or budgets(results)):
        return strength_by_budget(results, budget)
    return gain_and_cost(results)


def gain_and_cost(results: Results) -> Chart:
    """The reference cell on each corpus and in each world or, where there is no replay, every cell."""
    record, deciding = results.record, results.deciding()
    by_cell = deciding.role == "design" and len(record.cells) > 1
    benches = results.sweep() if by_cell else results.of_cell()
    gain, cost = (
        _gains(results, benches, record.measure),
        rows.costs(benches, deciding, record.criteria, record.terms),
    )
    at = benches.index(deciding)
    if by_cell:
        labels = [each.cell for each in benches]
        title = rows.told(gain, cost)
    else:
        labels = [_label(record, each) for each in benches]
        dice = (
            f" ({rows.span(gain, slice(at + 1, None))} with {record.terms.chance})"
            if benches[at + 1 :]
            else ""
        )
        title = rows.told(gain, cost, slice(at, at + 1), dice)
    caption = _caption(results, benches, "The verdict is that of the cell in bold. " * by_cell)
    return rows.in_rows("gain-and-cost", title, caption, labels, [gain, *cost], at if by_cell else None)


def _label(record: PairedRecord, bench: Bench) -> str:
    chance = record.terms.chance
    aside = f", no {chance}" if bench.world == "exact" else f", with {chance}" * (bench.role == "sampled")
    return opening(record.corpus_name(bench.role)) + f"\n{bench.world} world{aside}" * (
        record.play == "trials"
    )


def strength_against_cost(results: Results) -> Chart:
    """For an ablation: what each cell loses, and what it saves."""
    benches = sorted(results.side_by_side(), key=lambda each: each.cost.ratio or 0)
    measures = ("strict_wins", "defeats_saved") if results.record.play == "trials" else ("score",)
    strengths = [_gains(results, benches, name) for name in measures]
    cost = rows.costs(benches, results.deciding(), results.record.criteria, results.record.terms)[:1]
    worse = sum(
        any(each and each.high is not None and each.high < 0 for each in row)
        for row in zip(*(column.estimates for column in strengths), strict=True)
    )
    title = f"Play looks worse in {worse} of {count(len(benches), 'cell')}, each taken by its own interval"
    caption = _caption(results, benches, "Each row is the engine with one change, against the whole engine. ")
    labels = [each.cell for each in benches]
    bold = labels.index(results.record.reference)
    return rows.in_rows("strength-against-cost", title, caption, labels, [*strengths, *cost], bold)


def forest(results: Results) -> Chart:
    """For cells with rules of their own: the lead under each."""
    record, idle, benches = results.record, unchanged(results), results.side_by_side()
    columns = [gain := _gains(results, benches, record.measure)]
    ahead = sum(bool(each and (each.low or 0) > 0) for each in gain.estimates)
    title = f"A clear lead under {ahead} of {count(len(benches), 'set')} of rules"
    defeated = any(each.defeats and each.defeats.baseline and not each.match for each in benches)
    if record.measure != "defeats_saved" and defeated:
        saved = [Estimate(-(each.defeats_delta or 0)) for each in benches]
        columns.append(rows.Column(f"Net {record.defeat}s saved, in all", saved, signed))
        title += f", and fewer {record.defeat}s under {sum(each.value > 0 for each in saved)}"
    columns += rows.costs(benches, results.deciding(), record.criteria, record.terms)[:1]
    labels = [each.cell + " (changed no trial)" * (each.cell in idle) for each in benches]
    caption = _caption(results, benches, "The row in bold is the reference. ")
    return rows.in_rows("forest", title, caption, labels, columns, list(record.cells).index(record.reference))


def budgets(results: Results) -> list[str]:
    """The parameters that are a different positive number in each of several cells."""
    first, *others = cells = list(results.record.cells.values())
    return [
        name
        for name in (first if others else ())
        if len({cell[name] for cell in cells if _is_budget(cell.get(name))}) == len(cells)
    ]


def strength_by_budget(results: Results, parameter: str = "") -> Chart:
    """For cells that vary one budget, by default the first that they do: the gain against it and its cost."""
    record, parameter = results.record, parameter or next(iter(budgets(results)), "budget")
    budget = {}
    for cell, parameters in record.cells.items():
        if not _is_budget(number := parameters.get(parameter)):
            raise InputError(f"cell {cell}: gives no positive {parameter}; set it in every cell")
        budget[cell] = float(str(number))
    benches = sorted(
        (each for each in results.sweep() if each.role == "design"), key=lambda e: budget[e.cell]
    )
    gain = _gains(results, benches, record.measure)
    least, most = budget[benches[0].cell], budget[benches[-1].cell]
    title = (
        f"From {least:,g} to {most:,g} {parameter}, the gain goes from {rows.span(gain, slice(1))} to "
        f"{rows.span(gain, slice(-1, None))}"
    )
    caption = f"Lines are 95% intervals by {record.cluster}. {results.provenance(benches)}"
    with chart("strength-by-budget", title, caption, 2.8) as made:
        axes = made.panel.subplots()
        points = [(budget[b.cell], each) for b, each in zip(benches, gain.estimates, strict=True) if each]
        axes.plot([x for x, _ in points], [each.value for _, each in points], "o-", color=style.BLUE)
        for x, each in points:
            if each.low is not None and each.high is not None:
                axes.vlines(x, each.low, each.high, color=style.BLUE)
            axes.annotate(gain.written(each.value), (x, each.value), (7, -11), textcoords="offset points")
        axes.axhline(0, color=style.INK, linewidth=0.9)
        axes.annotate(f"as strong as {record.baseline}", (least, 0), (0, 4), textcoords="offset points")
        axes.set(xscale="log", xlabel=f"{opening(parameter)} (logarithmic)", ylabel=gain.heading)
        axes.margins(0.07, 0.12)
        axes.minorticks_off()
        prices = [f"\n{rows.times(each.cost.ratio)} the cost" if each.cost.ratio else "" for each in benches]
        places = [budget[each.cell] for each in benches]
        axes.set_xticks(places, [f"{x:,g}{price}" for x, price in zip(places, prices, strict=True)])
    return made


def _is_budget(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and value > 0


def _gains(results: Results, benches: Sequence[Bench], measure: str) -> rows.Column:
    terms = results.record.terms
    # A clean sweep's Elo is infinite, and cannot be drawn.
    if terms.in_points(measure) and all(ratings := [_elo(each) for each in benches]):
        return rows.Column(rows.ELO, ratings, lambda value: figure(round(value), "+"))
    return rows.gains(measure, terms.gain(measure), [results.per_pair(each, measure) for each in benches])


def _elo(bench: Bench) -> Estimate | None:
    match = bench.match
    return (
        None
        if not match or match.elo is None or None in match.elo_interval
        else Estimate(match.elo, *match.elo_interval)
    )


def _caption(results: Results, benches: Sequence[Bench], own: str) -> str:
    warning = (
        f"Without {results.record.terms.chance} this candidate cannot lose a pair. " * results.cannot_lose()
    )
    return (
        f"{own}Lines are 95% intervals by {results.record.cluster}: blue if wholly on the good side, red if "
        f"wholly on the bad. {warning}{results.provenance(benches)}"
    )
