"""Running a calibration study: the A/A bench, then the simulated cases."""

import inspect
import sys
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
from aetherjudge.bench.shares import in_shares
from aetherjudge.bench.summary import summarize
from aetherjudge.corpus.distinct import decode
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.files import digest
from aetherjudge.judge import clauses, ladder
from aetherjudge.report.calibration.findings import findings, headlines
from aetherjudge.report.calibration.results import CaseResult, Record, SelfResult
from aetherjudge.report.paired.results import CorpusFacts, write_trials
from aetherjudge.stats import exact
from aetherjudge.study.calibration import model, simulate
from aetherjudge.study.calibration.assumptions import of_cases, of_corpora, of_pairs
from aetherjudge.study.calibration.plan import CalibrationPlan
from aetherjudge.study.calibration.verdict import judge_calibration
from aetherjudge.study.engines import configuration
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
        configuration(engine, game, "bench.engine")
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
        results = self._simulate(cases)
        record = Record(
            trials_digest=digest([bench.summary.trials_digest, *(each.model_dump() for each in results)]),
            fingerprints={
                **bench.summary.fingerprints,
                "model": digest([asdict(case) for case in cases]),
                # The judge is what is on trial, and it declares no version.
                "judge": digest([inspect.getsource(each) for each in (ladder, clauses, exact)]),
                # NumPy does not promise the same draws from one version to the next.
                "numpy": digest(np.__version__),
            },
            alpha=plan.alpha,
            seed=plan.seed,
            assumptions=of_corpora(assumed) | of_pairs(assumed) | of_cases(),
            cases=results,
            bench=bench,
        )
        judgement = None if self._options.draft else judge_calibration(record)
        work = {"played": bench.summary.pairs.played, "reused": bench.summary.pairs.reused}
        return Outcome(findings(record, judgement), record.model_dump(mode="json"), work, headlines(record))

    def _simulate(self, cases: list[simulate.Case]) -> list[CaseResult]:
        plan, workers = self._plan, self._options.workers or available_cores()
        interval = 0.1 if sys.stderr.isatty() else 10
        each = partial(simulate.simulate, studies=plan.studies, seed=plan.seed, alpha=plan.alpha)
        with closing(in_shares(each, cases, workers)) as results:
            return list(tqdm(results, "Simulating", len(cases), unit="case", mininterval=interval))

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
