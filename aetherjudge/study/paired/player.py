"""Playing a paired slice's benches on one pool of workers, within one budget of time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import polars as pl

from aetherjudge.bench.clock import awake_seconds
from aetherjudge.bench.executor import Executor
from aetherjudge.bench.run import BenchRun
from aetherjudge.io.files import digest
from aetherjudge.judge.criteria import Criteria
from aetherjudge.stats.intervals import TAILS
from aetherjudge.study.paired.prepare import Prepared
from aetherjudge.study.paired.record import Bench, Looks, PairedRecord, Results
from aetherjudge.study.resolved import ResolvedPlan

_A_MOMENT = 1e-6


class Player:
    """Keeps each bench's latest results, in the order in which the benches were first played."""

    def __init__(
        self, prepared: Prepared, criteria: Criteria, pool: Executor, record_look: Callable[[], None]
    ) -> None:
        self._prepared, self._criteria, self._pool, self._record_look = prepared, criteria, pool, record_look
        self._began = awake_seconds()
        self._runs: dict[tuple[str, str], BenchRun] = {}
        self._played: dict[tuple[str, str], tuple[Bench, pl.DataFrame]] = {}

    @property
    def has_time(self) -> bool:
        return self._seconds_left != _A_MOMENT

    def play(self, benches: Sequence[ResolvedPlan], looks: Looks | None = None) -> None:
        """Play these benches whole, or on to the latest of the `looks`."""
        for each in benches:
            name = each.cell, each.role
            plan = replace(each.judged_by(self._criteria).plan, budget_seconds=self._seconds_left)
            run = self._runs.get(name) or BenchRun(
                plan, each.corpus, each.workspace, self._prepared.options.fresh
            )
            if looks:
                self._runs[name] = run
            number = [*self._played, name].index(name) + 1
            stage = f", look {looks.last.number}/{len(looks.sizes)}" if looks else ""
            result = run.play(
                self._pool,
                set(looks.combats) if looks else None,
                tails=looks.last.tails if looks else TAILS,
                progress=f"{number}/{len(self._prepared.benches)} {each.cell}, {each.role}{stage}",
                before_look=(lambda: None) if each.role == "design" else self._record_look,
            )
            self._prepared.note(each.cell, result)
            place = {"cell": each.cell, "role": each.role, "corpus": each.corpus.id}
            self._played[name] = (
                Bench.model_validate({**place, "world": each.plan.world, **dict(result.summary)}),
                result.pairs.select(*(pl.lit(v).alias(k) for k, v in place.items()), pl.all()),
            )

    def results(self, record: PairedRecord) -> Results:
        """The record with all that has been played so far."""
        benches, frames = zip(*self._played.values(), strict=True)
        stamp = digest([[each.cell, each.role, each.trials_digest] for each in benches])
        played = record.model_copy(update={"trials_digest": stamp, "results": list(benches)})
        return Results(played, pl.concat(frames, how="diagonal_relaxed"))

    @property
    def _seconds_left(self) -> float | None:
        budget = self._prepared.plan.budget_seconds
        return budget and max(_A_MOMENT, self._began + budget - awake_seconds())
