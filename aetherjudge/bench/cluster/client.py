"""An executor that sends pairs to a Dask scheduler in small batches, and takes the trials back."""

import asyncio
import contextlib
import logging
import math
import pickle
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any, Self

from distributed import Client, KilledWorker

from aetherjudge.bench.cluster.agreement import RELAY, Payload
from aetherjudge.bench.cluster.roster import Roster, refusal
from aetherjudge.bench.executor import Finished, Job, Task
from aetherjudge.bench.sources import source_digests
from aetherjudge.io.errors import InputError, WorkerError

_CONNECT_SECONDS = 5.0
_FIRST_WORKER_SECONDS = 10.0
_NEXT_WORKER_SECONDS = 60.0
_POLL_SECONDS = 0.5
# Long enough to hide Dask's overhead, and short enough that little is lost when a run is stopped.
_BATCH_SECONDS = 0.5
_LARGEST_BATCH = 32
_BATCHES_A_THREAD = 2
_RESUME = "Finished pairs are kept: run it again, without --fresh, to resume"

_Answer = tuple[str, str, Any]
"""The worker's name; `done`, `refused` or `broke`; and the pickled result, or the reason."""


def _messenger() -> Callable[..., _Answer]:
    """Make the function that workers run. It is nested to be pickled by value, and so needs no import."""

    def call(relay: str, name: str, arguments: bytes, dask_worker: Any = None) -> _Answer:
        import distributed

        worker = dask_worker or distributed.get_worker()
        who = worker.address if worker.name == worker.address else f"{worker.name} ({worker.address})"
        try:
            from aetherjudge.bench.cluster import agreement, remote
        except Exception as error:
            return who, "refused", f"cannot import AetherJudge ({error}); install this version there"
        if relay != agreement.RELAY:
            return who, "refused", "runs another version of AetherJudge; install this one, and restart it"
        try:
            return who, "done", pickle.dumps(getattr(remote, name)(worker, *pickle.loads(arguments)))
        except agreement.RefusedError as error:
            return who, "refused", str(error)
        except Exception as error:
            return who, "broke", f"{type(error).__name__}: {error}"

    return call


