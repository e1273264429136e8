"""The clauses of the `standard` rule, which asks whether the candidate's mean is the better."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from aetherjudge.judge import phrases
from aetherjudge.judge.cost import cheaper
from aetherjudge.judge.criteria import COUNTED, Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run, Signal, Terms, Totals
from aetherjudge.judge.phrases import opening, p_is
from aetherjudge.judge.verdict import Clause
from aetherjudge.stats.looks import last_level, replay_share
from aetherjudge.stats.means import bounded_test, gate_test, hall_test, unseen_share

FALSIFYING_P = 0.005


def p_value(signal: Signal) -> float:
    return signal.gate_p


def admissible(cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Clause]:
    """It asks for nothing more: a corpus with no defeat to save can still show harm."""
    return iter(())


def not_falsified(cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Clause]:
    losses = {role: run.signal.forgiving(criteria.margin).mirrored for role, run in cell.runs.items()}
    beyond = f" by more than {criteria.margin:g} a pair" if criteria.margin else ""
    largest_gain = -min(each.totals.min(initial=0) for each in losses.values())
    for role, run in cell.runs.items():
        loss = losses[role]
        holds = loss.gate_p > FALSIFYING_P
        finding = phrases.result(run, terms)
        finding += f" The test that it is worse{beyond} gives {phrases.tested(loss)}."
        # The test assumes that no much larger gain went unseen, and the other corpus may show one.
        unseen = largest_gain > np.abs(loss.totals).max(initial=0)
        if not holds and unseen and gate_test(np.append(loss.totals, -largest_gain)) > FALSIFYING_P:
            holds = True
            finding += (
                f" But one {terms.cluster} like the best of the other {terms.corpus}, which gains "
                f"{largest_gain:.3g}, would undo that."
            )
        yield Clause.of(
            f"Not worse ({getattr(terms, role)})", f"p of a loss > {FALSIFYING_P}", holds, finding
        )


def rejection(cell: Cell, criteria: Criteria) -> str:
    way = "loses more often" if cell.design.signal.measure == "strict_wins" else "is worse"
    beyond = (
        f"by more than the margin of {criteria.margin:g}" if criteria.margin else "beyond what luck explains"
    )
    return f"The candidate {way} than the baseline, {beyond}."


def passes(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Clause]:
    """The replay carries the guarantee. Both corpora together can only withhold a pass."""
    terms, run = evidence.terms, cell.deciding
    level = replay_level(run, criteria, evidence) if cell.independent else criteria.alpha
    earlier = evidence.earlier_totals(run.signal.measure)
    totals = np.concatenate([*earlier, run.signal.forgiving(criteria.margin).totals])
    name = opening(terms.independent if cell.independent else terms.design)
    pooled = f" Earlier replays add {totals.size - run.clusters:,} {terms.cluster}s." if earlier else ""
    if criteria.goal == "cheaper":
        told = phrases.result(run, terms) + pooled
        yield _no_worse(name, told, totals, [run], cell, criteria, level, terms)
        yield cheaper(run, cost_level(criteria, evidence))
    else:
        yield _better(
            name, run, pooled, replace(run.signal, totals=totals) if earlier else run.signal, level, terms
        )
    if cell.independent is None:
        return
    name, totals = (
        f"Both {terms.corpora}",
        np.append(cell.design.signal.forgiving(criteria.margin).totals, totals),
    )
    told = f"{phrases.result(cell.design, terms)} Both {terms.corpora} are then taken together."
    if criteria.goal == "cheaper":
        yield _no_worse(name, told, totals, list(cell.runs.values()), cell, criteria, criteria.alpha, terms)
    else:
        together = hall_test(totals)
        finding = f"{phrases.result(cell.design, terms)} Both {terms.corpora} together give {p_is(together)}."
        yield Clause.of(name, f"Pooled p ≤ {criteria.alpha:.3g}", together <= criteria.alpha, finding)


def robust(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Clause]:
    """It plays one world only."""
    return iter(())


def guards(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Clause]:
    """Each is tested on the data that a pass rests on: the replay, and all corpora together."""
    run, terms = cell.deciding, evidence.terms
    for guard in run.guards:
        samples = {run.where: guard.totals}
        if cell.independent:
            design = (each.totals for each in cell.design.guards if each.measure == guard.measure)
            earlier = evidence.earlier_totals(guard.measure)
            everywhere = f"over {'all' if earlier else 'both'} {terms.corpora}"
            samples[everywhere] = np.concatenate([*design, *earlier, guard.totals])
        loss, where = min((gate_test(-totals), where) for where, totals in samples.items())
        yield Clause.of(
            f"Guard: {phrases.named(guard.measure, terms)}",
            f"p of a loss > {criteria.alpha:.3g}",
            loss > criteria.alpha,
            f"{opening(where)}, {phrases.lead(guard.measure, samples[where].sum(), terms)}. The test that it "
            f"is worse gives cluster {p_is(loss)}.",
        )


def replay_level(run: Run, criteria: Criteria, evidence: Evidence) -> float:
    """A replay that cannot be pooled has used up its share of alpha, and adds no evidence."""
    if not evidence.has_ledger:
        return criteria.alpha
    earlier = [each[run.signal.measure].size if each else 0 for each in evidence.earlier_replays]
    sizes = {number: size for number, size in enumerate([*earlier, max(1, run.clusters)], 1) if size}
    return last_level(tuple(sizes.values()), tuple(replay_share(number, criteria.alpha) for number in sizes))


def cost_level(criteria: Criteria, evidence: Evidence) -> float:
    """Half of alpha, and less for a later replay, so that trying again buys no pass on cost either."""
    run = evidence.reference.independent
    return (replay_level(run, criteria, evidence) if run and evidence.earlier_replays else criteria.alpha) / 2


def assumption(cell: Cell, criteria: Criteria, terms: Terms, *, rejected: bool) -> str:
    """Without a bound on what one cluster can lose, no test of a mean can do without this."""
    clusters = min(run.clusters for run in cell.runs.values()) if rejected else cell.deciding.clusters
    larger = "gains" if rejected else "losses or costs" if cell.deciding.costs else "losses"
    return (
        f"This assumes no unseen kind of {terms.cluster} with much larger {larger}. One as common as "
        f"{100 * unseen_share(clusters, criteria.alpha):.2g}% could have been missed."
    )


def _better(name: str, run: Run, pooled: str, tested: Signal, level: float, terms: Terms) -> Clause:
    """`tested` is the run's signal, with any earlier replays."""
    holds = tested.gate_p <= level
    if holds:
        reading = f"Luck is an unlikely cause ({phrases.tested(tested)})."
    elif tested.total < 0:
        loss = phrases.tested(tested.mirrored)
        reading = f"The test that it is worse gives {loss}; a rejection needs {FALSIFYING_P} or less."
    elif tested.measure == "defeats_saved" and not run.baseline_defeats:
        reading = f"The baseline had no {terms.defeat} to save; use harder {terms.item}s, or another measure."
    elif not tested.total:
        reading = phrases.to_settle(tested, level, terms)
    else:
        cause = "The lead is too uneven to be sure of" if tested.flip_p <= level else "That could be luck"
        remedy = phrases.to_settle(tested, level, terms)
        reading = f"{cause} ({phrases.tested(tested)}; a pass needs {level:.3g}). {remedy}"
    return Clause.of(
        name, f"Cluster p ≤ {level:.3g}", holds, f"{phrases.result(run, terms)}{pooled} {reading}"
    )


