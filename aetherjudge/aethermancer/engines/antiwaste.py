"""The beam, forbidden any plan that overuses a Flask or the Whip."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT
from aetherjudge.aethermancer.engines.overuse import overuse
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import Decision

_BEAM, _WITHOUT_ARTIFACTS = EngineSpec("beam"), EngineSpec("beam", {"artifacts": False})


class AntiWaste:
    """Plays the best of the beam's `top_k` plans with no overuse, or else searches without artifacts."""

    def __init__(
        self, game: Aethermancer, rng: np.random.Generator, top_k: Annotated[int, Field(ge=1, le=32)] = 8
    ) -> None:
        self._game, self._top_k = game, top_k
        self._beam, self._frugal = _BEAM.build_ranking(game), _WITHOUT_ARTIFACTS.build(game)

    @property
    def details(self) -> dict[str, Any]:
        return {"filtered": _BEAM.configuration(self._game)}

    def decide(self, state: Position) -> Decision[Move]:
        ranking, counted = self._beam.top_k(state, self._top_k), self._game.steps
        rank = next(
            (rank for rank, each in enumerate(ranking.plans) if not self._overuses(state, each.plan)), None
        )
        steps = ranking.steps + self._game.steps - counted
        if rank is not None:
            return Decision(ranking.plans[rank].plan, steps, {"filtered": int(rank > 0)})
        frugal = self._frugal.decide(state)
        return Decision(frugal.plan, steps + (frugal.steps or 0), {"filtered": 1})

    def _overuses(self, state: Position, plan: tuple[Move, ...]) -> bool:
        if all(move.actor != AETHERMANCER_SLOT for move in plan):
            return False
        for move in plan:
            before, state = state, self._game.apply(state, move)
            if overuse(before, move, state):
                return True
        return False
