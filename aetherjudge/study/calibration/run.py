"""The kind of slice that calibrates the judge: an A/A bench, then the simulated cases."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.summary import summarize
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.files import digest
from aetherjudge.io.parallel import available_cores, parallel_map
from aetherjudge.judge import ladder
from aetherjudge.report.page import Sections
from aetherjudge.study.calibration import looks, model, simulate
from aetherjudge.study.calibration.compared import compare_case
from aetherjudge.study.calibration.plan import CalibrationPlan, SelfBench
from aetherjudge.study.calibration.record import CalibrationRecord, LooksRecord, SelfResult
from aetherjudge.study.calibration.sections import caveats, headlines, opening, sections
from aetherjudge.study.calibration.simulate import of_cases, of_corpora, of_pairs
from aetherjudge.study.calibration.table_cases import TABLE_CASES
from aetherjudge.study.calibration.verdict import judge_calibration
from aetherjudge.study.game import game_spec
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.paired.record import CorpusFacts, write_trials
from aetherjudge.study.resolved import ResolvedPlan

Prepared = tuple[CalibrationPlan, ResolvedPlan | None, RunOptions]


def prepare(plan: CalibrationPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    if (own := plan.bench) is None:
        return Registration((plan, None, options))
    engine, game = EngineSpec(own.engine, own.parameters), game_spec(workspace, own.game)
    played = BenchPlan(
        engine, engine, game, "sampled", own.seeds, engine_seeds=own.engine_seeds, measure="strict_wins"
    )
    bench = ResolvedPlan(played, (own.engine, own.engine), own.corpus, workspace)
    bench.check_design("bench.corpus")
    bench.identity("candidate", "bench.engine")
    return Registration((plan, bench, options), game=own.game)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Any]:
    plan, resolved, options = registration.prepared
    assumed, workers = model.Model(), options.workers or available_cores()
    if plan.bench is None or resolved is None:
        return looks.calibrate(plan, workers)
    bench, cases = _play(plan.bench, resolved, options, folder), simulate.cases(assumed)
    of_model = partial(simulate.simulate, studies=plan.studies, seed=plan.seed, alpha=plan.alpha)
    of_tables = partial(compare_case, studies=plan.table_studies, seed=plan.seed)
    results = list(parallel_map(of_model, cases, workers, "Simulating combats", "case"))
    tables = list(parallel_map(of_tables, list(TABLE_CASES), workers, "Simulating tables", "case"))
    record = CalibrationRecord(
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
    return Result(
        replace(judge_calibration(record), finding=opening(record)),
        record.model_dump(mode="json"),
        record,
        caveats(record),
        headlines=headlines(record),
        work={"played": bench.summary.pairs.played, "reused": bench.summary.pairs.reused},
    )


def _sections(result: Result[Any]) -> Sections:
    return looks.sections(result.details) if isinstance(result.details, LooksRecord) else sections(result)


KIND = Kind(CalibrationPlan, prepare, run, _sections, views="aetherjudge.study.calibration.figures")


def _play(own: SelfBench, bench: ResolvedPlan, options: RunOptions, folder: Path) -> SelfResult:
    with open_executor(options.workers, options.scheduler) as pool:
        result = bench.play(pool, options.fresh, progress="A/A")
    write_trials(folder, result.pairs)
    return SelfResult(
        **own.model_dump(include={"engine", "engine_seeds", "seeds", "game"}),
        corpus=CorpusFacts.of(bench.corpus.manifest),
        summary=result.summary,
        defeats_saved=summarize(result.pairs, "defeats_saved").clusters,
    )
