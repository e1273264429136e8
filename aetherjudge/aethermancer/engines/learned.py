"""The beam and MCTS, with the learned value in place of the hand-written score."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Policy, Simulator
from aetherjudge.aethermancer.engines.beam import Beam, Share, Widths
from aetherjudge.aethermancer.engines.value.network import POINTS, StoredNet, read_net
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.protocol import Decision, Ranking, ScoredPlan
from aetherjudge.io.errors import InputError
from aetherjudge.search.mcts.engine import Mcts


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
        self._driver.record[0]["net"] = stored.record()
        self.details = {**(self.details or {}), "net": stored.digest}


_HOPELESS, _SAFE, _FAR_BEHIND = -0.8, 0.75, 0.2
"""Expected margins. Futures are not spent on a fight, or on a plan, that they would not change."""


class AveragedValueBeam:
    """A beam plans for one future, and so counts on whom the enemies will pick next round. This one samples.

    Each of the `plans` best is played in futures drawn from the engine's own stream, and followed by one
    round of a narrow search. `stages` are the futures added before each halving. The beam's own forecast
    counts as `prior` futures.
    """

    compiled = True

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        net: str | None = None,
        score_share: Share = 0.2,
        widths: Widths = (24, 12),
        inner_widths: Widths = (40, 28, 20),
        plans: Annotated[int, Field(ge=1, le=32)] = 6,
        stages: Widths = (2, 3, 3),
        reply_width: Annotated[int, Field(ge=1, le=64)] = 3,
        prior: Annotated[int, Field(ge=1, le=100)] = 2,
    ) -> None:
        self._beam = ValueBeam(game, rng, net, score_share, 2, widths, inner_widths)
        self._reply = ValueBeam(game, rng, net, score_share, 1, (1,), (reply_width,))
        self._game, self._plans, self._stages, self._prior = game, plans, stages, prior
        self._world, self._rng = Simulator("sampled", "scripted"), rng
        self._steps = 0
        self.details: dict[str, Any] = self._beam.details

    def decide(self, state: Position) -> Decision[Move]:
        ranking = self.top_k(state, 1)
        return Decision(ranking.plans[0].plan, ranking.steps)

    def top_k(self, state: Position, k: int) -> Ranking[Move]:
        """Those that lasted more stages come first. A score is the mean margin, in points."""
        ranking = self._beam.top_k(state, max(k, self._plans))
        self._steps, order = ranking.steps, list(ranking.plans)
        totals = {each: self._prior * margin_of(each.score) for each in order}
        weights = dict.fromkeys(order, self._prior)
        margins = [margin_of(each.score) for each in order[: self._plans]]
        left = sum(margins[0] - each < _FAR_BEHIND for each in margins)
        for futures in self._stages if _HOPELESS < margins[0] < _SAFE else ():
            if left < 2:
                break
            for seed in self._rng.integers(2**63, size=futures).tolist():
                self._world.sims["seed"] = seed
                for each in order[:left]:
                    totals[each] += self._in_one_future(state, each)
                    weights[each] += 1
            order[:left] = sorted(order[:left], key=totals.__getitem__, reverse=True)
            left = (left + 1) // 2
        # A plan that was dropped early must not seem to outrank one that lasted.
        scores = accumulate((POINTS * totals[each] / weights[each] for each in order[:k]), min)
        ranked = (replace(each, score=score) for each, score in zip(order, scores, strict=False))
        return Ranking(tuple(ranked), self._steps)

    def _in_one_future(self, start: Position, scored: ScoredPlan[Move]) -> float:
        state, plan = start, list(scored.plan)
        while not self._game.decision_ended(start, state):
            # Chance may leave a move unpaid for, and the rest of the round is then planned anew.
            if not plan or plan[0] not in self._world.legal_moves(state):
                plan = list(self._best_reply(state).plan)
            state = self._world.apply(state, plan.pop(0))
            self._steps += 1
        if outcome := self._game.outcome(state):
            return 1.0 if outcome == "victory" else -1.0
        return margin_of(self._best_reply(state).score)

    def _best_reply(self, state: Position) -> ScoredPlan[Move]:
        ranking = self._reply.top_k(state, 1)
        self._steps += ranking.steps
        return ranking.plans[0]


def margin_of(score: float) -> float:
    """Like tanh, but correctly rounded, so that a decision is the same on every machine."""
    value = score / POINTS
    return value / math.sqrt(1 + value * value)
