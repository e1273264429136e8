"""The code that runs in a Dask worker. Engines do not: each thread hands its pairs to its own subprocess."""

import contextlib
import functools
import pickle
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from distributed import Status, Worker

from aetherjudge.bench.cluster.agreement import RefusedError, check_code
from aetherjudge.bench.executor import Job, Task
from aetherjudge.bench.plan import Side
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.trial import Trial
from aetherjudge.io.errors import WorkerError

# A client that was killed never says that it has finished.
_IDLE_SECONDS = 120.0

_lock = threading.Lock()
_parked: dict[Pool, tuple[str, threading.Timer]] = {}


def examine(worker: Worker, sources: Mapping[str, str]) -> None:
    check_code(sources)


def play(
    worker: Worker, client: str, bench: str, payload: bytes, tasks: Sequence[Task]
) -> tuple[dict[int, dict[Side, Trial]], float]:
    """The trials by their task's place in `tasks`, and the seconds that they took."""
    places = {(task.job, task.key): place for place, task in enumerate(tasks)}
    jobs, key, began = (
        _jobs(bench, payload, worker.local_directory),
        worker.get_current_task(),
        time.monotonic(),
    )

    def wanted() -> bool:
        # Dask cannot interrupt a thread. It marks the task once its client has dropped it, or has gone.
        state = worker.state.tasks.get(key)
        closing = worker.status in (Status.closing, Status.closed)
        return state is not None and state.state != "cancelled" and not closing

    try:
        with _borrowed(client) as pool:
            played = {
                places[task.job, task.key]: trials for task, trials in pool.play(jobs, tasks, None, wanted)
            }
    except WorkerError as error:
        _, refused, why = str(error).rpartition(f"{RefusedError.__name__}: ")
        if refused:
            raise RefusedError(why.strip()) from None
        raise
    return played, time.monotonic() - began


def release(worker: Worker, client: str) -> None:
    with _lock:
        pools = [pool for pool, (owner, _) in _parked.items() if owner == client]
    for pool in pools:
        _retire(pool)


@functools.lru_cache(maxsize=4)
def _jobs(bench: str, payload: bytes, scratch: str) -> list[Job]:
    """Check and unpack the jobs, once per `bench`. Dask clears `scratch`, even after a worker is killed."""
    sources, packed = pickle.loads(payload)
    # Check first: another version of the code might fail to unpickle the job.
    check_code(sources)
    return [each.unpack(Path(scratch) / "aetherjudge") for each in pickle.loads(packed)]


@contextlib.contextmanager
def _borrowed(client: str) -> Iterator[Pool]:
    """A one-process pool that stays warm between tasks, and serves one client only."""
    with _lock:
        pool = next((pool for pool, (owner, _) in _parked.items() if owner == client), None)
        if pool:
            _parked.pop(pool)[1].cancel()
    pool = pool or Pool(1)
    try:
        yield pool
    except BaseException:
        pool.close()
        raise
    timer = threading.Timer(_IDLE_SECONDS, _retire, [pool])
    timer.daemon = True
    with _lock:
        _parked[pool] = client, timer
        timer.start()


def _retire(pool: Pool) -> None:
    with _lock:
        parked = _parked.pop(pool, None)
    if parked:
        parked[1].cancel()
        pool.close()
