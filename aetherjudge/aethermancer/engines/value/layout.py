"""The records of the value network, and the names of what it reads."""

from typing import Annotated

from aetherjudge.aethermancer.combat.codes import status
from aetherjudge.aethermancer.combat.state import UNITS
from aetherjudge.jit.records import I8, I32, I64, Record

ONE = 1024
"""1.0, in a feature, in a hidden unit and in the value."""
WEIGHT_ONE = 512
LARGEST_FEATURE = 8 * ONE
LARGEST_WEIGHT = 4 * WEIGHT_ONE
"""With LARGEST_FEATURE, it keeps a hidden unit's sum within 32 bits."""
HIDDEN = 32
SIDE = 3

_OF_AN_ALLY = ("alive", "hp", "incoming", "doomed", "punch_share")
_OF_AN_ENEMY = ("alive", "hp", "punch_share", "poise_broken", "loses_turn", "recovering", "damage_over_time")
_OF_A_SIDE = ("hp", "hp_share", "punch", "shield", "essence", "retaliations", "aether", "wild", *status.CODES)

FEATURES = (
    *(f"party_{name}" for name in _OF_A_SIDE),
    *(f"enemies_{name}" for name in _OF_A_SIDE),
    *(f"ally_{place + 1}_{name}" for place in range(SIDE) for name in _OF_AN_ALLY),
    *(f"enemy_{place + 1}_{name}" for place in range(SIDE) for name in _OF_AN_ENEMY),
    *("race", "party_hp_after_intents", "corruption", "usable_aether"),
    *("charges_for_allies", "conditional_charges", "other_charges", "champion", "level", "round"),
)
"""None names a species, an action or a trait. Allies come frailest first, and enemies best target first."""
COUNT = len(FEATURES)


class Outlook(Record):
    """What each unit deals in a round, worked out once for a search."""

    damage: Annotated[list[I32], UNITS]
    hits: Annotated[list[I32], UNITS]
    per_hit: Annotated[list[I32], UNITS]
    """What its perks and traits add to a hit."""


class Net(Record):
    """One hidden layer of rectified units, with the space to run it in."""

    first: Annotated[list[Annotated[list[I32], HIDDEN]], COUNT]
    first_bias: Annotated[list[I32], HIDDEN]
    second: Annotated[list[I32], HIDDEN]
    second_bias: I32
    in_use: I8
    score_share: I64
    """The percentage of the hand-written score that is added to a leaf."""

    outlook: Outlook
    punch: Annotated[list[I32], UNITS]
    incoming: Annotated[list[I32], UNITS]
    order: Annotated[list[I32], SIDE]
    keys: Annotated[list[I64], SIDE]
    filled: I32
    features: Annotated[list[I32], COUNT]
    hidden: Annotated[list[I32], HIDDEN]
