"""Read a saved state into a Combat, listing what could not be modelled and what was assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import Artifact, Combat, Monster
from aetherjudge.aethermancer.mod import abilities, document, hidden, names, turns, wire
from aetherjudge.aethermancer.mod.abilities import Notes
from aetherjudge.aethermancer.mod.monsters import SideReader, read_intent
from aetherjudge.aethermancer.mod.turns import Known
from aetherjudge.io.errors import InputError, invalid

SIDE_SIZE = 3

Roster = dict[str, wire.Monster]


@dataclass(frozen=True)
class SavedState:
    """The result of `read_state`: the combat, with all that the reader had to leave out or assume."""

    combat: Combat
    unmodelled: tuple[str, ...]
    """What the state holds and our tables do not."""
    assumed: tuple[str, ...]
    place: str
    """Where it was read from, for messages."""
    shown: wire.State = field(repr=False)
    """The state as it was given, from which `write_state` keeps what a Combat does not hold."""


def read_state(path: Path, content: Content, known: Known | None = None) -> SavedState:
    """Read a state that the AethermancerHarness mod saved, in any of its dialects.

    Args:
        path: A JSON file; `-` is standard input.
        content: The tables to read it with: a game's `content`.
        known: What the player knows and the state does not show, such as who has acted this round.

    Raises:
        InputError: If the file holds no usable combat state.
    """
    path = Path(path)
    return parse_state(document.load_json(path), content, known, document.place_of(path))


def parse_state(
    data: Any, content: Content, known: Known | None = None, place: str = "the state"
) -> SavedState:
    """Read a state of the AethermancerHarness mod that is already JSON data.

    Args:
        data: The state, as `json.load` gives it.
        content: The tables to read it with: a game's `content`.
        known: What the player knows and the state does not show, such as who has acted this round.
        place: What error messages call the state.

    Raises:
        InputError: If it is no usable combat state.
    """
    shown = document.combat_state(data, place)
    known = known or Known()
    notes = Notes()
    combat = visible_combat(shown, content, notes, place)
    if shown.carried:
        combat = _with_carried(combat, shown.carried, place)
    else:
        combat = _with_hints(combat, shown, known, content, notes)
    combat = _with_known(combat, shown, known, content, notes, place)
    _note_enemy_turns(combat, shown, content, notes)
    return SavedState(
        combat, tuple(dict.fromkeys(notes.unmodelled)), tuple(dict.fromkeys(notes.assumed)), place, shown
    )


def roster(shown: wire.State) -> tuple[Roster, Roster]:
    """The allies and the enemies, under their names in a Combat."""
    allies = names.numbered([monster.name for monster in shown.allies])
    enemies = names.apart(names.numbered([monster.name for monster in shown.enemies]), allies)
    return dict(zip(allies, shown.allies, strict=True)), dict(zip(enemies, shown.enemies, strict=True))


def visible_combat(shown: wire.State, content: Content, notes: Notes, place: str) -> Combat:
    """The combat as the mod's own fields give it, before hints and before what we carried."""
    shown_allies, shown_enemies = roster(shown)
    allies = _side(shown_allies, content, notes, place, enemy=False)
    enemies = _side(shown_enemies, content, notes, place, enemy=True)
    if shown.round == 0:
        notes.assumed.append("It is round 1; the state says 0, as the mod does when it cannot tell.")
    if not all(enemy.skills for enemy in shown.enemies):
        notes.assumed.append(
            "Enemies know their species' starting actions, many of them guessed, and what they intend."
        )
    notes.assumed.append(
        "No perks, equipment, minions or trait counts from before the state was saved: it shows none."
    )
    try:
        combat = Combat(
            round=max(shown.round, 1),
            allies=allies,
            enemies=enemies,
            ally_aether=abilities.stock(shown.player_aether, "PlayerAether", notes),
            enemy_aether=abilities.stock(shown.enemy_aether, "EnemyAether", notes),
            artifacts=_artifacts(shown, content, notes),
        )
        acting = {enemy.name for enemy in enemies if enemy.hp and enemy.stagger == "none"}
        return _with_intents(combat, acting, shown_enemies, content, notes)
    except ValidationError as error:
        raise invalid(place, error) from error


def _side(shown: Roster, content: Content, notes: Notes, place: str, *, enemy: bool) -> tuple[Monster, ...]:
    key = "Enemies" if enemy else "Allies"
    dead = [name for name, monster in shown.items() if not monster.alive]
    if (living := len(shown) - len(dead)) > SIDE_SIZE:
        raise InputError(
            f"{place}: {key}: {living} are alive, and a side holds {SIDE_SIZE}; remove the others"
        )
    left_out = dead[SIDE_SIZE - living :]
    notes.assumed += [f"{name} is dead and plays no further part." for name in left_out]
    kept = {name: monster for name, monster in shown.items() if name not in left_out}
    reader = SideReader(kept, content, notes, enemy=enemy)
    monsters = []
    for name in kept:
        if ":" in name:
            raise InputError(f"{place}: {key}: moves cannot name {name!r}; remove the colon from that name")
        try:
            monsters.append(reader.monster(name))
        except ValidationError as error:
            raise invalid(f"{place}: {key}: {name}", error) from error
    return tuple(monsters)


