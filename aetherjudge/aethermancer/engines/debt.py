"""The beam, with a leaf penalty on damage debt: HP lost less HP taken from the enemies, of late."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.engines.scoring.weights import POINT, Weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import Decision

_BEAM = EngineSpec("beam")


class DebtPenalty:
    """While the last `window` rounds are in debt, each HP of debt at a leaf costs `penalty` points.

    The debt so far is the same at every leaf, so the penalty comes to a shift of the HP weights. The engine
    remembers its fight, and must be asked in the order of play.
    """

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        penalty: Annotated[float, Field(ge=0, le=100)] = 0.5,
        window: Annotated[int, Field(ge=1, le=100)] = 3,
    ) -> None:
        weights = {
            "ally_hp": Weights.ally_hp / POINT + penalty,
            "aethermancer_hp": Weights.aethermancer_hp / POINT + penalty,
            "enemy_hp": Weights.enemy_hp / POINT - penalty,
        }
        self._game, self._window = game, window
        self._plain, self._pressed = _BEAM.build(game), EngineSpec("beam", {"weights": weights}).build(game)
        self._leads: dict[int, int] = {}

    @property
    def details(self) -> dict[str, Any]:
        return {"penalised": _BEAM.configuration(self._game)}

    def decide(self, state: Position) -> Decision[Move]:
        in_debt = self._debt(state) > 0
        decision = (self._pressed if in_debt else self._plain).decide(state)
        return Decision(decision.plan, decision.steps, {**decision.counts, "in_debt": int(in_debt)})

    def _debt(self, state: Position) -> int:
        facts = self._game.facts(state)
        now, lead = facts["round"], facts["ally_hp"] - facts["enemy_hp"]
        self._leads = {then: was for then, was in self._leads.items() if now - self._window <= then <= now}
        self._leads.setdefault(now, lead)
        return self._leads[min(self._leads)] - lead
