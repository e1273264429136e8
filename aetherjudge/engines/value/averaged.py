"""The value beam, with its best plans judged again over several futures."""

import math
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.combat.position import Move, Position
from aetherjudge.combat.simulator import Simulator
from aetherjudge.engines.beam.engine import Share, Widths
from aetherjudge.engines.value.engine import ValueBeam
from aetherjudge.engines.value.network import POINTS
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.protocol import Decision, Ranking, ScoredPlan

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
        totals = {each: self._prior * _margin(each.score) for each in order}
        weights = dict.fromkeys(order, self._prior)
        margins = [_margin(each.score) for each in order[: self._plans]]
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
        return _margin(self._best_reply(state).score)

    def _best_reply(self, state: Position) -> ScoredPlan[Move]:
        ranking = self._reply.top_k(state, 1)
        self._steps += ranking.steps
        return ranking.plans[0]


def _margin(score: float) -> float:
    """Like tanh, but correctly rounded, so that a decision is the same on every machine."""
    value = score / POINTS
    return value / math.sqrt(1 + value * value)
