"""Ask any engine for its best plans in a position or a saved state."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.forecast import Cost, Forecast, forecast
from aetherjudge.aethermancer.live.moves import start_of, unmodelled_in
from aetherjudge.aethermancer.live.reasons import why_each_leads
from aetherjudge.aethermancer.mod.names import shown_move
from aetherjudge.aethermancer.mod.reader import SavedState
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import IllegalPlanError
from aetherjudge.io.errors import InputError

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


def aim_of(engine: Any, position: Position) -> str | None:
    return engine.describe_aim(position) if hasattr(engine, "describe_aim") else None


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


@dataclass(frozen=True)
class Plan:
    """One of the plans in an `Advice`: the moves of a round, and what they are forecast to lead to."""

    moves: tuple[str, ...]
    """In order, each as `play` takes it."""
    score: float | None
    """The engine's own score, if it gives one."""
    outcome: str | None
    """Set if the forecast ends the combat in this round."""
    after: dict[str, int]
    """The forecast totals, once the enemies have replied."""
    events: tuple[str, ...]
    health: str
    """Each monster's forecast HP."""
    cost: Cost
    """The HP, Corruption, charges and lives that it is forecast to cost, up to the player's next turn."""
    why_it_leads: str | None
    """How its forecast compares with the next plan's. The last plan has none."""


@dataclass(frozen=True)
class Advice:
    """The result of `advise`: an engine's plans, with all that the simulator had to leave out or assume."""

    engine: str
    board: str
    plans: tuple[Plan, ...]
    """Best first."""
    unmodelled: tuple[str, ...]
    assumed: tuple[str, ...]
    fingerprints: dict[str, str]
    """Of the rules and the content."""
    aim: str | None
    """What the engine plays for in this position, if it says."""


def advise(game: Aethermancer, saved: SavedState, engine: EngineSpec, count: int = 3) -> Advice:
    """An engine's best plans for a saved state, each with its forecast, its cost and why it leads the next.

    Args:
        game: The simulator to search in.
        saved: The result of `read_state` or `parse_state`.
        engine: The engine to ask.
        count: The most plans to give. An engine that does not rank plans gives one.

    Raises:
        InputError: If the combat has ended, or the engine's plan is illegal.
    """
    position, player = start_of(game, saved), engine.build(game)
    try:
        ranked = ranked_plans(game, player, position, count)
    except IllegalPlanError as error:
        raise InputError(f"{saved.place}: engine {engine.key}: {error}; mend it, or name another") from error
    forecasts = [forecast(game, position, plan, score) for plan, score in ranked]
    plans = [
        _told(game, position, plan, ahead, why)
        for (plan, _), ahead, why in zip(ranked, forecasts, why_each_leads(forecasts), strict=True)
    ]
    return Advice(
        engine=engine.key,
        board=game.describe(position),
        plans=tuple(plans),
        unmodelled=unmodelled_in(game, saved, position),
        assumed=saved.assumed,
        fingerprints=game.fingerprints(),
        aim=aim_of(player, position),
    )


def _told(
    game: Aethermancer, position: Position, plan: tuple[Move, ...], ahead: Forecast, why: str | None
) -> Plan:
    world = game.world("exact", 0)
    moves: list[str] = []
    events: list[str] = []
    for move in plan:
        moves.append(shown_move(game.encode_move(position, move)))
        events += game.narrate(world, position, move)
        position = game.apply(position, move)
    return Plan(
        tuple(moves),
        ahead.score,
        ahead.outcome,
        game.facts(position),
        tuple(events),
        ahead.health,
        ahead.cost,
        why,
    )
