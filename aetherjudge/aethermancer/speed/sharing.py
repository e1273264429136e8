"""What shared searches save, and whether they move a cost: one sweep, played with them and without."""

import tempfile
import time
from pathlib import Path

from aetherjudge.aethermancer.speed.results import SharedCell, Sharing
from aetherjudge.bench.collect import BenchResult, BenchRun
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import play_together
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec

_CELLS = {
    f"top_k={top_k}/{early_exit}": EngineSpec("beam-rerank-v1", {"top_k": top_k, "early_exit": early_exit})
    for top_k in (2, 3)
    for early_exit in ("none", "leaf-margin")
}


def measure_sharing(corpus: Corpus) -> Sharing:
    with Pool(1) as pool:

        def sweep(share: bool, limit: int | None = None) -> tuple[list[BenchResult], float]:
            plans = [BenchPlan(EngineSpec("beam"), each, limit=limit) for each in _CELLS.values()]
            with tempfile.TemporaryDirectory() as scratch:
                runs = [BenchRun(plan, corpus, Path(scratch), share_searches=share) for plan in plans]
                began = time.perf_counter()
                return play_together(runs, pool), time.perf_counter() - began

        sweep(share=False, limit=1)  # Starts the worker.
        (shared, shared_seconds), (alone, alone_seconds) = sweep(share=True), sweep(share=False)
    cells = {
        name: SharedCell(
            same_play=one.summary.trials_digest == other.summary.trials_digest,
            shared=one.summary.cost.total,
            unshared=other.summary.cost.total,
        )
        for name, one, other in zip(_CELLS, shared, alone, strict=True)
    }
    return Sharing(
        snapshots=len(corpus.snapshots),
        cells=cells,
        shared_seconds=shared_seconds,
        unshared_seconds=alone_seconds,
    )
