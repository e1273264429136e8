"""The reranker's choices for less work: no state is searched twice, and no lost cause is played on."""

from collections.abc import Hashable
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.core.playout import forecast
from aetherjudge.core.protocol import AnyGame, Decision, Ranking
from aetherjudge.search.rerank import Rerank

Chain = tuple[float, ...]


class LeanRerank(Rerank):
    """Makes the same choices as `Rerank`, with three savings that can each be switched off.

    `reuse` keeps the winning rollout for later decisions, `share` keeps the others too, and `cut` stops a
    rollout once the game's `best_chain` shows that it cannot win.

    All three skip calls to the base engine, so they need one that is `repeatable`. With any other, this is
    the plain reranker. Its caches last as long as the engine, which is one trial.
    """

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        top_k: Annotated[int, Field(ge=1, le=32)] = 3,
        base: str = "beam",
        reuse: bool = True,
        share: bool = True,
        cut: bool = True,
    ) -> None:
        super().__init__(game, rng, top_k, base=base)
        self._reuse, self._share = reuse, share
        self._best_chain = getattr(game, "best_chain", None) if cut else None
        self._rankings: dict[Hashable, Ranking[Any]] = {}
        self._endings: dict[Hashable, Chain] = {}
        """How the base engine ends the game from a state."""
        self._steps = 0

    def decide(self, state: Any) -> Decision[Any]:
        if not getattr(self._base, "repeatable", False):
            return super().decide(state)
        if not self._reuse:
            self._rankings, self._endings = {}, {}
        self._steps = 0
        plans = [each.plan for each in self._search(state).plans]
        if len(plans) == 1:
            return Decision(plans[0], self._steps)
        # The first plan is the base engine's own, so an earlier rollout through this state has tried it.
        best, chosen, cuts = self._endings.get(self._game.key(state)), 0, 0
        winner: dict[Hashable, Ranking[Any]] = {}
        for rank in range(best is not None, len(plans)):
            line, ending = self._roll_out(self._play(state, plans[rank]), best)
            cuts += ending is None
            if self._share:
                self._remember(line, ending)
            if ending is not None and (best is None or ending > best):
                best, chosen, winner = ending, rank, line
        self._remember(winner, best)
        return Decision(
            plans[chosen], self._steps, {"reranks": 1, "overrides": int(chosen > 0), "cuts": cuts}
        )

    def _roll_out(self, state: Any, best: Chain | None) -> tuple[dict[Hashable, Ranking[Any]], Chain | None]:
        """The searches along the way, by state, and the ending; None if it could not have beaten `best`."""
        game = self._game
        line: dict[Hashable, Ranking[Any]] = {}
        while game.outcome(state) is None:
            if (key := game.key(state)) in self._endings:
                return line, self._endings[key]
            # A tie goes to the earlier plan, so to equal the best is not enough.
            if best is not None and self._best_chain and self._best_chain(state) <= best:
                return line, None
            line[key] = self._search(state)
            state = self._play(state, line[key].plans[0].plan)
        return line, game.chain(state)

    def _search(self, state: Any) -> Ranking[Any]:
        """Rank a state's plans, or reuse them. A rollout asks for `top_k` too, as its state may be played
        later.
        """
        if (ranking := self._rankings.get(self._game.key(state))) is None:
            ranking = self._base.top_k(state, self._top_k)
            self._steps += ranking.steps
        return ranking

    def _play(self, state: Any, plan: tuple[Any, ...]) -> Any:
        before = self._game.steps
        reached = forecast(self._game, state, plan)
        self._steps += self._game.steps - before
        return reached

    def _remember(self, line: dict[Hashable, Ranking[Any]], ending: Chain | None) -> None:
        self._rankings |= line
        if ending is not None:
            self._endings |= dict.fromkeys(line, ending)
