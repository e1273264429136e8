"""The layout of what never changes in one combat: its rules, its kits and their compiled programs."""

from typing import Annotated

from aetherjudge.aethermancer.combat.codes import aether, event, stat
from aetherjudge.aethermancer.combat.state import MAX_POISE_BARS, MAX_SKILLS, UNITS
from aetherjudge.jit.records import I8, I16, I32, I64, Record

MAX_TRIGGERS = 63
"""One bit each in an event's ancestry."""
MAX_MODIFIERS = 256

ATTACK, SUPPORT, DEDICATED_SUPPORT = range(3)
NO_TARGET, ONE_ENEMY, ONE_ALLY = range(3)
ACTION_PERIOD, TURN_PERIOD, ROUND_PERIOD, COMBAT_PERIOD = range(4)
NO_KEY, BY_ACTOR, BY_SOURCE, BY_SAME = range(4)
DAMAGE, SUSTAIN, POISE, PREPARE, SUMMON, OTHER = range(6)
"""What a skill is for."""


class Rules(Record):
    """`Ruleset`, field for field."""

    initiative: I32
    status_rounds: I32
    capture_corruption_percent: I32
    aethermancer_hp: I32
    round_cap: I32
    enemy_hp_percent: I32
    enemy_poise_percent: I32
    dearest_action_first: I32
    minions_act_after_host: I32
    minion_essence_cost: I32
    minion_limit: I32
    basic_attack_has_elements: I32
    stagger_lingers: I32
    one_free_action_per_monster: I32
    capture_removes_enemy: I32
    income_follows_need: I32
    terror_before_crit: I32
    stagger_rounds_up: I32
    affliction_pool: I32
    aging_rate: I32
    shield_absorbs_burn: I32
    kill_interrupts: I32
    shielded_damage_corrupts: I32
    shields_expire: I32
    crit_percent: I32
    stagger_percent: I32
    weakness_reduction: I32
    regeneration_heal: I32
    sidekick_damage: I32
    poison_decay: I32
    burn_decay: I32
    bleed_damage: I32
    terror_kept_percent: I32
    dodge_every: I32
    power_damage: I32
    reset_round: I32
    corruption_cap_percent: I32


class Term(Record):
    code: I8
    group: I8
    named: I8
    """If the group is one unit that the frame names, the offset of that name in it; otherwise 0."""
    is_test: I8
    """The value of this variable is replaced by whether it is from `least` to `most`."""
    argument: I32
    least: I32
    most: I32


class Expression(Record):
    """A run of terms; with none, the constant, which is otherwise 0."""

    start: I16
    end: I16
    constant: I32


class Selector(Record):
    group: I8
    named: I8
    """As in `Term`."""
    pick: I8
    passes: Expression
    key: Expression


class Op(Record):
    code: I8
    subject: I8
    """The status, kind of Aether or minion."""
    elements: I8
    required: I8
    """The action is illegal unless this op can be carried out."""
    who: I16
    times: Expression
    amount: Expression


class Step(Record):
    guard: I8
    who: I16
    grants: I16
    start: I16
    end: I16
    value: Expression


class Program(Record):
    start: I16
    end: I16
    aim: I16
    """The recipients of its first `dmg`, or -1 if it is no attack."""
    elements: I8


class Skill(Record):
    program: I16
    cost: Annotated[list[I8], aether.COUNT]
    cost_elements: I8
    """The kinds in `cost` other than Wild, as a set."""
    price: I16
    elements: I8
    kind: I8
    free: I8
    aims_at: I8
    playable: I8
    has_requirements: I8
    remembers_use: I8
    script_below_percent: I8
    """An enemy uses it once, when an ally's HP is at or below this; 0 if it has no such condition."""
    purpose: I8
    area: I8
    hits: I16
    damage: I16
    """With `hits`, the constant part of its first `dmg`: enough for a forecast."""


class Kit(Record):
    elements: I8
    level: I8
    champion: I8
    speed: I16
    reset: I16
    playable: I16
    """The skills with `playable`, as a set."""
    free: I16
    """The skills with `free`, as a set. No artifact is."""
    skill_count: I8
    skills: Annotated[list[Skill], MAX_SKILLS]
    dearest_first: Annotated[list[I8], MAX_SKILLS]
    largest_cost: Annotated[list[I8], aether.COUNT]
    poise_count: I8
    poise_max: Annotated[list[I16], MAX_POISE_BARS]
    poise_elements: Annotated[list[I8], MAX_POISE_BARS]


class MinionKind(Record):
    program: I16
    health: I16


class Modifier(Record):
    holder: I8
    minion: I8
    """If not -1, it counts once for each minion of this kind on the holder."""
    value: Expression
    times: Expression


class Stat(Record):
    """What modifies one stat of one unit: a sum that holds while it lives, and a run of `Setup.covering`."""

    fixed: I32
    start: I16
    end: I16


class Trigger(Record):
    holder: I8
    key: I8
    program: I16
    every: I16
    sum_counter: I16
    limit: I16
    limit_counter: I16
    needs: I16
    """It fires only for an event with one of these flags."""
    passes: Expression


class Carry(Record):
    """A tally of this round, and the one that holds it for the next."""

    present: I16
    last: I16


class Setup(Record):
    rules: Rules
    kits: Annotated[list[Kit], UNITS]
    heard: Annotated[list[Annotated[list[I16], UNITS]], event.FIRST_NOTE]
    """For an event and its actor, the flags of which it must have one to be worth queueing."""
    listeners: Annotated[list[Annotated[list[I64], UNITS]], event.FIRST_JOB]
    """For an event and its actor, one bit for each trigger that watches it."""
    tallied: Annotated[list[I8], event.FIRST_JOB]
    """For an event, one bit for each period in which it is counted."""
    triggers_of: Annotated[list[I64], 2]
    tallies: Annotated[list[Annotated[list[I16], 4]], event.FIRST_JOB]
    """For an event and a period, the first of one counter per unit."""
    period_end: Annotated[list[I16], 4]
    carry_count: I16
    minion_kind_count: I16
    sidekick: I16
    reads_crit_chance: I8
    reads_tide: I8
    aging: I8
    """The units that gain Age."""
    modified: Annotated[list[I64], UNITS]
    """For a unit, one bit for each stat that anything modifies."""
    stats: Annotated[list[Annotated[list[Stat], stat.COUNT]], UNITS]
    covering: Annotated[list[I16], 4 * MAX_MODIFIERS]
    """Indices of modifiers, in one run for each unit's each stat. A modifier covers at most one side."""
    carries: Annotated[list[Carry], 8]
    minion_kinds: Annotated[list[MinionKind], 32]
    modifiers: Annotated[list[Modifier], MAX_MODIFIERS]
    triggers: Annotated[list[Trigger], MAX_TRIGGERS]
    programs: Annotated[list[Program], 127]
    steps: Annotated[list[Step], 512]
    ops: Annotated[list[Op], 512]
    selectors: Annotated[list[Selector], 128]
    terms: Annotated[list[Term], 1024]
