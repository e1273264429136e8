"""MCTS as an Engine. It searches afresh for each move of a plan."""

import math
import pkgutil
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.core.protocol import AnyGame, Decision
from aetherjudge.io.errors import InputError
from aetherjudge.jit.kernels import prepare
from aetherjudge.search.mcts.generic import search, tree_step
from aetherjudge.search.mcts.tree import SCORE_SCALE


class Mcts:
    """The value is tanh(score / 30), with the score counted from the root's, in units of `score_unit` points.

    `value` may name a `module:function` of (game, state), and `prior` one of (game, state, moves) that gives
    logits. Python drives the compiled tree, unless neither is given and the game names an `mcts_driver`.
    """

    def __init__(
        self,
        game: AnyGame,
        rng: np.random.Generator,
        simulations: Annotated[int, Field(ge=1, le=65_536)] = 64,
        most_considered: Annotated[int, Field(ge=1, le=1024)] = 16,
        gumbel_scale: Annotated[float, Field(ge=0)] = 1.0,
        score_unit: Annotated[float, Field(gt=0)] = 8.0,
        temperature: Annotated[float, Field(ge=0)] = 25.0,
        value: str | None = None,
        prior: str | None = None,
    ) -> None:
        self._game, self._rng, self._gumbel_scale = game, rng, gumbel_scale
        self._budget = (simulations, most_considered)
        self._score_unit, self._temperature = score_unit, temperature
        self._value, self._prior = _function(value), _function(prior)
        make_driver = _function(getattr(game, "mcts_driver", None))
        self.compiled = bool(make_driver) and not (value or prior)
        self._driver: Any = make_driver and make_driver(self._budget, score_unit, temperature, self.compiled)
        self._score = self._driver.score if self._driver else game.evaluate
        self.details: dict[str, Any] | None = self._driver.details if self._driver else None
        if not self.compiled:
            prepare(tree_step)

    def decide(self, state: Any) -> Decision[Any]:
        game, start, plan = self._game, state, []
        steps = -game.steps
        while not game.decision_ended(start, state):
            move, searched = (
                self._driver.move(state, self._noise) if self.compiled else (self._generic_move(state), 0)
            )
            plan.append(move)
            steps += searched
            state = game.apply(state, move)
        return Decision(tuple(plan), steps + game.steps)

    def _noise(self, moves: int) -> Any:
        return self._gumbel_scale * self._rng.gumbel(size=moves)

    def _generic_move(self, root: Any) -> Any:
        game, moves = self._game, self._game.legal_moves(root)
        if len(moves) == 1:
            return moves[0]
        origin = self._score(root)

        def evaluate(state: Any) -> tuple[float, Sequence[float]]:
            options = game.legal_moves(state)
            if self._value:
                value = self._value(game, state)
            else:
                value = math.tanh((self._score(state) - origin) / self._score_unit / SCORE_SCALE)
            if self._prior and options:
                logits = list(self._prior(game, state, options))
            elif self._temperature:
                logits = [self._score(game.apply(state, move)) / self._temperature for move in options]
            else:
                logits = [0.0] * len(options)
            if len(logits) != len(options) or not np.isfinite([value, *logits]).all():
                raise InputError(
                    "MCTS needs a finite value, and one finite logit for each move; check value and prior"
                )
            return value, logits

        def step(state: Any, index: int) -> tuple[Any, float]:
            return game.apply(state, game.legal_moves(state)[index]), 0.0

        return moves[search(root, evaluate, step, self._noise(len(moves)), *self._budget).move]


def _function(name: str | None) -> Callable[..., Any] | None:
    try:
        return pkgutil.resolve_name(name) if name else None
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{name}: cannot be imported ({error}); name it as module:function") from error
