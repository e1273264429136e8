"""A clock that stands still while this process does, as after Ctrl-Z or in a frozen container."""

import threading
import time

_BEAT_SECONDS = 0.2
_PAUSE_SECONDS = 1.0
"""A longer gap between two beats is a pause."""


class _Heartbeat:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last: float | None = None
        self._paused = 0.0

    def paused(self) -> float:
        with self._lock:
            now = time.monotonic()
            if self._last is None:
                threading.Thread(target=self._beat, daemon=True).start()
            elif now - self._last > _PAUSE_SECONDS:
                self._paused += now - self._last
            self._last = now
            return self._paused

    def _beat(self) -> None:
        while True:
            time.sleep(_BEAT_SECONDS)
            self.paused()


paused_seconds = _Heartbeat().paused
"""In all, since this clock was first read."""


def awake_seconds() -> float:
    return -paused_seconds() + time.monotonic()
