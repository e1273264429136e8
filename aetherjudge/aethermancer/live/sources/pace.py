"""How often to ask the mod. `/state` searches the whole scene on the game's main thread."""

import time

_SHARE_OF_THE_QUIET = 0.25
_MOST_INTERVALS = 10
_MOST_SECONDS = 2.0


class Pace:
    """The longer nothing has changed, the less is asked. An interval of 0 never backs off."""

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._seen: dict[str, object] = {}
        self._changed = self._read = time.monotonic()

    def note(self, subject: str, reply: object) -> None:
        """A reply unlike the last on its subject ends the back-off."""
        if subject not in self._seen or self._seen[subject] != reply:
            self._seen[subject], self._changed = reply, time.monotonic()

    def take_turn(self) -> bool:
        """Whether to read the state in this poll."""
        now = time.monotonic()
        if self._read > self._changed and now - self._read < self._gap:
            return False
        self._read = now
        return True

    @property
    def pause(self) -> float:
        """Until the next poll. It stays short, since `/ready` is what shows that a move has begun."""
        return max(self._interval, min(self._gap, 2 * self._interval))

    @property
    def _gap(self) -> float:
        quiet = time.monotonic() - self._changed
        return min(_SHARE_OF_THE_QUIET * quiet, _MOST_INTERVALS * self._interval, _MOST_SECONDS)
