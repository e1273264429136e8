"""The state of a combat, and the notes passed around while a move resolves."""

from collections import Counter, deque
from dataclasses import dataclass, field

from aetherjudge.combat.view import Perks

from .tables import BUFFS, DEBUFFS, Action, MinionKind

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
    captured: bool = False
    intents: list = field(default_factory=list)

    @property
    def side(self):
        return ALLIES if self.slot <= AETHERMANCER_SLOT else ENEMIES

    @property
    def alive(self):
        return self.hp > 0

    @property
    def is_monster(self):
        return self.slot != AETHERMANCER_SLOT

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
    it: It = It()
    lineage: frozenset = frozenset()
    """The (holder, trigger) pairs whose resolution led to it."""


@dataclass
class Attack:
    """What an attack has done so far, by victim."""

    hits: Counter = field(default_factory=Counter)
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
    crits: list = field(default_factory=list)
    first_hit_crit: bool = False
    already_hit: list = field(default_factory=list)
    interrupted: bool = False
    killed: bool = False
    retaliatory: bool = False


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
    action_target: Unit | None = None
    queue: deque = field(default_factory=deque)
    lineage: frozenset = frozenset()
    sums: dict = field(default_factory=lambda: {period: Counter() for period in (*PERIODS, "last_round")})
    pending_income: list = field(default_factory=list)
    fired: Counter = field(default_factory=Counter)
    """How often each action, artifact, minion, reset and trait entry took effect."""

    @property
    def aethermancer(self):
        return self.units[AETHERMANCER_SLOT]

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

    def everyone(self, first_side):
        return self.living(first_side) + self.living(1 - first_side)
