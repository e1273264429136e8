"""Map a function over jobs on several cores.

The workers are loky's: those of `multiprocessing` would run a user's script again, unless it had a
`__main__` guard. Benches have their own pool, which outlives a worker that dies.
"""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, Pipe
from typing import Self, TypeVar

from aetherjudge.io.errors import WorkerError

Job = TypeVar("Job")
Result = TypeVar("Result")


def parallel_map(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    workers: int,
    title: str | None = None,
    unit: str = "job",
) -> Generator[Result, None, None]:
    """Yield each job's result, in the order of the jobs. Closing the generator ends the workers.

    Args:
        function: Called once for each job. What it raises is raised here.
        jobs: The function's arguments, which must pickle.
        workers: The most processes to use. With 1, the jobs run in this process.
        title: The label of a progress bar on standard error. Without one, there is no bar.
        unit: What the bar calls a job.
    """
    from tqdm import tqdm

    # A log file keeps every update of the bar, so it gets few.
    interval = 0.1 if sys.stderr.isatty() else 10
    with WorkerPool(min(workers, len(jobs))) as pool:
        results = pool.map(function, jobs)
        yield from tqdm(results, title, len(jobs), unit=unit, mininterval=interval, disable=not title)


class WorkerPool:
    """The workers behind `parallel_map`. Use it directly to keep them for many short maps."""

    def __init__(self, workers: int) -> None:
        self._executor = None
        if workers > 1:
            from loky import ProcessPoolExecutor

            # Only this process holds the writing end, so the pipe closes even if it is killed.
            self._lifeline = Pipe(duplex=False)
            self._executor = ProcessPoolExecutor(workers, initializer=_set_up, initargs=self._lifeline[:1])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Yield `function(job)` for each of `jobs`, in their order."""
        if not self._executor:
            yield from map(function, jobs)
            return
        from loky import BrokenProcessPool

        try:
            # The executor's own `map` cancels jobs when it is left early, which breaks its shutdown.
            with _ctrl_c_blocked():
                futures = deque(self._executor.submit(function, job) for job in jobs)
            while futures:
                yield futures.popleft().result()
        except BrokenProcessPool as error:
            raise WorkerError("a worker died; run the command again, with --workers 1 to see why") from error


def available_cores() -> int:
    """The number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _ctrl_c_blocked() -> ExitStack:
    """Workers inherit the block, or Ctrl-C would print a traceback from each one that is still starting."""
    block = ExitStack()
    if sys.platform != "win32":
        # loky would start this helper later, and that lifts the block.
        resource_tracker.ensure_running()
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        block.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
    return block


def _set_up(lifeline: Connection) -> None:
    from tqdm import tqdm

    # Even a hidden bar would make a semaphore, which a killed worker leaks with a warning.
    tqdm.set_lock(threading.RLock())
    # Ctrl-C reaches the whole process group, and is the parent's to handle.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Standard output is the parent's too, and may be JSON.
    sys.stdout = sys.stderr
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Connection) -> None:
    """Left to loky, the workers of a killed parent would wait for more jobs for ever."""
    try:
        lifeline.poll(None)
    finally:
        os._exit(1)
