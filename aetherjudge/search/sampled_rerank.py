"""The reranker over sampled futures: try a base engine's best plans against the same draws of luck."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import AnyGame, Decision, World

Stages = Annotated[tuple[Annotated[int, Field(ge=2, le=10_000)], ...], Field(min_length=1, max_length=8)]

_BASE_BEAM = {"forecast": "scripted", "chance": "expected"}
_ROLLOUT_BEAM = {
    "lookahead": 1, "widths": [1], "inner_widths": [4], "diversity": False, "tail_rounds": 0,
    "chance": "expected",
}  # fmt: skip
_DOUBT = 0.5
"""How many standard errors a rival may trail by and still go on to the next stage."""


class SampledRerank:
    """Sequential halving among the base engine's plans, of which the first is kept until it is shown worse.

    The futures come from the engine's own stream, and are the same for every plan. `stages` are the futures
    added before each halving. An engine left unnamed is a beam, set up for its role.
    """

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        top_k: Annotated[int, Field(ge=1, le=32)] = 8,
        stages: Stages = (3, 4, 6),
        scouts: Annotated[int, Field(ge=1, le=10_000)] = 3,
        safe: Annotated[float, Field(ge=-1, le=1)] = 0.3,
        hopeless: Annotated[float, Field(ge=-1, le=1)] = -0.8,
        evidence: Annotated[float, Field(ge=0)] = 0.5,
        outcome_share: Annotated[float, Field(ge=0, le=1)] = 0.3,
        scale: Annotated[float, Field(gt=0)] = 60,
        base: str | None = None,
        base_parameters: dict[str, Any] | None = None,
        rollout: str | None = None,
        rollout_parameters: dict[str, Any] | None = None,
    ) -> None:
        self._specs = {
            "base": _spec(base, base_parameters, _BASE_BEAM),
            "rollout": _spec(rollout, rollout_parameters, _ROLLOUT_BEAM),
        }
        self._game = game
        self._base = self._specs["base"].build_ranking(game, int(rng.integers(2**63)))
        self._rollout = self._specs["rollout"].build(game, int(rng.integers(2**63)))
        self._seeds: list[int] = rng.integers(2**63, size=max(scouts, sum(stages))).tolist()
        self._futures: dict[int, World[Any, Any]] = {}
        self._top_k, self._stages, self._scouts = top_k, stages, scouts
        self._safe, self._hopeless, self._evidence = safe, hopeless, evidence
        self._outcome_share, self._scale = outcome_share, scale
        self._steps = 0

    @property
    def details(self) -> dict[str, Any]:
        return {role: spec.configuration(self._game) for role, spec in self._specs.items()}

    def decide(self, state: Any) -> Decision[Any]:
        ranking = self._base.top_k(state, self._top_k)
        plans, self._steps = [each.plan for each in ranking.plans], ranking.steps
        if len(plans) == 1:
            return Decision(plans[0], self._steps)
        grades: list[list[float]] = [[] for _ in plans]
        self._sample(state, plans[0], grades[0], self._scouts)
        if min(grades[0]) > self._safe or max(grades[0]) < self._hopeless:
            return Decision(plans[0], self._steps, {"early_exits": 1})
        chosen = self._halve(state, plans, grades)
        return Decision(plans[chosen], self._steps, {"reranks": 1, "overrides": int(chosen > 0)})

    def _halve(self, state: Any, plans: Sequence[tuple[Any, ...]], grades: list[list[float]]) -> int:
        """Return the rank of the plan to play. The first plan meets every future, as the rest are compared to
        it.
        """
        rivals, futures = list(range(1, len(plans))), 0
        for stage, added in enumerate(self._stages):
            futures += added
            for rank in (0, *rivals):
                self._sample(state, plans[rank], grades[rank], futures)
            leads = {rank: _lead(grades[rank], grades[0]) for rank in rivals}
            # A rival stays while it might be ahead, and wins only if it clearly is.
            errors = self._evidence if stage == len(self._stages) - 1 else -_DOUBT
            ahead = [rank for rank, (lead, error) in leads.items() if lead > errors * error]
            rivals = sorted(ahead, key=lambda rank: (-leads[rank][0], rank))[: (len(rivals) + 1) // 2]
            if not rivals:
                return 0
        return rivals[0]

    def _sample(self, state: Any, plan: tuple[Any, ...], grades: list[float], futures: int) -> None:
        """Extend a plan's grades to this many futures."""
        for number in range(len(grades), futures):
            if number not in self._futures:
                self._futures[number] = self._game.world("sampled", self._seeds[number])
            fight = play_out(self._game, self._futures[number], self._rollout, state, plan, timed=False)
            self._steps += sum((turn.decision.steps or 0) + len(turn.played) for turn in fight.turns)
            margin = self._game.evaluate(fight.final)
            outcome = {"victory": 1, "draw": 0}.get(fight.outcome, -1)
            share = self._outcome_share
            grades.append(share * outcome + (1 - share) * margin / (abs(margin) + self._scale))


def _spec(key: str | None, parameters: dict[str, Any] | None, usual: Mapping[str, Any]) -> EngineSpec:
    return EngineSpec(key, parameters) if key else EngineSpec("beam", {**usual, **(parameters or {})})


def _lead(ours: Sequence[float], theirs: Sequence[float]) -> tuple[float, float]:
    """The mean difference over the futures that both have met, and its standard error.

    Every operation is correctly rounded, so that a decision is the same on every machine.
    """
    gaps = [one - other for one, other in zip(ours, theirs, strict=False)]
    mean = math.fsum(gaps) / len(gaps)
    squares = math.fsum((gap - mean) * (gap - mean) for gap in gaps)
    return mean, math.sqrt(squares / (len(gaps) - 1) / len(gaps))
