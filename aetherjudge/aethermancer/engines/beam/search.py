"""The search: a beam over rounds, an inner beam over each round's moves, and a rollout tail."""

from aetherjudge.aethermancer.combat.kernels.memory import copy
from aetherjudge.aethermancer.combat.kernels.moves import actor_of, list_moves, skill_of
from aetherjudge.aethermancer.combat.kernels.turns import play
from aetherjudge.aethermancer.combat.scratch import MAX_MOVES, Sim
from aetherjudge.aethermancer.combat.setup import OTHER, POISE
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, ENEMY_SIDE, FIRST_ENEMY, UNITS, State
from aetherjudge.aethermancer.engines.beam.layout import MAX_PLAN, MAX_TAPER, OPEN, UNNUMBERED, Node, Search
from aetherjudge.aethermancer.engines.beam.selection import (
    index_of,
    select_survivors,
    sort_descending,
    sort_key,
)
from aetherjudge.aethermancer.engines.scoring.score import score
from aetherjudge.aethermancer.engines.value.features import survey
from aetherjudge.aethermancer.engines.value.network import learned_score
from aetherjudge.jit.kernels import entry, kernel
from aetherjudge.jit.records import I64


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


@kernel
def _grow(parent: Node, child: Node, sim: Sim, search: Search, move: int) -> bool:
    """Make `child` from a move. Returns whether that ended the round."""
    copy(child, parent)
    before, after = parent.state, child.state
    play(after, sim, move)
    search.steps += 1
    finished = after.outcome != 0 or after.round != before.round
    child.score = score(after, sim, search.weights, search.terms, finished)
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
    beam: list[Node],
    count: int,
    children: list[Node],
    finished: list[Node],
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
            for option in range(_options(parent.state, sim, search)):
                if _grow(parent, children[born], sim, search, search.moves[option]):
                    copy(finished[done], children[born])
                    done += 1
                else:
                    born += 1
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
            value = score(search.tried, sim, search.weights, search.terms, search.tried.round != s.round)
            if option == 0 or value > best:
                best = value
                copy(search.best, search.tried)
        copy(s, search.best)
    return score(s, sim, search.weights, search.terms, True)


@kernel
def _rank(sim: Sim, search: Search, beam: list[Node], keys: list[I64], depth: int) -> int:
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
    beam: list[Node],
    children: list[Node],
    finished: list[Node],
    keys: list[I64],
) -> int:
    """Returns the number of distinct decisions ranked."""
    sim, search, root = sims[0], searches[0], beam[0]
    search.steps = search.plan_count = search.tail_used = 0
    copy(root.state, states[0])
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
