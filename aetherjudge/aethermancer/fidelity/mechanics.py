"""Name the game's mechanics, and tell which a replay exercised or a combat can involve."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.codes import event, flag, op, status
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, FIRST_ENEMY, NOBODY, UNITS

_STATUSES = list(status.CODES)
_TICKING = ("burn", "poison", "bleed")
MECHANICS = (
    "damage", "crit", "evasion", "healing", "shield", "shield expiry", *_STATUSES,
    *(f"{name} against shield" for name in _TICKING),
    "retaliate", "poise", "stagger", "reset", "corruption", "income", "aether cost", "purge", "minions",
    "artifacts", "capture",
)  # fmt: skip
"""Each action and trait is a mechanic too, named as in `action Ignite` and `trait Wholesome`."""

TOLERANCES = {"stagger": 1, "bleed": 1}
"""The game counts in whole numbers, so there is none, but where the way that it rounds is not known."""

Touch = tuple[int, str]
"""A unit's slot, or NOBODY, and a field."""

_FIELDS = {
    event.HEALING: ("healing", ("hp",)),
    event.SHIELD: ("shield", ("shield", "hp")),
    event.EVADE: ("evasion", ("hp", "shield")),
    event.POISE_LOST: ("poise", ("poise", "staggered")),
    event.STAGGERED: ("stagger", ("staggered",)),
    event.CORRUPTED: ("corruption", ("corruption",)),
    event.CAPTURED: ("capture", ("captured", "alive")),
    event.SUMMON: ("minions", ("minions", "max_hp")),
    event.MINION_ACTS: ("minions", ("minions",)),
    event.RESETS: ("reset", ("poise", "staggered")),
}
_POOL_MECHANICS = {
    event.AETHER_MADE: "income",
    event.AETHER_SPENT: "aether cost",
    event.AETHER_DENIED: "purge",
}


