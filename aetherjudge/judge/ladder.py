"""The ladder: one pure function from evidence and criteria to a verdict."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from aetherjudge.judge import cost, paper, standard
from aetherjudge.judge import gates as shared_gates
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Signal, Terms, Totals
from aetherjudge.judge.phrases import costing, opening
from aetherjudge.judge.verdict import Gate, Judgement, Verdict
from aetherjudge.stats.exact import holm

VERSION = 2
"""Raise it whenever the same evidence could get another verdict, and supersede the calibration slice."""
FEW_CLUSTERS = 20
TOO_DEAR = "NON_PROMOTABLE_COST"
_MOST_NAMED = 3


class _Rule(Protocol):
    """The functions that each rule's module, `standard` or `paper`, provides."""

    def p_value(self, signal: Signal) -> float: ...
    def admissible(self, cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Gate]: ...
    def not_falsified(self, cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Gate]: ...
    def rejection(self, cell: Cell, criteria: Criteria) -> str: ...
    def passes(self, cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]: ...
    def robust(self, cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]: ...
    def guards(self, cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]: ...
    def cost_level(self, criteria: Criteria, evidence: Evidence) -> float | None: ...


_RULES: dict[str, _Rule] = {"standard": standard, "paper": paper}


def judge(evidence: Evidence, criteria: Criteria) -> Judgement:
    """Give the verdict. Every gate is checked and reported; the first case below that applies decides."""
    if not isinstance(evidence, Evidence):
        raise TypeError(f"a gate reads only the Evidence of paired benches, not a {type(evidence).__name__}")
    rule, cell, terms = _RULES[criteria.rule], evidence.reference, evidence.terms
    admissible = [*shared_gates.admissible(evidence), *rule.admissible(cell, criteria, terms)]
    not_falsified = list(rule.not_falsified(cell, criteria, terms))
    corpora, sampled = (
        list(rule.passes(cell, _after_choice(criteria, evidence), evidence)),
        list(rule.robust(cell, criteria, evidence)),
    )
    guards = list(rule.guards(cell, criteria, evidence))
    agreement = _cells_agree(evidence, criteria, falsified=bool(_failed(not_falsified)))
    drift = _no_open_drift(evidence, criteria)
    key, replay = shared_gates.not_burned(evidence), shared_gates.replayed(evidence)
    affordable = cost.affordable(cell, criteria, rule.cost_level(criteria, evidence))
    gates = (
        *admissible,
        *not_falsified,
        *corpora,
        *sampled,
        *guards,
        agreement,
        drift,
        key,
        replay,
        affordable,
    )

    def close(verdict: Verdict, conclusion: str, grounds: Iterable[Gate], *tags: str) -> Judgement:
        reasons = [conclusion, *(each.finding for each in grounds if each.status != "not applicable")]
        notes = _notes(verdict, cell, criteria, terms, affordable)
        tags = tuple(dict.fromkeys((*tags, *filter(None, notes))))
        return Judgement(verdict, tags, tuple(dict.fromkeys((*reasons, *notes.values()))), gates)

    claim, support = _claim(cell, criteria), [*corpora, *sampled]
    if evidence.blocked:
        return close("INCONCLUSIVE", f"A person has to act: {evidence.blocked}", [], "EXECUTION_BLOCKED")
    if evidence.out_of_time:
        late = ("Time ran out, and the pairs that finished are no fair sample. Allow more, in a new slice.",)
        return Judgement("INCONCLUSIVE", (), late, gates)
    if faults := _failed(admissible):
        return close("INCONCLUSIVE", "This evidence cannot support a verdict.", faults)
    if agreement.failed:
        conclusion = "The verdict would depend on which cell of the sweep was chosen, so none is given."
        return close("INCONCLUSIVE", conclusion, [*(_failed(not_falsified) or corpora), agreement])
    if faults := _failed(not_falsified):
        return close("REJECT", rule.rejection(cell, criteria), faults)
    if _failed(corpora):
        conclusion = f"The evidence does not show that the candidate {claim}."
        return close("INCONCLUSIVE", conclusion, [*corpora, *_failed(guards)])
    if faults := _failed(guards):
        conclusion = "The candidate passes on one measure, and clearly loses on another."
        return close("INCONCLUSIVE", conclusion, [*faults, *support], "TRADE_OFF")
    if _failed(sampled):
        conclusion = f"The candidate {claim} in the exact world, but is not shown to be once chance is real."
        return close("INCONCLUSIVE", conclusion, [*support, affordable], "NOT_ROBUST")
    if drift.failed:
        conclusion = "The result rests on snapshots that the simulator may get wrong."
        return close("INCONCLUSIVE", conclusion, [drift], "OPEN_DRIFT")
    if key.failed:
        conclusion = f"The candidate {claim} here, but a rejected engine is never promoted."
        return close("INCONCLUSIVE", conclusion, [*support, key], "KEY_BURNED")
    if affordable.failed and not cell.deciding.costs:
        return close("INCONCLUSIVE", f"The candidate {claim}, at an unknown cost.", [*support, affordable])
    if replay.failed:
        signal = f"The candidate {claim} on data that it may have been tuned on"
        if criteria.promotion:
            conclusion = f"{signal}, but promotion needs a {terms.corpus} that it has not seen."
            return close("INCONCLUSIVE", conclusion, [*support, replay], "INDEPENDENT_CORPUS_NOT_AVAILABLE")
        return close("SERIOUS_SIGNAL", f"{signal}: a lead, not yet confirmed.", [*support, replay])

    confirmed = f"The candidate {claim} on a {terms.corpus} that it never saw"
    if cost.over(cell.deciding, criteria.cost_gate):
        conclusion = f"{confirmed}, but costs too much."
        return close(
            "SERIOUS_SIGNAL", conclusion, [*support, affordable], "SERIOUS_SIGNAL_CONFIRMED", TOO_DEAR
        )
    if affordable.failed:
        return close(
            "INCONCLUSIVE", f"{confirmed}, but may or may not be affordable.", [*support, affordable]
        )
    return close("OK", f"{confirmed}, and passes every gate.", [*support, affordable])


