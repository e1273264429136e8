"""`Simulator`: list and play moves from Python, through the compiled kernels."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from aetherjudge.aethermancer.combat.codes import draw
from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.kernels.moves import list_moves
from aetherjudge.aethermancer.combat.kernels.tracing import allow_tracing
from aetherjudge.aethermancer.combat.kernels.turns import OPEN_COMBAT, RESUME, play
from aetherjudge.aethermancer.combat.linker import Linked, link
from aetherjudge.aethermancer.combat.position import Move, Position, fit_to_rules, to_record
from aetherjudge.aethermancer.combat.rules import Ruleset
from aetherjudge.aethermancer.combat.scratch import PREDICTED, SCRIPTED, Sim
from aetherjudge.aethermancer.combat.state import State
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.jit.kernels import entry, prepare
from aetherjudge.jit.records import dtype_of, offset_of

Mode = Literal["exact", "expected", "sampled"]
Policy = Literal["predicted", "scripted"]
RollKey = tuple[int, int, int, int]
"""Round, unit, purpose, and the number of that unit's draw for that purpose in that round."""
Tape = Mapping[RollKey, int]

_LIST_MOVES = -3
_ILLEGAL = -1


@entry
def simulator(states: list[State], sims: list[Sim], move: int) -> int:
    """Play a move, or list the legal ones and return their number."""
    s, sim = states[0], sims[0]
    allow_tracing()
    sim.log_length = sim.roll_count = 0
    if move >= 0 or move == _LIST_MOVES:
        count = list_moves(s, sim)
        if move == _LIST_MOVES:
            return count
        legal = False
        for index in range(count):
            legal |= sim.moves[index] == move
        if not legal:
            return _ILLEGAL
    play(s, sim, move)
    return 0


class Simulator:
    """Plays positions under one mode of chance and one enemy policy. It is not safe to share across threads.

    `exact`: a roll succeeds if its chance is over one half, and picks follow a fixed rotation.
    `expected`: the same, but crits and evasion scale damage by their expectation.
    `sampled`: rolls are drawn from `seed`, keyed by round, unit and purpose.
    """

    def __init__(self, mode: Mode = "exact", policy: Policy = "predicted", seed: int = 0) -> None:
        prepare(simulator)
        self.sims: Any = np.zeros(1, dtype_of(Sim))
        self.states: Any = np.zeros(1, dtype_of(State))
        self._state_bytes = self.states.view(np.uint8).data
        self._sim = self.sims[0]
        self._moves, self._tape, self._rolls = self._sim["moves"], self._sim["tape"], self._sim["rolls"]
        self._sim["mode"] = draw.MODES[mode]
        self._sim["policy"] = SCRIPTED if policy == "scripted" else PREDICTED
        self._sim["seed"] = (seed + 2**63) % 2**64 - 2**63
        offset, size = offset_of(Sim, "setup"), self._sim["setup"].nbytes
        self._setup_bytes = self.sims.view(np.uint8).data[offset : offset + size]
        self._loaded: Linked | None = None

    def load(self, position: Position) -> None:
        """Put a position in `states[0]`, and its setup in `sims[0]`, for a kernel to work on."""
        if position.linked is not self._loaded:
            self._setup_bytes[:] = position.linked.setup
            self._loaded = position.linked
        self._state_bytes[:] = position.data

    def resume(self, combat: Combat, rules: Ruleset, content: Content) -> Position:
        """A combat under way. If no ally has a move left, it runs on until one has."""
        return self._run(position_of(combat, rules, content), RESUME)

    def begin(self, combat: Combat, rules: Ruleset, content: Content) -> Position:
        """Start a combat between rested monsters: set HP, run opening traits, and open round 1."""
        return self._run(position_of(combat, rules, content), OPEN_COMBAT)

    def legal_moves(self, position: Position) -> list[Move]:
        self.load(position)
        count = simulator(self.states, self.sims, _LIST_MOVES)
        return [_MOVES[code] for code in self._moves[:count].tolist()]

    def apply(self, position: Position, move: Move) -> Position:
        if move not in _CODES:
            raise ValueError(f"{move!r} is not a move; take one from legal_moves")
        return self._run(position, _CODES[move])

    def trace(self, position: Position, move: Move) -> tuple[Position, Any]:
        """As `apply`, with the log of what happened: an array of Event records."""
        self._sim["logging"] = 1
        try:
            return self.apply(position, move), self._sim["log"][: self._sim["log_length"]].copy()
        finally:
            self._sim["logging"] = 0

    def follow(self, tape: Tape | None) -> None:
        """Make the rolls on a tape come out as given, and keep each move's `rolls`. None ends that.

        A tape spans at most two consecutive rounds. A result past the last face wraps round.
        """
        self._sim["taping"] = tape is not None
        self._tape[:] = 0
        for (round_number, unit, purpose, number), result in dict(tape or {}).items():
            self._tape[round_number & 1, unit, purpose, number] = result + 1

    @property
    def rolls(self) -> Any:
        """The Roll records of the last move made while following a tape."""
        return self._rolls[: self._sim["roll_count"]].copy()

    def _run(self, position: Position, code: int) -> Position:
        self.load(position)
        if simulator(self.states, self.sims, code) == _ILLEGAL:
            raise ValueError(f"{_MOVES[code]} is not legal here; take a move from legal_moves")
        return Position(position.linked, bytes(self._state_bytes))


def position_of(combat: Combat, rules: Ruleset, content: Content) -> Position:
    combat = fit_to_rules(combat, rules)
    linked = link(combat, rules, content)
    return Position(linked, to_record(combat, linked).tobytes())


_MOVES = {
    move.pack(): move for a in range(4) for k in range(8) for t in range(-1, 7) for move in [Move(a, k, t)]
}
_CODES = {move: code for code, move in _MOVES.items()}
