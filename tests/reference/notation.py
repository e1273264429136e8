"""Reads the effect and trait notation of the content tables."""

import re
from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Op:
    name: str
    args: tuple[str, ...]


@dataclass(frozen=True)
class Step:
    guard: str | None
    guard_arg: str | None
    ops: tuple[Op, ...]


@dataclass(frozen=True, eq=False)
class Modifier:
    trait: str
    scope: str
    stat: str
    value: str
    times: str = "1"


@dataclass(frozen=True)
class Limit:
    firings: int
    period: str
    key: str | None


@dataclass(frozen=True, eq=False)
class Trigger:
    trait: str
    watches: tuple[tuple[str, str], ...]
    """Pairs of prefix and event; the prefix is empty for an event that takes none."""
    condition: str | None
    every: int | None
    every_period: str
    limit: Limit | None
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Trait:
    name: str
    aging: bool
    modifiers: tuple[Modifier, ...]
    triggers: tuple[Trigger, ...]


def first_op(steps, name):
    """The first op of that name, leaving out those that the steps hand to a Retaliate."""
    return next(
        (op for step in steps if step.guard != "retaliate" for op in step.ops if op.name == name), None
    )


@cache
def parse_effects(text):
    return tuple(parse_step(step) for step in text.split(";") if step)


def parse_step(text):
    guard, _, ops = text.rpartition("?")
    name, _, argument = guard.partition("(")
    return Step(name or None, argument[:-1] or None, tuple(parse_op(op) for op in ops.split("&")))


def parse_op(text):
    name, *args = text.split(":")
    return Op(name, tuple(args))


def parse_trait(name, rules):
    entries = [entry for entry in rules.split(" || ") if entry]
    modifiers = [Modifier(name, *e.split(":")) for e in entries if e != "aging" and "=>" not in e]
    triggers = [parse_trigger(name, entry) for entry in entries if "=>" in entry]
    return Trait(name, "aging" in entries, tuple(modifiers), tuple(triggers))


def parse_trigger(trait, text):
    head, effects = text.split("=>")
    watch, _, limit = head.partition("@")
    every, every_period = None, "combat"
    if counted := re.fullmatch(r"every\((\d+),(.+?)(?:,(action|turn|round|combat))?\)", watch):
        every, watch, every_period = int(counted[1]), counted[2], counted[3] or "combat"
    events, _, condition = watch.partition("[")
    watches = tuple(parse_event(event) for event in events.split("|"))
    return Trigger(
        trait,
        watches,
        condition[:-1] or None,
        every,
        every_period,
        parse_limit(limit),
        parse_effects(effects),
    )


def parse_event(text):
    prefix, _, event = text.partition("_")
    return (prefix, event) if prefix in ("own", "team", "enemy", "any") else ("", text)


def parse_limit(text):
    if not text:
        return None
    firings, period, *key = text.split("/")
    return Limit(int(firings), period, key[0] if key else None)
