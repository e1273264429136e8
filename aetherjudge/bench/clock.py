"""Timing: an engine's wall and CPU time, child processes included, and a clock that skips suspensions."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Iterator

import psutil

_WAITED_SECONDS = 0.001
"""A decision that spent this long off the CPU may have started a child."""

_charged = [0.0, 0.0]
"""CPU and wall seconds by which this process's clocks have been set forward."""


def charge(cpu_seconds: float, wall_seconds: float) -> None:
    """Count this much time as spent, on every `Clock` that is timing a decision."""
    _charged[0] += cpu_seconds
    _charged[1] += wall_seconds


@contextlib.contextmanager
def off_the_clock() -> Iterator[None]:
    """Keep the bench's own work out of the decision during which it is done."""
    began = _now()
    yield
    charge(*(-seconds for seconds in _since(*began)))


def _now() -> tuple[float, float]:
    return time.process_time() + _charged[0], time.perf_counter() + _charged[1]


def _since(cpu: float, wall: float) -> tuple[float, float]:
    now = _now()
    return now[0] - cpu, now[1] - wall


class Clock:
    """Times the decisions of one trial. Child processes that already run are charged only from now on."""

    def __init__(self) -> None:
        self.latencies: list[float] = []
        """CPU seconds for each decision."""
        self.wall_seconds = 0.0
        self._children = _children()

    @contextlib.contextmanager
    def decision(self) -> Iterator[None]:
        elsewhere = self._children_seconds()
        own, wall = _now()
        yield
        own, wall = _since(own, wall)
        # Listing every process takes longer than many decisions do.
        if wall - own > _WAITED_SECONDS:
            self._children = _children()
        self.latencies.append(own + max(0.0, self._children_seconds() - elsewhere))
        self.wall_seconds += wall

    def resume(self) -> None:
        """Call it after another engine's turn, so that any child which it started is not charged here."""
        self._children = _children()

    def stop(self) -> None:
        """Charge the last decision with any child that was started, and never waited for."""
        charged = self._children_seconds()
        self._children = _children()
        if self.latencies:
            self.latencies[-1] += max(0.0, self._children_seconds() - charged)

    def _children_seconds(self) -> float:
        # A child that has ended is counted with its parent's children.
        ended = os.times()
        seconds = ended.children_user + ended.children_system
        for child in self._children:
            with contextlib.suppress(psutil.Error, OSError):
                used = child.cpu_times()
                # On Linux those are ticks of 10 ms, longer than many moves. The CPU clock of a pid is exact.
                own = time.clock_gettime(~child.pid << 3 | 2) if psutil.LINUX else used.user + used.system
                seconds += own + used.children_user + used.children_system
        return seconds


def end_children(pid: int) -> None:
    """Kill every process that this one started, however indirectly."""
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()


def _children() -> list[psutil.Process]:
    if hasattr(os, "waitid"):
        try:
            # Nearly always there is none, and this says so at once.
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        except ChildProcessError:
            return []
    return _children_among(os.getpid(), tuple(psutil.pids()))


@functools.lru_cache(maxsize=1)
def _children_among(pid: int, running: tuple[int, ...]) -> list[psutil.Process]:
    """`running` only keys the cache: asking every process for its parent takes longer than many moves."""
    return list(psutil.Process(pid).children(recursive=True))


_BEAT_SECONDS = 0.2
_PAUSE_SECONDS = 1.0
"""A longer gap between two heartbeats means that the process was suspended."""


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
"""The total time for which this process was suspended, since the first call."""


def awake_seconds() -> float:
    return -paused_seconds() + time.monotonic()
