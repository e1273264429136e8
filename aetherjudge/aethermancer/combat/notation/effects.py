"""Parsing effects: `guard?op&op;op`."""

import functools
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from aetherjudge.aethermancer.combat.codes import aether, op, status, who
from aetherjudge.aethermancer.combat.notation.expressions import look_up, parse_expression, parse_selector
from aetherjudge.aethermancer.combat.notation.syntax import (
    Context,
    Effects,
    NotationError,
    Op,
    Step,
    constant,
)
from aetherjudge.aethermancer.combat.state import CEILING

# Each op's arguments; one in brackets may be left out.
_ARGUMENTS = {
    "dmg": "times amount who [elements]",
    "hit": "amount who [elements]",
    "splash": "amount who [elements]",
    "heal": "times amount who",
    "shield": "times amount who",
    "break": "amount who",
    "apply": "status amount who",
    "cleanse": "amount who",
    "trigger": "status who",
    "take": "status amount who",
    "pay": "status amount who",
    "deepen": "amount who",
    "uncorrupt": "amount who",
    "maxhp": "amount who",
    "reactivate": "who",
    "summon": "minion amount who",
    "essence": "amount who",
    "sacrifice": "who",
    "on_attack": "who",
    "capture": "who",
    "gen": "kind amount who",
    "purge": "amount [kind]",
    "steal": "amount [kind]",
    "drain": "kind amount",
    "convert": "kind amount",
    "crit_chance": "amount",
    "crit_damage": "amount",
    "crit_first": "",
    "poise_bonus": "amount",
    "grow": "amount",
    "draw": "amount",
}
_OTHER_KINDS = {
    "gen": {"random": aether.RANDOM, "own": aether.OWN},
    "drain": {"any": aether.ANY},
    "convert": {"random": aether.RANDOM},
}
_TICKING = {name: status.CODES[name] for name in ("regeneration", "burn", "poison", "bleed")}
_PLAIN_GUARDS = {
    "else": op.ELSE, "first": op.FIRST, "interrupt": op.INTERRUPT, "kill": op.KILL, "crit": op.CRIT,
    "first_hit_crit": op.FIRST_HIT_CRIT,
}  # fmt: skip
_GUARDS = {"if": op.IF, "chance": op.CHANCE, "repeat": op.REPEAT, "for": op.FOR, "retaliate": op.RETALIATE}

# Our stand-ins for two effects that no source describes in full: the Wish is drawn, not chosen from three,
# and the Tome, whose pool is unknown, does nothing.
_SPECIALS = {
    "special:wish": "draw:4;if(taken==0)?gen:water:1:self&gen:fire:1:self&gen:wind:1:self&gen:earth:1:self;"
    "if(taken==1)?apply:force:2:allies;if(taken==2)?purge:3;if(taken==3)?apply:dodge:3:lowest_ally",
    "special:tome": "draw:1",
}


def element_bits(names: Iterable[str]) -> int:
    return sum(1 << look_up("element", name, aether.CODES) for name in set(names))


@functools.cache
def parse_effects(text: str, context: Context = Context()) -> Effects:  # noqa: B008
    steps: list[Step] = []
    for source in _SPECIALS.get(text, text).split(";"):
        guard, _, body = source.rpartition("?")
        step, inner = _guard(guard.strip(), context)
        if step.guard == op.ELSE and not any(each.guard in (op.IF, op.CHANCE) for each in steps):
            raise NotationError("`else` follows no `if` or `chance`; add one or remove it")
        if step.guard == op.RETALIATE and any(each.guard == op.RETALIATE for each in steps):
            raise NotationError("the effects grant two Retaliates; join their ops with & under one guard")
        if step.guard in (op.REPEAT, op.FOR, op.CRIT) and "cleanse:" in body and inner.same != "status":
            # A cleanse makes `same` a status, which from the second pass on holds for the ops before it too.
            inner = replace(inner, same=None)
        ops = []
        for item in body.split("&"):
            ops.append(_op(item, inner))
            if ops[-1].code == op.CLEANSE:
                inner, context = replace(inner, same="status"), replace(context, same="status")
        steps.append(replace(step, ops=tuple(ops)))
    return tuple(steps)


def _guard(text: str, context: Context) -> tuple[Step, Context]:
    """A step with no ops yet, and the context of its ops."""
    if not text:
        return Step(()), context
    call = re.fullmatch(r"(\w+)\s*\((.*)\)", text)
    if call is None:
        code = look_up("guard", text, _PLAIN_GUARDS)
        return Step((), code), replace(context, struck=True, minion=False) if code == op.CRIT else context
    code = look_up("guard", call[1], _GUARDS)
    if code == op.RETALIATE:
        return Step((), code, who=parse_selector(call[2], context)), Context("trigger", retaliating=True)
    if code == op.FOR:
        return Step((), code, who=parse_selector(call[2], context)), context
    return Step((), code, parse_expression(call[2], context)), context


def _op(text: str, context: Context) -> Op:
    name, *values = (part.strip() for part in text.split(":"))
    roles = look_up("op", name, _ARGUMENTS).split()
    if not sum(role[0] != "[" for role in roles) <= len(values) <= len(roles):
        raise NotationError(f"{text.strip()!r} has {len(values)} arguments; write {':'.join([name, *roles])}")
    fields: dict[str, Any] = {}
    if name in ("dmg", "hit", "splash"):
        fields["elements"] = aether.FRAME_ELEMENTS
    if name in ("purge", "steal"):
        fields["subject"] = aether.ANY
    for role, value in zip(roles, values, strict=False):
        fields |= _argument(name, role.strip("[]"), value, context)
    item = Op(op.CODES[name], **fields)
    if item.who is not None and item.who.group == who.MINION and name != "essence":
        raise NotationError(f"a minion can only receive `essence`, not `{name}`; name its host")
    return item


def _argument(name: str, role: str, value: str, context: Context) -> dict[str, Any]:
    if role in ("times", "amount"):
        everything = value == "all" and name in ("take", "drain", "cleanse")
        return {role: constant(CEILING) if everything else parse_expression(value, context)}
    if role == "who":
        return {"who": parse_selector(value, context)}
    if role == "elements":
        same = value == "same" and context.place == "trigger"
        return {"elements": aether.EVENT_ELEMENTS if same else element_bits(value.split("|"))}
    if role == "minion":
        return (
            {"subject": op.SAME_MINION} if value == "same" and context.same == "minion" else {"minion": value}
        )
    if role == "kind":
        kinds = aether.CODES | _OTHER_KINDS.get(name, {})
        if context.same == "aether":
            kinds["same"] = aether.SAME
        return {"subject": look_up("kind of Aether", value, kinds)}
    statuses = dict(_TICKING if name == "trigger" else status.CODES)
    if name == "apply":
        statuses |= {"affliction": status.AFFLICTION, "buff": status.RANDOM_BUFF}
    if context.same == "status" and name in ("apply", "take"):
        statuses["same"] = status.SAME
    return {"subject": look_up("status", value, statuses)}
