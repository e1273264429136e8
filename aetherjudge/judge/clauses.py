"""The clauses of the gate table. Each states its requirement and its finding; none gives a verdict."""

from collections.abc import Callable, Iterator

from aetherjudge.bench.plan import Measure
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Cost, Evidence, Run, Terms
from aetherjudge.judge.verdict import Clause
from aetherjudge.stats.exact import P_FLOOR, format_p, holm
from aetherjudge.stats.power import clusters_needed

LEAST_CLUSTERS = 5
FALSIFYING_P = 0.005


def _runs(cell: Cell) -> dict[str, Run]:
    """The benches in the registered world. The sampled replay can withhold a pass, but never falsify."""
    runs = {"design": cell.design, "independent": cell.independent}
    return {role: run for role, run in runs.items() if run is not None}


def admissible(evidence: Evidence, criteria: Criteria) -> Iterator[Clause]:
    """Whether the evidence can be judged at all."""
    cell = evidence.reference
    runs, terms = _runs(cell), cell.design.terms
    corpus, cluster, defeats = terms.corpus, terms.cluster, f"{terms.defeat}s"

    def counted(name: str, requirement: str, count: Callable[[Run], int | None], least: int) -> Clause:
        counts = {role: found for role, run in runs.items() if (found := count(run)) is not None}
        if not counts:
            return Clause.of(name, requirement, None, "The data record none.")
        listed = " and ".join(f"{found} on the {role} {corpus}" for role, found in counts.items())
        enough = min(counts.values()) >= least
        finding = f"{name}: {listed}." + ("" if enough else f" A {corpus} needs at least {least}.")
        return Clause.of(name, requirement, enough, finding)

    enough = (f"{cluster.capitalize()}s", f"At least {LEAST_CLUSTERS} a {corpus}")
    yield counted(*enough, lambda run: run.clusters, LEAST_CLUSTERS)

    cheaper = criteria.goal == "cheaper"
    decided = ("Decided pairs", "Some pair is not a tie")
    if cheaper:
        yield Clause.of(*decided, None, "The goal is a cheaper engine, which may play identically.")
    else:
        yield counted(*decided, lambda run: run.decided, 1)

    to_save = (f"{defeats.capitalize()} to save", f"The baseline {terms.defeated}")
    if not cheaper and (criteria.rule == "paper" or criteria.gating_measure == "defeats_saved"):
        yield counted(*to_save, lambda run: run.baseline_defeats, 1)
    else:
        yield Clause.of(*to_save, None, f"The candidate is not asked to save {defeats}.")

    sound = ("Sound baseline", "It finishes every trial")
    if cell.design.baseline_failures is None:
        yield Clause.of(*sound, None, "The data do not say whether a trial broke off.")
    else:
        failures = sum(run.baseline_failures or 0 for run in (*runs.values(), cell.sampled) if run)
        yield Clause.of(*sound, not failures, f"The baseline failed in {failures or 'none'} of its trials.")

    late = evidence.out_of_time
    finding = {None: "No budget was set.", True: "Time ran out.", False: "Every trial ran in time."}[late]
    yield Clause.of("Time", "The slice keeps to its budget", None if late is None else not late, finding)

    distinct = (f"Distinct {terms.corpora}", f"No {cluster} is in both")
    if cell.independent is None:
        yield Clause.of(*distinct, None, f"Only one {corpus} was run.")
    else:
        shared = evidence.shared_snapshots
        finding = f"Independent {terms.item}s from a {cluster} of the design {corpus}: {shared or 'none'}."
        yield Clause.of(*distinct, not shared, finding)

    unchanged = ("Registration", f"Plan and {terms.corpora} are as registered")
    if (changed := evidence.changed_since_registration) is None:
        yield Clause.of(*unchanged, None, "No registration is on record.")
    else:
        finding = f"Changed since registration: {', '.join(changed) or 'nothing'}."
        yield Clause.of(*unchanged, not changed, finding)


