"""Worker processes on this machine, with one pair in flight each.

They are fresh interpreters, not `multiprocessing` children: those would import the caller's main module
again, and its pools cannot end one overrunning worker and keep the others.
"""

import contextlib
import math
import os
import queue
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from aetherjudge.bench.executor import Finished, Job, Task, WorkerError
from aetherjudge.bench.plan import Side
from aetherjudge.bench.trial import Trial
from aetherjudge.bench.worker import Began, Broke, Played, receive, send
from aetherjudge.errors import InputError

# Ctrl-C reaches the whole process group, and is the parent's to handle.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    "from aetherjudge.bench.worker import serve; serve()"
)
# One thread each keeps CPU times honest; a fixed hash seed keeps an engine that walks a set repeatable.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
_LOADING_SECONDS = 900.0
_KILLED_FROM_OUTSIDE = (-9, -15)

_Report = Began | Played | Broke | None


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class _Flight:
    """A pair in play. It outlives a worker that fails, and goes on with the trials still missing."""

    task: Task
    trials: dict[Side, Trial] = field(default_factory=dict)
    side: Side | None = None
    due: float = math.inf
    forgiven: set[Side | None] = field(default_factory=set)

    @property
    def missing(self) -> tuple[Side, ...]:
        return tuple(side for side in self.task.order if side not in self.trials)

    def watch(self, side: Side | None, seconds: float) -> None:
        self.side, self.due = side, time.monotonic() + seconds


class _Worker:
    def __init__(self, inbox: "queue.SimpleQueue[tuple[_Worker, _Report]]") -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _PROGRAM, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ENVIRONMENT,
        )
        threading.Thread(target=self._relay, args=(inbox,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def give(self, job: Job, task: Task) -> None:
        assert self._process.stdin
        # If the worker has just died, `_relay` says so.
        with contextlib.suppress(OSError):
            send(self._process.stdin, (job, task))

    def stop(self, patience: float = 0) -> int:
        """End the process, unless it ends by itself within `patience` seconds, and give its exit code."""
        assert self._process.stdin
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        self._process.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()

    def _relay(self, inbox: "queue.SimpleQueue[tuple[_Worker, _Report]]") -> None:
        assert self._process.stdout
        with self._process.stdout as reports:
            for report in receive(reports):
                inbox.put((self, report))
        inbox.put((self, None))


class Pool:
    """An executor whose workers start when first needed, and serve one bench after another until closed."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers is {workers}; give 1 or more, or leave it out to use every core")
        self.size = workers or available_cores()
        self._inbox: queue.SimpleQueue[tuple[_Worker, _Report]] = queue.SimpleQueue()
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, _Flight] = {}
        self._sources: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._abandon()
        while self._idle:
            self._idle.pop().stop()

    def play(
        self,
        job: Job,
        tasks: Sequence[Task],
        deadline: float | None,
        wanted: Callable[[], bool] = lambda: True,
    ) -> Generator[Finished, None, None]:
        """As `Executor.play`. It also stops, within a second, once `wanted` says no."""
        # A worker that has imported older code must not play under the newer code's key.
        if any(self._sources.get(name, digest) != digest for name, digest in job.sources.items()):
            self.close()
        self._sources.update(job.sources)
        end = math.inf if deadline is None else deadline
        waiting = deque(_Flight(task) for task in tasks)
        try:
            self._dispatch(job, waiting)
            while self._busy and time.monotonic() < end and wanted():
                flight = self._advance(job, end)
                if flight and flight.missing:
                    waiting.appendleft(flight)
                # Workers get their next pair before the caller stores this one.
                self._dispatch(job, waiting)
                if flight and not flight.missing:
                    yield flight.task, flight.trials
        finally:
            self._abandon()

    def _dispatch(self, job: Job, waiting: deque[_Flight]) -> None:
        given = []
        while waiting and len(self._busy) < self.size:
            given.append(self._free_worker())
            self._busy[given[-1]] = waiting.popleft()
        # Sending a large state waits for the worker to read it, so all are started first.
        for worker in given:
            flight = self._busy[worker]
            flight.watch(None, _LOADING_SECONDS)
            worker.give(job, replace(flight.task, order=flight.missing))

    def _free_worker(self) -> _Worker:
        while self._idle:
            if (worker := self._idle.pop()).alive:
                return worker
            worker.stop()
        return _Worker(self._inbox)

    def _advance(self, job: Job, end: float) -> _Flight | None:
        """Wait for one event. Give the pair, if any, that its worker has finished with or failed at."""
        earliest = min(self._busy, key=lambda worker: self._busy[worker].due)
        due = self._busy[earliest].due
        if time.monotonic() >= due and self._inbox.empty():
            earliest.stop()
            error = f"the trial took over {job.plan.trial_seconds:g} s"
            return self._blame(
                earliest, Trial(failure="overran", error=error), "did not load the game in time"
            )
        try:
            # Short waits, because on Windows a long one does not notice Ctrl-C.
            worker, report = self._inbox.get(timeout=min(max(min(due, end) - time.monotonic(), 0), 1))
        except queue.Empty:
            return None
        if (flight := self._busy.get(worker)) is None:
            return None
        match report:
            case Began(side):
                flight.watch(side, job.plan.trial_seconds)
            case Played(side, trial):
                flight.trials[side] = trial
                flight.watch(None, _LOADING_SECONDS)
                if not flight.missing:
                    self._idle.append(worker)
                    return self._busy.pop(worker)
            case Broke(details):
                raise WorkerError(f"snapshot {flight.task.snapshot}: the game failed in a worker\n{details}")
            case None:
                return self._died(worker, flight)
        return None

    def _died(self, worker: _Worker, flight: _Flight) -> _Flight:
        code = worker.stop(patience=1)
        # A kill may come from a person or from a machine short of memory, so the trial gets one more try.
        if (code in _KILLED_FROM_OUTSIDE or flight.side is None) and flight.side not in flight.forgiven:
            flight.forgiven.add(flight.side)
            return self._busy.pop(worker)
        how = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
        return self._blame(worker, Trial(failure="died", error=f"the process {how}"), how)

    def _blame(self, worker: _Worker, trial: Trial, fault: str) -> _Flight:
        flight = self._busy.pop(worker)
        if flight.side is None:
            raise WorkerError(f"snapshot {flight.task.snapshot}: a worker {fault}, with no engine at play")
        flight.trials[flight.side] = trial
        return flight

    def _abandon(self) -> None:
        while self._busy:
            self._busy.popitem()[0].stop()