def _artifacts(shown: wire.State, content: Content, notes: Notes) -> tuple[Artifact, ...]:
    """Only one is used in a round, so copies that do the same are one artifact with all their charges."""
    artifacts: dict[str, Artifact] = {}
    for item in shown.items:
        artifact = abilities.read_artifact(item, content, notes)
        if artifact is None or (first := artifacts.setdefault(artifact.name, artifact)) is artifact:
            continue
        if first.effects == artifact.effects:
            artifacts[first.name] = Artifact(**dict(first) | {"charges": first.charges + artifact.charges})
            notes.assumed.append(f"The copies of {first.name} are played as one, with all their charges.")
        elif names.look_up(item.name, artifacts):
            notes.unmodelled.append(f"A second, different artifact is named {item.name!r}; never played")
        else:
            effects = artifact.effects or content.artifacts[artifact.name].effects
            artifacts[item.name] = Artifact(name=item.name, charges=artifact.charges, effects=effects)
    return tuple(artifacts.values())


def _with_intents(
    combat: Combat, acting: set[str], shown: Mapping[str, wire.Monster], content: Content, notes: Notes
) -> Combat:
    enemies = []
    for enemy in combat.enemies:
        if enemy.name in acting and (intended := shown[enemy.name].intended_action):
            intent = read_intent(enemy, intended, combat.allies, combat.enemies, content, notes)
            enemy = enemy.model_copy(update={"intents": (intent,)})
        enemies.append(enemy)
    return Combat.model_validate(combat.model_dump() | {"enemies": enemies})


def _with_carried(combat: Combat, carried: wire.Carried, place: str) -> Combat:
    if carried.format != hidden.FORMAT:
        raise InputError(
            f"{place}: {wire.OUR_KEY}.Format is {carried.format}, and this version reads {hidden.FORMAT}; "
            f"upgrade aetherjudge, or remove the key {wire.OUR_KEY}"
        )
    try:
        return hidden.restore(combat, carried.hidden)
    except ValidationError as error:
        cause = invalid(f"{place}: {wire.OUR_KEY}.Hidden does not fit the state", error)
        raise InputError(f"{cause}; undo the edit, or remove the key {wire.OUR_KEY}") from error


def _with_hints(combat: Combat, shown: wire.State, known: Known, content: Content, notes: Notes) -> Combat:
    allies, _ = roster(shown)
    if not (shown.ready_for_input and shown.is_player_turn) or shown.current_actor_index == -1:
        notes.assumed.append(
            "It is your move, though the game was not waiting for one when the state was saved."
        )
    if known.acted is None:
        combat = turns.with_acted(combat, turns.hinted_acted(combat, allies, notes))
    combat = turns.with_skill_hints(combat, allies, content, notes)
    used = (
        turns.hinted_artifact_used(shown.items, notes) if known.artifact_used is None else known.artifact_used
    )
    return turns.without_refused_capture(
        combat.model_copy(update={"artifact_used": used}), shown.items, notes
    )


def _with_known(
    combat: Combat, shown: wire.State, known: Known, content: Content, notes: Notes, place: str
) -> Combat:
    if known.acted is not None:
        combat = turns.with_acted(combat, turns.named(known.acted, combat.allies, "ally", place))
        if known.acted and not any(ally.turns_left for ally in combat.allies):
            raise InputError(
                f"{place}: if every ally has acted, the enemies are to move; save the next round"
            )
    if known.artifact_used is not None:
        combat = combat.model_copy(update={"artifact_used": known.artifact_used})
    staggered = [enemy for enemy in combat.enemies if enemy.stagger != "none"]
    recovering = turns.named(known.recovering, staggered, "staggered enemy", place)
    recovering -= {enemy.name for enemy in staggered if enemy.stagger == "recovering"}
    enemies = tuple(
        enemy.model_copy(update={"stagger": "recovering"}) if enemy.name in recovering else enemy
        for enemy in combat.enemies
    )
    return _with_intents(
        combat.model_copy(update={"enemies": enemies}), recovering, roster(shown)[1], content, notes
    )


def _note_enemy_turns(combat: Combat, shown: wire.State, content: Content, notes: Notes) -> None:
    if shown.carried:
        return
    for enemy in combat.enemies:
        if enemy.stagger == "loses_turn":
            notes.assumed.append(
                f"{enemy.name} was staggered in this round: it loses its turn, and its intent is stale."
            )
        elif enemy.hp and not enemy.intents:
            notes.assumed.append(f"{enemy.name} shows no intent, so it is forecast to take its basic action.")
        for intent in enemy.intents:
            row = content.actions.get(intent.action)
            if row and not turns.affordable(row.cost, combat.enemy_aether):
                notes.assumed.append(
                    f"{enemy.name} cannot pay for {intent.action} now; unless its side gains the Aether, "
                    "it takes its basic action."
                )