def not_falsified(cell: Cell, criteria: Criteria) -> Iterator[Clause]:
    for role, run in _runs(cell).items():
        where, signal = f"On the {role} {run.terms.corpus}", run.signal
        if criteria.rule == "standard":
            yield Clause.of(
                f"Not worse ({role})",
                f"Reversed cluster p > {FALSIFYING_P}",
                signal.reversed_p_value > FALSIFYING_P,
                f"{where}, {_lead(signal.total, criteria.gating_measure, run.terms)}. The test that the "
                f"baseline is the better gives p {_p(signal.reversed_p_value)}.",
            )
            continue
        yield Clause.of(
            f"Direction ({role})",
            "No more STRICT losses than wins",
            signal.total >= 0,
            f"{where}, {_lead(signal.total, 'strict_wins', run.terms)}.",
        )
        trigger = (f"Trigger subset ({role})", "The same, where the first decisions differ")
        if run.trigger_net is None:
            yield Clause.of(*trigger, None, "The data record no first decisions.")
        else:
            lead = _lead(run.trigger_net, "strict_wins", run.terms)
            finding = f"In the {role} corpus's trigger subset, {lead}."
            yield Clause.of(*trigger, run.trigger_net >= 0, finding)
        # Identical play saves no defeat, and has to pass when the goal is a cheaper engine.
        most, requirement = (0, "No more defeats") if criteria.goal == "cheaper" else (-1, "Fewer defeats")
        defeats = (f"Defeats ({role})", f"{requirement} than the baseline")
        if (delta := run.defeats_delta) is None:
            yield Clause.of(*defeats, None, "The data record no defeats.")
        else:
            finding = f"{where}, {_lead(-delta, 'defeats_saved', run.terms)}."
            yield Clause.of(*defeats, delta <= most, finding)


def passes(cell: Cell, criteria: Criteria, earlier_replays: int) -> tuple[list[Clause], Clause]:
    """Whether each corpus passes, and whether the sampled world agrees."""
    paper, alpha = criteria.rule == "paper", criteria.alpha * 0.5**earlier_replays
    design_alpha = criteria.alpha if paper or cell.design_meets_alpha else None
    corpus = cell.design.terms.corpus
    corpora = [_passes(f"Design {corpus}", f"On the design {corpus}", cell.design, criteria, design_alpha)]
    if cell.independent:
        where = f"On the independent {corpus}"
        corpora += [_passes(f"Independent {corpus}", where, cell.independent, criteria, alpha)]
    name, requirement = "Sampled world", f"The independent {corpus} passes there too"
    if not paper:
        return corpora, Clause.of(name, requirement, None, "Only the paper rule asks for this replay.")
    if cell.independent is None:
        return corpora, Clause.of(name, requirement, None, "No independent corpus was run.")
    if cell.sampled is None:
        return corpora, Clause.of(name, requirement, False, "The sampled world was not replayed.")
    return corpora, _passes(name, "In the sampled world", cell.sampled, criteria, alpha)


def _passes(name: str, where: str, run: Run, criteria: Criteria, alpha: float | None) -> Clause:
    if criteria.goal == "cheaper":
        return _cheaper(name, where, run, criteria)
    signal = run.signal
    lead = _lead(signal.total, criteria.gating_measure, run.terms)
    finding = f"{where}, {lead}, in {run.clusters} {run.terms.cluster}s."
    if alpha is None:
        requirement, holds = "A positive total", signal.total > 0
    else:
        requirement, holds = f"Cluster p ≤ {alpha:.3g}", signal.p_value <= alpha
        luck = "Luck is an unlikely cause" if holds else "That could be luck"
        finding += f" {luck} (cluster p {_p(signal.p_value)})."
    remedy = "" if holds else f" {_to_settle(run, alpha or criteria.alpha)}"
    return Clause.of(name, requirement, holds, finding + remedy)


def _lead(total: float, measure: Measure, terms: Terms) -> str:
    """The candidate's total in words."""
    size, plural = f"{abs(total):.12g}", "" if abs(total) == 1 else "s"
    if measure == "defeats_saved":
        if not total:
            return f"the candidate had as many {terms.defeat}s as the baseline"
        way = "fewer" if total > 0 else "more"
        return f"the candidate had {size} {way} {terms.defeat}{plural} than the baseline"
    if not total:
        return f"the candidate won as many pairs as it lost{terms.counting}"
    most, least = ("won", "lost") if total > 0 else ("lost", "won")
    return f"the candidate {most} {size} more pair{plural} than it {least}{terms.counting}"


def _p(p_value: float) -> str:
    return format_p(p_value) if p_value <= P_FLOOR else f"= {format_p(p_value)}"


def _to_settle(run: Run, alpha: float) -> str:
    if (needed := clusters_needed(run.signal.by_cluster, alpha)) is None:
        return f"At this rate, no number of {run.terms.cluster}s would settle it for the candidate."
    return f"At this rate, about {max(needed, run.clusters + 1):,} {run.terms.cluster}s would settle it."


