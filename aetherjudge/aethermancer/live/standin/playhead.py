"""Where the stand-in is in its script, and how much of that a poller has read."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.script import Moment, hooked


@dataclass(frozen=True)
class Beat:
    """A moment, or the enemies' turn after one."""

    moment: Moment
    frame: Frame | None = None
    """What a hook sends as it begins."""
    enemy_turn: bool = False

    @property
    def recipe(self) -> tuple[str, ...]:
        """The requests that read it in full."""
        if self.enemy_turn:
            return ("/ready",)
        if self.moment.position is None or self.moment.final or self.moment.decided:
            return ("/ready", "/state")
        return ("/ready", "/state", "/combat/enemy-actions", "/state")


def beats(played: Iterable[Moment]) -> Iterator[Beat]:
    before: Moment | None = None
    for moment, frame in hooked(played):
        if before and moment.moves and moment.state["Round"] != before.state["Round"]:
            yield Beat(before, enemy_turn=True)
        yield Beat(moment, frame)
        before = moment


class Playhead:
    """In lock-step it moves on when a beat has been read; otherwise, when told to."""

    def __init__(self, played: Iterable[Moment], *, lock_step: bool) -> None:
        rest = beats(played)
        # The first moves may have to compile the simulator, and no request should wait for that.
        self._rest = chain(list(islice(rest, 5)), rest)
        self.beat = next(self._rest)
        self._next = next(self._rest, None)
        self._lock_step = lock_step
        self._lock = threading.RLock()
        self._requests = 0

    def advance(self) -> bool:
        """False at the last beat, which stays."""
        with self._lock:
            if self._next is None:
                return False
            self.beat, self._next, self._requests = self._next, next(self._rest, None), 0
            return True

    def read(self, path: str) -> tuple[Beat, bool]:
        """The beat to answer a request from, and whether this request ends the reading of the last."""
        with self._lock:
            beat, last = self.beat, self._next is None
            if path == beat.recipe[0]:
                self._requests = 1
            elif beat.recipe[self._requests : self._requests + 1] == (path,):
                self._requests += 1
            done = self._requests == len(beat.recipe)
            if done and self._lock_step:
                self.advance()
            return beat, done and last
