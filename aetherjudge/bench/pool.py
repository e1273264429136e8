"""Worker processes on this machine, with one pair in flight each.

The pools of `multiprocessing` would not do: they cannot end one overrunning worker and keep the others.
"""

import math
import queue
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Self

from aetherjudge.bench.clock import awake_seconds, paused_seconds
from aetherjudge.bench.executor import Finished, Job, Task
from aetherjudge.bench.inputs import WRITTEN, Inputs, merged
from aetherjudge.bench.match import MatchGame
from aetherjudge.bench.plan import Side
from aetherjudge.bench.process import LOADING_SECONDS, Inbox, Worker, ending
from aetherjudge.bench.trial import Trial, overran
from aetherjudge.bench.worker import Began, Broke, Ended, Moving
from aetherjudge.io.errors import InputError, WorkerError
from aetherjudge.io.parallel import available_cores

_KILLED_FROM_OUTSIDE = (-9, -15)
_LONG_PAUSE_SECONDS = 5.0


@dataclass
class _Flight:
    """A pair being played. If its worker fails, another worker plays the trials still missing."""

    job: Job
    task: Task
    trials: dict[Side, Trial] = field(default_factory=dict)
    side: Side | None = None
    mover: Side | None = None
    """The engine that runs, and so is to blame. In a match `side` is only the one that moved first."""
    due: float = math.inf
    forgiven: set[str | None] = field(default_factory=set)
    """What has used its one retry: a side, the loading of the game (None), or "pause"."""
    paused: float = 0.0
    inputs: dict[Side, Inputs] = field(default_factory=dict)
    """Kept apart, since a worker reports each input once, and that trial may be played again."""

    @property
    def missing(self) -> tuple[Side, ...]:
        return tuple(side for side in self.task.order if side not in self.trials)

    def watch(self, side: Side | None, seconds: float) -> None:
        self.side, self.mover, self.due = side, side, awake_seconds() + seconds

    def forgive(self, what: str | None) -> bool:
        """Use up the one retry for `what`. Return whether it was still available."""
        first = what not in self.forgiven
        self.forgiven.add(what)
        return first


class _Waiting:
    """The pairs still to start. A worker keeps to one group, since it holds that group's searches."""

    def __init__(self, flights: Iterable[_Flight]) -> None:
        self.retries: deque[_Flight] = deque()
        self._groups = deque(deque(each) for _, each in groupby(flights, lambda flight: flight.task.group))
        self._claimed: dict[Worker, deque[_Flight]] = {}

    def __bool__(self) -> bool:
        return bool(self.retries or self._groups or any(self._claimed.values()))

    def take(self, worker: Worker) -> _Flight:
        if self.retries:
            return self.retries.popleft()
        if not self._claimed.get(worker):
            self._claimed[worker] = self._groups.popleft() if self._groups else self._split_longest()
        return self._claimed[worker].popleft()

    def _split_longest(self) -> deque[_Flight]:
        """Take the later half of another worker's group, so that no core idles at the end."""
        longest = max(self._claimed.values(), key=len)
        return deque(reversed([longest.pop() for _ in range(math.ceil(len(longest) / 2))]))


