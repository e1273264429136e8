"""A plain beam search for any Game. It knows the protocol, and no rule."""

from collections.abc import Hashable
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field

from aetherjudge.core.protocol import AnyGame, Decision, Ranking, ScoredPlan

_RANKS = {"victory": 1, "draw": 0, "timeout": 0, None: 0, "defeat": -1}
_SCORED_DEFAULTS, _UNSCORED_DEFAULTS = (3, 0), (1, 4)
_LONGEST_ROLLOUT = 1000


class _Node(NamedTuple):
    state: Any
    plan: tuple[Any, ...]
    """The moves of the first decision."""
    reached: Hashable
    """The key of the state that `plan` reaches."""
    planned: bool
    """Whether the first decision has ended."""


class _Worth(NamedTuple):
    """A sort key, greater being better: the outcome, a won or lost game's chain, the depth, the value."""

    rank: int
    chain: tuple[float, ...]
    level: int
    value: float


class GenericBeam:
    """Keeps the `width` best states after each of `depth` moves.

    A state's value is `evaluate`, or its mean at the end of `rollouts` random games. By default it searches
    3 moves with no rollouts; in a game whose `running_score` is false, 1 move with 4.
    """

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        width: Annotated[int, Field(ge=1, le=100_000)] = 4,
        depth: Annotated[int, Field(ge=1, le=1000)] | None = None,
        rollouts: Annotated[int, Field(ge=0, le=100_000)] | None = None,
    ) -> None:
        self._game, self._rng, self._width = game, rng, width
        defaults = _SCORED_DEFAULTS if getattr(game, "running_score", True) else _UNSCORED_DEFAULTS
        self._depth = defaults[0] if depth is None else depth
        self._rollouts = defaults[1] if rollouts is None else rollouts
        self.details = {"depth": self._depth, "rollouts": self._rollouts}

    @property
    def repeatable(self) -> bool:
        return not self._rollouts

    def decide(self, state: Any) -> Decision[Any]:
        ranking = self.top_k(state, 1)
        return Decision(ranking.plans[0].plan, ranking.steps)

    def top_k(self, state: Any, k: int) -> Ranking[Any]:
        """Plans that reach distinct states, each scored by its best line at the last depth that had one."""
        game, steps = self._game, self._game.steps
        beam = [_Node(state, (), None, False)]
        found: dict[Hashable, tuple[_Worth, _Node]] = {}
        for level in range(1, self._depth + 1):
            beam = self._expand(state, beam)
            last = level == self._depth or all(game.outcome(node.state) for node in beam)
            if len(beam) <= self._width and not last:
                continue
            valued = [(self._worth(node.state, level), node) for node in beam]
            valued.sort(key=lambda pair: pair[0], reverse=True)
            # Read backwards, so that a plan's best line is the one kept.
            found |= {n.reached: (worth, n) for worth, n in reversed(valued) if n.planned or last}
            beam = [node for _, node in valued[: self._width]]
            if last:
                break
        best = sorted(found.values(), key=lambda pair: pair[0])[::-1][:k]
        plans = tuple(ScoredPlan(node.plan, worth.value, worth.value) for worth, node in best)
        return Ranking(plans, game.steps - steps)

    def _expand(self, root: Any, beam: list[_Node]) -> list[_Node]:
        game = self._game
        children: dict[Hashable, _Node] = {}
        for node in beam:
            if game.outcome(node.state):
                children.setdefault((node.reached, game.key(node.state)), node)
            for move in game.legal_moves(node.state):
                state = game.apply(node.state, move)
                key = game.key(state)
                child = node._replace(state=state)
                if not node.planned:
                    child = _Node(state, (*node.plan, move), key, game.decision_ended(root, state))
                children.setdefault((child.reached, key), child)
        return list(children.values())

    def _worth(self, state: Any, level: int) -> _Worth:
        game = self._game
        outcome = game.outcome(state)
        if outcome or not self._rollouts:
            value = game.evaluate(state)
        else:
            value = sum(self._rollout(state) for _ in range(self._rollouts)) / self._rollouts
        rank = _RANKS[outcome]
        return _Worth(rank, tuple(game.chain(state)) if rank else (), level, float(value))

    def _rollout(self, state: Any) -> float:
        for _ in range(_LONGEST_ROLLOUT):
            if not (moves := self._game.legal_moves(state)):
                break
            state = self._game.apply(state, moves[int(self._rng.random() * len(moves))])
        return self._game.evaluate(state)
