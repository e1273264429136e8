"""How a bench scales: from one worker to two, and as its corpus grows.

Run as a module, it plays one size of corpus and prints its time and memory.
"""

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from pathlib import Path

from aetherjudge.aethermancer.speed.machine import free_cores, peak_megabytes, run_module, timed
from aetherjudge.aethermancer.speed.results import Scaling, Size, Spread, Throughput, Workers
from aetherjudge.aethermancer.speed.workload import multiplied
from aetherjudge.bench.executor import Executor, Finished, Job, Task
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import read_corpus, write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import WorkerError

_THROUGHPUT = BenchPlan(EngineSpec("heuristic-baseline"), EngineSpec("beam"), world="sampled", seeds=1)


class Stopwatch:
    """An executor that times another's last bench."""

    def __init__(self, executor: Executor, clock: Callable[[], float] = time.perf_counter) -> None:
        self._executor, self._clock = executor, clock
        self.pairs = 0
        self.seconds = 0.0

    def play(
        self, jobs: Sequence[Job], tasks: Sequence[Task], deadline: float | None
    ) -> Generator[Finished, None, None]:
        began = self._clock()
        yield from self._executor.play(jobs, tasks, deadline)
        self.pairs, self.seconds = len(tasks), self._clock() - began


def play_afresh(plan: BenchPlan, corpus: Corpus, executor: Executor) -> None:
    """A whole bench, into an empty store that is then thrown away."""
    with tempfile.TemporaryDirectory() as scratch:
        result = run_bench(plan, corpus, workspace=Path(scratch), executor=executor, progress=False)
    if failures := result.summary.errors:
        raise WorkerError(f"a trial that fails has no speed to measure. {failures[0]}")


def measure_workers(corpus: Corpus, rounds: int) -> Workers:
    """Both pools stay up, and take turns at the same pairs."""
    with Pool(1) as one, Pool(2) as two:
        watches = Stopwatch(one), Stopwatch(two)
        whole = [_whole_run(corpus, watch) for watch in watches]
        steady: tuple[list[float], list[float]] = ([], [])
        free = []
        for _ in range(rounds):
            free.append(free_cores())
            for watch, rates in zip(watches, steady, strict=True):
                play_afresh(_THROUGHPUT, corpus, watch)
                rates.append(watch.pairs / watch.seconds)
    alone, together = (Spread.of(rates) for rates in steady)
    return Workers(
        baseline=_THROUGHPUT.baseline.key,
        candidate=_THROUGHPUT.candidate.key,
        pairs=watches[0].pairs,
        free_cores=statistics.median(free),
        one=Throughput(whole_run=whole[0], steady=alone),
        two=Throughput(whole_run=whole[1], steady=together),
        two_vs_one=together.over(alone),
    )


def _whole_run(corpus: Corpus, watch: Stopwatch) -> float:
    began = time.perf_counter()
    play_afresh(_THROUGHPUT, corpus, watch)
    return watch.pairs / (time.perf_counter() - began)


# The cheapest engines, so that what grows is the bench's own work.
_GROWTH = BenchPlan(EngineSpec("random"), EngineSpec("heuristic-baseline"), world="sampled", seeds=1)
WORKERS = 2


def measure_scaling(snapshots: Sequence[Snapshot], scales: Sequence[int]) -> Scaling:
    sizes = tuple(_size(snapshots, times) for times in scales)
    return Scaling(
        baseline=_GROWTH.baseline.key, candidate=_GROWTH.candidate.key, workers=WORKERS, sizes=sizes
    )


def _size(snapshots: Sequence[Snapshot], times: int) -> Size:
    """In a new process, whose peak is this size's alone."""
    with tempfile.TemporaryDirectory() as folder:
        write_corpus(Path(folder), multiplied(snapshots, times), provenance="synthetic")
        printed, timing = timed(lambda: run_module(__name__, folder))
    found = json.loads(printed)
    starting = timing.wall_seconds - found.pop("working_seconds")
    return Size(times=times, wall_seconds=timing.wall_seconds, starting_seconds=starting, **found)


def _play(folder: Path) -> dict[str, float]:
    corpus, reading = timed(lambda: read_corpus(folder))
    with Pool(WORKERS) as pool:
        # A pair for each worker pays for all that is loaded once.
        play_afresh(replace(_GROWTH, limit=WORKERS), corpus, pool)
        watch = Stopwatch(pool)
        _, playing = timed(lambda: play_afresh(_GROWTH, corpus, watch))
        parent, workers = peak_megabytes()
    return {
        "pairs": watch.pairs,
        "working_seconds": reading.wall_seconds + playing.wall_seconds,
        "parent_megabytes": parent,
        "workers_megabytes": workers,
    }


if __name__ == "__main__":
    print(json.dumps(_play(Path(sys.argv[1]))))
