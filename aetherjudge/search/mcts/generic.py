"""Driving the compiled tree from Python, for any game, value and prior."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from aetherjudge.jit.kernels import entry
from aetherjudge.jit.records import dtype_of
from aetherjudge.search.mcts.tree import NONE, Edge, Node, Tree, add_node, back_up, choose, descend

StateT = TypeVar("StateT")

_ADD, _DESCEND, _BACK_UP, _CHOOSE = range(4)


@entry
def tree_step(
    trees: list[Tree], nodes: list[Node], edges: list[Edge], step: int, edge: int, value: float, moves: int
) -> int:
    if step == _ADD:
        return add_node(trees[0], nodes, edges, edge, value, moves)
    if step == _DESCEND:
        return descend(trees[0], nodes, edges)
    if step == _CHOOSE:
        return choose(nodes, edges)
    back_up(nodes, edges, edge)
    return NONE


@dataclass(frozen=True)
class Found:
    move: int
    """An index into the root's moves, as the lists below are."""
    visits: list[int]
    policy: list[float]
    value: float


def search(
    root: StateT,
    evaluate: Callable[[StateT], tuple[float, Sequence[float]]],
    step: Callable[[StateT, int], tuple[StateT, float]],
    noise: Sequence[float],
    simulations: int,
    most_considered: int = 16,
) -> Found:
    """`evaluate` gives a value and each move's logit, none if terminal; `step`, a state and a reward."""
    trees: Any = np.array([(simulations, most_considered, 0, 0)], dtype_of(Tree))
    nodes: Any = np.zeros(simulations + 1, dtype_of(Node))
    edges: Any = np.zeros(0, dtype_of(Edge))
    states: list[StateT] = []

    def run(action: int, edge: int = NONE, value: float = 0.0, moves: int = 0) -> int:
        return tree_step(trees, nodes, edges, action, edge, float(value), moves)

    def add(state: StateT, parent_edge: int) -> None:
        nonlocal edges
        value, logits = evaluate(state)
        start = int(trees["edge_count"][0])
        if start + len(logits) > len(edges):
            edges = np.resize(edges, 2 * (start + len(logits)))
        run(_ADD, parent_edge, value, len(logits))
        edges["logit"][start : start + len(logits)] = logits
        edges["move"][start : start + len(logits)] = range(len(logits))
        states.append(state)

    add(root, NONE)
    width = int(nodes["end"][0])
    edges["noise"][:width] = noise
    for _ in range(simulations):
        last = run(_DESCEND)
        if edges["child"][last] == NONE:
            state, edges["reward"][last] = step(states[edges["parent"][last]], int(edges["move"][last]))
            add(state, last)
        run(_BACK_UP, last)
    move = run(_CHOOSE)
    return Found(
        move, edges["visits"][:width].tolist(), edges["policy"][:width].tolist(), float(nodes["mean"][0])
    )
