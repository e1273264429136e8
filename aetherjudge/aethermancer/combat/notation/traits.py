"""Parsing a trait's rules: Aging, modifiers and triggers."""

import functools
import re
from typing import Literal

from aetherjudge.aethermancer.combat.codes import event, stat
from aetherjudge.aethermancer.combat.notation.effects import parse_effects
from aetherjudge.aethermancer.combat.notation.expressions import (
    EVENTS,
    look_up,
    parse_expression,
    parse_period,
)
from aetherjudge.aethermancer.combat.notation.syntax import (
    ONE,
    Context,
    Modifier,
    NotationError,
    Same,
    TraitRules,
    Trigger,
)
from aetherjudge.aethermancer.combat.state import CEILING

_SCOPES: dict[str, Literal["mod", "team_mod", "enemy_mod"]] = {
    "mod": "mod",
    "team_mod": "team_mod",
    "enemy_mod": "enemy_mod",
}
_WATCHABLE = {
    f"{prefix}_{name}": tuple((prefix, code) for code in codes)
    for prefix in ("own", "team", "enemy", "any")
    for name, codes in EVENTS.items()
} | {name: (("team" if code == event.POOL_RISE else "own", code),) for name, code in event.UNPREFIXED.items()}

# A minion's modifier, in the traits' notation. Any other name is a stat of its host.
_MINION_MODIFIERS = {
    f"{kind}_damage": f"mod:damage:{{}}:it.{kind}" for kind in ("fire", "earth", "water", "wind")
} | {
    "sidekick_damage": "mod:damage:{}:it.sidekick",
    "burn_damage": "enemy_mod:burn_effect:{}",
}


@functools.cache
def parse_trait(text: str) -> TraitRules:
    entries = [entry.strip() for entry in text.split("||") if entry.strip()]
    return TraitRules(
        aging="aging" in entries,
        modifiers=tuple(parse_modifier(entry) for entry in entries if entry != "aging" and "=>" not in entry),
        triggers=tuple(_trigger(entry) for entry in entries if "=>" in entry),
    )


@functools.cache
def parse_modifier(text: str) -> Modifier:
    parts = [part.strip() for part in text.split(":")]
    if len(parts) not in (3, 4):
        raise NotationError(f"{text!r} is no rule; write scope:stat:value[:times], or event=>effects")
    which = look_up("stat", parts[1], stat.CODES)
    context = Context("modifier", crit_chance=which == stat.EVASION)
    return Modifier(
        look_up("scope", parts[0], _SCOPES), which, *(parse_expression(p, context) for p in parts[2:])
    )


def parse_minion_modifier(text: str) -> Modifier:
    name, _, value = text.partition(":")
    if not value.isdecimal():
        raise NotationError(f"{text!r} is no modifier; write a name and a whole number, as in evasion:15")
    return parse_modifier(
        _MINION_MODIFIERS[name].format(value) if name in _MINION_MODIFIERS else f"mod:{text}"
    )


def _count(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= CEILING:
        raise NotationError(f"{text!r} is no count; write a whole number from 1 to {CEILING}")
    return int(text)


def _same(code: int) -> Same | None:
    if code in (event.POOL_RISE, event.AETHER_MADE, event.AETHER_SPENT, event.AETHER_DENIED):
        return "aether"
    if code >= event.GAINED:
        return "status"
    return "minion" if code >= event.SUMMON else None


def _trigger(text: str) -> Trigger:
    head, _, effects = text.partition("=>")
    watch, _, limit = (part.strip() for part in head.partition("@"))
    every = re.fullmatch(r"every\(([^,]*),(.*?)(?:,\s*(\w+))?\)", watch)
    parts = re.fullmatch(r"([\w|\s]+)(?:\[(.*)\])?\s*", every[2] if every else watch)
    if parts is None:
        raise NotationError(f"{watch!r} watches no event; write one such as own_attack[filter]")
    watches = tuple(
        pair for name in parts[1].split("|") for pair in look_up("event", name.strip(), _WATCHABLE)
    )
    codes = {code for _, code in watches}
    sames = {_same(code) for code in codes}
    same = sames.pop() if len(sames) == 1 else None
    context = Context("trigger", same, codes == {event.CRIT}, same == "minion", codes == {event.RETALIATE})

    count, period, *key = limit.split("/") if "/" in limit else (limit, "" if limit else "combat")
    keys = {name: name for name in ("actor", "source", *(("same",) if same else ()))}
    return Trigger(
        watches=watches,
        effects=parse_effects(effects, context),
        passes=parse_expression(parts[2], context) if parts[2] else ONE,
        same=same,
        every=_count(every[1]) if every else 0,
        every_period=parse_period(every[3]) if every and every[3] else "combat",
        limit=_count(count) if limit else 0,
        limit_period=parse_period(period),
        limit_key=look_up("key", "/".join(key), keys) if key else None,
    )
