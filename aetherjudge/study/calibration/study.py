"""Running a calibration study: the A/A bench, then the simulated cases."""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import available_cores
from aetherjudge.bench.run import run_bench
from aetherjudge.bench.shares import Job, Result, in_shares
from aetherjudge.bench.summary import summarize
from aetherjudge.corpus.distinct import decode
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.files import digest
from aetherjudge.judge import ladder
from aetherjudge.report.calibration.findings import findings, headlines
from aetherjudge.report.calibration.results import Record, SelfResult
from aetherjudge.report.paired.results import CorpusFacts, write_trials
from aetherjudge.study.calibration import model, simulate
from aetherjudge.study.calibration.assumptions import of_cases, of_corpora, of_pairs
from aetherjudge.study.calibration.compared import compare_case
from aetherjudge.study.calibration.plan import CalibrationPlan
from aetherjudge.study.calibration.table_cases import TABLE_CASES
from aetherjudge.study.calibration.verdict import judge_calibration
from aetherjudge.study.engines import identity_of
from aetherjudge.study.game import game_spec, load_game
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.spending import find_bench_corpus


class CalibrationStudy:
    def __init__(self, plan: CalibrationPlan, workspace: Path, options: Options) -> None:
        self._plan, self._workspace, self._options = plan, workspace, options
        bench = plan.bench
        self._corpus = find_bench_corpus(bench.corpus, workspace)
        engine, spec = EngineSpec(bench.engine, bench.parameters), game_spec(workspace, bench.game)
        game = load_game(spec)
        identity_of(engine, spec, workspace, "bench.engine")
        for snapshot in self._corpus.snapshots:
            decode(game, self._corpus, snapshot)
        self._bench = BenchPlan(
            engine,
            engine,
            spec,
            "sampled",
            bench.seeds,
            engine_seeds=bench.engine_seeds,
            measure="strict_wins",
        )

    def run(self, folder: Path) -> Outcome:
        plan, assumed = self._plan, model.Model()
        bench, cases = self._play(folder), simulate.cases(assumed)
        of_model = partial(simulate.simulate, studies=plan.studies, seed=plan.seed, alpha=plan.alpha)
        of_tables = partial(compare_case, studies=plan.table_studies, seed=plan.seed)
        results = self._each(of_model, cases, "Simulating combats")
        tables = self._each(of_tables, list(TABLE_CASES), "Simulating tables")
        record = Record(
            trials_digest=digest(
                [bench.summary.trials_digest, *(each.model_dump() for each in (*results, *tables))]
            ),
            fingerprints={
                **bench.summary.fingerprints,
                "model": digest([asdict(case) for case in cases]),
                "table cases": digest([(case.name, case.truth, case.asked) for case in TABLE_CASES.values()]),
                "judge": digest(ladder.VERSION),
                # NumPy does not promise the same draws from one version to the next.
                "numpy": digest(np.__version__),
            },
            judge=ladder.VERSION,
            alpha=plan.alpha,
            seed=plan.seed,
            assumptions=of_corpora(assumed) | of_pairs(assumed) | of_cases(),
            cases=results,
            tables=tables,
            bench=bench,
        )
        judgement = None if self._options.draft else judge_calibration(record)
        work = {"played": bench.summary.pairs.played, "reused": bench.summary.pairs.reused}
        return Outcome(findings(record, judgement), record.model_dump(mode="json"), work, headlines(record))

    def _each(self, function: Callable[[Job], Result], cases: Sequence[Job], title: str) -> list[Result]:
        interval = 0.1 if sys.stderr.isatty() else 10
        with closing(in_shares(function, cases, self._options.workers or available_cores())) as results:
            return list(tqdm(results, title, len(cases), unit="case", mininterval=interval))

    def _play(self, folder: Path) -> SelfResult:
        with open_executor(self._options.workers, self._options.scheduler) as pool:
            result = run_bench(
                self._bench,
                self._corpus,
                workspace=self._workspace,
                executor=pool,
                fresh=self._options.fresh,
                progress="A/A",
            )
        write_trials(folder, result.pairs)
        bench = self._plan.bench
        return SelfResult(
            engine=bench.engine,
            engine_seeds=bench.engine_seeds,
            seeds=bench.seeds,
            game=bench.game,
            corpus=CorpusFacts.of(self._corpus.manifest),
            summary=result.summary,
            defeats_saved=summarize(result.pairs, "defeats_saved").clusters,
        )
