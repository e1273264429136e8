"""Infer which moves the player made between two frames, by searching moves and rolls."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from aetherjudge.aethermancer.combat.codes import draw
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import State
from aetherjudge.aethermancer.fidelity.observation import Observation
from aetherjudge.aethermancer.fidelity.search import RollReplay, RollSearch
from aetherjudge.jit.records import dtype_of

_UNOBSERVED = ("minions", "captured")
_MOST_MOVES = 7
_WIDTH = 24
_NODES = 1500
_POLISHED = 8
_REPLAYS = 60
_LAST_RESORT = 60
_RECOUNTS = (-1, 1, -2, 2, -3, 3, -5, 5)


@dataclass(frozen=True)
class Explanation:
    start: Position
    moves: tuple[Move, ...]
    end: Position
    distance: tuple[int, int]
    """As `Observation.distance` gives it."""

    @property
    def fits(self) -> bool:
        """All but the kinds of Aether agree. Those are too many rolls to search in full."""
        return self.distance[0] == 0

    @property
    def exact(self) -> bool:
        return self.distance == (0, 0)


class Inference:
    def __init__(
        self, simulator: Simulator, beliefs: Sequence[Position], shown: Position, deadline: float
    ) -> None:
        """Past the `deadline`, a reading of `time.monotonic`, it begins none of its dearer searches."""
        self._simulator, self._deadline = simulator, deadline
        self._observation = Observation(shown, _UNOBSERVED)
        self._round, self._over = shown.header.round, bool(shown.header.outcome)
        self.nothing = [self._explanation(each, (), each) for each in beliefs]
        """The explanations in which no move was made."""

    def search(self) -> list[Explanation]:
        """Nearest first. It stops at the fewest moves that explain the frame, or when its budget is spent."""
        singles = self._children(self.nothing)
        arrived = [each for each in singles if self._arrived(each.end)]
        # Chance may decide whether a blow ends the combat, so then a move is tried wherever it leads.
        found = self._nearest((singles if self._over or not arrived else arrived)[:_POLISHED])
        if found and not found[0].exact:
            found = sorted([self._mended(found[0]), *found[1:]], key=_distance)
        level, nodes = singles, 0
        for _ in range(_MOST_MOVES - 1):
            level = [each for each in level if self._goes_on(each)][:_WIDTH]
            if (found and found[0].fits) or nodes > _NODES or not level or self._late():
                break
            level = self._children(level)
            nodes += len(level)
            arrived = [each for each in level if self._arrived(each.end)]
            found = sorted(found + self._nearest(arrived[: _POLISHED // 2]), key=_distance)
        return found

    def given(self, moves: Sequence[Move]) -> list[Explanation]:
        """The best replay of moves that are known, from each belief."""
        found = self._nearest([replace(each, moves=tuple(moves), distance=(1, 0)) for each in self.nothing])
        return found if found[0].exact else [self._mended(found[0])]

    def _late(self) -> bool:
        return time.monotonic() > self._deadline

    def _arrived(self, position: Position) -> bool:
        return position.header.round == self._round and bool(position.header.outcome) == self._over

    @staticmethod
    def _goes_on(each: Explanation) -> bool:
        return each.end.header.round == each.start.header.round and not each.end.header.outcome

    def _children(self, level: Sequence[Explanation]) -> list[Explanation]:
        """Two single moves that reach one state are both kept, since the frame cannot tell them apart."""
        simulator = self._simulator
        simulator.follow(None)
        children: dict[object, Explanation] = {}
        for parent in level:
            for move in simulator.legal_moves(parent.end):
                end = simulator.apply(parent.end, move)
                key = end.data if parent.moves else (parent.start.data, move)
                if key not in children:
                    children[key] = self._explanation(parent.start, (*parent.moves, move), end)
        return sorted(children.values(), key=lambda each: each.distance[0])

    def _explanation(self, start: Position, moves: tuple[Move, ...], end: Position) -> Explanation:
        return Explanation(start, moves, end, self._observation.distance(end))

    def _search(self, rough: Explanation) -> RollSearch:
        return RollSearch(self._simulator, rough.start, rough.moves, self._observation, _LAST_RESORT)

    def _nearest(self, rough: Sequence[Explanation]) -> list[Explanation]:
        return sorted(map(self._polished, rough), key=_distance)

    def _polished(self, rough: Explanation) -> Explanation:
        """Change one roll at a time, for as long as that brings the replay nearer."""
        if rough.exact:
            return rough
        search = self._search(rough)
        best, left, improved = search.replay({}), _REPLAYS, True
        while improved and left > 0 and best.distance:
            improved = False
            for key in list(best.faces):
                worth_trying = search.matters(key) or (key[2] == draw.INCOME and best.coarse == 0)
                for face in range(best.faces.get(key, 0) if worth_trying and left > 0 else 0):
                    if face != best.tape.get(key) and best.distance:
                        trial, left = search.replay(best.tape | {key: face}), left - 1
                        if (trial.coarse, trial.kinds) < (best.coarse, best.kinds):
                            best, improved = trial, True
        return _replayed(rough, best)

    def _mended(self, rough: Explanation) -> Explanation:
        """Search the rolls harder. Failing that, one of the traits' unseen counts may be off."""
        if self._late():
            return rough
        nearest = self._search(rough).run().nearest
        best = min(rough, _replayed(rough, nearest), key=_distance)
        if best.exact or self._late():
            return best
        recounted = (replace(rough, start=each) for each in _recounts(rough.start))
        tried = [_replayed(each, self._search(each).replay(nearest.tape)) for each in recounted]
        changed = sorted((each for each in tried if each.distance != best.distance), key=_distance)
        polished = self._nearest(changed[: _POLISHED // 2])
        return polished[0] if polished and polished[0].exact else best


def _recounts(position: Position) -> Iterator[Position]:
    for index in range(len(position.linked.counter_names)):
        count = int(position.record["counters"][index])
        for other in dict.fromkeys(max(0, count + change) for change in (*_RECOUNTS, -count)):
            if other != count:
                states = np.frombuffer(position.data, dtype_of(State)).copy()
                states["counters"][0, index] = other
                yield Position(position.linked, states.tobytes())


def _replayed(rough: Explanation, replay: RollReplay) -> Explanation:
    return replace(rough, end=replay.end, distance=(replay.coarse, replay.kinds))


def _distance(explanation: Explanation) -> tuple[int, int]:
    return explanation.distance
