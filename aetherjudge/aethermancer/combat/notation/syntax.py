"""The syntax tree of the effect notation. `combat/setup.py` has the compiled twin of each node."""

from dataclasses import dataclass
from typing import Literal

from aetherjudge.aethermancer.combat.codes import op, term, who


class NotationError(ValueError):
    """Notation that cannot be run. The reader of the table adds the file and the line."""


@dataclass(frozen=True)
class Tally:
    """The summed amount of an event over a period, for each unit."""

    event: int
    period: str


@dataclass(frozen=True)
class Term:
    code: int
    group: int = 0
    argument: int | Tally = 0


Expression = tuple[Term, ...]


def constant(value: int) -> Expression:
    return (Term(term.CONSTANT, argument=value),)


ZERO, ONE = constant(0), constant(1)


@dataclass(frozen=True)
class Selector:
    group: int
    pick: int = who.EVERY
    passes: Expression = ONE
    key: Expression = ZERO


@dataclass(frozen=True)
class Op:
    code: int
    who: Selector | None = None
    times: Expression = ONE
    amount: Expression = ONE
    subject: int = 0
    minion: str | None = None
    elements: int = 0


@dataclass(frozen=True)
class Step:
    ops: tuple[Op, ...]
    guard: int = op.ALWAYS
    value: Expression = ZERO
    who: Selector | None = None


Effects = tuple[Step, ...]
Same = Literal["aether", "status", "minion"]


@dataclass(frozen=True)
class Context:
    """Which of the notation's words have a meaning where a text stands."""

    place: Literal["action", "minion", "trigger", "modifier"] = "action"
    same: Same | None = None
    struck: bool = False
    minion: bool = False
    retaliating: bool = False
    crit_chance: bool = False


@dataclass(frozen=True)
class Modifier:
    scope: Literal["mod", "team_mod", "enemy_mod"]
    stat: int
    value: Expression
    times: Expression = ONE


@dataclass(frozen=True)
class Trigger:
    watches: tuple[tuple[str, int], ...]
    """Pairs of a prefix (`own`, `team`, `enemy` or `any`) and an event."""
    effects: Effects
    passes: Expression = ONE
    same: Same | None = None
    every: int = 0
    every_period: str = "combat"
    limit: int = 0
    limit_period: str = "combat"
    limit_key: str | None = None


@dataclass(frozen=True)
class TraitRules:
    aging: bool = False
    modifiers: tuple[Modifier, ...] = ()
    triggers: tuple[Trigger, ...] = ()


def first_attack(effects: Effects) -> Op | None:
    """The first `dmg` that the effects run themselves, leaving aside a Retaliate that they grant."""
    ops = (item for step in effects if step.guard != op.RETALIATE for item in step.ops)
    return next((item for item in ops if item.code == op.DMG), None)
