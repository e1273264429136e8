"""The engine for the game as it is played: thrifty in a fight that it will win, and all out in any other."""

import functools
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.engines.beam import Beam, Widths
from aetherjudge.aethermancer.engines.learned import AveragedValueBeam, ValueBeam, margin_of, use_net
from aetherjudge.aethermancer.engines.value.network import read_net
from aetherjudge.aethermancer.engines.variants import read_tuned
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.protocol import Decision, Ranking

SHIPPED = Path(__file__).with_name("thrifty-v1.json")
_SCORE_SHARE = 0.5
_PRICED = ("ally_corruption", "artifact_charge", "capture", "ally_alive", "threat_lethal")
_shipped = functools.cache(functools.partial(read_tuned, SHIPPED))


def priced_beam(game: Aethermancer, rng: np.random.Generator, **search: Any) -> Beam:
    """A value beam in which the score, and so the prices among its weights, counts for much."""
    beam = Beam(game, rng, forecast="scripted", chance="expected", tail_rounds=0, **search)
    use_net(beam, read_net(None), _SCORE_SHARE)
    return beam


class ThriftyBeam:
    """A glance at one round gives the expected margin. From `safe` up, the search prices what outlasts the
    combat: Corruption, deaths and charges. Below it, the averaged value beam plays only to win.

    `file` holds weights that `aetherjudge train weights --goal thrift` wrote; by default ours.
    `price_factor` multiplies its prices of what outlasts the combat, against all its other weights.
    """

    compiled = True

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        file: str | None = None,
        safe: Annotated[float, Field(ge=-1, le=1)] = 0.5,
        price_factor: Annotated[float, Field(gt=0, le=20)] = 2,
        widths: Widths = (48, 24),
        inner_widths: Widths = (64, 40, 28),
    ) -> None:
        tuned = (_shipped() if file is None else read_tuned(Path(file))).weights
        weights = {name: each * (price_factor if name in _PRICED else 1) for name, each in tuned.items()}
        self._glance = ValueBeam(game, rng, lookahead=1, widths=(1,), inner_widths=(3,))
        self._all_out, self._safe = AveragedValueBeam(game, rng), safe
        self._thrifty = priced_beam(
            game, rng, weights=weights, lookahead=2, widths=widths, inner_widths=inner_widths
        )
        self.details: dict[str, Any] = {**self._thrifty.details, "all_out": self._all_out.details}

    def decide(self, state: Position) -> Decision[Move]:
        ranking = self.top_k(state, 1)
        return Decision(ranking.plans[0].plan, ranking.steps)

    def top_k(self, state: Position, k: int) -> Ranking[Move]:
        glance = self._glance.top_k(state, 1)
        ranking = (self._thrifty if self._is_safe(glance) else self._all_out).top_k(state, k)
        return Ranking(ranking.plans, glance.steps + ranking.steps)

    def describe_aim(self, state: Position) -> str:
        """What it plays for here, in words for a player."""
        if self._is_safe(self._glance.top_k(state, 1)):
            return "This fight looks safe, so the advice spares Corruption and charges."
        return "This fight could be lost, so the advice is only to win, whatever that costs."

    def _is_safe(self, glance: Ranking[Move]) -> bool:
        return margin_of(glance.plans[0].score) >= self._safe
