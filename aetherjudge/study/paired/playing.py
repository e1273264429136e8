"""Playing a paired study's benches on one pool of workers."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from aetherjudge.bench.awake import awake_seconds
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.run import run_bench
from aetherjudge.files import digest
from aetherjudge.judge.criteria import Criteria
from aetherjudge.report.paired.results import Bench, CorpusFacts, Record, Results
from aetherjudge.study.benches import measured_by
from aetherjudge.study.paired.lineup import Lineup, suspects
from aetherjudge.study.slices import Options

_A_MOMENT = 1e-6


def play(
    lineup: Lineup,
    criteria: Criteria,
    options: Options,
    may_replay: Callable[[Results], bool],
    record_look: Callable[[], None],
) -> Results:
    """`criteria` are settled. The independent corpus is touched only if `may_replay` the design's results."""
    benches: list[Bench] = []
    frames: list[pl.DataFrame] = []
    began, budget = awake_seconds(), lineup.plan.budget_seconds

    def so_far() -> Results:
        return Results(_record(lineup, criteria, benches), pl.concat(frames, how="diagonal_relaxed"))

    with open_executor(options.workers, options.scheduler) as pool:
        for number, each in enumerate(lineup.benches, 1):
            is_design = each.role == "design"
            corpus = lineup.corpora["design" if is_design else "independent"]
            left = budget and max(_A_MOMENT, began + budget - awake_seconds())
            first_look = not is_design and benches[-1].role == "design"
            if first_look and (left == _A_MOMENT or not may_replay(so_far())):
                break
            result = run_bench(
                replace(measured_by(each.plan, criteria), budget_seconds=left),
                corpus,
                workspace=lineup.workspace,
                executor=pool,
                fresh=options.fresh,
                progress=f"{number}/{len(lineup.benches)} {each.cell}, {each.role}",
                before_look=(lambda: None) if is_design else record_look,
            )
            lineup.note(each.cell, result)
            place = {"cell": each.cell, "role": each.role, "corpus": corpus.id}
            benches.append(Bench.model_validate({**place, "world": each.plan.world, **dict(result.summary)}))
            frames.append(result.pairs.select(*(pl.lit(v).alias(k) for k, v in place.items()), pl.all()))
    return so_far()


def _record(lineup: Lineup, criteria: Criteria, benches: list[Bench]) -> Record:
    plan, corpora, mechanics = lineup.plan, lineup.corpora, lineup.open_mechanics
    return Record(
        trials_digest=digest([[each.cell, each.role, each.trials_digest] for each in benches]),
        baseline=plan.baseline,
        candidate=plan.candidate_key,
        reranks_baseline=lineup.reranks_baseline,
        reference=plan.reference_cell,
        cells={name: dict(bench.candidate.parameters) for name, bench in lineup.cells.items()},
        cell_rules={cell.name: cell.rules for cell in plan.cells if cell.rules is not None},
        game=plan.game,
        rules=plan.rules,
        content=plan.content,
        chain_steps=lineup.game.chain_steps,
        criteria=criteria,
        guards=lineup.measures.guards_of(plan.criteria.measure) if criteria.rule == "standard" else (),
        corpora={role: CorpusFacts.of(corpus.manifest) for role, corpus in corpora.items()},
        open_mechanics=mechanics,
        suspects={each.id: suspects(lineup.game, each, mechanics) for each in corpora.values() if mechanics},
        results=benches,
    )
