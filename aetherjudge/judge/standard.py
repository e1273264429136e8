"""The gates of the `standard` rule, which asks whether the candidate's mean is better."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from aetherjudge.judge import phrases
from aetherjudge.judge.cost import cheaper
from aetherjudge.judge.criteria import COUNTED, Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run, Signal, Terms
from aetherjudge.judge.phrases import opening, p_is
from aetherjudge.judge.verdict import Gate
from aetherjudge.stats.means import bounded_test, gate_test, hall_test, unseen_share
from aetherjudge.stats.sequential import LOOKS_FLOOR, level_after, replay_share, spending

FALSIFYING_P = 0.005


def p_value(signal: Signal) -> float:
    return signal.gate_p


def admissible(cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Gate]:
    """No further gates: a corpus with no defeat to save can still show harm."""
    return iter(())


def not_falsified(cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Gate]:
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
        yield Gate.of(f"Not worse ({getattr(terms, role)})", f"p of a loss > {FALSIFYING_P}", holds, finding)
        # A measure that tells no cluster apart, as when nobody is ever defeated, leaves only the guards.
        for guard in () if loss.totals.any() or criteria.goal == "cheaper" else run.guards:
            yield Gate.of(
                f"Not worse in {phrases.named(guard.measure, terms)} ({getattr(terms, role)})",
                f"p of a loss > {FALSIFYING_P}",
                guard.mirrored.gate_p > FALSIFYING_P,
                f"{phrases.result(replace(run, signal=guard), terms)} The test that it is worse gives "
                f"{phrases.tested(guard.mirrored)}.",
            )


def rejection(cell: Cell, criteria: Criteria) -> str:
    way = "loses more often" if cell.design.signal.measure == "strict_wins" else "is worse"
    beyond = (
        f"by more than the margin of {criteria.margin:g}" if criteria.margin else "beyond what luck explains"
    )
    return f"The candidate {way} than the baseline, {beyond}."


@dataclass(frozen=True)
class _Sample:
    """The clusters that one gate tests."""

    name: str
    result: str
    runs: Sequence[Run]
    signal: Signal
    """With the margin added, and with the totals of any earlier replays."""
    level: float


def passes(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]:
    """The gates for a pass. The replay's test bounds false passes; the joint test can only veto."""
    terms, (deciding, *together) = evidence.terms, _samples(cell, criteria, evidence)
    look = evidence.look
    if look and not look.may_decide:
        enough = f"At least {LOOKS_FLOOR} {terms.cluster}s before the last look"
        yield Gate.of(
            "Early pass", enough, False, f"No replay passes on its first {look.clusters} {terms.cluster}s."
        )
    if criteria.goal == "cheaper":
        worst, whole = _worst_loss(cell, criteria), not look or look.is_last
        yield from (_no_worse(each, worst, criteria.margin, terms, whole) for each in (deciding, *together))
        yield cheaper(cell.deciding, cost_level(criteria, evidence))
        return
    yield _better(deciding, terms)
    for both in together:
        p = hall_test(both.signal.totals)
        # Hall's test is an approximation, which far in the tail says little more than "small".
        finding = f"{both.result} {both.name} together give {'p < 0.0001' if p < 1e-4 else p_is(p)}."
        yield Gate.of(both.name, f"Pooled p ≤ {both.level:.3g}", p <= both.level, finding)


