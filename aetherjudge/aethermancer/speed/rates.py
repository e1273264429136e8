"""CPU time in one process: playout moves and beam nodes a second, and each engine's latency.

The rates take turns with a yardstick, OpenSpiel's C++ MCTS, so that their ratios compare across machines.
"""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.playouts import RandomPlayouts
from aetherjudge.aethermancer.speed.results import EngineCost, SpeedRates, Spread
from aetherjudge.aethermancer.speed.workload import Effort
from aetherjudge.core.corpus.model import evenly
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyGame

T = TypeVar("T")
Load = Callable[[Sequence[T]], int]
"""Works on some items, and returns the units of work done."""

TURNS = 8
"""Each load's turns in a round."""


def measure_rates(game: Aethermancer, positions: Sequence[Position], effort: Effort) -> SpeedRates:
    player, beam = RandomPlayouts(seed=0), EngineSpec("beam").build(game)
    loads: dict[str, Load[Position]] = {
        "moves": lambda some: sum(player.play_out(each, effort.playouts) for each in some),
        "beam_nodes": lambda some: sum(beam.decide(each).steps or 0 for each in some),
    }
    if search := yardstick():
        loads["yardstick"] = lambda _: sum(search() for _ in range(effort.searches))
    chosen = evenly(positions, effort.rate_snapshots)
    rates = interleave(loads, chosen, effort.rate_rounds)
    moves, nodes, peer = rates["moves"], rates["beam_nodes"], rates.get("yardstick")
    return SpeedRates(
        snapshots=len(chosen),
        yardstick=peer,
        moves=moves,
        beam_nodes=nodes,
        moves_vs_yardstick=moves.over(peer) if peer else None,
        beam_nodes_vs_yardstick=nodes.over(peer) if peer else None,
    )


def yardstick() -> Callable[[], int] | None:
    """A search by OpenSpiel's C++ bot from connect four's empty board, which returns its simulations."""
    try:
        import pyspiel
    except ImportError:
        return None
    game, seeds = pyspiel.load_game("connect_four"), itertools.count()

    def search() -> int:
        seed = next(seeds)
        bot = pyspiel.MCTSBot(
            game, pyspiel.RandomRolloutEvaluator(1, seed), 2.0, 1000, 100, False, seed, False
        )
        return int(bot.mcts_search(game.new_initial_state()).explore_count)

    return search


def interleave(
    loads: Mapping[str, Load[T]],
    items: Sequence[T],
    rounds: int,
    clock: Callable[[], float] = time.process_time,
) -> dict[str, Spread]:
    """Each load's rate in each round. A round covers every item, in turns too short for the pace to drift."""
    for load in loads.values():
        load(items[:1])
    rates: dict[str, list[float]] = {name: [] for name in loads}
    for _ in range(rounds):
        units, seconds = dict.fromkeys(loads, 0), dict.fromkeys(loads, 0.0)
        for turn, name in itertools.product(range(TURNS), loads):
            began = clock()
            units[name] += loads[name](items[turn::TURNS])
            seconds[name] += clock() - began
        for name in loads:
            rates[name].append(units[name] / seconds[name])
    return {name: Spread.of(each) for name, each in rates.items()}


def measure_latency(
    game: AnyGame,
    engines: Mapping[str, EngineSpec],
    states: Sequence[Any],
    clock: Callable[[], float] = time.process_time,
) -> dict[str, EngineCost]:
    """The engines take turns on each state. As in a trial, each is new, and building it is not timed."""
    for spec in engines.values():
        spec.build(game).decide(states[0])
    ms: dict[str, list[float]] = {key: [] for key in engines}
    steps: dict[str, list[int | None]] = {key: [] for key in engines}
    for seed, state in enumerate(states):
        for key, spec in engines.items():
            engine = spec.build(game, seed)
            began = clock()
            decision = engine.decide(state)
            ms[key].append(1000 * (clock() - began))
            steps[key].append(decision.steps)
    return {key: _cost(ms[key], steps[key]) for key in engines}


def _cost(ms: Sequence[float], steps: Sequence[int | None]) -> EngineCost:
    return EngineCost(
        decisions=len(ms),
        mean_ms=sum(ms) / len(ms),
        p95_ms=float(np.percentile(ms, 95)),
        max_ms=max(ms),
        steps_per_decision=None if None in steps else sum(filter(None, steps)) / len(steps),
    )
