"""Fill in the state that the game does not show, from the simulator's replay or by a guess."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat, Monster
from aetherjudge.aethermancer.fidelity.capture import without_draws
from aetherjudge.aethermancer.live.following.board import Board
from aetherjudge.aethermancer.mod import turns

_TIDES = ("fire", "earth", "water", "wind")
_OF_A_MONSTER = ("minions", "retaliations", "turns_left", "reactivated", "has_attacked", "status_rounds")
_OF_THE_GONE = ("captured", "hp", "stagger", "was_staggered")
_OF_A_SKILL = ("used", "used_this_round", "growth")
_OF_A_COMBAT = ("aethermancer", "artifact_used", "tide", "initiative", "timed_out")


def carried(shown: Combat, replayed: Combat, same_round: bool) -> Combat:
    """Every figure that is shown, and the rest from the replay."""
    earlier = {each.name: each for each in replayed.allies + replayed.enemies}
    changes: dict[str, Any] = {field: getattr(replayed, field) for field in _OF_A_COMBAT}
    for side in ("allies", "enemies"):
        changes[side] = tuple(_monster(each, earlier[each.name], same_round) for each in getattr(shown, side))
    if replayed.aethermancer:
        changes["aethermancer"] = without_draws(replayed.aethermancer)
    return shown.model_copy(update=changes)


def _monster(shown: Monster, replayed: Monster, same_round: bool) -> Monster:
    if not shown.hp:
        gone = replayed.captured or not replayed.hp
        kept = {field: getattr(replayed, field) for field in _OF_THE_GONE}
        return shown.model_copy(update=kept) if gone else shown
    if not replayed.hp or replayed.captured:
        return shown
    skills = {each.name: {field: getattr(each, field) for field in _OF_A_SKILL} for each in replayed.skills}
    purged = {(at, each.action) for at, each in enumerate(replayed.intents) if each.purged and same_round}
    staggered = shown.stagger != "none" and replayed.stagger != "none"
    return shown.model_copy(
        update={field: getattr(replayed, field) for field in _OF_A_MONSTER}
        | {
            "skills": tuple(each.model_copy(update=skills.get(each.name)) for each in shown.skills),
            "stagger": replayed.stagger if staggered else shown.stagger,
            "was_staggered": shown.was_staggered or replayed.was_staggered,
            "intents": tuple(
                each.model_copy(update={"purged": (at, each.action) in purged})
                for at, each in enumerate(shown.intents)
            ),
            "counters": without_draws(replayed).counters,
        }
    )


def at_round_start(shown: Combat, earlier: Combat) -> Combat:
    """With no replay to go by: turns are fresh, and an enemy that is still staggered has lost its turn."""
    known = {each.name: each for each in earlier.allies + earlier.enemies}

    def guessed(monster: Monster) -> Monster:
        changes: dict[str, Any] = {"stagger": "recovering"} if monster.stagger != "none" else {}
        if (was := known.get(monster.name)) and monster.hp:
            changes |= {"minions": was.minions, "was_staggered": was.was_staggered or monster.was_staggered}
        return monster.model_copy(update=changes)

    sides = {side: tuple(map(guessed, getattr(shown, side))) for side in ("allies", "enemies")}
    return shown.model_copy(update=sides)


def told(combat: Combat, board: Board) -> Combat:
    """What the frame itself says of the round outranks any inference."""
    if board.acted is not None and board.acted != acted_in(combat):
        combat = turns.with_acted(combat, set(board.acted))
    if board.artifact_used:
        combat = combat.model_copy(update={"artifact_used": True})
    # The game is waiting for a move, so someone has one.
    return (
        combat
        if any(ally.hp and ally.turns_left for ally in combat.allies)
        else turns.with_acted(combat, set())
    )


def with_anyone_acted(combat: Combat, certain: Collection[str] = ()) -> list[Combat]:
    """Every reading of a round that was not seen from its start, those with fewer turns taken first."""
    others = [ally.name for ally in combat.allies if ally.hp and ally.name not in certain]
    sets = (chosen for size in range(max(len(others), 1)) for chosen in combinations(others, size))
    return [turns.with_acted(combat, {*certain, *chosen}) for chosen in sets]


def with_any_tide(beliefs: Sequence[Combat], position: Position) -> list[Combat]:
    """The element drawn for a new round is not shown. Where a trait reads it, the next move tells."""
    setup = position.linked.record
    tides = _TIDES if setup["reads_tide"] else ()
    return [*beliefs, *(each.model_copy(update={"tide": tide}) for each in beliefs for tide in tides)]


def acted_in(combat: Combat) -> frozenset[str]:
    return frozenset(ally.name for ally in combat.allies if ally.hp and not ally.turns_left)


def has_long_memory(position: Position) -> bool:
    """Whether something unseen may outlast a round here, so that one missed move can mislead to the end."""
    linked = position.linked
    return bool(linked.counter_names or linked.minion_names or linked.granted)
