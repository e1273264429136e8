"""Helpers for audits: force a plan, play the fight out in the forecast, and compare the endings."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.engines.score import explain
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import forecast, play_out
from aetherjudge.core.protocol import AnyEngine, Decision

Plan = tuple[Move, ...]
Parameters = dict[str, Any] | None
TopK = Annotated[int, Field(ge=1, le=32)]

PLACE = {"snapshot": str, "combat": str, "round": int}
"""The columns that every frame begins with."""
_REMEMBERED = 50_000


class Remembering:
    """An engine that decides each position once. Rollouts from one fight keep meeting the same positions."""

    def __init__(self, engine: AnyEngine) -> None:
        self._decide = functools.lru_cache(_REMEMBERED)(engine.decide)

    def decide(self, state: Position) -> Decision[Move]:
        return self._decide(state)


@dataclass(frozen=True)
class EndingComparison:
    sign: int
    """1 if the first ending is the better, -1 if the second is, or 0."""
    step: str | None
    """The step of the comparison chain that decides."""
    gap: int

    @property
    def strict(self) -> bool:
        return self.step not in (None, "final_score")


def positions(game: Aethermancer, corpus: Corpus) -> Iterator[tuple[dict[str, Any], Position]]:
    """Each snapshot that leaves something to decide, with its `PLACE` columns."""
    for snapshot, state in undecided(game, corpus):
        yield {"snapshot": snapshot.id, "combat": snapshot.combat, "round": state.header.round}, state


def player(game: Aethermancer, engine: str, parameters: Parameters = None) -> Remembering:
    if engine == "beam" and not parameters:
        return _production(game)
    return Remembering(EngineSpec(engine, parameters or {}).build(game))


def ending(game: Aethermancer, state: Position, plan: Sequence[Move]) -> Position:
    """The production beam finishes every fight, so that a fault of the audited engine cannot hide itself."""
    return play_out(game, game, _production(game), state, forced=plan).final


def compare(game: Aethermancer, first: Position, second: Position) -> EndingComparison:
    for step, ours, theirs in zip(game.chain_steps, game.chain(first), game.chain(second), strict=True):
        if ours != theirs:
            return EndingComparison(1 if ours > theirs else -1, step, abs(ours - theirs))
    return EndingComparison(0, None, 0)


def misleading_term(
    game: Aethermancer, state: Position, played: Plan, better: Plan, weights: Mapping[str, float] | None
) -> str | None:
    """The score term that most favours the worse plan, just after the two are played."""
    ours, theirs = (explain(forecast(game, state, plan), weights) for plan in (played, better))
    term = max(ours, key=lambda name: ours[name] - theirs[name])
    return term if ours[term] > theirs[term] else None


def steps_of(game: Aethermancer, start: Position, plan: Plan) -> Iterator[tuple[Position, Move, Position]]:
    """Each move of a decision, between the positions before it and after it."""
    before = start
    for move in plan:
        after = game.apply(before, move)
        yield before, move, after
        if game.decision_ended(start, after):
            return
        before = after


def plan_text(game: Aethermancer, state: Position, plan: Plan) -> str:
    return "; ".join(game.encode_move(before, move) for before, move, _ in steps_of(game, state, plan))


@functools.lru_cache(maxsize=1)
def _production(game: Aethermancer) -> Remembering:
    return Remembering(EngineSpec("beam").build(game))