def to_pool(evidence: Evidence, criteria: Criteria) -> dict[str, Totals]:
    """The cluster totals, by measure, that a later replay may pool with. Empty if the evidence is unsound."""
    run = evidence.reference.independent
    if (
        run is None
        or criteria.rule != "standard"
        or evidence.blocked
        or _failed(shared_gates.admissible(evidence))
    ):
        return {}
    return {each.measure: each.totals for each in (run.signal.forgiving(criteria.margin), *run.guards)}


def _after_choice(criteria: Criteria, evidence: Evidence) -> Criteria:
    """The criteria for a pass. With no replay, the best of K cells is tested at alpha/K (Bonferroni).

    A replay needs no correction: it had no part in the choice, and the design corpus can only veto its pass.
    """
    if evidence.chosen and evidence.reference.independent is None:
        return criteria.model_copy(update={"alpha": criteria.alpha / (1 + evidence.rivals)})
    return criteria


def _claim(cell: Cell, criteria: Criteria) -> str:
    wins = criteria.rule == "standard" and cell.design.signal.measure == "strict_wins"
    if criteria.goal == "cheaper":
        return f"is cheaper and {'wins no less often' if wins else 'no worse'}"
    return "wins more often" if wins else "is better"


def _notes(
    verdict: Verdict, cell: Cell, criteria: Criteria, terms: Terms, affordable: Gate
) -> dict[str, str]:
    """Remarks added to any verdict, by tag. The test's assumption has the empty tag."""
    notes, gate = {}, criteria.cost_gate
    if criteria.rule == "standard":
        if cost.over(cell.deciding, gate):
            notes[TOO_DEAR] = affordable.finding
        elif dear := cost.over(cell.design, gate) or cost.likely_over(cell.design, gate):
            notes["DESIGN_COST_OVER_GATE"] = (
                f"{opening(cell.design.where)}, the candidate costs {costing(dear)}, against a gate of "
                f"{gate:g}×. Only the cost in the {terms.independent} can withhold a pass."
            )
    if (fewest := min(run.clusters for run in cell.runs.values())) < FEW_CLUSTERS:
        few = f"under {FEW_CLUSTERS} {terms.cluster}s ({fewest})"
        notes["FEW_CLUSTERS"] = f"A {terms.corpus} has {few}, so intervals are rough."
    if criteria.rule == "standard" and verdict != "INCONCLUSIVE":
        notes[""] = standard.assumption(cell, criteria, terms, rejected=verdict == "REJECT")
    return notes


def _no_open_drift(evidence: Evidence, criteria: Criteria) -> Gate:
    name, requirement = "Open drift", f"It passes without the suspect {evidence.terms.item}s"
    if (drift := evidence.open_drift) is None:
        return Gate.of(name, requirement, None, "No open P0 or P1 drift is on record.")
    rule, cell, terms = _RULES[criteria.rule], drift.without_suspects, evidence.terms
    holds = not _failed(
        (
            *rule.not_falsified(cell, criteria, terms),
            *rule.passes(cell, _after_choice(criteria, evidence), evidence),
            *rule.robust(cell, criteria, evidence),
            *rule.guards(cell, criteria, evidence),
        )
    )
    finding = (
        f"Without the snapshots that open drifts ({', '.join(drift.mechanics)}) make suspect, "
        f"the candidate {'still passes' if holds else 'does not pass'}."
    )
    return Gate.of(name, requirement, holds, finding)


def _cells_agree(evidence: Evidence, criteria: Criteria, *, falsified: bool) -> Gate:
    """Fails if another cell gets the opposite verdict: a pass if `falsified`, else a clear loss."""
    name, requirement = "Other cells", "None would get the opposite verdict, after Holm's adjustment"
    if not evidence.others:
        alone = "The verdict concerns one cell alone." if evidence.rivals else "There is only one cell."
        return Gate.of(name, requirement, None, alone)
    rule, tests = _RULES[criteria.rule], {}
    for label, cell in evidence.others.items():
        # A cell that is falsified as well agrees with the reference, however many pairs it wins.
        agrees = falsified and _failed(rule.not_falsified(cell, criteria, evidence.terms))
        for run in cell.runs.values():
            signal = run.signal if falsified else run.signal.mirrored
            tests[f"{label} {run.where}"] = 1.0 if agrees else rule.p_value(signal)
    adjusted = zip(tests, holm(list(tests.values())), strict=True)
    if not (against := [f"{test} (adjusted p = {p:.2g})" for test, p in adjusted if p <= criteria.alpha]):
        return Gate.of(name, requirement, True, "No other cell would get the opposite verdict.")
    more = f"; and {len(against) - _MOST_NAMED} more" if len(against) > _MOST_NAMED else ""
    named = "; ".join(against[:_MOST_NAMED]) + more
    if not falsified:
        return Gate.of(name, requirement, False, f"Clearly behind the baseline: {named}.")
    finding = (
        f"{rule.rejection(evidence.reference, criteria)} That would reject the reference cell, but not "
        f"every cell that clearly leads: {named}."
    )
    return Gate.of(name, requirement, False, finding)


def _failed(gates: Iterable[Gate]) -> list[Gate]:
    return [gate for gate in gates if gate.failed]
