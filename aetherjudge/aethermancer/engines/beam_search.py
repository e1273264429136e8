"""The compiled beam search: its records, the choice of survivors, and the search itself.

An outer beam runs over rounds, and an inner beam over each round's moves. Greedy rollouts (the tail) break
near ties between the best plans.
"""

from typing import Annotated

from aetherjudge.aethermancer.combat.kernels.bits import size
from aetherjudge.aethermancer.combat.kernels.memory import copy, equal
from aetherjudge.aethermancer.combat.kernels.moves import actor_of, list_moves, movers, skill_of
from aetherjudge.aethermancer.combat.kernels.turns import play
from aetherjudge.aethermancer.combat.scratch import MAX_MOVES, Sim
from aetherjudge.aethermancer.combat.setup import OTHER, POISE
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, ENEMY_SIDE, FIRST_ENEMY, UNITS, State
from aetherjudge.aethermancer.engines.score import ScoreSheet, open_sheet, score
from aetherjudge.aethermancer.engines.value.features import Net, survey
from aetherjudge.aethermancer.engines.value.network import learned_score
from aetherjudge.aethermancer.engines.weights import Weights
from aetherjudge.jit.kernels import entry, kernel, kernel_apart, kernel_inline
from aetherjudge.jit.records import I8, I16, I32, I64, Record

MAX_PLAN = 32
MAX_PLANS = 256
MAX_WIDTH = 1024
MAX_TAPER = 8
BUCKETS = 6
OPEN, UNNUMBERED = -2, -1


class BeamNode(Record):
    state: State
    score: I64
    plan: I16
    """The number of the decision that it descends from. OPEN until that is complete, then UNNUMBERED."""
    bucket: I8
    length: I8
    moves: Annotated[list[I16], MAX_PLAN]


class RootPlan(Record):
    """A decision, the state that it reaches, and the best that is known to follow from it."""

    node: BeamNode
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
    sheet: ScoreSheet
    moves: Annotated[list[I16], MAX_MOVES]
    per_bucket: Annotated[list[I32], BUCKETS]
    per_plan: Annotated[list[I32], MAX_PLANS]
    ranking: Annotated[list[I64], MAX_PLANS]
    rollout: State
    tried: State
    best: State
    plans: Annotated[list[RootPlan], MAX_PLANS]


_INDEX_BITS = 20
_LAST_INDEX = (1 << _INDEX_BITS) - 1
_TAKEN = -(1 << 63)
_DIGIT_BITS = 6
_RADIX = 1 << _DIGIT_BITS


@kernel
def sort_key(score: int, index: int) -> int:
    """Greater is better; of equal scores, the earlier."""
    return max(-(1 << 41), min(1 << 41, score)) << _INDEX_BITS | _LAST_INDEX - index


@kernel
def index_of(key: int) -> int:
    return _LAST_INDEX - (key & _LAST_INDEX)


@kernel
def _digit(number: int, shift: int) -> int:
    return (number >> shift) & (_RADIX - 1)


@kernel_apart
def sort_descending(keys: list[I64], count: int) -> None:
    """A radix sort, by how far each score is below the best. It needs `sort_room(count)` places.

    Equal scores keep their order, so the keys must come in the order of their indices.
    """
    highest = lowest = keys[0] >> _INDEX_BITS
    for place in range(count):
        highest, lowest = max(highest, keys[place] >> _INDEX_BITS), min(lowest, keys[place] >> _INDEX_BITS)
    top = highest << _INDEX_BITS | _LAST_INDEX
    source, target, starts = 0, count, 2 * count
    shift = _INDEX_BITS
    while (highest - lowest) >> (shift - _INDEX_BITS):
        for digit in range(_RADIX):
            keys[starts + digit] = 0
        for place in range(source, source + count):
            keys[starts + _digit(top - keys[place], shift)] += 1
        start = target
        for digit in range(_RADIX):
            keys[starts + digit], start = start, start + keys[starts + digit]
        for place in range(source, source + count):
            key = keys[place]
            pile = starts + _digit(top - key, shift)
            free = keys[pile]
            keys[free], keys[pile] = key, free + 1
        source, target, shift = target, source, shift + _DIGIT_BITS
    for place in range(count if source else 0):
        keys[place] = keys[source + place]


def sort_room(count: int) -> int:
    return 2 * count + _RADIX


