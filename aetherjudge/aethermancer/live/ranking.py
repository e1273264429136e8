"""Asking any engine for its best plans."""

from collections.abc import Sequence
from typing import Any

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.playout import IllegalPlanError

Ranked = tuple[tuple[tuple[Move, ...], float | None], ...]
"""Plans, best first, each with the engine's score if it gives one."""


def ranked_plans(game: Aethermancer, engine: Any, position: Position, count: int) -> Ranked:
    """Up to `count`; one, from an engine that does not rank them. Each is legal, or it raises."""
    if hasattr(engine, "top_k"):
        answers = [(each.plan, each.score) for each in engine.top_k(position, count).plans]
    else:
        answers = [(engine.decide(position).plan, None)]
    if not answers or not all(plan for plan, _ in answers):
        raise IllegalPlanError("it gave no move")
    return tuple((_one_decision(game, position, plan), score) for plan, score in answers)


def _one_decision(game: Aethermancer, start: Position, plan: Sequence[Move]) -> tuple[Move, ...]:
    """As in a bench, moves planned past the enemies' reply are dropped."""
    position = start
    for made, move in enumerate(plan, 1):
        if move not in game.legal_moves(position):
            raise IllegalPlanError(f"{move!r} is not a legal move")
        position = game.apply(position, move)
        if game.decision_ended(start, position):
            return tuple(plan[:made])
    return tuple(plan)
