"""One bench under the rules before a fix and after it."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from aetherjudge.aethermancer.fidelity.slice.plan import FixBench
from aetherjudge.aethermancer.fidelity.slice.record import FixEffect
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import SIDES
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.lookup import reranks
from aetherjudge.study.paired.record import CorpusFacts, write_trials
from aetherjudge.study.resolved import ResolvedPlan


class BeforeAndAfter:
    def __init__(self, bench: FixBench, stages: Sequence[ResolvedPlan], options: RunOptions) -> None:
        self._bench, self._stages, self._options, after = bench, stages, options, stages[-1]
        after.check_design("bench.corpus")
        self.corpus = after.corpus
        self._reranks_baseline = reranks(
            after.identity("candidate", "bench.candidate"), after.identity("baseline", "bench.baseline")
        )

    def run(self, folder: Path) -> FixEffect:
        with open_executor(self._options.workers, self._options.scheduler) as pool:
            results = {
                each.cell: each.play(pool, self._options.fresh, progress=each.cell) for each in self._stages
            }
        frames = [
            each.pairs.select(pl.lit(stage).alias("stage"), pl.all()) for stage, each in results.items()
        ]
        write_trials(folder, pl.concat(frames, how="diagonal_relaxed"))

        def changed(column: str) -> int:
            was, now = (each.select(f"{side}_{column}" for side in SIDES).rows() for each in frames)
            return sum(one != other for one, other in zip(was, now, strict=True))

        settings = ", ".join(f"{name}={value}" for name, value in self._bench.candidate_parameters.items())
        return FixEffect(
            baseline=self._bench.baseline,
            candidate=self._bench.candidate + (f" ({settings})" if settings else ""),
            reranks_baseline=self._reranks_baseline,
            corpus=CorpusFacts.of(self.corpus.manifest),
            world=self._bench.world,
            pairs_with_other_moves=changed("moves"),
            pairs_with_other_outcome=changed("outcome"),
            results={stage: each.summary for stage, each in results.items()},
        )
