"""The layout of a simulator's working memory: the queue, the running frames, chance and the log."""

from typing import Annotated

from aetherjudge.aethermancer.combat.codes import aether, draw, status
from aetherjudge.aethermancer.combat.setup import Setup
from aetherjudge.aethermancer.combat.state import MAX_DRAWS, UNITS
from aetherjudge.jit.records import I8, I16, I32, I64, Record

MAX_QUEUE = 8192
MAX_LOG = 4096
MAX_ROLLS = 1024
MAX_MOVES = 128
MAX_DEPTH = 32

CHOSEN, FOLLOW_UP, TRIGGERED, BY_MINION, BY_ARTIFACT = range(5)
"""What a frame is running."""
PREDICTED, SCRIPTED = range(2)
"""How enemies choose."""


class Event(Record):
    ancestry: I64
    """The triggers that led to it, none of which may answer it."""
    amount: I32
    it: I32
    kind: I16
    subject: I16
    """The unit struck, the minion's tag, or in the log the HP left."""
    program: I16
    """What a job runs, or in the log the Shield that damage met."""
    actor: I8
    source: I8
    target: I8
    same: I8
    holder: I8
    calm: I8
    """It comes from a retaliation, and so causes none."""


class HitTally(Record):
    """What one attack has done to one target."""

    base: I32
    hits: I32
    crits: I32
    hp_lost: I32
    absorbed: I32
    dodging: I32


class CallFrame(Record):
    """One program being run, and the event that it answers."""

    event: Event
    taken: I32
    it: I32
    crit_odds: I32
    crit_damage: I32
    poise_bonus: I32
    crit_chance: I32
    user: I8
    each: I8
    role: I8
    skill: I8
    elements: I8
    aim: I16
    aimed: I8
    struck: I8
    """The units that `tallies` holds a hit on."""
    already_hit: I8
    failed: I8
    first_use: I8
    crit_first: I8
    first_hit_crit: I8
    interrupted: I8
    killed: I8
    rounds_of_hits: I16
    tallies: Annotated[list[HitTally], UNITS]


class Roll(Record):
    """The first four fields name the roll: the unit's nth draw for that purpose in that round."""

    round: I16
    unit: I8
    purpose: I8
    number: I8
    faces: I8
    result: I8


Draws = Annotated[list[Annotated[list[I8], MAX_DRAWS]], draw.COUNT]


class Sim(Record):
    seed: I64
    mode: I8
    policy: I8
    logging: I8
    taping: I8
    next_tag: I8
    overflowed: I8
    """An event found the queue full. `play` raises, so that no kernel below it has to pass an error on."""
    tail: I32
    log_length: I32
    roll_count: I32
    acting: CallFrame
    waiting: CallFrame
    answering: CallFrame
    watching: CallFrame
    """For triggers' filters. No program runs in it, so all but its event and its user stays clear."""
    probing: CallFrame
    budget: Annotated[list[I32], aether.COUNT]
    drawn: Annotated[list[I32], status.COUNT]
    promised: Annotated[list[I32], UNITS]
    stack: Annotated[list[I64], MAX_DEPTH]
    moves: Annotated[list[I16], MAX_MOVES]
    setup: Setup
    queue: Annotated[list[Event], MAX_QUEUE + 1]
    """The last place takes what overflows, and is never read."""
    log: Annotated[list[Event], MAX_LOG]
    rolls: Annotated[list[Roll], MAX_ROLLS]
    tape: Annotated[list[Annotated[list[Draws], UNITS]], 2]
    """For even and odd rounds, one more than the result that each roll must have; 0 leaves it to the mode."""
