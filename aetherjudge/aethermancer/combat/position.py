"""`Position`, a combat as the bytes that kernels take, and its conversion to and from `Combat`."""

import struct
from typing import Any, NamedTuple, get_args

import numpy as np

from aetherjudge.aethermancer.combat import state as layout
from aetherjudge.aethermancer.combat.codes import aether, draw, status
from aetherjudge.aethermancer.combat.linker import Linked, seats
from aetherjudge.aethermancer.combat.rules import Ruleset
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    CEILING,
    FIRST_ENEMY,
    NOBODY,
    UNITS,
    State,
)
from aetherjudge.aethermancer.combat.view import AETHERMANCER, Combat, Element, Monster, Skill
from aetherjudge.jit.records import dtype_of

_STAGGERS = {"none": layout.STEADY, "recovering": layout.RECOVERING, "loses_turn": layout.LOSES_TURN}
_PLAIN = (
    "hp",
    "max_hp",
    "shield",
    "corruption",
    "turns_left",
    "reactivated",
    "has_attacked",
    "was_staggered",
    "captured",
)
_DRAWS = [f"{purpose} draws" for purpose in draw.CODES]


def fit_to_rules(combat: Combat, rules: Ruleset) -> Combat:
    """Restate a combat that was recorded under other rules: enemy strength, and the Aethermancer's HP."""
    old, new = (
        (combat.enemy_hp_percent, combat.enemy_poise_percent),
        (rules.enemy_hp_percent, rules.enemy_poise_percent),
    )
    changes: dict[str, Any] = {}
    if old != new:
        enemies = tuple(_rescaled(enemy, old, new) for enemy in combat.enemies)
        changes = {"enemies": enemies, "enemy_hp_percent": new[0], "enemy_poise_percent": new[1]}
    present = combat.aethermancer or _aethermancer(rules)
    if (present.max_hp > 1) != (rules.aethermancer_hp > 1):
        present = _aethermancer(rules).model_copy(update={"counters": present.counters})
    return combat.model_copy(update=changes | {"aethermancer": present})


def _aethermancer(rules: Ruleset) -> Monster:
    hp = rules.aethermancer_hp
    skills = (Skill(name="Artifacts"),)
    return Monster(
        name=AETHERMANCER, form=AETHERMANCER, skills=skills, hp=hp, max_hp=max(1, hp), turns_left=0
    )


