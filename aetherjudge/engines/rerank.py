"""The reranker: play each of a base engine's best plans to the end, and keep the best ending."""

from typing import Annotated, Any, Literal, cast

import numpy as np
from pydantic import Field

from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.playout import play_out
from aetherjudge.games.protocol import AnyGame, Decision, Ranking, RankingEngine, ScoredPlan


class Rerank:
    """With `early_exit="leaf-margin"`, a first plan that leads by over `margin` points is played untried."""

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        top_k: Annotated[int, Field(ge=1, le=32)] = 3,
        early_exit: Literal["none", "leaf-margin"] = "none",
        margin: Annotated[float, Field(ge=0)] = 30,
        base: str = "beam",
    ) -> None:
        engine = EngineSpec(base).build(game, int(rng.integers(2**63)))
        if not hasattr(engine, "top_k"):
            raise InputError(f"engine {base} has no top_k, so it cannot be reranked; use base = 'beam'")
        self._game = game
        self._base = cast(RankingEngine[Any, Any], engine)
        self._base_key = base
        self._top_k = top_k
        self._margin = margin if early_exit == "leaf-margin" else None

    @property
    def details(self) -> dict[str, Any]:
        return {"base": EngineSpec(self._base_key).configuration(self._game)}

    def decide(self, state: Any) -> Decision[Any]:
        ranking = self._base.top_k(state, self._top_k)
        first = ranking.plans[0]
        if len(ranking.plans) == 1:
            return Decision(first.plan, ranking.steps)
        if self._margin is not None and first.leaf_score - ranking.plans[1].leaf_score > self._margin:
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
