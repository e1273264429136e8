"""Playing a game to its end. The bench and the reranker's rollouts both go through here."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

from aetherjudge.core.protocol import Decision, Engine, Game, MoveT, Outcome, StateT, World


class IllegalPlanError(Exception):
    """An engine gave a plan that the rules forbid, whatever chance did."""


@dataclass(frozen=True)
class Turn(Generic[StateT, MoveT]):
    """One answer of an engine, and as much of it as was played."""

    state: StateT
    decision: Decision[MoveT]
    played: tuple[tuple[StateT, MoveT], ...]
    """Each move with the state that it was made in."""
    cpu_seconds: float


@dataclass(frozen=True)
class Playout(Generic[StateT, MoveT]):
    turns: tuple[Turn[StateT, MoveT], ...]
    final: StateT
    outcome: Outcome


def play_out(
    game: Game[StateT, MoveT],
    world: World[StateT, MoveT],
    engine: Engine[StateT, MoveT],
    state: StateT,
    forced: Sequence[MoveT] = (),
    *,
    timed: bool = True,
) -> Playout[StateT, MoveT]:
    """Play one game to its end.

    The engine is asked again when chance makes its next move illegal, or its plan stops short.

    Args:
        game: The rules.
        world: Where the moves really happen: from `game.world`, or the game itself for its forecast.
        engine: Makes the decisions.
        state: The state to start from.
        forced: Moves to play in place of the engine's first plan.
        timed: If false, every `cpu_seconds` is 0, which spares a quick rollout the clock.
    """
    clock = time.process_time if timed else lambda: 0.0
    turns: list[Turn[StateT, MoveT]] = []
    while (outcome := game.outcome(state)) is None:
        began = clock()
        decision = Decision(tuple(forced), 0) if forced and not turns else engine.decide(state)
        seconds = clock() - began
        if not decision.plan:
            raise IllegalPlanError("the plan has no move")
        start, played = state, []
        for move in decision.plan:
            if move not in game.legal_moves(state):
                # Raises if the plan was illegal in the forecast too; if not, chance is to blame.
                forecast(game, start, decision.plan)
                break
            played.append((state, move))
            state = world.apply(state, move)
            if game.decision_ended(start, state):
                break
        turns.append(Turn(start, decision, tuple(played), seconds))
    return Playout(tuple(turns), state, outcome)


def forecast(game: Game[StateT, MoveT], start: StateT, plan: Sequence[MoveT]) -> StateT:
    """The state that a plan is expected to reach. Two plans are the same if they reach the same one."""
    state = start
    for move in plan:
        if move not in game.legal_moves(state):
            raise IllegalPlanError(f"{move!r} is not a legal move")
        state = game.apply(state, move)
        if game.decision_ended(start, state):
            break
    return state
