"""Search for outcomes of the random rolls under which the simulator reproduces a recorded frame."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, Literal

import numpy as np

from aetherjudge.aethermancer.combat.codes import draw, event, status
from aetherjudge.aethermancer.combat.linker import Linked
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.scratch import MAX_ROLLS
from aetherjudge.aethermancer.combat.simulator import RollKey, Simulator, Tape
from aetherjudge.aethermancer.fidelity.capture import TraceEvent
from aetherjudge.aethermancer.fidelity.observation import Observation

_ILLEGAL = 100_000
_FIRST_CLIMB, _RESTART_AFTER = 150, 400
_TEMPERATURE = 1.0


@dataclass(frozen=True)
class RollReplay:
    tape: dict[RollKey, int]
    faces: dict[RollKey, int]
    """Every roll that was made, in order."""
    end: Position
    moves_made: int
    coarse: int
    """The distance from the observation with each pool taken as a total."""
    kinds: int
    logs: list[Any] = field(default_factory=list)

    @property
    def distance(self) -> int:
        return self.coarse + self.kinds


@dataclass(frozen=True)
class RollSearchResult:
    status: Literal["explained", "unexplained", "undecided"]
    nearest: RollReplay
    kinds_searched: bool = True
    """Whether the kinds of Aether earned were among the rolls tried in full."""


class RollSearch:
    def __init__(
        self,
        simulator: Simulator,
        start: Position,
        moves: Sequence[Move],
        observation: Observation,
        budget: int,
        trace: Sequence[TraceEvent] | None = None,
    ) -> None:
        """`budget` bounds the replays of each stage. With a `trace`, the events must agree as well."""
        self._simulator, self._start, self._moves = simulator, start, moves
        self._observation, self._budget, self._trace = observation, budget, trace
        self._random = random.Random(0).random
        self._overflowed = False
        self._income_is_inert = _income_is_inert(start)

    def run(self, tape: Tape | None = None) -> RollSearchResult:
        best = self._climb(self.replay(tape or {}), _FIRST_CLIMB)
        if best.distance == 0:
            return RollSearchResult("explained", best)
        # Where no trait cares which kinds are earned, they are set aside: they are most of the rolls.
        nearest, complete = self._enumerate(best, self.matters, lambda each: each.coarse)
        if complete and nearest.coarse:
            return RollSearchResult("unexplained", nearest, not self._income_is_inert)
        best = self._climb(min(best, nearest, key=lambda each: each.distance), self._budget)
        if best.distance:
            best, complete = self._enumerate(best, self._is_seen, lambda each: each.distance)
        return RollSearchResult(
            "explained" if best.distance == 0 else "unexplained" if complete else "undecided", best
        )

    def replay(self, tape: Tape, logged: bool = False) -> RollReplay:
        simulator, position = self._simulator, self._start
        simulator.follow(tape)
        results, faces, logs, made = {}, {}, [], 0
        for move in self._moves:
            try:
                if logged or self._trace is not None:
                    position, log = simulator.trace(position, move)
                    logs.append(log)
                else:
                    position = simulator.apply(position, move)
            except ValueError:
                break
            made += 1
            rolls = simulator.rolls.tolist()
            self._overflowed |= len(rolls) == MAX_ROLLS
            for roll in rolls:
                key = roll[:4]
                self._overflowed |= key in faces
                faces[key], results[key] = roll[4:]
        coarse, kinds = self._observation.distance(position)
        coarse += _ILLEGAL * (len(self._moves) - made)
        if self._trace is not None:
            ours = (each for log in logs for each in visible_trace(log, position.linked))
            coarse += sum(one != other for one, other in zip_longest(ours, self._trace))
        return RollReplay(results, faces, position, made, coarse, kinds, logs)

    def _is_seen(self, key: RollKey) -> bool:
        """Whether a roll can show in the next state. The enemies' next choices are not compared."""
        round_number, unit, purpose, _ = key
        choosing = round_number > self._start.header.round and unit >> 2 and purpose == draw.TARGET
        return not choosing or self._start.linked.rules.initiative

    def matters(self, key: RollKey) -> bool:
        return self._is_seen(key) and not (key[2] == draw.INCOME and self._income_is_inert)

    def _climb(self, current: RollReplay, tries: int) -> RollReplay:
        """Simulated annealing on the tape, one roll at a time."""
        best, stale = current, 0
        for _ in range(tries):
            keys = [key for key in current.faces if self._is_seen(key)]
            if best.distance == 0 or not keys:
                break
            likely = [key for key in keys if (key[2] == draw.INCOME) == (current.coarse == 0)]
            keys = likely if likely and self._random() < 0.7 else keys
            if stale == _RESTART_AFTER:
                current, stale = self.replay({key: self._below(n) for key, n in current.faces.items()}), 0
                continue
            change = {}
            for _ in range(1 + (self._random() < 0.3)):
                key = keys[self._below(len(keys))]
                faces = current.faces[key]
                change[key] = (current.tape[key] + 1 + self._below(faces - 1)) % faces
            trial = self.replay(current.tape | change)
            if self._random() < math.exp(min(0, current.distance - trial.distance) / _TEMPERATURE):
                current = trial
            best, stale = (current, 0) if current.distance < best.distance else (best, stale + 1)
        return best

    def _below(self, bound: int) -> int:
        return int(self._random() * bound)

    def _enumerate(
        self, best: RollReplay, varies: Callable[[RollKey], bool], cost: Callable[[RollReplay], int]
    ) -> tuple[RollReplay, bool]:
        """Try every result of the rolls that vary, depth first. Says whether none was left untried."""
        if cost(best) == 0 or math.prod(n for key, n in best.faces.items() if varies(key)) > self._budget:
            return best, False
        fixed = {key: result for key, result in best.tape.items() if not varies(key)}
        pending: list[dict[RollKey, int]] = [{}]
        for _ in range(2 * self._budget):
            chosen = pending.pop()
            trial = self.replay(fixed | chosen)
            best = min(best, trial, key=cost)
            for key, faces in trial.faces.items():
                if varies(key) and key not in chosen:
                    pending += [chosen | {key: other} for other in range(faces) if other != trial.tape[key]]
                    chosen = chosen | {key: trial.tape[key]}
            if not pending or cost(best) == 0:
                return best, not pending and not self._overflowed
        return best, False


def _income_is_inert(position: Position) -> bool:
    """Whether only the amount of income, and not its kinds, can change anything before the next frame."""
    setup = position.linked.record
    listeners = int(np.bitwise_or.reduce(setup["listeners"][event.AETHER_MADE]))
    filtered = any(
        listeners >> index & 1 and not passes
        for index, passes in enumerate(setup["triggers"]["passes"]["constant"])
    )
    return not (filtered or setup["heard"][event.POOL_RISE].any() or position.linked.rules.initiative)


_NAMES = {event.CODES[name]: name for name in ("damaged", "healing", "shield", "evade", "staggered", "death")}
_NAMES |= {event.GAINED + code: name for name, code in status.CODES.items()}


def visible_trace(log: Any, linked: Linked) -> list[TraceEvent]:
    events = zip(log["kind"].tolist(), log["actor"].tolist(), log["amount"].tolist(), strict=True)
    return [(_NAMES[kind], linked.names[actor], amount) for kind, actor, amount in events if kind in _NAMES]
