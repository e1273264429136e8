"""Time and memory of a bench as its corpus grows. Run as a module, it plays one size."""

import json
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aetherjudge.aethermancer.speed.machine import peak_megabytes
from aetherjudge.aethermancer.speed.processes import run_module, timed
from aetherjudge.aethermancer.speed.results import Scaling, Size
from aetherjudge.aethermancer.speed.workers import Stopwatch, play_afresh
from aetherjudge.aethermancer.speed.workload import multiplied
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.core.corpus.model import Snapshot
from aetherjudge.core.corpus.storage import read_corpus, write_corpus
from aetherjudge.core.engines.spec import EngineSpec

# The cheapest engines, so that what grows is the bench's own work.
PLAN = BenchPlan(EngineSpec("random"), EngineSpec("heuristic-baseline"), world="sampled", seeds=1)
WORKERS = 2


def measure_scaling(snapshots: Sequence[Snapshot], scales: Sequence[int]) -> Scaling:
    sizes = tuple(_size(snapshots, times) for times in scales)
    return Scaling(baseline=PLAN.baseline.key, candidate=PLAN.candidate.key, workers=WORKERS, sizes=sizes)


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
        play_afresh(replace(PLAN, limit=WORKERS), corpus, pool)
        watch = Stopwatch(pool)
        _, playing = timed(lambda: play_afresh(PLAN, corpus, watch))
        parent, workers = peak_megabytes()
    return {
        "pairs": watch.pairs,
        "working_seconds": reading.wall_seconds + playing.wall_seconds,
        "parent_megabytes": parent,
        "workers_megabytes": workers,
    }


if __name__ == "__main__":
    print(json.dumps(_play(Path(sys.argv[1]))))
