"""Random playouts, the simulator's plainest load: list the legal moves, pick one, apply it."""

import numpy as np

from aetherjudge.aethermancer.combat.kernels.memory import copy
from aetherjudge.aethermancer.combat.kernels.moves import list_moves
from aetherjudge.aethermancer.combat.kernels.turns import play
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import State
from aetherjudge.jit.kernels import entry


@entry
def random_playouts(starts: list[State], states: list[State], sims: list[Sim], count: int) -> int:
    s, sim = states[0], sims[0]
    moves = 0
    for _ in range(count):
        copy(s, starts[0])
        luck = sim.seed = sim.seed + 1
        while not s.outcome:
            # Knuth's generator; its high bits pick the move.
            luck = luck * 6364136223846793005 + 1442695040888963407
            play(s, sim, sim.moves[(luck >> 33 & 0x7FFF_FFFF) * list_moves(s, sim) >> 31])
            moves += 1
    return moves


class RandomPlayouts:
    """Plays in the sampled world, with new luck in each playout."""

    def __init__(self, seed: int) -> None:
        self._simulator = Simulator("sampled", "scripted", seed)
        self._states = np.zeros_like(self._simulator.states)

    def play_out(self, position: Position, count: int) -> int:
        """Play a position to its end `count` times. Returns the moves made, enemy turns not counted."""
        simulator = self._simulator
        simulator.load(position)
        return random_playouts(simulator.states, self._states, simulator.sims, count)
