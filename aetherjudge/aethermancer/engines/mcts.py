"""The MCTS loop compiled for Aethermancer, with the beam's score or the learned value at its leaves."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.kernels.bits import has
from aetherjudge.aethermancer.combat.kernels.memory import copy
from aetherjudge.aethermancer.combat.kernels.moves import list_moves
from aetherjudge.aethermancer.combat.kernels.turns import play
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.scratch import MAX_MOVES, Sim
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import AETHERMANCER_SLOT, VICTORY, State
from aetherjudge.aethermancer.engines.score import ScoreSheet, explain, open_sheet, score, score_terms
from aetherjudge.aethermancer.engines.value.features import ONE, Net, survey
from aetherjudge.aethermancer.engines.value.network import value
from aetherjudge.aethermancer.engines.weights import POINT, Weights, resolve_weights
from aetherjudge.jit.kernels import entry, kernel, prepare
from aetherjudge.jit.records import I64, Record, dtype_of
from aetherjudge.search.mcts.tree import (
    F64,
    NONE,
    SCORE_SCALE,
    Edge,
    Node,
    Tree,
    add_node,
    back_up,
    choose,
    descend,
)


class Driver(Record):
    tree: Tree
    weights: Weights
    score_unit: F64
    temperature: F64
    """Of the prior, in points; 0 for a uniform one."""
    net: Net
    steps: I64
    root_score: I64
    sheet: ScoreSheet
    tried: State
    finishing: State
    best: State


@kernel
def _points(s: State, sim: Sim, driver: Driver) -> float:
    """Counted from the root's score, so that the tanh is centred however the fight stands."""
    return (score(s, sim, driver.weights, driver.sheet, False) - driver.root_score) / POINT


@kernel
def _is_opening(s: State) -> bool:
    """Whether no ally has had its turn in this round."""
    opening = True
    for slot in range(AETHERMANCER_SLOT):
        opening &= not has(s.alive, slot) or s.units[slot].turns_left > 0
    return opening


@kernel
def _learned(s: State, sim: Sim, driver: Driver) -> float:
    """The network's value at the next round's start, reached by the moves that score best at once."""
    end = driver.finishing
    copy(end, s)
    while not end.outcome and not _is_opening(end):
        best = 0.0
        for index in range(list_moves(end, sim)):
            copy(driver.tried, end)
            play(driver.tried, sim, sim.moves[index])
            driver.steps += 1
            points = _points(driver.tried, sim, driver)
            if index == 0 or points > best:
                best = points
                copy(driver.best, driver.tried)
        copy(end, driver.best)
    if end.outcome:
        return 1.0 if end.outcome == VICTORY else -1.0
    return math.tanh(value(end, sim, driver.net) / ONE)


@kernel
def _add(s: State, sim: Sim, driver: Driver, nodes: list[Node], edges: list[Edge], parent_edge: int) -> None:
    if driver.net.in_use:
        worth = _learned(s, sim, driver)
    else:
        worth = math.tanh(_points(s, sim, driver) / driver.score_unit / SCORE_SCALE)
    count = list_moves(s, sim)
    node = nodes[add_node(driver.tree, nodes, edges, parent_edge, worth, count)]
    for index in range(count):
        edges[node.start + index].move = sim.moves[index]


@kernel
def _set_prior(s: State, sim: Sim, driver: Driver, node: Node, edges: list[Edge]) -> None:
    """A move is as likely as the score that it reaches at once."""
    for place in range(node.start, node.end if driver.temperature and node.end - node.start > 1 else 0):
        copy(driver.tried, s)
        play(driver.tried, sim, edges[place].move)
        driver.steps += 1
        edges[place].logit = _points(driver.tried, sim, driver) / driver.temperature


@entry
def mcts_search(
    roots: list[State],
    sims: list[Sim],
    drivers: list[Driver],
    noise: list[F64],
    states: list[State],
    nodes: list[Node],
    edges: list[Edge],
) -> int:
    """Returns one move."""
    sim, driver = sims[0], drivers[0]
    driver.steps = driver.tree.node_count = driver.tree.edge_count = 0
    copy(states[0], roots[0])
    open_sheet(sim, driver.weights, driver.sheet)
    driver.root_score = score(states[0], sim, driver.weights, driver.sheet, False)
    if driver.net.in_use:
        survey(states[0], sim, driver.net)
    _add(states[0], sim, driver, nodes, edges, NONE)
    if nodes[0].end == 1:
        return edges[0].move
    _set_prior(states[0], sim, driver, nodes[0], edges)
    for place in range(nodes[0].end):
        edges[place].noise = noise[place]
    for _ in range(driver.tree.simulations):
        last = descend(driver.tree, nodes, edges)
        if edges[last].child == NONE:
            index = driver.tree.node_count
            copy(states[index], states[edges[last].parent])
            play(states[index], sim, edges[last].move)
            driver.steps += 1
            _add(states[index], sim, driver, nodes, edges, last)
            _set_prior(states[index], sim, driver, nodes[index], edges)
        back_up(nodes, edges, last)
    return edges[choose(nodes, edges)].move


class ScoreDriver:
    """What `search.mcts` takes from Aethermancer: the beam's score and, if `compiled`, the whole search."""

    def __init__(
        self, budget: tuple[int, int], score_unit: float, temperature: float, compiled: bool
    ) -> None:
        prepare(mcts_search if compiled else score_terms)
        weights, self._simulations, self._simulator = resolve_weights({}), budget[0], Simulator()
        self.details = {"weights": weights}
        self.record: Any = np.zeros(1, dtype_of(Driver))
        self.record["tree"], self.record["weights"] = (*budget, 0, 0), tuple(weights.values())
        self.record["score_unit"], self.record["temperature"] = score_unit, temperature

    def score(self, state: Position) -> float:
        return sum(explain(state).values())

    def move(self, state: Position, noise: Callable[[int], Any]) -> tuple[Move, int]:
        """With the steps that the search took."""
        simulator, buffers = self._simulator, _buffers(self._simulations)
        simulator.load(state)
        packed = mcts_search(simulator.states, simulator.sims, self.record, noise(MAX_MOVES), *buffers)
        return Move.unpack(packed), int(self.record["steps"][0])


@functools.lru_cache(maxsize=2)
def _buffers(simulations: int) -> tuple[Any, ...]:
    """Scratch space, shared by the engines of one process."""
    sizes = ((State, simulations + 1), (Node, simulations + 1), (Edge, (simulations + 1) * MAX_MOVES))
    return tuple(np.zeros(size, dtype_of(record)) for record, size in sizes)
