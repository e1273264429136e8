"""Playout moves and beam nodes per CPU second, taking turns with the yardstick."""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.effort import Effort
from aetherjudge.aethermancer.speed.playouts import RandomPlayouts
from aetherjudge.aethermancer.speed.results import Rates, Spread
from aetherjudge.aethermancer.speed.workload import evenly
from aetherjudge.core.engines.spec import EngineSpec

T = TypeVar("T")
Load = Callable[[Sequence[T]], int]
"""Works on some items, and returns the units of work done."""

TURNS = 8
"""Each load's turns in a round."""


def measure_rates(game: Aethermancer, positions: Sequence[Position], effort: Effort) -> Rates:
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
    return Rates(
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
