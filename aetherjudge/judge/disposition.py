"""Verdicts on an engine that is better but too costly: archive it, or waive the cost gate (path E)."""

from dataclasses import dataclass

from aetherjudge.judge.verdict import Gate, Judgement, with_tags

STANDARD_GATE = 4.0


@dataclass(frozen=True)
class Replayed:
    """What the ledger records of the earlier slice, whose replay the disposition rests on."""

    slice: str
    engine: str
    verdict: str
    tags: tuple[str, ...]
    superseded: bool = False
    burned_by: str | None = None
    cost_gate: float | None = None
    p95_ms: float | None = None


@dataclass(frozen=True)
class PathE:
    """A request to suspend the cost gate, and the facts that bear on it."""

    surface: str
    engine: str
    users: int
    constraints: str
    reason: str
    latency_budget_ms: float
    same_engine: bool
    """Whether the engine that would run is the one that was benched."""
    bench_kind: str


def archive(replayed: Replayed) -> Judgement:
    gates = (_only_cost_failed(replayed),)
    conclusion = (
        f"By slice {replayed.slice}'s verdict, {replayed.engine} is better but costs too much. It is kept as "
        "an offline oracle."
    )
    return _short_of_evidence(replayed, gates, "archive") or Judgement(
        "ARCHIVE", (), (conclusion, gates[0].finding), gates
    )


def path_e(replayed: Replayed, request: PathE) -> Judgement:
    """Waive the cost gate, and no other, on one surface, if all five conditions hold."""
    gates = (_only_cost_failed(replayed), *_conditions(replayed, request))
    if refusal := _short_of_evidence(replayed, gates, "promote under path E"):
        return refusal
    if faults := [each.finding for each in gates if each.failed]:
        return Judgement("INCONCLUSIVE", (), ("Path E is not admissible.", *faults), gates)
    conclusion = (
        f"{replayed.engine} may run on the {request.surface}, where the cost gate is suspended, and there "
        "alone."
    )
    return Judgement("OK", ("PATH_E",), (conclusion, request.reason), gates)


def _only_cost_failed(replayed: Replayed) -> Gate:
    confirmed = {"SERIOUS_SIGNAL_CONFIRMED", "NON_PROMOTABLE_COST"} <= set(replayed.tags)
    finding = f"Slice {replayed.slice} ended {with_tags(replayed.verdict, replayed.tags)}"
    finding += ", which no longer stands." if replayed.superseded else "."
    finding += f" Slice {replayed.burned_by} burned {replayed.engine}." if replayed.burned_by else ""
    holds = confirmed and not replayed.superseded and not replayed.burned_by
    return Gate.of("Confirmed signal", "An independent replay passed every gate but cost", holds, finding)


def _short_of_evidence(replayed: Replayed, gates: tuple[Gate, ...], action: str) -> Judgement | None:
    if not gates[0].failed:
        return None
    if replayed.burned_by:
        conclusion = f"{replayed.engine} was rejected, so there is nothing to {action}. The rejection stands."
        return Judgement("REJECT", (), (conclusion, gates[0].finding), gates)
    conclusion = f"There is no confirmed signal that failed on cost alone, so there is nothing to {action}."
    return Judgement("INCONCLUSIVE", (), (conclusion, gates[0].finding), gates)


def _conditions(replayed: Replayed, request: PathE) -> tuple[Gate, ...]:
    latency, budget, gate = replayed.p95_ms, request.latency_budget_ms, replayed.cost_gate
    measured = "was not measured" if latency is None else f"was {latency:.0f} ms"
    named = request.engine == replayed.engine and bool(request.reason.strip())
    return (
        Gate.of(
            "1. One known user",
            "The surface has a single user, whose limits are stated and met",
            request.users == 1
            and bool(request.constraints.strip())
            and latency is not None
            and latency <= budget,
            f"Users: {request.users}, with a budget of {budget:g} ms. The p95 latency on record {measured}.",
        ),
        Gate.of(
            "2. The bench keeps its gate",
            f"The surface is not the bench, which gated at {STANDARD_GATE:g}× or less",
            request.surface != "bench" and gate is not None and gate <= STANDARD_GATE,
            f"The surface is the {request.surface}. The bench's gate was "
            f"{'not recorded' if gate is None else f'{gate:g}×'}.",
        ),
        Gate.of(
            "3. In writing",
            "The slice names the surface, the engine and the reason",
            named,
            f"It names {request.engine}, {'with' if request.reason.strip() else 'without'} a reason; "
            f"slice {replayed.slice} judged {replayed.engine}.",
        ),
        Gate.of(
            "4. Auditable",
            "The engine that would run is the one that was benched",
            request.same_engine,
            f"Its fingerprint {'is the same' if request.same_engine else 'has moved'}.",
        ),
        Gate.of(
            "5. A stable bench verdict",
            "The bench has archived it, and that stays so",
            request.bench_kind == "archive",
            f"On the bench its kind is {request.bench_kind}.",
        ),
    )