def _rescaled(enemy: Monster, old: tuple[int, int], new: tuple[int, int]) -> Monster:
    def scale(value: int, which: int) -> int:
        return min(CEILING, -(-value * new[which] // old[which]))

    bars = [
        bar.model_copy(update={"current": scale(bar.current, 1), "max": scale(bar.max, 1)})
        for bar in enemy.poise
    ]
    return enemy.model_copy(
        update={"hp": scale(enemy.hp, 0), "max_hp": scale(enemy.max_hp, 0), "poise": tuple(bars)}
    )


def to_record(combat: Combat, linked: Linked) -> Any:
    """`combat` must have been fitted to the rules."""
    record: Any = np.zeros(1, dtype_of(State))[0]
    rules, seated = linked.rules, seats(combat)
    alive = 0
    for slot, monster in enumerate(seated):
        if monster is not None:
            present = monster.hp > 0 and not (monster.captured and rules.capture_removes_enemy)
            present &= slot != AETHERMANCER_SLOT or rules.aethermancer_hp > 0
            alive |= present << slot
            _write_unit(record["units"][slot], monster, slot, present, linked)
    for index, (slot, name) in enumerate(linked.counter_names):
        record["counters"][index] = owner.counters.get(name, 0) if (owner := seated[slot]) else 0
    for side, pool in enumerate((combat.ally_aether, combat.enemy_aether)):
        record["pools"][side] = [pool.get(kind, 0) for kind in get_args(Element)]
    record["charges"][: len(combat.artifacts)] = [artifact.charges for artifact in combat.artifacts]
    record["round"], record["alive"], record["artifact_used"] = combat.round, alive, combat.artifact_used
    record["tide"] = aether.CODES[combat.tide]

    if not alive & layout.PARTY or (rules.aethermancer_hp and not alive >> AETHERMANCER_SLOT & 1):
        record["outcome"] = layout.DEFEAT
    elif not alive & layout.ENEMY_SIDE:
        record["outcome"] = layout.VICTORY
    elif combat.timed_out:
        record["outcome"] = layout.TIMEOUT
    elif rules.initiative and combat.initiative:
        slots = [linked.names.index(name) for name in combat.initiative]
        record["opened"], record["turn"] = sum(1 << slot for slot in set(slots)), 1 << slots[-1]
    else:
        # A state from side-by-side rules finishes its player phase; initiative starts with the enemies.
        record["opened"] = record["turn"] = layout.PLAYER_SIDE
    return record


def _write_unit(unit: Any, monster: Monster, slot: int, present: bool, linked: Linked) -> None:
    for field in _PLAIN:
        unit[field] = getattr(monster, field)
    if not present or slot == AETHERMANCER_SLOT:
        unit["turns_left"] = 0
    unit["draws"] = [monster.counters.get(name, 0) % layout.MAX_DRAWS for name in _DRAWS]
    for name, stacks in monster.statuses.items():
        unit["stacks"][status.CODES[name]] = min(stacks, 1) if name == "glory" else stacks
        if linked.rules.status_rounds and name not in ("age", "cooking"):
            unit["rounds_left"][status.CODES[name]] = monster.status_rounds.get(
                name, linked.rules.status_rounds
            )
    for index, skill in enumerate(monster.skills):
        unit["used"] |= skill.used << index
        unit["used_this_round"] |= skill.used_this_round << index
        unit["growth"][index] = skill.growth
    for place, minion in enumerate(monster.minions):
        unit["minions"][place] = (linked.minion_names.index(minion.name), place, minion.essence)
    unit["retaliations"][: len(monster.retaliations)] = [
        linked.granted[name] for name in monster.retaliations
    ]
    unit["minion_count"], unit["retaliation_count"] = len(monster.minions), len(monster.retaliations)
    if slot >= FIRST_ENEMY:
        unit["stagger"] = _STAGGERS[monster.stagger]
        unit["poise"][: len(monster.poise)] = [bar.current for bar in monster.poise]
        skills = [skill.name for skill in monster.skills]
        for place, intent in enumerate(monster.intents if present else ()):
            target = linked.names.index(intent.target) if intent.target else NOBODY
            unit["intents"][place] = (skills.index(intent.action), target, intent.purged)
            unit["intent_count"] += 1


def to_view(record: Any, linked: Linked) -> Combat:
    rules = linked.rules
    counters: list[dict[str, int]] = [
        dict(zip(_DRAWS, draws, strict=True)) for draws in record["units"]["draws"].tolist()
    ]
    for (slot, name), value in zip(linked.counter_names, record["counters"].tolist(), strict=False):
        counters[slot][name] = value
    at_rest = list(linked.roster.monsters)
    at_rest[AETHERMANCER_SLOT] = _aethermancer(rules)
    monsters = [
        monster and _read_unit(record["units"][slot], monster, counters[slot], linked)
        for slot, monster in enumerate(at_rest)
    ]
    opened, turn = int(record["opened"]), int(record["turn"])
    order = sorted((slot for slot in range(UNITS) if opened >> slot & 1), key=lambda slot: turn >> slot & 1)
    charges, pools = record["charges"].tolist(), record["pools"].tolist()
    return Combat.model_validate(
        {
            "round": int(record["round"]),
            "allies": [monster for monster in monsters[:AETHERMANCER_SLOT] if monster],
            "enemies": [monster for monster in monsters[FIRST_ENEMY:] if monster],
            "aethermancer": monsters[AETHERMANCER_SLOT],
            "ally_aether": dict(zip(aether.CODES, pools[layout.PLAYER], strict=True)),
            "enemy_aether": dict(zip(aether.CODES, pools[layout.ENEMY], strict=True)),
            "artifacts": [
                dict(each) | {"charges": charges[index]} for index, each in enumerate(linked.roster.artifacts)
            ],
            "artifact_used": bool(record["artifact_used"]),
            "tide": list(aether.CODES)[record["tide"]],
            "initiative": [linked.names[slot] for slot in order]
            if rules.initiative and turn != layout.PLAYER_SIDE
            else [],
            "enemy_hp_percent": rules.enemy_hp_percent,
            "enemy_poise_percent": rules.enemy_poise_percent,
            "timed_out": bool(record["outcome"] == layout.TIMEOUT),
        }
    )


def _read_unit(unit: Any, at_rest: Monster, counters: dict[str, int], linked: Linked) -> dict[str, Any]:
    used, used_this_round = int(unit["used"]), int(unit["used_this_round"])
    return (
        dict(at_rest)
        | {field: int(unit[field]) for field in _PLAIN}
        | {
            "skills": [
                dict(skill)
                | {
                    "used": used >> index & 1,
                    "used_this_round": used_this_round >> index & 1,
                    "growth": growth,
                }
                for index, (skill, growth) in enumerate(
                    zip(at_rest.skills, unit["growth"].tolist(), strict=False)
                )
            ],
            "statuses": dict(zip(status.CODES, unit["stacks"].tolist(), strict=True)),
            "status_rounds": dict(zip(status.CODES, unit["rounds_left"].tolist(), strict=True)),
            "minions": [
                {"name": linked.minion_names[kind], "essence": essence}
                for kind, _, essence in unit["minions"][: unit["minion_count"]].tolist()
            ],
            "retaliations": [
                linked.program_names[index] for index in unit["retaliations"][: unit["retaliation_count"]]
            ],
            "poise": [
                dict(bar) | {"current": left}
                for bar, left in zip(at_rest.poise, unit["poise"].tolist(), strict=False)
            ],
            "stagger": list(_STAGGERS)[unit["stagger"]],
            "intents": [
                {
                    "action": at_rest.skills[skill].name,
                    "target": linked.names[target] if target != NOBODY else None,
                    "purged": purged,
                }
                for skill, target, purged in unit["intents"][: unit["intent_count"]].tolist()
            ],
            "counters": counters,
        }
    )


_STATE = dtype_of(State)


class Header(NamedTuple):
    """The first fields of State, which can be read without NumPy's overhead."""

    round: int
    outcome: int
    alive: int
    opened: int


_HEADER = struct.Struct("".join(_STATE[field].char for field in Header._fields))


class Move(NamedTuple):
    """Slots and an index into the actor's skills; the target is -1 if the skill takes none."""

    actor: int
    skill: int
    target: int

    @classmethod
    def unpack(cls, code: int) -> "Move":
        return cls(code >> 8, code >> 4 & 15, (code & 15) - 1)

    def pack(self) -> int:
        return self.actor << 8 | self.skill << 4 | self.target + 1


class Position(NamedTuple):
    """Immutable. `view()` gives it in names and numbers."""

    linked: Linked
    data: bytes

    @property
    def record(self) -> Any:
        """The state record, read-only."""
        return np.frombuffer(self.data, _STATE)[0]

    @property
    def header(self) -> Header:
        return Header._make(_HEADER.unpack_from(self.data))

    def view(self) -> Combat:
        return to_view(self.record, self.linked)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position) or self.data != other.data:
            return False
        ours, theirs = self.linked, other.linked
        return ours is theirs or (ours.roster, ours.rules) == (theirs.roster, theirs.rules)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"<Position: round {self.record['round']}, {', '.join(filter(None, self.linked.names))}>"
