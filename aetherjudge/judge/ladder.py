"""The ladder: one pure function from evidence and criteria to a verdict."""

from collections.abc import Iterable

from aetherjudge.judge import clauses
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Evidence
from aetherjudge.judge.verdict import Clause, Judgement, Verdict

FEW_CLUSTERS = 20


def judge(evidence: Evidence, criteria: Criteria) -> Judgement:
    """Every clause is checked and shown; the first rung that applies decides."""
    if not isinstance(evidence, Evidence):
        raise TypeError(f"a gate reads only the Evidence of paired benches, not a {type(evidence).__name__}")
    cell, terms = evidence.reference, evidence.reference.design.terms
    admissible = list(clauses.admissible(evidence, criteria))
    not_falsified = list(clauses.not_falsified(cell, criteria))
    corpora, sampled = clauses.passes(cell, criteria, evidence.earlier_replays)
    agreement = clauses.cells_agree(evidence, criteria, falsified=bool(_failed(not_falsified)))
    drift = clauses.no_open_drift(evidence, criteria)
    key = clauses.not_burned(evidence)
    replay = clauses.replayed(evidence)
    cost = clauses.affordable(cell, criteria)
    gates = (*admissible, *not_falsified, *corpora, sampled, agreement, drift, key, replay, cost)

    def close(verdict: Verdict, conclusion: str, grounds: Iterable[Clause], *tags: str) -> Judgement:
        reasons = [conclusion, *(each.finding for each in grounds if each.status != "not applicable")]
        fewest = min(run.clusters for run in (cell.design, cell.independent) if run)
        if fewest < FEW_CLUSTERS:
            tags += ("FEW_CLUSTERS",)
            few = f"under {FEW_CLUSTERS} {terms.cluster}s ({fewest})"
            reasons.append(f"A {terms.corpus} has {few}, so intervals are rough.")
        return Judgement(verdict, tags, tuple(reasons), gates)

    claim = "is cheaper and no worse" if criteria.goal == "cheaper" else "is better"
    support = [*corpora, sampled]

    if evidence.blocked:
        return close("INCONCLUSIVE", f"A person has to act: {evidence.blocked}", [], "EXECUTION_BLOCKED")
    if faults := _failed(admissible):
        return close("INCONCLUSIVE", "This evidence cannot support a verdict.", faults)
    if agreement.failed:
        grounds = [*(_failed(not_falsified) or corpora), agreement]
        return close("INCONCLUSIVE", "The cells of the sweep contradict each other.", grounds)
    if faults := _failed(not_falsified):
        return close("REJECT", f"The bench falsifies the claim that the candidate {claim}.", faults)
    if _failed(corpora):
        return close("INCONCLUSIVE", f"The evidence is too weak to say that the candidate {claim}.", corpora)
    if sampled.failed:
        conclusion = f"The candidate {claim} in the exact world, but is not shown to be once chance is real."
        return close("INCONCLUSIVE", conclusion, [*support, cost], "NOT_ROBUST")
    if drift.failed:
        conclusion = "The result rests on snapshots that the simulator may get wrong."
        return close("INCONCLUSIVE", conclusion, [drift], "OPEN_DRIFT")
    if key.failed:
        conclusion = f"The candidate {claim} here, but a rejected engine is never promoted."
        return close("INCONCLUSIVE", conclusion, [*support, key], "KEY_BURNED")
    if replay.failed:
        signal = f"The candidate {claim} on {terms.seen}"
        if criteria.promotion:
            conclusion = f"{signal}, but promotion needs a {terms.corpus} that it has not."
            return close("INCONCLUSIVE", conclusion, [*support, replay], "INDEPENDENT_CORPUS_NOT_AVAILABLE")
        return close("SERIOUS_SIGNAL", f"{signal}. That is a lead, and promotes nothing.", [*support, replay])

    confirmed = f"The candidate {claim} on a {terms.corpus} that it never saw"
    ratio = cell.independent.cost if cell.independent else None
    if ratio and ratio.low > criteria.cost_gate:
        tags = ("SERIOUS_SIGNAL_CONFIRMED", "NON_PROMOTABLE_COST")
        return close(
            "SERIOUS_SIGNAL", f"{confirmed}, but costs too much to promote.", [*support, cost], *tags
        )
    if cost.failed:
        return close("INCONCLUSIVE", f"{confirmed}, but may or may not be affordable.", [*support, cost])
    return close("OK", f"{confirmed}, and no gate stands against its promotion.", [*support, cost])


def _failed(gates: Iterable[Clause]) -> list[Clause]:
    return [clause for clause in gates if clause.failed]
