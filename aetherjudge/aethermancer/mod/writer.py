"""A Combat as a state in the mod's newest dialect, which reads back as the same Combat."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import BaseModel

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.view import (
    AETHERMANCER,
    CAPTURE,
    Artifact,
    Combat,
    Monster,
    Skill,
    StatusName,
)
from aetherjudge.aethermancer.mod import hidden, tooltips, wire
from aetherjudge.aethermancer.mod.abilities import Notes
from aetherjudge.aethermancer.mod.names import SHIFTED_MARK, artifact_named, look_up, shown_name, species_of
from aetherjudge.aethermancer.mod.reader import SavedState, roster, visible_combat

Json = dict[str, Any]

_DEBUFFS = ("burn", "poison", "bleed", "terror", "weakness")
_TARGET_TYPES = {
    "enemy": "SingleEnemy",
    "ally": "SingleAlly",
    "all_enemies": "AllEnemies",
    "none": "SelfOrOwner",
}


def write_state(
    combat: Combat,
    content: Content,
    usable: Collection[tuple[str, str]],
    source: SavedState | None = None,
    outcome: str | None = None,
) -> Json:
    """`usable` holds the actor and the action of each legal move.

    Whatever `source` said that a Combat does not hold, such as descriptions, is kept.
    """
    writer = _Writer(content, usable)
    allies, enemies = roster(source.shown) if source else ({}, {})
    items = writer.items(combat.artifacts, source.shown.items if source else ())
    movers = [ally.name for ally in combat.allies if ally.hp and ally.turns_left and outcome is None]
    order = list(allies) or [ally.name for ally in combat.allies]
    state = _plain(source.shown if source else None) | {
        "Round": combat.round,
        "CurrentActorIndex": order.index(movers[0]) if movers else -1,
        "PlayerAether": _aether(combat.ally_aether, source.shown.player_aether if source else None),
        "EnemyAether": _aether(combat.enemy_aether, source.shown.enemy_aether if source else None),
        "Allies": writer.side(combat.allies, allies, enemy=False),
        "Enemies": writer.side(combat.enemies, enemies, enemy=True),
        "Consumables": items,
        "Artifacts": [_without(item, "CanUse") for item in items if item["CurrentCharges"] > 0],
    }
    state = _plain(wire.State.model_validate(_without(state, wire.OUR_KEY)))
    shown = visible_combat(wire.State.model_validate(state), content, Notes(), "the state written")
    carried = {
        "Format": hidden.FORMAT,
        **({"Outcome": outcome} if outcome else {}),
        "Hidden": [_plain(each) for each in hidden.differences(shown, combat)],
    }
    return _without(state, "Phase") | {wire.OUR_KEY: carried, "Phase": "Combat"}


class _Writer:
    def __init__(self, content: Content, usable: Collection[tuple[str, str]]) -> None:
        self._content = content
        self._usable = usable

    def side(
        self, monsters: tuple[Monster, ...], before: Mapping[str, wire.Monster], *, enemy: bool
    ) -> list[Json]:
        written = {name: _plain(monster) for name, monster in before.items()}
        for monster in monsters:
            written[monster.name] = self._monster(monster, before.get(monster.name), enemy=enemy)
        return list(written.values())

    def items(self, artifacts: tuple[Artifact, ...], before: tuple[wire.Consumable, ...]) -> list[Json]:
        left = {artifact.name: artifact.charges for artifact in artifacts}
        names = [artifact_named(item.name, left) for item in before]
        written = [_plain(item) | {"CanUse": False} for item in before]
        # Copies share their artifact's charges, and the first in the list is spent first.
        for at, name in reversed(list(enumerate(names))):
            if name:
                charges = min(left[name], before[at].current_charges) if name in names[:at] else left[name]
                left[name] -= charges
                written[at] |= self._charges(name, charges)
        return written + [self._new_item(artifact) for artifact in artifacts if artifact.name not in names]

    def _charges(self, name: str, charges: int) -> Json:
        return {"CurrentCharges": charges, "CanUse": charges > 0 and (AETHERMANCER, name) in self._usable}

    def _new_item(self, artifact: Artifact) -> Json:
        row = self._content.artifacts.get(artifact.name)
        most = -1 if artifact.name == CAPTURE else max(artifact.charges, row.charges if row else 0)
        target = _TARGET_TYPES[row.target if row else "enemy"]
        charges = self._charges(artifact.name, artifact.charges)
        return {"Name": artifact.name, "MaxCharges": most, "TargetType": target} | charges

    def _monster(self, monster: Monster, before: wire.Monster | None, *, enemy: bool) -> Json:
        kept = _plain(before)
        hp = 0 if monster.captured else monster.hp
        written = kept | {
            "Name": shown_name(monster.name),
            "Hp": hp,
            "MaxHp": monster.max_hp,
            "Shield": monster.shield,
            "Corruption": monster.corruption,
            "IsDead": hp == 0,
            "Elements": kept.get("Elements") or [element.title() for element in monster.elements],
            "Types": kept.get("Types") or [each.title() for each in monster.types],
            **_statuses(monster.statuses, before),
            "Traits": kept.get("Traits", [self._trait(name) for name in monster.traits]),
        }
        if enemy:
            return written | _enemy_fields(monster, before)
        return written | {"Skills": self._skills(monster, before), "Staggered": None}

    def _trait(self, name: str) -> Json:
        row = self._content.traits.get(name)
        return {
            "Name": name.removesuffix(SHIFTED_MARK),
            "IsSignature": bool(row and row.pool == "signature"),
            "IsAura": bool(row and row.aura),
        }

    def _skills(self, monster: Monster, before: wire.Monster | None) -> list[Json]:
        left = {skill.name: skill for skill in monster.skills}
        written = []
        for shown in (before and before.skills) or ():
            name = look_up(shown.name, left)
            now = self._skill(monster, left.pop(name), shown.cost) if name else {"CanUse": False}
            written.append(_plain(shown) | now)
        return written + [{"Name": skill.name} | self._skill(monster, skill, None) for skill in left.values()]

    def _skill(self, monster: Monster, skill: Skill, before: wire.Aether | None) -> Json:
        row = self._content.actions.get(skill.name)
        cost = row.cost if row and skill.cost is None else skill.cost
        return {
            "Cost": None if cost is None else _aether(cost, before),
            "CanUse": (monster.name, skill.name) in self._usable,
        }


def _enemy_fields(monster: Monster, before: wire.Monster | None) -> Json:
    shown_bars = [bar for bar in (before and before.poise) or () if bar.max]
    bars = [{"Element": bar.element.title(), "Current": bar.current, "Max": bar.max} for bar in monster.poise]
    for bar, shown in zip(bars, shown_bars, strict=False):
        spelling = shown.element if bar["Element"] == "Any" else bar["Element"]
        bar |= _plain(shown) | bar | {"Element": spelling}
    intended: Json | None = None
    if monster.intents and monster.hp and not monster.captured:
        first = monster.intents[0]
        intended = {"Skill": first.action, "Target": species_of(first.target) if first.target else "unknown"}
    elif monster.stagger == "loses_turn" and monster.hp and before and before.intended_action:
        # As in the game, a staggered enemy goes on showing what it meant to do.
        intended = _plain(before.intended_action)
    return {"Staggered": monster.stagger != "none", "Poise": bars, "IntendedAction": intended}


def _statuses(statuses: Mapping[StatusName, int], before: wire.Monster | None) -> Json:
    lists: Json = {"Buffs": [], "Debuffs": []}
    spelt: dict[StatusName, Json] = {}
    for key, shown in zip(lists, (before.buffs, before.debuffs) if before else (), strict=False):
        for status in shown:
            if known := tooltips.status_named(status.name):
                spelt[known] = _plain(status)
            else:
                lists[key].append(_plain(status))
    for name, stacks in statuses.items():
        entry = spelt.get(name, {"Name": name.replace("temp_", "temporary ").title()}) | {"Stacks": stacks}
        lists["Debuffs" if name in _DEBUFFS else "Buffs"].append(entry)
    return lists


def _aether(stock: Mapping[Any, int], before: wire.Aether | None) -> Json:
    return {kind.title(): amount for kind, amount in stock.items()} | (before.others if before else {})


def _plain(shown: BaseModel | None) -> Json:
    return shown.model_dump(mode="json", by_alias=True, exclude_none=True) if shown else {}


def _without(data: Json, key: str) -> Json:
    return {each: value for each, value in data.items() if each != key}
