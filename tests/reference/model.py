"""The state of a combat, and the notes passed around while a move resolves."""

from collections import Counter, defaultdict, deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

from aetherjudge.aethermancer.combat.view import Perks

from .tables import BUFFS, DEBUFFS, Action, MinionKind, event_names

ALLIES, ENEMIES = 0, 1
AETHERMANCER_SLOT = 3
NO_TARGET = -1
PERIODS = ("action", "turn", "round", "combat")
ONGOING, VICTORY, TIMEOUT, DEFEAT = range(4)


class CombatOver(Exception):
    """Unwinds whatever was resolving when the combat was decided."""


@dataclass(eq=False)
class Skill:
    action: Action
    used: bool = False
    used_this_round: bool = False
    growth: int = 0
    charges: int = 0


@dataclass(eq=False)
class Minion:
    kind: MinionKind
    essence: int
    host: "Unit"


@dataclass
class Poise:
    element: str
    current: int
    max: int


@dataclass
class Intent:
    skill: Skill
    target: "Unit | None"
    purged: bool = False


@dataclass(eq=False, repr=False)
class Unit:
    name: str
    slot: int
    hp: int
    max_hp: int
    form: str = ""
    level: int = 1
    champion: bool = False
    elements: tuple = ()
    types: tuple = ()
    skills: list = field(default_factory=list)
    traits: list = field(default_factory=list)
    perks: Perks = field(default_factory=Perks)
    shield: int = 0
    corruption: int = 0
    statuses: Counter = field(default_factory=Counter)
    status_rounds: dict = field(default_factory=dict)
    minions: list = field(default_factory=list)
    retaliations: list = field(default_factory=list)
    turns_left: int = 0
    reactivated: bool = False
    has_attacked: bool = False
    poise: list = field(default_factory=list)
    stagger: str = "none"
    was_staggered: bool = False
    reset_in: int = 0
    """The round of its last reset."""
    captured: bool = False
    removed: bool = False
    intents: list = field(default_factory=list)

    @cached_property
    def side(self):
        return ALLIES if self.slot <= AETHERMANCER_SLOT else ENEMIES

    @property
    def alive(self):
        return self.hp > 0 and not self.removed

    @property
    def is_monster(self):
        return self.slot != AETHERMANCER_SLOT

    @property
    def can_be_reactivated(self):
        return self.is_monster and not self.turns_left and not self.reactivated and self.stagger == "none"

    @property
    def buffs(self):
        return sum(self.statuses[status] for status in BUFFS)

    @property
    def debuffs(self):
        return sum(self.statuses[status] for status in DEBUFFS)


@dataclass(frozen=True)
class It:
    """The hit, tick, action or Aether behind an event or a modifier."""

    elements: tuple = ()
    hit: int = 0
    crit: bool = False
    forced: bool = False
    terror: bool = False
    sidekick: bool = False
    area: bool = False
    final: bool = False
    wild_paid: bool = False
    direct: bool = False


@dataclass
class Event:
    name: str
    actor: Unit | None = None
    source: Unit | None = None
    target: Unit | None = None
    amount: int = 1
    same: str | None = None
    minion: Minion | None = None
    struck: Unit | None = None
    it: It = It()


@dataclass(frozen=True)
class Cause:
    """What led to the thing now resolving. Whatever that queues inherits it."""

    target: Unit | None = None
    firings: frozenset = frozenset()
    """Pairs of holder and trigger."""
    retaliation: bool = False


@dataclass
class Attack:
    """What an attack has done so far, by victim."""

    victims: list
    hits: int = 0
    dodging: dict = field(default_factory=dict)
    hp_lost: Counter = field(default_factory=Counter)
    absorbed: Counter = field(default_factory=Counter)


@dataclass
class Scene:
    """One run of a list of effects: who performs it, why, and what it has done."""

    user: Unit
    origin: str
    """action, artifact, trait, retaliation, sidekick, minion or reset."""
    target: Unit | None = None
    elements: tuple = ()
    event: Event = field(default_factory=lambda: Event(""))
    it: It = It()
    skill: Skill | None = None
    first_use: bool = False
    minion: Minion | None = None
    each: Unit | None = None
    struck: Unit | None = None
    same: str | None = None
    taken: int = 0
    last_test: bool = True
    crit_chances: list = field(default_factory=list)
    crit_damage: int = 0
    crit_first: bool = False
    poise_bonus: int = 0
    attack: Attack | None = None
    crits: Counter = field(default_factory=Counter)
    first_hit_crit: bool = False
    already_hit: list = field(default_factory=list)
    interrupted: bool = False
    killed: bool = False


@dataclass
class Fight:
    rules: object
    policy: str
    dice: object
    units: dict
    """By slot, in order."""
    round: int = 1
    outcome: int = ONGOING
    pools: tuple = field(default_factory=lambda: (Counter(), Counter()))
    artifact_used: bool = False
    tide: str = "fire"
    initiative: list = field(default_factory=list)
    queue: deque = field(default_factory=deque)
    cause: Cause = Cause()
    sums: dict = field(default_factory=lambda: {period: Counter() for period in (*PERIODS, "last_round")})
    fired: Counter = field(default_factory=Counter)
    """How often each action, artifact, minion, reset and trait entry took effect."""

    @property
    def aethermancer(self):
        return self.units[AETHERMANCER_SLOT]

    @cached_property
    def listeners(self):
        """Pairs of holder and trigger, in answering order, by the actor's side and the event's name."""
        found = defaultdict(list)
        for side in (ALLIES, ENEMIES):
            for holder in sorted(self.units.values(), key=lambda unit: unit.side != side):
                for trigger in (trigger for trait in holder.traits for trigger in trait.triggers):
                    for name in {name for _, watched in trigger.watches for name in event_names(watched)}:
                        found[side, name].append((holder, trigger))
        return found

    @cached_property
    def modifiers(self):
        """Pairs of holder and modifier, by stat."""
        found = defaultdict(list)
        for holder in self.units.values():
            for modifier in (modifier for trait in holder.traits for modifier in trait.modifiers):
                found[modifier.stat].append((holder, modifier))
        return found

    @contextmanager
    def caused_by(self, cause):
        outer, self.cause = self.cause, cause
        yield
        self.cause = outer

    def stop_if_decided(self):
        if self.outcome:
            raise CombatOver

    def living(self, side):
        return [unit for unit in self.units.values() if unit.side == side and unit.alive]

    def monsters(self, side):
        return [unit for unit in self.living(side) if unit.is_monster]

    def friends(self, unit):
        return self.living(unit.side)

    def foes(self, unit):
        return self.living(1 - unit.side)

    def first_foe(self, unit):
        return next(iter(self.foes(unit)), None)

    def everyone(self):
        return [unit for unit in self.units.values() if unit.alive]
