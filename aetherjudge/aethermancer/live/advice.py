"""The best plans for a saved state."""

from dataclasses import dataclass

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.moves import start_of, unmodelled_in
from aetherjudge.aethermancer.live.ranking import ranked_plans
from aetherjudge.aethermancer.mod import SavedState
from aetherjudge.aethermancer.mod.names import shown_move
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import IllegalPlanError
from aetherjudge.io.errors import InputError


@dataclass(frozen=True)
class Plan:
    moves: tuple[str, ...]
    """In order, each as `play` takes it."""
    score: float | None
    """The engine's own score, if it gives one."""
    outcome: str | None
    """Set if the forecast ends the combat in this round."""
    after: dict[str, int]
    """The forecast totals, once the enemies have replied."""
    events: tuple[str, ...]


@dataclass(frozen=True)
class Advice:
    engine: str
    board: str
    plans: tuple[Plan, ...]
    """Best first."""
    unmodelled: tuple[str, ...]
    assumed: tuple[str, ...]
    fingerprints: dict[str, str]
    """Of the rules and the content."""


def advise(game: Aethermancer, saved: SavedState, engine: EngineSpec, count: int = 3) -> Advice:
    """Up to `count` distinct plans; one, from an engine that does not rank them."""
    position = start_of(game, saved)
    try:
        ranked = ranked_plans(game, engine.build(game), position, count)
    except IllegalPlanError as error:
        raise InputError(f"{saved.place}: engine {engine.key}: {error}; mend it, or name another") from error
    plans = [_told(game, position, plan, score) for plan, score in ranked]
    unmodelled = unmodelled_in(game, saved, position)
    return Advice(
        engine.key, game.describe(position), tuple(plans), unmodelled, saved.assumed, game.fingerprints()
    )


def _told(game: Aethermancer, position: Position, plan: tuple[Move, ...], score: float | None) -> Plan:
    world = game.world("exact", 0)
    moves: list[str] = []
    events: list[str] = []
    for move in plan:
        moves.append(shown_move(game.encode_move(position, move)))
        events += game.narrate(world, position, move)
        position = game.apply(position, move)
    return Plan(tuple(moves), score, game.outcome(position), game.facts(position), tuple(events))
