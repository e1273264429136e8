"""The kind of slice that asks how much of a series of verdicts was the luck of its corpora."""

from dataclasses import dataclass
from pathlib import Path

from aetherjudge.aethermancer.replication.draws import Scratch
from aetherjudge.aethermancer.replication.plan import (
    ReplicationPlan,
    Source,
    paired_plans,
    read_sources,
    read_steps,
)
from aetherjudge.aethermancer.replication.record import (
    ReplicationRecord,
    Series,
    published_series,
    recorded_series,
)
from aetherjudge.aethermancer.replication.sections import finding, headlines, sections
from aetherjudge.aethermancer.replication.sequence import judge_draw
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import SIDES
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.games import GameSpec
from aetherjudge.io.files import digest
from aetherjudge.io.parallel import available_cores, parallel_map
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.markup import count
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.slices import Slice

SCRATCH = Path(".cache/replication")
"""Where a workspace keeps the workspaces of its draws."""

_CHANGES_NOTHING = (
    "Each draw has corpora and a ledger of its own, so no engine's kind changes and no corpus is spent."
)


@dataclass(frozen=True)
class Prepared:
    plan: ReplicationPlan
    workspace: Path
    options: RunOptions
    steps: list[Slice]
    sources: list[Source]
    recorded: Series


def prepare(plan: ReplicationPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    steps = read_steps(plan, workspace)
    sources, game = read_sources(steps, workspace), GameSpec()
    fingerprints = {
        **game.profile.fingerprints(game),
        **{f"plan of slice {step.id}": digest(step.plan.meaning()) for step in steps},
        **{
            f"recipe of corpus {each.id}": digest([each.recipe.model_dump(), each.rules, each.held_out])
            for each in sources
        },
    }
    for name, paired in paired_plans(steps).items():
        bench = paired.benches(workspace)[0]
        for side in SIDES:
            place = f"{side} of slice {name}"
            fingerprints[place] = bench.identity(side, place).fingerprint
    prepared = Prepared(plan, workspace, options, steps, sources, recorded_series(steps, workspace))
    return Registration(prepared, fingerprints, DEFAULT_GAME)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[ReplicationRecord]:
    prepared = registration.prepared
    options, root = prepared.options, prepared.workspace.absolute() / SCRATCH / history.slice_id
    seeds, workers = prepared.plan.seeds[: options.limit], options.workers or available_cores()
    scratches = [Scratch(seed, root / seed, prepared.steps, prepared.sources) for seed in seeds]

    if missing := [each for each in scratches if options.fresh or not each.has_corpora()]:
        list(parallel_map(Scratch.generate, missing, workers, "Generating", "draw"))
    with open_executor(options.workers, options.scheduler) as pool:
        ahead = sum(
            each.play(pool, options.fresh, f"Draw {number} of {len(seeds)}")
            for number, each in enumerate(scratches, 1)
        )
    draws, work = zip(*parallel_map(judge_draw, scratches, workers, "Judging", "draw"), strict=True)

    record = ReplicationRecord(
        # No verdict is in it, as a cost or a latency that is near its gate depends on the clock.
        trials_digest=digest([draw.trials_digest for draw in draws]),
        sequence={step.id: step.plan.title for step in prepared.steps},
        published=published_series(prepared.steps),
        recorded=prepared.recorded,
        draws=list(draws),
    )
    lines, played = tuple(headlines(record)), ahead + sum(each["played"] for each in work)
    caveats = [
        *(f"Draw {draw.seed}: {error}" for draw in draws for error in draw.errors),
        *([f"This draft stops after {count(len(seeds), 'draw')}."] if options.limit else []),
        " ".join(("Every corpus is synthetic.", *GameSpec().profile.caveats)),
    ]
    return Result(
        Judgement("NO_VERDICT", ("MAP",), (_CHANGES_NOTHING,), finding=finding(record)),
        record.model_dump(mode="json"),
        record,
        caveats,
        headlines=lines,
        work={"played": played, "reused": max(0, sum(each["reused"] for each in work) - ahead)},
        evidence=lines,
    )


KIND = Kind(ReplicationPlan, prepare, run, sections, takes_limit=True)
