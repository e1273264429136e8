"""Read one frame into a `Combat`, and tell whether two frames can belong to the same fight."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field, ValidationError

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.state import MAX_INTENTS
from aetherjudge.aethermancer.combat.view import Combat, Intent, Monster
from aetherjudge.aethermancer.fidelity.capture import cast_of
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.mod import document, turns, wire
from aetherjudge.aethermancer.mod.abilities import Notes
from aetherjudge.aethermancer.mod.monsters import read_intent
from aetherjudge.aethermancer.mod.names import look_up, species_of
from aetherjudge.aethermancer.mod.reader import SavedState, roster, visible_combat
from aetherjudge.io.errors import invalid

PLACE = "the frame"

_ORDINARY = ("Fire", "Water", "Earth", "Wind")


class _Intention(wire.Wire):
    skill_name: wire.Name
    target_name: wire.Name = "unknown"
    target_index: int = -1


class _Action(wire.Wire):
    name: wire.Name
    description: wire.Prose = ""
    elements: tuple[str, ...] = ()


class _Enemy(wire.Wire):
    name: wire.Name
    intentions: Annotated[tuple[_Intention, ...], Field(max_length=32)] = ()
    skills: Annotated[tuple[_Action, ...], Field(max_length=32)] = ()


class _EnemyActions(wire.Wire):
    enemies: tuple[_Enemy, ...]


@dataclass(frozen=True)
class Board:
    """Two are equal if they show the same of the combat."""

    saved: SavedState = field(compare=False)
    combat: Combat
    """As at the start of a round: nobody has acted."""
    acted: frozenset[str] | None
    """The allies that have had their turn, if the frame tells."""
    artifact_used: bool
    """Whether no artifact is usable, though one has charges."""


def read_board(frame: Frame, content: Content) -> Board:
    notes = Notes()
    shown = document.combat_state(frame.state, PLACE)
    listed = _enemy_actions(frame.enemy_actions, shown, notes)
    shown = _with_kits(shown, listed, content, notes)
    combat = visible_combat(shown, content, notes, PLACE)
    allies, enemies = roster(shown)
    queues = {name: _queue(monster, listed.get(at)) for at, (name, monster) in enumerate(enemies.items())}
    levels = {ally.name: _level(ally, frame.levels) for ally in combat.allies}
    if frame.levels:
        notes.assumed.append("Enemies are at the party's level.")
    changes = {
        "allies": [dict(ally) | {"level": levels[ally.name]} for ally in combat.allies],
        "enemies": [
            dict(enemy)
            | {"level": max(levels.values())}
            | {"intents": _intents(enemy, queues[enemy.name], combat, [*allies], [*enemies], content, notes)}
            for enemy in combat.enemies
        ],
    }
    try:
        combat = Combat.model_validate(dict(combat) | changes)
    except ValidationError as error:
        raise invalid(PLACE, error) from error
    acted = turns.hinted_acted(combat, allies, Notes()) or None
    if frame.acted is not None:
        acted = turns.named(frame.acted, combat.allies, "ally", f"{PLACE}: acted")
    unmodelled, assumed = (tuple(dict.fromkeys(lines)) for lines in (notes.unmodelled, notes.assumed))
    return Board(
        SavedState(combat, unmodelled, assumed, PLACE, shown),
        combat,
        None if acted is None else frozenset(acted),
        turns.hinted_artifact_used(shown.items, Notes()),
    )


def _enemy_actions(reply: dict[str, Any] | None, shown: wire.State, notes: Notes) -> dict[int, _Enemy]:
    """By place in the state's list. The names here have no numbers, so they only confirm the join."""
    if reply is None:
        return {}
    try:
        listed = _EnemyActions.model_validate(reply).enemies
    except ValidationError:
        listed = ()
    if [species_of(each.name) for each in listed] != [species_of(each.name) for each in shown.enemies]:
        notes.assumed.append("The list of enemy actions does not fit the state, and is ignored.")
        return {}
    return dict(enumerate(listed))