def _samples(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[_Sample]:
    terms, run = evidence.terms, cell.deciding
    result, signal = phrases.result(run, terms), run.signal.forgiving(criteria.margin)
    if cell.independent is None:
        yield _Sample(opening(terms.design), result, [run], signal, criteria.alpha)
        return
    if earlier := evidence.earlier_totals(signal.measure):
        result += f" Earlier replays add {sum(each.size for each in earlier):,} {terms.cluster}s."
        signal = replace(signal, totals=np.concatenate([*earlier, signal.totals]))
    yield _Sample(opening(terms.independent), result, [run], signal, replay_level(run, criteria, evidence))
    design = cell.design.signal.forgiving(criteria.margin)
    both = replace(signal, totals=np.append(design.totals, signal.totals))
    result = phrases.result(cell.design, terms)
    yield _Sample(f"Both {terms.corpora}", result, [cell.design, run], both, criteria.alpha)


def robust(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]:
    """No gates: this rule plays only one world."""
    return iter(())


def guards(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]:
    """A gate for each guard, tested on the data behind a pass: the replay, and all corpora together."""
    run, terms = cell.deciding, evidence.terms
    for guard in run.guards:
        samples = {run.where: guard.totals}
        if cell.independent:
            design = (each.totals for each in cell.design.guards if each.measure == guard.measure)
            earlier = evidence.earlier_totals(guard.measure)
            everywhere = f"over {'all' if earlier else 'both'} {terms.corpora}"
            samples[everywhere] = np.concatenate([*design, *earlier, guard.totals])
        loss, where = min((gate_test(-totals), where) for where, totals in samples.items())
        yield Gate.of(
            f"Guard: {phrases.named(guard.measure, terms)}",
            f"p of a loss > {criteria.alpha:.3g}",
            loss > criteria.alpha,
            f"{opening(where)}, {phrases.lead(guard.measure, samples[where].sum(), terms)}. The test that it "
            f"is worse gives cluster {p_is(loss)}.",
        )


def replay_level(run: Run, criteria: Criteria, evidence: Evidence) -> float:
    """The replay's significance level. An earlier one that cannot be pooled still used up some alpha.

    An earlier one that stopped counts as if it had taken all its looks, so no level depends on a result.
    """
    earlier, looks = evidence.earlier_replays, []
    for number, (totals, planned) in enumerate(zip_longest(earlier, evidence.earlier_sizes), 1):
        if totals and (size := totals[run.signal.measure].size):
            looks += spending(planned or [size], replay_share(number, criteria.alpha))
    share = replay_share(len(earlier) + 1, criteria.alpha) if evidence.has_ledger else criteria.alpha
    return level_after([*looks, *_spending(run, share, evidence)])


def replay_p(criteria: Criteria, evidence: Evidence) -> float:
    """The p-value that `replay_level` applies to."""
    cell = evidence.reference
    sample = next(_samples(cell, criteria, evidence))
    if criteria.goal == "better":
        return sample.signal.gate_p
    return _bounded_p(sample, worst, criteria.margin) if (worst := _worst_loss(cell, criteria)) else 1.0


def cost_level(criteria: Criteria, evidence: Evidence) -> float:
    """The cost test's level: half of alpha, and less for a later replay, so retrying buys no pass."""
    cell = evidence.reference
    if cell.independent and evidence.earlier_replays:
        return replay_level(cell.independent, criteria, evidence) / 2
    return level_after(_spending(cell.deciding, criteria.alpha / 2, evidence))


def _spending(run: Run, alpha: float, evidence: Evidence) -> list[tuple[int, float]]:
    look = evidence.look
    return spending(look.sizes, alpha, look.number) if look else [(max(1, run.clusters), alpha)]


def assumption(cell: Cell, criteria: Criteria, terms: Terms, *, rejected: bool) -> str:
    """State what any test of a mean must assume when there is no bound on what one cluster can lose."""
    clusters = min(run.clusters for run in cell.runs.values()) if rejected else cell.deciding.clusters
    larger = "gains" if rejected else "losses or costs" if cell.deciding.costs else "losses"
    return (
        f"This assumes no unseen kind of {terms.cluster} with much larger {larger}. A kind that makes up "
        f"{100 * unseen_share(clusters, criteria.alpha):.2g}% of them could have been missed."
    )


def _better(sample: _Sample, terms: Terms) -> Gate:
    signal, level = sample.signal, sample.level
    holds = signal.gate_p <= level
    if holds:
        reading = f"Luck is an unlikely cause ({phrases.tested(signal)})."
    elif signal.total < 0:
        loss = phrases.tested(signal.mirrored)
        rejects = signal.mirrored.gate_p <= FALSIFYING_P
        bar = ", so luck is an unlikely cause" if rejects else f"; a rejection needs {FALSIFYING_P} or less"
        reading = f"The test that it is worse gives {loss}{bar}."
    elif signal.measure == "defeats_saved" and not sample.runs[0].baseline_defeats:
        reading = f"The baseline had no {terms.defeat} to save; use harder {terms.item}s, or another measure."
    elif not signal.total:
        reading = phrases.to_settle(signal, level, terms)
    else:
        cause = "The lead is too uneven to be sure of" if signal.flip_p <= level else "That could be luck"
        remedy = phrases.to_settle(signal, level, terms)
        reading = f"{cause} ({phrases.tested(signal)}; a pass needs {level:.3g}). {remedy}"
    return Gate.of(sample.name, f"Cluster p ≤ {level:.3g}", holds, f"{sample.result} {reading}")


def _no_worse(sample: _Sample, worst: float, margin: float, terms: Terms, whole: bool) -> Gate:
    def gate(holds: bool, finding: str) -> Gate:
        requirement = f"A loss of over {margin:g} a pair is excluded, at p ≤ {sample.level:.3g}"
        return Gate.of(sample.name, requirement, holds, finding)

    # The same moves so far are no test, and say nothing of the clusters still to come.
    if whole and all(run.identical for run in sample.runs):
        where = " and ".join(run.where for run in sample.runs)
        return gate(True, f"{opening(where)}, both engines made the very same moves.")
    if not worst:
        unknown = "Every value is the same, so nothing shows how much a pair can lose"
        return gate(False, f"{sample.result} {unknown}; give {terms.worst_loss}.")
    p, totals = _bounded_p(sample, worst, margin), sample.signal.totals
    holds = p <= sample.level
    finding = (
        f"{sample.result} {f'Over {sample.name.lower()}, a' if sample.runs[1:] else 'A'} loss of over "
        f"{margin:g} a pair is {'excluded' if holds else 'not excluded'} ({p_is(p)}, if one pair can lose "
        f"{worst:.4g})."
    )
    if holds or sample.runs[1:]:
        return gate(holds, finding)
    if not margin:
        finding += " Ties cannot show that nothing is lost; give a margin above 0."
    elif totals.sum() > 0:
        # So many are needed even if every pair ties.
        needed = max(math.ceil(-math.log(sample.level) * worst / margin), totals.size + 1)
        finding += f" To rule out rare, large losses would take at least {needed:,} {terms.cluster}s."
    return gate(holds, finding)


def _bounded_p(sample: _Sample, worst: float, margin: float) -> float:
    rows = np.concatenate([run.signal.rows for run in sample.runs])
    return bounded_test(sample.signal.totals, max(0.0, worst - margin) * rows.sum() / max(1, rows.size))


def _worst_loss(cell: Cell, criteria: Criteria) -> float:
    """The most that one pair can lose, and never less than the worst mean loss seen in a cluster."""
    signals = [run.signal for run in cell.runs.values()]
    if criteria.worst_loss:
        return max(
            criteria.worst_loss, *(float((-each.totals / each.rows).max(initial=0)) for each in signals)
        )
    least, most = min(each.extremes[0] for each in signals), max(each.extremes[1] for each in signals)
    return 1.0 if signals[0].measure in COUNTED or {least, most} <= {0, 1} else most - least
