"""Playing moves, written in the game's own names, on a saved state."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.mod.names import readings
from aetherjudge.aethermancer.mod.reader import SavedState
from aetherjudge.aethermancer.mod.writer import write_state
from aetherjudge.io.errors import InputError


@dataclass(frozen=True)
class Played:
    """The result of `play`: the next state, the events on the way, and what was not modelled."""

    state: dict[str, Any]
    """In the mod's newest dialect."""
    events: tuple[str, ...]
    unmodelled: tuple[str, ...]


def play(game: Aethermancer, saved: SavedState, moves: Sequence[str]) -> Played:
    """Apply moves to a saved state, in the exact world.

    After the last ally's turn the enemies reply, and the next round begins.

    Args:
        game: The simulator to play in.
        saved: The result of `read_state` or `parse_state`.
        moves: In order, each as `ACTOR:ACTION[:TARGET]` in the names that the state shows.

    Raises:
        InputError: If a move is illegal, or comes after the end of the combat.
    """
    position = start_of(game, saved)
    unmodelled = unmodelled_in(game, saved, position)
    world = game.world("exact", 0)
    events: list[str] = []
    for number, text in enumerate(moves, 1):
        place = f"{saved.place}: move {number}"
        if outcome := game.outcome(position):
            raise InputError(f"{place}: the combat has ended in {outcome} before {text!r}; leave it out")
        move = _decoded(game, position, text, place)
        events += game.narrate(world, position, move)
        position = game.apply(position, move)
    state = write_state(
        position.view(), game.content, game.usable_actions(position), saved, game.outcome(position)
    )
    return Played(state, tuple(events), unmodelled)


def start_of(game: Aethermancer, saved: SavedState) -> Position:
    """The position of a saved state in which there is a move to make."""
    try:
        position = game.position(saved.combat)
    except InputError as error:
        raise InputError(f"{saved.place}: {error}") from error
    if outcome := game.outcome(position):
        raise InputError(
            f"{saved.place}: the combat has ended in {outcome}; give a state from before its end"
        )
    return position


def unmodelled_in(game: Aethermancer, saved: SavedState, position: Position) -> tuple[str, ...]:
    """The reader's list, and what the simulator adds to it: known rows that it plays only in part."""
    monsters = saved.combat.allies + saved.combat.enemies
    names = [skill.name for monster in monsters for skill in monster.skills]
    names += [trait for monster in monsters for trait in monster.traits]
    names += [artifact.name for artifact in saved.combat.artifacts]
    told = [name for name in names if any(repr(name) in line for line in saved.unmodelled)]
    more = [line for line in game.unmodelled(position) if not any(f" {name} (" in line for name in told)]
    return (*saved.unmodelled, *more)


def _decoded(game: Aethermancer, position: Position, text: str, place: str) -> Move:
    refusals = []
    for reading in readings(text, position.view()):
        try:
            return game.decode_move(position, reading)
        except InputError as error:
            refusals.append(error)
    raise InputError(f"{place}: {refusals[0]}") from refusals[0]