def _with_kits(shown: wire.State, listed: dict[int, _Enemy], content: Content, notes: Notes) -> wire.State:
    enemies = list(shown.enemies)
    for at, enemy in listed.items():
        intended = [each.skill_name for each in enemy.intentions]
        skills = [_skill(each, intended, shown.enemy_aether, content, notes) for each in enemy.skills]
        missing = [name for name in intended if not look_up(name, [each.name for each in enemy.skills])]
        skills += [wire.Skill.model_validate({"Name": name}) for name in dict.fromkeys(missing)]
        if enemy.skills:
            enemies[at] = enemies[at].model_copy(update={"skills": tuple(skills)})
    return shown.model_copy(update={"enemies": tuple(enemies)})


def _skill(
    action: _Action, intended: list[str], pool: wire.Aether, content: Content, notes: Notes
) -> wire.Skill:
    """The mod gives no cost for an enemy's action, so an unknown one needs a guess."""
    fields: dict[str, Any] = {"Name": action.name, "Description": action.description}
    if not look_up(action.name, content.actions):
        kinds = [kind for each in action.elements if (kind := look_up(each, _ORDINARY))]
        if action.name in intended:
            kinds = [kind for kind in kinds if getattr(pool, kind.lower())]
        fields["Cost"] = dict.fromkeys(kinds[:1], 1)
        price = f"1 {kinds[0]} Aether" if kinds else "nothing"
        notes.assumed.append(f"The enemy action {action.name} costs {price}.")
    return wire.Skill.model_validate(fields)


def _queue(shown: wire.Monster, listed: _Enemy | None) -> tuple[_Intention, ...]:
    if listed and listed.skills:
        return listed.intentions
    first = shown.intended_action
    return (
        (_Intention.model_validate({"SkillName": first.skill, "TargetName": first.target}),) if first else ()
    )


def _intents(
    enemy: Monster,
    queue: tuple[_Intention, ...],
    combat: Combat,
    allies: list[str],
    enemies: list[str],
    content: Content,
    notes: Notes,
) -> list[Intent]:
    """A staggered enemy keeps its own: whether they are stale depends on when it was staggered."""
    intents = []
    for each in queue[:MAX_INTENTS] if enemy.hp else ():
        if not look_up(each.skill_name, [skill.name for skill in enemy.skills]):
            continue
        indexed = [name for side in (allies, enemies) for name in side[max(each.target_index, 0) :][:1]]
        meant = [name for name in indexed if each.target_index >= 0 and species_of(name) == each.target_name]
        sides = [
            [monster for monster in side if not meant or monster.name in meant]
            for side in (combat.allies, combat.enemies)
        ]
        shown = wire.Intent.model_validate({"Skill": each.skill_name, "Target": each.target_name})
        intents.append(read_intent(enemy, shown, sides[0], sides[1], content, notes))
    return intents


def _level(ally: Monster, levels: dict[str, int]) -> int:
    return levels.get(ally.name) or levels.get(species_of(ally.name)) or max(levels.values(), default=1)


def may_continue(earlier: Combat, later: Combat) -> bool:
    """The cast is the same, the fight was not over, and nothing that is spent for good has come back."""
    if cast_of(earlier) != cast_of(later) or later.round < earlier.round:
        return False
    if not all(any(each.hp for each in side) for side in (earlier.allies, earlier.enemies)):
        return False
    monsters = zip(earlier.allies + earlier.enemies, later.allies + later.enemies, strict=True)
    artifacts = zip(earlier.artifacts, later.artifacts, strict=True)
    return not (
        any(now.hp and not was.hp for was, now in monsters)
        or any(now.charges > was.charges for was, now in artifacts)
    )


def looks_restarted(earlier: Combat, later: Combat) -> bool:
    """In the first round the round cannot drop, but the enemies' wounds can vanish."""
    return later.round == 1 and _untouched(later) and not _untouched(earlier)


def _untouched(combat: Combat) -> bool:
    return all(enemy.hp + enemy.corruption >= enemy.max_hp for enemy in combat.enemies)
