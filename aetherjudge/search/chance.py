"""Engines that play at random, from their own stream: a floor for strength, and for A/A benches."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyGame, Decision


class RandomPlayer:
    def __init__(self, game: AnyGame, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng

    def decide(self, state: Any) -> Decision[Any]:
        if hasattr(self._game, "random_action"):
            return Decision((self._game.random_action(self._rng),))
        start, plan = state, []
        while not self._game.decision_ended(start, state):
            moves = self._game.legal_moves(state)
            plan.append(moves[int(self._rng.integers(len(moves)))])
            state = self._game.apply(state, plan[-1])
        return Decision(tuple(plan), len(plan))


class Dither:
    """Plays any one of a base engine's `top_k` best plans."""

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        top_k: Annotated[int, Field(ge=1, le=32)] = 3,
        base: str = "beam",
    ) -> None:
        self._game, self._rng, self._top_k, self._spec = game, rng, top_k, EngineSpec(base)
        self._base = self._spec.build_ranking(game, int(rng.integers(2**63)))

    @property
    def details(self) -> dict[str, Any]:
        return {"dithered": self._spec.configuration(self._game)}

    def decide(self, state: Any) -> Decision[Any]:
        ranking = self._base.top_k(state, self._top_k)
        return Decision(ranking.plans[self._rng.integers(len(ranking.plans))].plan, ranking.steps)
