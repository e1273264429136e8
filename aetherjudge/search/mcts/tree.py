"""The tree. It knows no game: a driver tells it each new node's value and prior.

One simulation is `descend`, then `add_node` if the edge has no child, then `back_up`.
"""

import math
from typing import Annotated

import numpy as np

from aetherjudge.jit.kernels import kernel
from aetherjudge.jit.records import I32, Record

F64 = Annotated[float, np.float64]

NONE = -1
SCORE_SCALE = 30.0
_VISIT_OFFSET, _VALUE_SCALE = 50.0, 0.1
_EPSILON, _TINY = 1e-8, 2.2250738585072014e-308


class Tree(Record):
    simulations: I32
    most_considered: I32
    node_count: I32
    edge_count: I32


class Node(Record):
    """A node with no edges is terminal."""

    value: F64
    mean: F64
    count: I32
    parent_edge: I32
    start: I32
    end: I32


class Edge(Record):
    logit: F64
    noise: F64
    """Gumbel noise; only the root's edges read it."""
    reward: F64
    prior: F64
    sigma: F64
    policy: F64
    visits: I32
    parent: I32
    child: I32
    move: I32


@kernel
def add_node(
    tree: Tree, nodes: list[Node], edges: list[Edge], parent_edge: int, value: float, moves: int
) -> int:
    """The driver then sets the logit and the move of each of the node's edges."""
    index = tree.node_count
    node = nodes[index]
    node.value, node.mean, node.count, node.parent_edge = value, value, 0, parent_edge
    node.start, node.end = tree.edge_count, tree.edge_count + moves
    tree.node_count, tree.edge_count = index + 1, node.end
    for place in range(node.start, node.end):
        edge = edges[place]
        edge.logit = edge.noise = edge.reward = 0.0
        edge.visits, edge.parent, edge.child = 0, index, NONE
    if parent_edge == NONE:
        node.count = 1
    else:
        edges[parent_edge].child = index
    return index


@kernel
def considered_visits(considered: int, simulations: int, index: int) -> int:
    """Sequential halving: simulation `index` takes a root move that has had this many visits."""
    if considered <= 1:
        return index
    phases = 1
    while 1 << phases < considered:
        phases += 1
    level = 0
    while True:
        sweeps = max(1, simulations // (phases * considered))
        if index < sweeps * considered:
            return level + index // considered
        index, level, considered = index - sweeps * considered, level + sweeps, max(2, considered // 2)


@kernel
def _softmax(node: Node, edges: list[Edge], with_sigma: float) -> None:
    top, total = -math.inf, 0.0
    for place in range(node.start, node.end):
        top = max(top, edges[place].logit + with_sigma * edges[place].sigma)
    for place in range(node.start, node.end):
        edge = edges[place]
        edge.policy = math.exp(edge.logit + with_sigma * edge.sigma - top)
        total += edge.policy
    for place in range(node.start, node.end):
        edges[place].policy /= total


@kernel
def _transform(node: Node, nodes: list[Node], edges: list[Edge]) -> int:
    """Set each edge's sigma from the completed Q-values. Returns the most visits of any."""
    if node.count == 1:
        for place in range(node.start, node.end):
            edges[place].sigma = 0.0
        _softmax(node, edges, 0.0)
        for place in range(node.start, node.end):
            edges[place].prior = max(_TINY, edges[place].policy)
        return 0
    most, weighted, weight = 0, 0.0, 0.0
    for place in range(node.start, node.end):
        edge = edges[place]
        if edge.visits:
            edge.sigma = edge.reward + nodes[edge.child].mean
            most, weighted, weight = (
                max(most, edge.visits),
                weighted + edge.prior * edge.sigma,
                weight + edge.prior,
            )
    mixed = (node.value + (node.count - 1) * (weighted / weight)) / node.count
    low, high = math.inf, -math.inf
    for place in range(node.start, node.end):
        edge = edges[place]
        edge.sigma = edge.sigma if edge.visits else mixed
        low, high = min(low, edge.sigma), max(high, edge.sigma)
    for place in range(node.start, node.end):
        edge = edges[place]
        edge.sigma = (_VISIT_OFFSET + most) * _VALUE_SCALE * (edge.sigma - low) / max(high - low, _EPSILON)
    return most


@kernel
def _best_at_root(root: Node, edges: list[Edge], visits: int) -> int:
    best, top = NONE, -math.inf
    for place in range(root.start, root.end):
        edge = edges[place]
        if edge.visits == visits and (best == NONE or edge.noise + edge.logit + edge.sigma > top):
            best, top = place, edge.noise + edge.logit + edge.sigma
    return best


@kernel
def descend(tree: Tree, nodes: list[Node], edges: list[Edge]) -> int:
    """The edge at which the next simulation stops: it has no child, or a terminal one."""
    root = nodes[0]
    _transform(root, nodes, edges)
    considered = min(tree.most_considered, root.end - root.start)
    chosen = _best_at_root(root, edges, considered_visits(considered, tree.simulations, root.count - 1))
    while edges[chosen].child != NONE:
        node = nodes[edges[chosen].child]
        if node.start == node.end:
            break
        _transform(node, nodes, edges)
        _softmax(node, edges, 1.0)
        top = -math.inf
        for place in range(node.start, node.end):
            shortfall = edges[place].policy - edges[place].visits / node.count
            if shortfall > top:
                chosen, top = place, shortfall
    return chosen


@kernel
def back_up(nodes: list[Node], edges: list[Edge], last_edge: int) -> None:
    leaf = nodes[edges[last_edge].child]
    leaf.count += 1
    gain, place = leaf.value, last_edge
    while place != NONE:
        edge = edges[place]
        parent = nodes[edge.parent]
        gain += edge.reward
        parent.mean = (parent.mean * parent.count + gain) / (parent.count + 1)
        parent.count += 1
        edge.visits += 1
        place = parent.parent_edge


@kernel
def choose(nodes: list[Node], edges: list[Edge]) -> int:
    """The best of the most visited root edges. It leaves the improved policy on the root's edges."""
    most = _transform(nodes[0], nodes, edges)
    _softmax(nodes[0], edges, 1.0)
    return _best_at_root(nodes[0], edges, most)