@kernel
def _is_duplicate(node: BeamNode, survivors: list[BeamNode], count: int) -> bool:
    # Equal states have equal scores, so few are compared in full, and no hash is needed.
    for index in range(count):
        if survivors[index].score == node.score and equal(survivors[index].state, node.state):
            return True
    return False


@kernel
def _number_plan(search: Search, node: BeamNode) -> None:
    for number in range(search.plan_count):
        known = search.plans[number].node
        if known.score == node.score and equal(known.state, node.state):
            node.plan = number
            return
    if search.plan_count < MAX_PLANS:
        node.plan = search.plan_count
        plan = search.plans[search.plan_count]
        copy(plan.node, node)
        plan.depth, plan.leaf_score = 0, node.score
        search.plan_count += 1


@kernel
def select_survivors(
    search: Search, nodes: list[BeamNode], count: int, keys: list[I64], survivors: list[BeamNode], width: int
) -> int:
    """Copy the best nodes to `survivors`, and return their number.

    First each bucket takes its sixth of the width; then the best of the rest, no decision taking more than
    its share; then the best of what is left.
    """
    for index in range(count):
        keys[index] = sort_key(nodes[index].score, index)
    sort_descending(keys, count)
    for bucket in range(BUCKETS):
        search.per_bucket[bucket] = 0
    for number in range(search.plan_count):
        search.per_plan[number] = 0
    share = max(1, width * search.plan_share // 100)
    kept = 0
    for sweep in range(0 if search.diversity else 1, 3):
        for rank in range(count):
            if kept == width:
                break
            if keys[rank] == _TAKEN:
                continue
            node = nodes[index_of(keys[rank])]
            if sweep == 0 and search.per_bucket[node.bucket] >= width // BUCKETS:
                continue
            if sweep < 2 and node.plan >= 0 and search.per_plan[node.plan] >= share:
                continue
            keys[rank] = _TAKEN
            if search.deduplicate and _is_duplicate(node, survivors, kept):
                continue
            copy(survivors[kept], node)
            kept += 1
            search.per_bucket[node.bucket] += 1
            if node.plan >= 0:
                search.per_plan[node.plan] += 1
    for index in range(kept):
        if survivors[index].plan == UNNUMBERED:
            _number_plan(search, survivors[index])
    return kept


@kernel
def _options(s: State, sim: Sim, search: Search) -> int:
    """List the moves to try in `search.moves`, and return their number."""
    count = 0
    for index in range(list_moves(s, sim)):
        if search.artifacts or actor_of(sim.moves[index]) != AETHERMANCER_SLOT:
            search.moves[count] = sim.moves[index]
            count += 1
    return count


@kernel
def _bucket(before: State, after: State, sim: Sim, move: int) -> int:
    for slot in range(FIRST_ENEMY, UNITS):
        if after.units[slot].stagger and not before.units[slot].stagger:
            return POISE
    return sim.setup.kits[actor_of(move)].skills[skill_of(move)].purpose


@kernel_inline
def _grow(parent: BeamNode, child: BeamNode, sim: Sim, search: Search, move: int) -> bool:
    """Make `child` from a move. Returns whether that ended the round."""
    copy(child, parent)
    before, after = parent.state, child.state
    play(after, sim, move)
    search.steps += 1
    finished = after.outcome != 0 or after.round != before.round
    child.score = score(after, sim, search.weights, search.sheet, finished)
    if finished and search.net.in_use:
        child.score = learned_score(after, sim, search.net, child.score)
    if parent.bucket == OTHER or not search.lineage:
        child.bucket = _bucket(before, after, sim, move)
    if parent.plan == OPEN:
        child.moves[child.length] = move
        child.length += 1
        if finished or (before.opened ^ after.opened) & ENEMY_SIDE or child.length == MAX_PLAN:
            child.plan = UNNUMBERED
    return finished


@kernel
def _search_round(
    sim: Sim,
    search: Search,
    beam: list[BeamNode],
    count: int,
    children: list[BeamNode],
    finished: list[BeamNode],
    keys: list[I64],
    width: int,
) -> int:
    """Play one round on from each node of the beam, and leave the survivors in its place."""
    done = level = 0
    while count:
        born = 0
        for index in range(count):
            parent = beam[index]
            if parent.state.outcome:
                copy(finished[done], parent)
                done += 1
            last_to_move = size(movers(parent.state)) == 1
            for option in range(_options(parent.state, sim, search)):
                move = search.moves[option]
                # A child is made where it is likely to belong, which spares a second copy.
                likely_ends = last_to_move and actor_of(move) != AETHERMANCER_SLOT
                child = finished[done] if likely_ends else children[born]
                ends = _grow(parent, child, sim, search, move)
                if ends != likely_ends:
                    copy(finished[done] if ends else children[born], child)
                done, born = done + ends, born + (not ends)
        if done + len(beam) * MAX_MOVES > len(finished):
            done = select_survivors(search, finished, done, keys, beam, width)
            for index in range(done):
                copy(finished[index], beam[index])
        count = select_survivors(
            search, children, born, keys, beam, search.inner_widths[min(level, MAX_TAPER - 1)]
        )
        level += 1
    return select_survivors(search, finished, done, keys, beam, width)


@kernel
def _roll_out(leaf: State, sim: Sim, search: Search) -> int:
    """The score after further rounds in which each move is the one that scores best at once."""
    s = search.rollout
    copy(s, leaf)
    while not s.outcome and s.round < leaf.round + search.tail_rounds:
        best = 0
        for option in range(_options(s, sim, search)):
            copy(search.tried, s)
            play(search.tried, sim, search.moves[option])
            search.steps += 1
            value = score(search.tried, sim, search.weights, search.sheet, search.tried.round != s.round)
            if option == 0 or value > best:
                best = value
                copy(search.best, search.tried)
        copy(s, search.best)
    return score(s, sim, search.weights, search.sheet, True)


@kernel
def _rank(sim: Sim, search: Search, beam: list[BeamNode], keys: list[I64], depth: int) -> int:
    """Order the decisions in `search.ranking`: those that lasted longest first, each by its best leaf."""
    ranked = contenders = 0
    for lasted in range(depth, -1, -1):
        count = 0
        for number in range(search.plan_count):
            if search.plans[number].depth == lasted:
                keys[count] = sort_key(search.plans[number].leaf_score, number)
                count += 1
        sort_descending(keys, count)
        for place in range(count):
            plan = search.plans[index_of(keys[place])]
            if ranked:
                # A score from a shallower round is not comparable, and must not outrank a deeper one.
                plan.leaf_score = min(plan.leaf_score, search.plans[search.ranking[ranked - 1]].leaf_score)
            plan.score = plan.leaf_score
            search.ranking[ranked] = index_of(keys[place])
            ranked += 1
        if lasted == depth:
            contenders = min(count, search.tail_leaves)

    if contenders < 2 or not search.tail_rounds:
        return ranked
    if search.plans[search.ranking[0]].score - search.plans[search.ranking[1]].score > search.tail_margin:
        return ranked
    search.tail_used = 1
    for place in range(contenders):
        plan = search.plans[search.ranking[place]]
        terminal = _roll_out(beam[plan.leaf].state, sim, search)
        plan.score = (search.leaf_share * plan.leaf_score + (100 - search.leaf_share) * terminal) // 100
        keys[place] = sort_key(plan.score, place)
    sort_descending(keys, contenders)
    for place in range(contenders):
        keys[place] = search.ranking[index_of(keys[place])]
    for place in range(ranked):
        if place < contenders:
            search.ranking[place] = keys[place]
        else:
            plan = search.plans[search.ranking[place]]
            plan.score = min(plan.score, search.plans[search.ranking[place - 1]].score)
    return ranked


@entry
def beam_search(
    states: list[State],
    sims: list[Sim],
    searches: list[Search],
    beam: list[BeamNode],
    children: list[BeamNode],
    finished: list[BeamNode],
    keys: list[I64],
) -> int:
    """Returns the number of distinct decisions ranked."""
    sim, search, root = sims[0], searches[0], beam[0]
    search.steps = search.plan_count = search.tail_used = 0
    copy(root.state, states[0])
    open_sheet(sim, search.weights, search.sheet)
    if search.net.in_use:
        survey(root.state, sim, search.net)
    root.score, root.plan, root.bucket, root.length = 0, OPEN, OTHER, 0
    count = 1
    for depth in range(1, search.lookahead + 1):
        width = search.widths[min(depth, MAX_TAPER) - 1]
        count = _search_round(sim, search, beam, count, children, finished, keys, width)
        for index in range(count):
            if beam[index].plan >= 0:
                plan = search.plans[beam[index].plan]
                if plan.depth < depth or beam[index].score > plan.leaf_score:
                    plan.depth, plan.leaf, plan.leaf_score = depth, index, beam[index].score
    return _rank(sim, search, beam, keys, search.lookahead)
