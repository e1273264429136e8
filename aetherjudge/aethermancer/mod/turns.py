"""Work out who has acted this round, from the mod's `CanUse` hints or from what the player says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import CAPTURE, Combat, Monster
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.abilities import Notes
from aetherjudge.aethermancer.mod.names import look_up, meant_by, shown_name
from aetherjudge.io.errors import InputError, unknown


@dataclass(frozen=True)
class Known:
    """What the player knows and the state does not show. It outranks every hint."""

    acted: Sequence[str] | None = None
    """All the allies that have had their turn this round."""
    artifact_used: bool | None = None
    recovering: Sequence[str] = ()
    """Enemies staggered in the last round, which have lost their turn already and will act in this one."""


def named(names: Sequence[str], side: Sequence[Monster], kind: str, place: str) -> set[str]:
    found = set()
    for name in names:
        if len(meant := meant_by(name, side)) != 1:
            raise InputError(f"{place}: {unknown(kind, name, [shown_name(each.name) for each in side])}")
        found.add(meant[0].name)
    return found


def with_acted(combat: Combat, acted: set[str]) -> Combat:
    allies = [
        _changed(ally, turns_left=int(ally.hp > 0 and ally.name not in acted)) for ally in combat.allies
    ]
    return combat.model_copy(update={"allies": tuple(allies)})


def hinted_acted(combat: Combat, shown: Mapping[str, wire.Monster], notes: Notes) -> set[str]:
    """A basic action costs nothing, so an ally that can use no skill at all has had its turn."""
    living = [ally.name for ally in combat.allies if ally.hp]
    acted = [name for name in living if {skill.can_use for skill in shown[name].skills or ()} == {False}]
    if acted and acted != living:
        notes.assumed.append(f"Already acted this round, since no skill is usable: {', '.join(acted)}.")
        return set(acted)
    doubt = "though no skill is marked usable" if acted else "the state does not say"
    notes.assumed.append(f"No ally has acted yet this round; {doubt}.")
    return set()


def with_skill_hints(
    combat: Combat, shown: Mapping[str, wire.Monster], content: Content, notes: Notes
) -> Combat:
    """A free action that is affordable and yet unusable has been used this round."""
    allies = []
    for ally in combat.allies:
        listed = shown[ally.name].skills or ()
        usable = [skill.name for skill in listed if skill.can_use is not False]
        skills = []
        for skill in ally.skills:
            row = content.actions.get(skill.name)
            refused = look_up(skill.name, [each.name for each in listed]) and not look_up(skill.name, usable)
            cost = row.cost if row and skill.cost is None else skill.cost or {}
            if row and usable and ally.turns_left and refused and affordable(cost, combat.ally_aether):
                if row.free:
                    notes.assumed.append(
                        f"{ally.name} has used {skill.name} this round, since it is unusable."
                    )
                    skill = skill.model_copy(update={"used_this_round": True})
                else:
                    notes.assumed.append(
                        f"{ally.name}'s {skill.name} is affordable but marked unusable; our rules decide."
                    )
            skills.append(skill)
        allies.append(_changed(ally, skills=tuple(skills)))
    return combat.model_copy(update={"allies": tuple(allies)})


def hinted_artifact_used(items: Sequence[wire.Consumable], notes: Notes) -> bool:
    """Capture is unusable without a staggered enemy, so it tells nothing by itself."""
    charged = [item for item in items if item.current_charges]
    telling = [item for item in charged if not look_up(item.name, [CAPTURE])]
    used = bool(telling) and all(item.can_use is False for item in charged)
    if used:
        notes.assumed.append("This round's artifact has been used, since none is usable.")
    return used


def without_refused_capture(combat: Combat, items: Sequence[wire.Consumable], notes: Notes) -> Combat:
    """The game also refuses to capture a species that the player owns, which the state does not show."""
    refused = any(
        look_up(item.name, [CAPTURE]) and item.current_charges and item.can_use is False for item in items
    )
    staggered = any(enemy.stagger != "none" and not enemy.champion for enemy in combat.enemies)
    if not (refused and staggered) or combat.artifact_used:
        return combat
    notes.assumed.append("Capture is impossible in this combat, since it is unusable on a staggered enemy.")
    return combat.model_copy(
        update={"artifacts": tuple(each for each in combat.artifacts if each.name != CAPTURE)}
    )


def affordable(cost: Mapping[Any, int], pool: Mapping[Any, int]) -> bool:
    short = sum(max(amount - pool.get(kind, 0), 0) for kind, amount in cost.items() if kind != "wild")
    return short + cost.get("wild", 0) <= pool.get("wild", 0)


def _changed(monster: Monster, **fields: Any) -> Monster:
    return monster.model_copy(update=fields)
