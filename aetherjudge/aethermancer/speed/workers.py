"""Pairs per second of wall time through the bench, on one worker and on two."""

import statistics
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from aetherjudge.aethermancer.speed.machine import free_cores
from aetherjudge.aethermancer.speed.results import Spread, Throughput, Workers
from aetherjudge.bench.executor import Executor, Finished, Job, Task
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import WorkerError

PLAN = BenchPlan(EngineSpec("heuristic-baseline"), EngineSpec("beam"), world="sampled", seeds=1)


class Stopwatch:
    """An executor that times another's last bench."""

    def __init__(self, executor: Executor, clock: Callable[[], float] = time.perf_counter) -> None:
        self._executor, self._clock = executor, clock
        self.pairs = 0
        self.seconds = 0.0

    def play(
        self, job: Job, tasks: Sequence[Task], deadline: float | None
    ) -> Generator[Finished, None, None]:
        began = self._clock()
        yield from self._executor.play(job, tasks, deadline)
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
                play_afresh(PLAN, corpus, watch)
                rates.append(watch.pairs / watch.seconds)
    alone, together = (Spread.of(rates) for rates in steady)
    return Workers(
        baseline=PLAN.baseline.key,
        candidate=PLAN.candidate.key,
        pairs=watches[0].pairs,
        free_cores=statistics.median(free),
        one=Throughput(whole_run=whole[0], steady=alone),
        two=Throughput(whole_run=whole[1], steady=together),
        two_vs_one=together.over(alone),
    )


def _whole_run(corpus: Corpus, watch: Stopwatch) -> float:
    began = time.perf_counter()
    play_afresh(PLAN, corpus, watch)
    return watch.pairs / (time.perf_counter() - began)
