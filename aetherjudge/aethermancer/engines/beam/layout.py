"""The records of a beam search."""

from typing import Annotated

from aetherjudge.aethermancer.combat.scratch import MAX_MOVES
from aetherjudge.aethermancer.combat.state import State
from aetherjudge.aethermancer.engines.scoring.score import Terms
from aetherjudge.aethermancer.engines.scoring.weights import Weights
from aetherjudge.aethermancer.engines.value.layout import Net
from aetherjudge.jit.records import I8, I16, I32, I64, Record

MAX_PLAN = 32
MAX_PLANS = 256
MAX_WIDTH = 1024
MAX_TAPER = 8
BUCKETS = 6
OPEN, UNNUMBERED = -2, -1


class Node(Record):
    state: State
    score: I64
    plan: I16
    """The number of the decision that it descends from. OPEN until that is complete, then UNNUMBERED."""
    bucket: I8
    length: I8
    moves: Annotated[list[I16], MAX_PLAN]


class Plan(Record):
    """A decision, the state that it reaches, and the best that is known to follow from it."""

    node: Node
    depth: I32
    leaf: I32
    leaf_score: I64
    score: I64


class Search(Record):
    weights: Weights
    lookahead: I32
    widths: Annotated[list[I32], MAX_TAPER]
    inner_widths: Annotated[list[I32], MAX_TAPER]
    diversity: I8
    lineage: I8
    deduplicate: I8
    artifacts: I8
    plan_share: I32
    tail_leaves: I32
    tail_rounds: I32
    tail_margin: I64
    leaf_share: I32
    net: Net

    steps: I64
    tail_used: I8
    plan_count: I32
    terms: Terms
    moves: Annotated[list[I16], MAX_MOVES]
    per_bucket: Annotated[list[I32], BUCKETS]
    per_plan: Annotated[list[I32], MAX_PLANS]
    ranking: Annotated[list[I64], MAX_PLANS]
    rollout: State
    tried: State
    best: State
    plans: Annotated[list[Plan], MAX_PLANS]