class Pool:
    """An executor whose workers start when first needed, and serve one bench after another until closed."""

    def __init__(self, workers: int | None = None) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers is {workers}; give 1 or more, or leave it out to use every core")
        self.size = workers or available_cores()
        self._inbox = Inbox()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, _Flight] = {}
        self._used: set[Worker] = set()
        """Workers in which a user's candidate has played, and may have leaked memory or files."""
        self._runs: list[str] = []
        self._baseline_fails: set[str] = set()
        """The runs in which the baseline has failed alone."""
        self._sources: dict[str, str] = {}
        self._loaded: Inputs = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._abandon()
        while self._idle:
            self._idle.pop().stop()
        self._used, self._loaded = set(), {}

    def play(
        self,
        jobs: Sequence[Job],
        tasks: Sequence[Task],
        deadline: float | None,
        wanted: Callable[[], bool] = lambda: True,
    ) -> Generator[Finished, None, None]:
        """Implement `Executor.play`. It also stops within a second once `wanted()` is false."""
        self._begin(jobs)
        end = math.inf if deadline is None else awake_seconds() + deadline - time.monotonic()
        waiting = _Waiting(_Flight(jobs[task.job], task) for task in tasks)
        try:
            self._dispatch(waiting)
            while self._busy and awake_seconds() < end and wanted():
                flight = self._advance(end)
                if flight and flight.missing:
                    waiting.retries.append(flight)
                # Workers get their next pair before the caller stores this one.
                self._dispatch(waiting)
                if flight and not flight.missing:
                    read = flight.inputs
                    yield (
                        flight.task,
                        {s: replace(t, inputs=read.get(s, {})) for s, t in flight.trials.items()},
                    )
        finally:
            self._abandon()

    def _begin(self, jobs: Sequence[Job]) -> None:
        """Stop the workers if they hold outdated code, or have read files that these jobs do not list."""
        inputs = merged(*(each.inputs for job in jobs for each in job.engines.values()))
        sources = {name: digest for job in jobs for name, digest in job.sources.items()}
        unheard = any(hashed not in (WRITTEN, inputs.get(name)) for name, hashed in self._loaded.items())
        outdated = any(self._sources.get(name, digest) != digest for name, digest in sources.items())
        if (runs := [job.run for job in jobs]) != self._runs:
            self._runs, self._baseline_fails = runs, set()
            outdated = outdated or unheard
        if outdated:
            self.close()
        self._sources.update(sources)
        self._loaded.update(inputs)

    def _dispatch(self, waiting: _Waiting) -> None:
        given = []
        while waiting and len(self._busy) < self.size:
            worker = self._free_worker(
                fresh=bool(waiting.retries and waiting.retries[0].forgiven - {"pause"})
            )
            self._busy[worker] = waiting.take(worker)
            given.append(worker)
        # Sending a large state waits for the worker to read it, so all are started first.
        for worker in given:
            flight = self._busy[worker]
            flight.watch(None, LOADING_SECONDS)
            flight.paused = paused_seconds()
            worker.give((flight.job, replace(flight.task, order=flight.missing)))

    def _free_worker(self, *, fresh: bool) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).alive and not (fresh and worker in self._used):
                return worker
            worker.stop()
        return Worker(self._inbox)

    def _advance(self, end: float) -> _Flight | None:
        """Wait for one event. Give the pair, if any, that its worker has finished with or failed at."""
        earliest = min(self._busy, key=lambda worker: self._busy[worker].due)
        due = self._busy[earliest].due
        if awake_seconds() >= due and self._inbox.empty():
            trial = overran(self._busy[earliest].job.plan.trial_seconds)
            return self._fail(earliest, trial, "did not load the game in time")
        try:
            # Short waits, because on Windows a long one does not notice Ctrl-C.
            worker, report = self._inbox.get(timeout=min(max(min(due, end) - awake_seconds(), 0), 1))
        except queue.Empty:
            return None
        if (flight := self._busy.get(worker)) is None:
            return None
        match report:
            case Began(side):
                flight.watch(side, flight.job.plan.trial_seconds)
                self._note_use(worker, flight)
            case Moving(side, seconds):
                flight.mover, flight.due = side, awake_seconds() + seconds
                self._note_use(worker, flight)
            case Ended(side, trial):
                return self._played(worker, flight, side, trial)
            case Broke(details):
                if worker in self._used and flight.forgive(None):
                    return self._retire(worker)
                raise WorkerError(f"snapshot {flight.task.snapshot}: the game failed in a worker\n{details}")
            case None:
                return self._died(worker, flight)
        return None

    def _note_use(self, worker: Worker, flight: _Flight) -> None:
        if flight.mover == "candidate" and worker not in self._used and flight.job.plan.candidate.is_outside:
            self._used.add(worker)

    def _played(self, worker: Worker, flight: _Flight, side: Side, trial: Trial) -> _Flight | None:
        for each, part in (trial.parts if isinstance(trial, MatchGame) else {side: trial}).items():
            flight.inputs[each] = merged(flight.inputs.get(each, {}), part.inputs)
            self._loaded.update(part.inputs)
        if trial.failure and (self._may_be_spoiled(worker, flight) or "MemoryError" in (trial.error or "")):
            return self._fail(worker, trial, "")
        self._keep(flight, side, trial)
        flight.watch(None, LOADING_SECONDS)
        if flight.missing:
            return None
        if paused_seconds() - flight.paused > _LONG_PAUSE_SECONDS and flight.forgive("pause"):
            # The pause may be in its wall time or a shared search's, and may have broken a connection.
            flight.trials.clear()
            return self._retire(worker)
        self._idle.append(worker)
        return self._busy.pop(worker)

    def _may_be_spoiled(self, worker: Worker, flight: _Flight) -> bool:
        """Whether the candidate may have caused a baseline's failure. Never, once the baseline has failed
        alone.
        """
        return (
            flight.mover == "baseline" and worker in self._used and flight.job.run not in self._baseline_fails
        )

    def _died(self, worker: Worker, flight: _Flight) -> _Flight:
        code = worker.stop(patience=1)
        # A kill may come from a person or from a machine short of memory, so the trial gets one more try.
        if (code in _KILLED_FROM_OUTSIDE or flight.side is None) and flight.forgive(flight.side):
            return self._retire(worker)
        return self._fail(worker, Trial(failure="died", error=f"the process {ending(code)}"), ending(code))

    def _fail(self, worker: Worker, trial: Trial, fault: str) -> _Flight:
        spoiled = self._may_be_spoiled(worker, self._busy[worker])
        flight = self._retire(worker)
        if flight.side is None or flight.mover is None:
            raise WorkerError(f"snapshot {flight.task.snapshot}: a worker {fault}, with no engine at play")
        if flight.job.plan.match and not isinstance(trial, MatchGame):
            trial = MatchGame.forfeited(flight.mover, trial)
        if not (spoiled and flight.forgive(flight.side)):
            self._keep(flight, flight.side, trial)
        return flight

    def _keep(self, flight: _Flight, side: Side, trial: Trial) -> None:
        flight.trials[side] = trial
        if flight.mover == "baseline" and trial.failure:
            self._baseline_fails.add(flight.job.run)

    def _retire(self, worker: Worker) -> _Flight:
        worker.stop()
        self._used.discard(worker)
        return self._busy.pop(worker)

    def _abandon(self) -> None:
        while self._busy:
            self._retire(next(iter(self._busy)))
