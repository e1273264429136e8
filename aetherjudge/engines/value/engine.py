"""The beam and MCTS, with the learned value in place of the hand-written score."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from aetherjudge.combat.simulator import Policy
from aetherjudge.engines.beam.engine import Beam, Share, Widths
from aetherjudge.engines.mcts.engine import Mcts
from aetherjudge.engines.value.stored import StoredNet, read_net
from aetherjudge.errors import InputError
from aetherjudge.games.aethermancer.game import Aethermancer


class ValueBeam(Beam):
    """The value judges the end of each round. Within a round, moves are still ordered by the score.

    `net` is the path of a trained network; by default ours. `score_share` of the score is added to its value.
    """

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        net: str | None = None,
        score_share: Share = 0.2,
        lookahead: Annotated[int, Field(ge=1, le=30)] = 2,
        widths: Widths = (48, 24),
        inner_widths: Widths = (64, 40, 28),
        forecast: Policy = "scripted",
        chance: Literal["exact", "expected"] = "expected",
    ) -> None:
        search = {"lookahead": lookahead, "widths": widths, "inner_widths": inner_widths, "tail_rounds": 0}
        super().__init__(game, rng, forecast=forecast, chance=chance, **search)  # type: ignore[arg-type]
        use_net(self, read_net(net), score_share)


def use_net(beam: Beam, net: StoredNet, score_share: float) -> None:
    """Make a beam that has no rollout tail search with a network."""
    beam._search["net"] = net.record(score_share)
    beam.details = {**beam.details, "net": net.digest}


class ValueMcts(Mcts):
    """The network is the value head. It knows only the starts of rounds, so greedy moves lead to one."""

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        net: str | None = None,
        simulations: Annotated[int, Field(ge=1, le=65_536)] = 64,
        gumbel_scale: Annotated[float, Field(ge=0)] = 0.0,
    ) -> None:
        if not isinstance(game, Aethermancer):
            raise InputError("the learned value knows only Aethermancer; choose an engine for this game")
        super().__init__(game, rng, simulations=simulations, gumbel_scale=gumbel_scale)
        stored = read_net(net)
        self._drivers[0]["net"] = stored.record()
        self.details = {**(self.details or {}), "net": stored.digest}
