"""MCTS as an Engine. It searches afresh for each move of a plan."""

import functools
import math
import pkgutil
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from aetherjudge.combat.jit import prepare
from aetherjudge.combat.position import Move
from aetherjudge.combat.records import dtype_of
from aetherjudge.combat.scratch import MAX_MOVES
from aetherjudge.combat.simulator import Simulator
from aetherjudge.combat.state import State
from aetherjudge.engines.mcts.compiled import VALUE_SCALE, Driver, mcts_search
from aetherjudge.engines.mcts.generic import search, tree_step
from aetherjudge.engines.mcts.tree import Edge, Node
from aetherjudge.engines.scoring.explain import explain, score_terms
from aetherjudge.engines.scoring.weights import resolve_weights
from aetherjudge.errors import InputError
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.protocol import AnyGame, Decision


class Mcts:
    """The value is tanh(score / 30), with the score counted from the root's, in units of `score_unit` points.

    `value` may name a `module:function` of (game, state), and `prior` one of (game, state, moves) that gives
    logits. With either, or in another game, Python drives the compiled tree.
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
        self._budget, self._score_unit, self._temperature = (
            (simulations, most_considered),
            score_unit,
            temperature,
        )
        self._value, self._prior = _function(value), _function(prior)
        self._has_score = isinstance(game, Aethermancer)
        self._is_compiled = self._has_score and not (value or prior)
        self.details: dict[str, Any] | None = {"weights": resolve_weights({})} if self._has_score else None
        prepare(
            *(
                [mcts_search]
                if self._is_compiled
                else [tree_step, score_terms]
                if self._has_score
                else [tree_step]
            )
        )
        if self._is_compiled:
            self._simulator = Simulator()
            self._drivers: Any = np.zeros(1, dtype_of(Driver))
            self._drivers["tree"] = (*self._budget, 0, 0)
            self._drivers["weights"] = tuple(resolve_weights({}).values())
            self._drivers["score_unit"], self._drivers["temperature"] = score_unit, temperature

    @property
    def compiled(self) -> bool:
        return self._is_compiled

    def decide(self, state: Any) -> Decision[Any]:
        game, start, plan = self._game, state, []
        steps = -game.steps
        while not game.decision_ended(start, state):
            if self._is_compiled:
                plan.append(self._compiled_move(state))
                steps += int(self._drivers["steps"][0])
            else:
                plan.append(self._generic_move(state))
            state = game.apply(state, plan[-1])
        return Decision(tuple(plan), steps + game.steps)

    def _noise(self, moves: int) -> Any:
        return self._gumbel_scale * self._rng.gumbel(size=moves)

    def _compiled_move(self, state: Any) -> Move:
        simulator = self._simulator
        simulator.load(state)
        buffers = _buffers(self._budget[0])
        return Move.unpack(
            mcts_search(simulator.states, simulator.sims, self._drivers, self._noise(MAX_MOVES), *buffers)
        )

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
                value = math.tanh((self._score(state) - origin) / self._score_unit / VALUE_SCALE)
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

    def _score(self, state: Any) -> float:
        return sum(explain(state).values()) if self._has_score else self._game.evaluate(state)


def _function(name: str | None) -> Callable[..., Any] | None:
    try:
        return pkgutil.resolve_name(name) if name else None
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"{name}: cannot be imported ({error}); name it as module:function") from error


@functools.lru_cache(maxsize=2)
def _buffers(simulations: int) -> tuple[Any, ...]:
    """Scratch space, shared by the engines of one process."""
    sizes = ((State, simulations + 1), (Node, simulations + 1), (Edge, (simulations + 1) * MAX_MOVES))
    return tuple(np.zeros(size, dtype_of(record)) for record, size in sizes)