def _no_worse(
    name: str,
    told: str,
    totals: Totals,
    runs: list[Run],
    cell: Cell,
    criteria: Criteria,
    level: float,
    terms: Terms,
) -> Clause:
    margin = criteria.margin
    requirement = f"A loss of over {margin:g} a pair is excluded, at p ≤ {level:.3g}"
    if all(run.identical for run in runs):
        where = " and ".join(run.where for run in runs)
        return Clause.of(name, requirement, True, f"{opening(where)}, both engines made the very same moves.")
    if not (worst := _worst_loss(cell, criteria)):
        remedy = (
            f"Every value is the same, so nothing shows how much a pair can lose; give {terms.worst_loss}."
        )
        return Clause.of(name, requirement, False, f"{told} {remedy}")
    rows = sum(int(run.signal.rows.sum()) for run in runs) / max(1, sum(run.clusters for run in runs))
    p = bounded_test(totals, max(0.0, worst - margin) * rows)
    reading = (
        f"A loss of over {margin:g} a pair is {'excluded' if p <= level else 'not excluded'} ({p_is(p)}, if "
        f"one pair can lose {worst:.4g})."
    )
    if p > level and not margin:
        reading += " Ties cannot show that nothing is lost; give a margin above 0."
    elif p > level and totals.sum() > 0:
        needed = np.ceil(-np.log(level) * worst / margin)
        reading += f" That takes more {terms.cluster}s: about {needed:,.0f}, even if every pair tied."
    return Clause.of(name, requirement, p <= level, f"{told} {reading}")


def _worst_loss(cell: Cell, criteria: Criteria) -> float:
    """The most that one pair can lose. It is never less than a cluster was seen to lose for each pair."""
    signals = [run.signal for run in cell.runs.values()]
    if criteria.worst_loss:
        return max(
            criteria.worst_loss, *(float((-each.totals / each.rows).max(initial=0)) for each in signals)
        )
    least, most = min(each.extremes[0] for each in signals), max(each.extremes[1] for each in signals)
    return 1.0 if signals[0].measure in COUNTED or {least, most} <= {0, 1} else most - least
