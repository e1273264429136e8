"""The production engine: its parameters, and the Python side of the compiled beam search."""

import functools
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.scratch import MAX_MOVES
from aetherjudge.aethermancer.combat.simulator import Policy, Simulator
from aetherjudge.aethermancer.engines.beam_search import (
    MAX_PLANS,
    MAX_TAPER,
    MAX_WIDTH,
    BeamNode,
    Search,
    beam_search,
    sort_room,
)
from aetherjudge.aethermancer.engines.weights import POINT, resolve_weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.protocol import Decision, Ranking, ScoredPlan
from aetherjudge.io.errors import InputError
from aetherjudge.jit.kernels import prepare
from aetherjudge.jit.records import dtype_of

Widths = Annotated[
    tuple[Annotated[int, Field(ge=1, le=MAX_WIDTH)], ...], Field(min_length=1, max_length=MAX_TAPER)
]
Share = Annotated[float, Field(ge=0, le=1)]


class Found(NamedTuple):
    """What one search found. The arrays have a row for each plan, best first."""

    moves: Any
    lengths: Any
    scores: Any
    leaf_scores: Any
    steps: int
    tails: int


class Beam:
    """Each mechanism is a parameter; the defaults are the production engine.

    `widths` are the survivors after each round, and `inner_widths` those after each move within a round; the
    last figure of either goes on for deeper levels. `weights` changes weights by name, in points.
    """

    compiled = True
    repeatable = True
    """Its search depends on the state alone, and `decide` plays the first plan of `top_k`."""

    def __init__(
        self,
        game: Aethermancer,
        rng: np.random.Generator,
        lookahead: Annotated[int, Field(ge=1, le=30)] = 3,
        widths: Widths = (32, 20, 12),
        inner_widths: Widths = (40, 28, 20, 16),
        diversity: bool = True,
        lineage: bool = True,
        deduplicate: bool = True,
        plan_share: Share = 0.34,
        artifacts: bool = True,
        tail_leaves: Annotated[int, Field(ge=0, le=32)] = 4,
        tail_rounds: Annotated[int, Field(ge=0, le=100)] = 10,
        tail_margin: Annotated[float, Field(ge=0, le=1e6)] = 6,
        leaf_share: Share = 0.4,
        forecast: Policy = "predicted",
        chance: Literal["exact", "expected"] = "exact",
        weights: dict[str, float] | None = None,
    ) -> None:
        if not isinstance(game, Aethermancer):
            raise InputError("engine beam plays only Aethermancer; choose an engine for this game")
        prepare(beam_search)
        self.details: dict[str, Any] = {"weights": resolve_weights(weights or {})}
        self._simulator = Simulator(chance, forecast)
        self._referee = Simulator() if chance == "expected" else None
        self._buffers = _buffers(max(*widths, *inner_widths))
        self._searches: Any = np.zeros(1, dtype_of(Search))
        settings = {
            "weights": tuple(self.details["weights"].values()),
            "lookahead": lookahead,
            "widths": (*widths, *widths[-1:] * MAX_TAPER)[:MAX_TAPER],
            "inner_widths": (*inner_widths, *inner_widths[-1:] * MAX_TAPER)[:MAX_TAPER],
            "diversity": diversity,
            "lineage": lineage,
            "deduplicate": deduplicate,
            "plan_share": round(100 * plan_share),
            "artifacts": artifacts,
            "tail_leaves": tail_leaves,
            "tail_rounds": tail_rounds,
            "tail_margin": round(POINT * tail_margin),
            "leaf_share": round(100 * leaf_share),
        }
        self._search = self._searches[0]
        for name, value in settings.items():
            self._search[name] = value
        plans = self._search["plans"]
        self._plans = plans["node"]["moves"], plans["node"]["length"], plans["score"], plans["leaf_score"]

    def decide(self, state: Position) -> Decision[Move]:
        found = self.search(state)
        ranking = self._ranking(state, found, 1)
        return Decision(ranking.plans[0].plan, ranking.steps, {"tails": found.tails})

    def top_k(self, state: Position, k: int) -> Ranking[Move]:
        """Up to `k` plans that reach distinct states. The search is the same whatever `k` is."""
        return self._ranking(state, self.search(state), k)

    def search(self, state: Position) -> Found:
        if state.header.outcome:
            raise InputError("the combat is over, so there is nothing to decide")
        simulator, search = self._simulator, self._search
        simulator.load(state)
        ranked = beam_search(simulator.states, simulator.sims, self._searches, *self._buffers)
        order = search["ranking"][:ranked]
        moves, lengths, scores, leaf_scores = (each[order] for each in self._plans)
        return Found(moves, lengths, scores, leaf_scores, int(search["steps"]), int(search["tail_used"]))

    def _ranking(self, state: Position, found: Found, k: int) -> Ranking[Move]:
        plans, steps = [], found.steps
        columns = found.moves, found.lengths, found.scores, found.leaf_scores
        for moves, length, score, leaf_score in zip(*(each[:k].tolist() for each in columns), strict=True):
            plan, tried = self._playable(state, tuple(map(Move.unpack, moves[:length])))
            plans.append(ScoredPlan(plan, score / POINT, leaf_score / POINT))
            steps += tried
        return Ranking(tuple(plans), steps)

    def _playable(self, state: Position, plan: tuple[Move, ...]) -> tuple[tuple[Move, ...], int]:
        """As much of a plan as can be played, and the steps that it took to tell.

        Expected damage can set off what no real hit does, and so pay for a move that cannot be made.
        """
        if self._referee is None:
            return plan, 0
        for made, move in enumerate(plan[:-1], 1):
            state = self._referee.apply(state, move)
            if plan[made] not in self._referee.legal_moves(state):
                return plan[:made], made
        return plan, len(plan) - 1


@functools.lru_cache(maxsize=4)
def _buffers(width: int) -> tuple[Any, Any, Any, Any]:
    """Scratch space, shared by the engines of one process. No search reads what an earlier one left."""
    most = width * MAX_MOVES
    beam, children, finished = (np.zeros(count, dtype_of(BeamNode)) for count in (width, most + 1, 2 * most))
    return beam, children, finished, np.zeros(sort_room(max(2 * most, MAX_PLANS)), np.int64)
