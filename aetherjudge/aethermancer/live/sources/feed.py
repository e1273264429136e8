"""The state that every source keeps between frames, and the loop that reconnects a lost source."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources.payload import party_levels, printable
from aetherjudge.io.errors import InputError

_SHORTEST_WAIT = 0.01
_LONGEST_BACK_OFF = 2.0


class Lost(Exception):
    """The connection could not be made, or has ended."""


@dataclass
class Feed:
    listener: Callable[[str], object]
    interval: float
    follow: bool
    stop: threading.Event

    levels: dict[str, int] = field(default_factory=dict)
    last: Frame | None = None
    """None until a frame has come over the present connection."""
    skipped: bool = False
    reached: bool = False
    """The other end has answered at least once."""

    def say(self, message: str) -> None:
        self.listener(printable(message))

    def skip(self, cause: str) -> None:
        self.skipped = True
        self.say(f"{cause}; skipped")

    def note_party(self, state: Any) -> None:
        """Menus and loading screens show no party, which says nothing about its levels."""
        self.levels = party_levels(state) or self.levels

    def stamped(self, frame: Frame) -> Frame:
        """The frame with what was missed before it. It becomes the last."""
        missed = {
            "after_gap": frame.after_gap or self.last is None,
            "after_skip": frame.after_skip or self.skipped,
        }
        self.last, self.skipped = frame.model_copy(update=missed), False
        return self.last

    def repeats(self, frame: Frame) -> bool:
        """If it does, whatever was skipped since the last frame has changed nothing."""
        same = self.last is not None and _content(self.last) == _content(frame)
        self.skipped &= not same
        return same

    @property
    def idle_wait(self) -> float:
        """How long to wait when there is nothing to read, so that an interval of 0 does not spin."""
        return max(self.interval, _SHORTEST_WAIT)


def reconnecting(
    address: str, remedy: str, connection: Callable[[], Generator[Frame, None, None]], feed: Feed
) -> Iterator[Frame]:
    waiting, back_off = False, feed.idle_wait
    while not feed.stop.is_set():
        try:
            with closing(connection()) as frames:
                for frame in frames:
                    if waiting:
                        feed.say(f"{address}: connected")
                    waiting, back_off = False, feed.idle_wait
                    yield frame
        except Lost as lost:
            fault = f"{address}: {'the connection ended' if feed.reached else 'cannot connect'} ({lost})"
            if not feed.follow:
                if not feed.reached:
                    raise InputError(printable(f"{fault}; {remedy}")) from lost
                return
            if not waiting:
                feed.say(f"{fault}; waiting for it" + ("" if feed.reached else f": {remedy}"))
            waiting, feed.last = True, None
            feed.stop.wait(min(back_off, _LONGEST_BACK_OFF))
            back_off = min(2 * back_off, _LONGEST_BACK_OFF)


def _content(frame: Frame) -> tuple[object, ...]:
    return frame.provenance, frame.state, frame.enemy_actions
