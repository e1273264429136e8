"""Choosing which nodes survive."""

from aetherjudge.aethermancer.combat.kernels.memory import copy, equal
from aetherjudge.aethermancer.engines.beam.layout import BUCKETS, MAX_PLANS, UNNUMBERED, Node, Search
from aetherjudge.jit.kernels import kernel
from aetherjudge.jit.records import I64

_INDEX_BITS = 20
_LAST_INDEX = (1 << _INDEX_BITS) - 1
_TAKEN = -(1 << 63)


@kernel
def sort_key(score: int, index: int) -> int:
    """Greater is better; of equal scores, the earlier."""
    return max(-(1 << 41), min(1 << 41, score)) << _INDEX_BITS | _LAST_INDEX - index


@kernel
def index_of(key: int) -> int:
    return _LAST_INDEX - (key & _LAST_INDEX)


@kernel
def sort_descending(keys: list[I64], count: int) -> None:
    """A merge sort with no branch on the keys. It needs `count` + 1 places after them."""
    source, target, run = 0, count, 1
    while run < count:
        for start in range(0, count, 2 * run):
            left = source + start
            right = left_end = source + min(start + run, count)
            right_end = source + min(start + 2 * run, count)
            for place in range(target + start, target + right_end - source):
                ours, theirs = keys[left], keys[right]
                ours, theirs = ours if left < left_end else _TAKEN, theirs if right < right_end else _TAKEN
                keys[place] = max(ours, theirs)
                left += ours > theirs
                right += ours <= theirs
        source, target, run = target, source, 2 * run
    for place in range(count if source else 0):
        keys[place] = keys[source + place]


@kernel
def _is_duplicate(node: Node, survivors: list[Node], count: int) -> bool:
    # Equal states have equal scores, so few are compared in full, and no hash is needed.
    for index in range(count):
        if survivors[index].score == node.score and equal(survivors[index].state, node.state):
            return True
    return False


@kernel
def _number_plan(search: Search, node: Node) -> None:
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
    search: Search, nodes: list[Node], count: int, keys: list[I64], survivors: list[Node], width: int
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
