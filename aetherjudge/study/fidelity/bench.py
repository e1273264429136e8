"""One bench under the rules before a fix and after it."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.run import run_bench
from aetherjudge.corpus.distinct import decode
from aetherjudge.report.fidelity.results import FixEffect
from aetherjudge.report.paired.results import CorpusFacts, write_trials
from aetherjudge.study.benches import Planned
from aetherjudge.study.engines import identity_of, reranks
from aetherjudge.study.fidelity.plan import FixBench
from aetherjudge.study.slices import Options
from aetherjudge.study.spending import find_bench_corpus


class BeforeAndAfter:
    def __init__(
        self, bench: FixBench, planned: Sequence[Planned], workspace: Path, options: Options
    ) -> None:
        self._bench, self._workspace, self._options = bench, workspace, options
        self.corpus = find_bench_corpus(bench.corpus, workspace)
        self._plans = {each.cell: each.plan for each in planned}
        after = self._plans["after"]
        game = after.game.load()
        self._reranks_baseline = reranks(
            identity_of(after.candidate, after.game, workspace, "bench.candidate"),
            identity_of(after.baseline, after.game, workspace, "bench.baseline"),
        )
        for snapshot in self.corpus.snapshots:
            decode(game, self.corpus, snapshot)

    def run(self, folder: Path) -> FixEffect:
        with open_executor(self._options.workers, self._options.scheduler) as pool:
            results = {
                stage: run_bench(
                    plan,
                    self.corpus,
                    workspace=self._workspace,
                    executor=pool,
                    fresh=self._options.fresh,
                    progress=stage,
                )
                for stage, plan in self._plans.items()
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