class Cluster:
    """Connects at once, and fails unless there is a worker and every worker has this AetherJudge."""

    def __init__(self, address: str) -> None:
        self.address, self._id, self._call = address.strip(), uuid.uuid4().hex, _messenger()
        self._client = _connect(self.address)
        try:
            with self._connected():
                self._roster = Roster(self._client, self.address)
                self._await_worker()
                self._examine(source_digests([]))
        except BaseException:
            self._client.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        # Only a courtesy: idle processes end by themselves in time.
        with contextlib.suppress(Exception):
            self._everywhere(self._call, RELAY, "release", pickle.dumps((self._id,)), seconds=2)
        log = logging.getLogger("distributed.client")
        log.addFilter(_is_news)
        try:
            self._client.close()
        finally:
            log.removeFilter(_is_news)

    def play(
        self, jobs: Sequence[Job], tasks: Sequence[Task], deadline: float | None
    ) -> Generator[Finished, None, None]:
        end = math.inf if deadline is None else deadline
        sources = {name: digest for job in jobs for name, digest in job.sources.items()}
        bench, payload = uuid.uuid4().hex, pickle.dumps((sources, pickle.dumps([*map(Payload.of, jobs)])))
        waiting, news = deque(tasks), threading.Event()
        # Each batch in play, with the workers that it may go to.
        flying: dict[Any, tuple[list[Task], set[str]]] = {}
        size, threads, counted, staffed = 1, 0, -math.inf, time.monotonic()
        try:
            with self._connected():
                self._examine(sources)
                while (waiting or flying) and (now := time.monotonic()) < end:
                    if now - counted > _POLL_SECONDS:
                        threads, counted = self._threads(f". {_RESUME}"), now
                        staffed = now if threads else staffed
                        for future, (batch, allowed) in list(flying.items()):
                            # Dask would wait for ever for one of them to come back.
                            if allowed.isdisjoint(self._roster.threads):
                                del flying[future]
                                future.release()
                                waiting.extendleft(reversed(batch))
                    if now - staffed > _NEXT_WORKER_SECONDS:
                        raise InputError(f"scheduler {self.address}: has no worker left; add one. {_RESUME}")
                    while waiting and len(flying) < _BATCHES_A_THREAD * threads:
                        # Batches shrink toward the end, so that all threads finish together.
                        share = math.ceil(len(waiting) / (2 * _BATCHES_A_THREAD * threads))
                        batch = [waiting.popleft() for _ in range(min(size, share))]
                        future = self._submit((self._id, bench, payload, batch), priority=len(waiting))
                        future.add_done_callback(lambda _: news.set())
                        flying[future] = batch, set(self._roster.threads)
                    news.wait(max(0, min(_POLL_SECONDS, end - now)))
                    news.clear()
                    for future, answer in _arrived(list(flying)):
                        played, seconds = _opened(answer)
                        batch, _ = flying.pop(future)
                        future.release()
                        fitting = int(len(batch) * _BATCH_SECONDS / max(seconds, 1e-6))
                        size = max(1, min(fitting, 2 * size, _LARGEST_BATCH))
                        yield from ((batch[place], trials) for place, trials in played.items())
                        waiting.extendleft(reversed([t for at, t in enumerate(batch) if at not in played]))
        finally:
            for future in flying:
                future.release()

    def _submit(self, arguments: tuple[object, ...], priority: int) -> Any:
        key, workers = f"aetherjudge-{uuid.uuid4().hex}", list(self._roster.threads)
        return self._client.submit(
            self._call, RELAY, "play", pickle.dumps(arguments), key=key, priority=priority, workers=workers
        )

    def _threads(self, advice: str = "") -> int:
        self._roster.refresh(advice)
        return sum(self._roster.threads.values())

    def _await_worker(self) -> None:
        end = time.monotonic() + _FIRST_WORKER_SECONDS
        while not self._threads():
            if time.monotonic() >= end:
                raise InputError(
                    f"scheduler {self.address}: has no worker; start one with `dask worker {self.address}`"
                )
            time.sleep(0.1)

    def _examine(self, sources: Mapping[str, str]) -> None:
        """Refuse workers whose code differs. One that is silent, or joins later, is checked at its first
        batch.
        """
        self._roster.refresh()
        answers = sorted(self._everywhere(self._call, RELAY, "examine", pickle.dumps((sources,))).values())
        if refusals := [refusal(who, why) for who, how, why in answers if how == "refused"]:
            raise InputError("\n".join(refusals))

    def _everywhere(
        self, function: Callable[..., Any], *arguments: object, seconds: float = 10
    ) -> dict[str, Any]:
        with contextlib.suppress(TimeoutError):
            workers = list(self._roster.threads)
            answers = self._client.run(
                function, *arguments, workers=workers, on_error="ignore", callback_timeout=seconds
            )
            return dict(answers)
        return {}

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                f"scheduler {self.address}: workers keep dying, last {error.last_worker.address}; "
                f"see their logs, and give them more memory if they lack it. {_RESUME}"
            ) from error
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise InputError(f"scheduler {self.address}: was lost; start it again. {_RESUME}") from error


def _connect(address: str) -> Any:
    remedy = "give the address that `dask scheduler` prints, such as tcp://HOST:PORT"
    if not address:
        raise InputError(f"--scheduler is empty; {remedy}")
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"scheduler {address}: cannot be reached ({error}); start it, or {remedy}"
        ) from error


def _is_news(record: logging.LogRecord) -> bool:
    """A log filter. Closing cancels Dask's search for a lost scheduler, which Dask would log as an error."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)


def _arrived(futures: Sequence[Any]) -> Iterator[tuple[Any, _Answer]]:
    for future in futures:
        if future.done():
            try:
                answer = future.result(timeout=_CONNECT_SECONDS)
            except TimeoutError:
                # Its worker died holding the answer, and Dask plays the batch again.
                continue
            yield future, answer


def _opened(answer: _Answer) -> Any:
    who, how, body = answer
    if how == "refused":
        raise InputError(f"{refusal(who, body)}. {_RESUME}")
    if how == "broke":
        raise WorkerError(f"worker {who}: {body}")
    return pickle.loads(body)