def _cheaper(name: str, where: str, run: Run, criteria: Criteria) -> Clause:
    requirement = f"Cost interval under 1×, and a loss beyond {criteria.margin:g} a pair excluded"
    bound, cost = run.signal.lower_bound, run.cost
    if not run.decided:
        # Ties alone give no spread to draw a bound from, and identical play has lost nothing.
        bound = 0.0
    if cost is None or bound is None:
        return Clause.of(name, requirement, False, f"{where}, the cost or the loss could not be bounded.")
    measure = run.terms.wins if criteria.gating_measure == "strict_wins" else f"{run.terms.defeat}s saved"
    loss = (
        f"net {measure} are at least {bound:+.3g} a pair (one-sided 95% bound), "
        f"against a margin of {criteria.margin:g}"
    )
    play = loss if run.decided else "ties every pair"
    finding = f"{where}, the candidate costs {_cost_in_words(cost)}, and {play}."
    return Clause.of(name, requirement, cost.high < 1 and bound >= -criteria.margin, finding)


def no_open_drift(evidence: Evidence, criteria: Criteria) -> Clause:
    name, requirement = "Open drift", f"It passes without the suspect {evidence.reference.design.terms.item}s"
    if (drift := evidence.open_drift) is None:
        return Clause.of(name, requirement, None, "No open P0 or P1 drift is on record.")
    corpora, sampled = passes(drift.without_suspects, criteria, evidence.earlier_replays)
    clauses = (*not_falsified(drift.without_suspects, criteria), *corpora, sampled)
    holds = not any(clause.failed for clause in clauses)
    finding = (
        f"Without the snapshots that open drifts ({', '.join(drift.mechanics)}) make suspect, "
        f"the candidate {'still passes' if holds else 'does not pass'}."
    )
    return Clause.of(name, requirement, holds, finding)


def replayed(evidence: Evidence) -> Clause:
    corpus = evidence.reference.design.terms.corpus
    name, requirement = "Independent replay", f"A {corpus} that the candidate never saw was run"
    if evidence.reference.independent is None:
        return Clause.of(name, requirement, False, f"No independent {corpus} was run.")
    if evidence.spent:
        finding = f"The independent {corpus} was spent for this configuration."
        return Clause.of(name, requirement, False, finding)
    return Clause.of(name, requirement, True, f"The candidate was replayed on the independent {corpus}.")


def not_burned(evidence: Evidence) -> Clause:
    name, requirement = "Key", "Neither the key nor the configuration is burned"
    if not evidence.has_ledger:
        return Clause.of(name, requirement, None, "Only a slice keeps a ledger of rejections.")
    finding = (
        f"Slice {evidence.burned_by} rejected it." if evidence.burned_by else "No slice has rejected it."
    )
    return Clause.of(name, requirement, not evidence.burned_by, finding)


def affordable(cell: Cell, criteria: Criteria) -> Clause:
    gate, basis = criteria.cost_gate, "per decision" if criteria.rule == "paper" else "in total"
    corpus = cell.design.terms.corpus
    name, requirement = "Cost", f"At most {gate:g}× {basis}, on the independent {corpus}"
    if cell.independent is None:
        return Clause.of(name, requirement, None, f"Only the cost on an independent {corpus} gates.")
    if (cost := cell.independent.cost) is None:
        return Clause.of(name, requirement, None, "The data record no cost.")
    place = "within" if cost.high <= gate else "wholly over" if cost.low > gate else "on both sides of"
    finding = (
        f"On the independent {corpus}, the candidate costs {_cost_in_words(cost)} {basis}: "
        f"the interval lies {place} the {gate:g}× gate."
    )
    return Clause.of(name, requirement, cost.high <= gate, finding)


def _cost_in_words(cost: Cost) -> str:
    return f"{cost.ratio:.2f}× (95% interval {cost.low:.2f} to {cost.high:.2f}) the baseline's {cost.unit}"


def cells_agree(evidence: Evidence, criteria: Criteria, *, falsified: bool) -> Clause:
    """Whether another cell points the other way: for the candidate if the reference cell is `falsified`."""
    name, requirement = "Other cells", "None points the other way, after Holm's adjustment"
    if not evidence.others:
        return Clause.of(name, requirement, None, "There is only one cell.")
    tests = {}
    for label, cell in evidence.others.items():
        # A cell that is falsified as well agrees with the reference, however many pairs it wins.
        agrees = falsified and any(clause.failed for clause in not_falsified(cell, criteria))
        for role, run in _runs(cell).items():
            p_value = run.signal.p_value if falsified else run.signal.reversed_p_value
            tests[f"{label} on the {role} corpus"] = 1.0 if agrees else p_value
    adjusted = zip(tests, holm(list(tests.values())), strict=True)
    against = [f"{test} (adjusted p = {p:.2g})" for test, p in adjusted if p <= criteria.alpha]
    if against:
        return Clause.of(name, requirement, False, f"Pointing the other way: {'; '.join(against)}.")
    return Clause.of(name, requirement, True, "No other cell contradicts the reference cell.")
