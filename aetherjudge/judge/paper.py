"""The gates of the `paper` rule, which re-executes the published study."""

from collections.abc import Iterator

from aetherjudge.judge import phrases
from aetherjudge.judge.cost import is_within
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run, Signal, Terms
from aetherjudge.judge.gates import counted
from aetherjudge.judge.phrases import opening
from aetherjudge.judge.verdict import Gate


def p_value(signal: Signal) -> float:
    return signal.flip_p


def admissible(cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Gate]:
    decided = ("Decided pairs", "Some pair is not a tie")
    to_save = ("Defeats to save", "The baseline is sometimes defeated")
    if criteria.goal == "cheaper":
        yield Gate.of(*decided, None, "The goal is a cheaper engine, which may play identically.")
        yield Gate.of(*to_save, None, "The candidate is not asked to save defeats.")
    else:
        yield counted(*decided, cell, lambda run: run.decided, 1, terms)
        yield counted(*to_save, cell, lambda run: run.baseline_defeats, 1, terms)


def not_falsified(cell: Cell, criteria: Criteria, terms: Terms) -> Iterator[Gate]:
    for role, run in cell.runs.items():
        where, total = opening(run.where), run.signal.total
        direction = (f"Direction ({role})", "No more STRICT losses than wins")
        yield Gate.of(*direction, total >= 0, f"{where}, {phrases.net_wins(total, terms)}.")
        trigger = (f"Trigger subset ({role})", "The same, where the first decisions differ")
        if run.trigger_net is None:
            yield Gate.of(*trigger, None, "The data record no first decisions.")
        else:
            finding = f"In the {role} corpus's trigger subset, {phrases.net_wins(run.trigger_net, terms)}."
            yield Gate.of(*trigger, run.trigger_net >= 0, finding)
        # Identical play saves no defeat, and has to pass when the goal is a cheaper engine.
        most, requirement = (0, "No more defeats") if criteria.goal == "cheaper" else (-1, "Fewer defeats")
        defeats = (f"Defeats ({role})", f"{requirement} than the baseline")
        if (delta := run.defeats_delta) is None:
            yield Gate.of(*defeats, None, "The data record no defeats.")
        else:
            yield Gate.of(*defeats, delta <= most, f"{where}, {phrases.defeats_saved(-delta, terms)}.")


def rejection(cell: Cell, criteria: Criteria) -> str:
    """The reason for a rejection. This rule rejects on a count alone, so the candidate need not be worse."""
    if any(min(run.signal.total, run.trigger_net or 0) < 0 for run in cell.runs.values()):
        return "The study's rule rejects a candidate that loses more pairs than it wins."
    if criteria.goal == "cheaper":
        return "The study's rule rejects a cheaper candidate that has more defeats."
    short = [role for role, run in cell.runs.items() if (run.defeats_delta or 0) >= 0]
    gave = f"the {short[0]} corpus gave none" if len(short) == 1 else "neither corpus gave one"
    return f"The study's rule asks for a defeat saved on each corpus, and {gave}."


def passes(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]:
    yield _passes("Design corpus", cell.design, criteria, criteria.alpha, evidence.terms)
    if cell.independent:
        yield _passes(
            "Independent corpus", cell.independent, criteria, _alpha(criteria, evidence), evidence.terms
        )


def robust(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]:
    name, requirement = "Sampled world", "The independent corpus passes there too"
    if cell.independent is None:
        yield Gate.of(name, requirement, None, "No independent corpus was run.")
    elif cell.sampled is None:
        yield Gate.of(name, requirement, False, "The sampled world was not replayed.")
    else:
        yield _passes(name, cell.sampled, criteria, _alpha(criteria, evidence), evidence.terms)


def guards(cell: Cell, criteria: Criteria, evidence: Evidence) -> Iterator[Gate]:
    """No guards: this rule's gates on defeats do that work."""
    return iter(())


def cost_level(criteria: Criteria, evidence: Evidence) -> float | None:
    """None: this rule judges cost by its interval alone, with no test."""
    return None


def _alpha(criteria: Criteria, evidence: Evidence) -> float:
    return criteria.alpha * 0.5**evidence.earlier_looks


def _passes(name: str, run: Run, criteria: Criteria, alpha: float, terms: Terms) -> Gate:
    if criteria.goal == "cheaper":
        return _cheaper(name, run, criteria)
    holds = run.signal.flip_p <= alpha
    luck = "Luck is an unlikely cause" if holds else "That could be luck"
    finding = f"{phrases.result(run, terms)} {luck} (cluster {phrases.p_is(run.signal.flip_p)})."
    if run.signal.total < 0:
        loss = phrases.p_is(run.signal.mirrored.flip_p)
        finding = f"{phrases.result(run, terms)} The test that the baseline is the better gives {loss}."
    remedy = "" if holds else f" {phrases.to_settle(run.signal, alpha, terms)}"
    return Gate.of(name, f"Cluster p ≤ {alpha:.3g}", holds, finding + remedy)


def _cheaper(name: str, run: Run, criteria: Criteria) -> Gate:
    requirement = f"Cost interval under 1×, and a loss beyond {criteria.margin:g} a pair excluded"
    # Ties alone give no spread to draw a bound from, and identical play has lost nothing.
    where, bound = opening(run.where), run.least_gain if run.decided else 0.0
    if not run.costs or bound is None:
        return Gate.of(name, requirement, False, f"{where}, the cost or the loss could not be bounded.")
    loss = (
        f"net STRICT wins are at least {bound:+.3g} a pair (one-sided 95% bound), "
        f"against a margin of {criteria.margin:g}"
    )
    play = loss if run.decided else "ties every pair"
    finding = f"{where}, the candidate costs {phrases.costing(run.costs[0])}, and {play}."
    holds = is_within(run.costs, 1.0, None, strictly=True) and bound >= -criteria.margin
    return Gate.of(name, requirement, holds, finding)
