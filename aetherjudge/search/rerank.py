"""The reranker: play each of a base engine's best plans to the end, and keep the best ending."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import AnyGame, Decision, Ranking, ScoredPlan


class Rerank:
    """Chooses among a base engine's `top_k` plans by playing each to the end.

    With `early_exit`, a first plan that leads by over `margin` points is played untried. `leaf-margin` reads
    the lead at the search's horizon, and `dominance` in the base engine's final scores.
    """

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        top_k: Annotated[int, Field(ge=1, le=32)] = 3,
        early_exit: Literal["none", "leaf-margin", "dominance"] = "none",
        margin: Annotated[float, Field(ge=0)] = 30,
        base: str = "beam",
    ) -> None:
        self._game = game
        self._base = EngineSpec(base).build_ranking(game, int(rng.integers(2**63)))
        self._base_key = base
        self._top_k = top_k
        self._early_exit, self._margin = early_exit, margin

    @property
    def details(self) -> dict[str, Any]:
        return {"base": EngineSpec(self._base_key).configuration(self._game)}

    def decide(self, state: Any) -> Decision[Any]:
        ranking = self._base.top_k(state, self._top_k)
        first = ranking.plans[0]
        if len(ranking.plans) == 1:
            return Decision(first.plan, ranking.steps)
        second = ranking.plans[1]
        leads = {"leaf-margin": first.leaf_score - second.leaf_score, "dominance": first.score - second.score}
        if leads.get(self._early_exit, 0) > self._margin:
            return Decision(first.plan, ranking.steps, {"early_exits": 1})
        reranked = self._rerank(state, ranking)
        best = reranked.plans[0]
        return Decision(best.plan, reranked.steps, {"reranks": 1, "overrides": int(best is not first)})

    def top_k(self, state: Any, k: int) -> Ranking[Any]:
        """The base engine's plans and scores, in the order of their endings."""
        return self._rerank(state, self._base.top_k(state, k))

    def _rerank(self, state: Any, ranking: Ranking[Any]) -> Ranking[Any]:
        steps = ranking.steps
        endings: list[tuple[tuple[float, ...], ScoredPlan[Any]]] = []
        for scored in ranking.plans:
            # The game is its own world here: a rollout knows only the forecast.
            rollout = play_out(self._game, self._game, self._base, state, forced=scored.plan)
            steps += sum((turn.decision.steps or 0) + len(turn.played) for turn in rollout.turns)
            endings.append((self._game.chain(rollout.final), scored))
        # The sort is stable, so a tie keeps the base engine's order.
        endings.sort(key=lambda ending: ending[0], reverse=True)
        return Ranking(tuple(scored for _, scored in endings), steps)