class _Reader:
    """Follows a log, keeping just enough of the state to say what bore on each hit."""

    def __init__(self, start: Position, content: Content) -> None:
        units = start.record["units"]
        self.touched: defaultdict[str, set[Touch]] = defaultdict(set)
        self._linked = start.linked
        self._stacks = units["stacks"].tolist()
        self._staggered = [bool(each) for each in units["stagger"]]
        self._shielded = [bool(each) for each in units["shield"]]
        modifying = {name for name, trait in content.traits.items() if trait.parsed.modifiers}
        self._modifiers = [
            [f"trait {name}" for name in (each.traits if each else ()) if name in modifying]
            for each in start.linked.roster.monsters
        ]
        self._content = content
        self._action: list[str] = []
        self._answer: list[str] = []
        self._just_spent: set[tuple[int, int]] = set()

    def read(self, line: dict[str, int], following: list[dict[str, int]]) -> None:
        kind, actor = line["kind"], line["actor"]
        if kind == event.DAMAGED:
            self._damage(line, following)
        elif event.GAINED <= kind < event.TICK:
            code, gained = (kind - event.GAINED) % status.COUNT, kind < event.USED
            self._stacks[actor][code] += line["amount"] if gained else -line["amount"]
            self._just_spent |= set() if gained else {(actor, code)}
            self._touch([_STATUSES[code]], actor, [_STATUSES[code]], caused=gained)
        elif event.TICK <= kind < event.FIRST_JOB:
            name = _STATUSES[kind - event.TICK]
            self._touch([name], actor, [name, "hp"], caused=False)
        elif kind in _POOL_MECHANICS:
            self._touch([_POOL_MECHANICS[kind]], NOBODY, ["aether"])
        elif kind == event.CLEANSED:
            self._touch([], actor, _STATUSES[status.FIRST_DEBUFF :])
        self._follow_cause(line)
        if kind in _FIELDS:
            mechanic, fields = _FIELDS[kind]
            dodged = kind == event.EVADE and (actor, status.DODGE) in self._just_spent
            self._touch(["dodge" if dodged else mechanic], actor, fields)

    def _follow_cause(self, line: dict[str, int]) -> None:
        kind, actor = line["kind"], line["actor"]
        if kind == event.USES:
            name = self._linked.skills[actor][line["same"]].name
            self._begin([f"action {name}"] + (["artifacts"] if actor == AETHERMANCER_SLOT else []))
            self._touch([], NOBODY, ["charges"])
        elif kind == event.FOLLOWS_UP:
            self._begin(["sidekick"])
        elif kind == event.MINION_ACTS:
            self._begin(["minions"])
        elif kind == event.RESETS:
            self._begin(["reset"])
            self._staggered[actor] = False
        elif kind == event.TRIGGERS:
            name = self._linked.program_names[line["same"]]
            self._answer = (
                [f"trait {name}"] if name in self._content.traits else ["retaliate", f"action {name}"]
            )
        elif kind == event.ROUND:
            self._begin([])
            for slot in range(UNITS):
                if self._shielded[slot]:
                    self._touch(["shield expiry"], slot, ["shield", "hp"], caused=False)
        elif kind == event.STAGGERED:
            self._staggered[actor] = True
        elif kind == event.SHIELD:
            self._shielded[actor] = True

    def _begin(self, causes: list[str]) -> None:
        self._action, self._answer, self._just_spent = causes, [], set()

    def _damage(self, line: dict[str, int], following: list[dict[str, int]]) -> None:
        victim, source, it = line["actor"], line["source"], line["it"]
        mechanics = (["shield"] if line["program"] else []) + (["stagger"] if self._staggered[victim] else [])
        if source == NOBODY:
            ticks = (
                each["kind"] - event.TICK
                for each in following
                if event.TICK <= each["kind"] < event.FIRST_JOB
            )
            name = _STATUSES[next(ticks, status.POISON)]
            mechanics += [name, f"{name} against shield"] if line["program"] else [name]
        else:
            mechanics += ["damage", *self._modifiers[source], *self._modifiers[victim]]
        if it >> flag.HIT_SHIFT:
            mechanics += ["crit"] if it & flag.CRIT else []
            mechanics += ["terror"] if it & flag.TERROR else []
            mechanics += [
                name
                for name in ("power", "temp_power", "glory")
                if self._stacks[source][status.CODES[name]] > 0
            ]
            spent = ((source, "force"), (source, "weakness"), (victim, "dodge"), (victim, "redirect"))
            mechanics += [name for slot, name in spent if (slot, status.CODES[name]) in self._just_spent]
            if victim < FIRST_ENEMY <= source:
                self._touch(["corruption"], victim, ["corruption"], caused=False)
        self._touch(mechanics, victim, ["hp", "shield", "alive"], caused=source != NOBODY)
        if victim >= FIRST_ENEMY:
            self._touch(["poise"], victim, ["poise", "staggered"], caused=source != NOBODY)

    def _touch(self, mechanics: Iterable[str], slot: int, fields: Iterable[str], caused: bool = True) -> None:
        touches = [(slot, field) for field in fields]
        for mechanic in (*mechanics, *(self._action + self._answer if caused else ())):
            self.touched[mechanic].update(touches)


def exercised(start: Position, logs: Iterable[Any], content: Content) -> dict[str, set[Touch]]:
    """Each mechanic that took part in a replay, with the figures that it bore on directly."""
    reader = _Reader(start, content)
    lines = [dict(zip(log.dtype.names, line, strict=True)) for log in logs for line in log.tolist()]
    for place, line in enumerate(lines):
        reader.read(line, lines[place + 1 :] if line["kind"] == event.DAMAGED else [])
    return dict(reader.touched)


def can_involve(position: Position, mechanic: str) -> bool:
    """Whether a mechanic can come into play from a position. Where that is not plain, it can."""
    linked, units = position.linked, position.record["units"]
    setup = linked.record
    ops = setup["ops"]
    kind, _, name = mechanic.partition(" ")
    if kind == "action":
        return any(skill.name == name for skills in linked.skills for skill in skills)
    if kind == "trait":
        return any(monster and name in monster.traits for monster in linked.roster.monsters)
    if kind in status.CODES:
        code = status.CODES[kind]
        applied = set(ops["subject"][ops["code"] == op.APPLY].tolist())
        drawn = int(setup["rules"]["affliction_pool"]) * (status.AFFLICTION in applied)
        drawn |= status.RANDOM_BUFFS * (status.RANDOM_BUFF in applied)
        aging = code == status.AGE and setup["aging"]
        return bool(code in applied or drawn >> code & 1 or aging or units["stacks"][:, code].any())
    codes = {"minions": (op.SUMMON,), "purge": (op.PURGE, op.STEAL), "capture": (op.CAPTURE,)}.get(mechanic)
    if codes is None:
        return True
    return bool(np.isin(ops["code"], codes).any() or (mechanic == "minions" and linked.minion_names))
