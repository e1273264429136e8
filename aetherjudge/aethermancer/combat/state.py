"""The layout of a combat's state: all that changes during it, and nothing else."""

from typing import Annotated

from aetherjudge.aethermancer.combat.codes import aether, draw, status
from aetherjudge.jit.records import I8, I16, Record

# Units sit in slots: allies in 0-2, the Aethermancer in 3, enemies in 4-6. A side is `slot >> 2`.
UNITS = 7
AETHERMANCER_SLOT = 3
FIRST_ENEMY = 4
NOBODY = -1
PLAYER, ENEMY = range(2)
PARTY, PLAYER_SIDE, ENEMY_SIDE = 0b000_0111, 0b000_1111, 0b111_0000

MAX_SKILLS = 8
MAX_INTENTS = 4
MAX_MINIONS = 4
MAX_RETALIATIONS = 6
MAX_POISE_BARS = 3
MAX_COUNTERS = 160
MAX_DRAWS = 128
"""A power of two."""
CEILING = 30_000
"""Every count saturates here."""

ONGOING, VICTORY, TIMEOUT, DEFEAT = range(4)
STEADY, RECOVERING, LOSES_TURN = range(3)


class Intent(Record):
    skill: I8
    target: I8
    purged: I8


class Minion(Record):
    kind: I8
    tag: I8
    """Lets a queued event find this minion after others have come or gone. Between moves, its place."""
    essence: I16


class Unit(Record):
    hp: I16
    max_hp: I16
    shield: I16
    corruption: I16
    stacks: Annotated[list[I16], status.COUNT]
    poise: Annotated[list[I16], MAX_POISE_BARS]
    growth: Annotated[list[I16], MAX_SKILLS]
    used: I16
    used_this_round: I16
    minions: Annotated[list[Minion], MAX_MINIONS]
    intents: Annotated[list[Intent], MAX_INTENTS]
    retaliations: Annotated[list[I8], MAX_RETALIATIONS]
    rounds_left: Annotated[list[I8], status.COUNT]
    draws: Annotated[list[I8], draw.COUNT]
    minion_count: I8
    intent_count: I8
    retaliation_count: I8
    turns_left: I8
    reactivated: I8
    has_attacked: I8
    stagger: I8
    was_staggered: I8
    captured: I8


class State(Record):
    round: I16
    outcome: I8
    alive: I8
    opened: I8
    """The units whose turn has begun this round."""
    turn: I8
    """The units whose turn it is."""
    artifact_used: I8
    tide: I8
    pools: Annotated[list[Annotated[list[I16], aether.COUNT]], 2]
    charges: Annotated[list[I8], MAX_SKILLS]
    units: Annotated[list[Unit], UNITS]
    counters: Annotated[list[I16], MAX_COUNTERS]
    """The running sums of traits, shortest period first."""
