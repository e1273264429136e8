"""Playing a paired slice's benches on one pool of workers, within one budget of time."""

from collections.abc import Callable, Sequence

import polars as pl

from aetherjudge.bench.clock import awake_seconds
from aetherjudge.bench.collect import BenchRun
from aetherjudge.bench.executor import Executor
from aetherjudge.bench.run import play_together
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
        """Play these benches of one corpus whole, or on to the latest of the `looks`."""
        runs = [self._runs.get((each.cell, each.role)) or self._begin(each) for each in benches]
        if looks:
            self._runs = {(each.cell, each.role): run for each, run in zip(benches, runs, strict=True)}
        role = benches[0].role
        stage = f", look {looks.last.number}/{len(looks.sizes)}" if looks else ""
        results = play_together(
            runs,
            self._pool,
            set(looks.combats) if looks else None,
            tails=looks.last.tails if looks else TAILS,
            progress=f"{role} corpus{stage}",
            before_look=(lambda: None) if role == "design" else self._record_look,
        )
        for each, result in zip(benches, results, strict=True):
            self._prepared.note(each.cell, result)
            place = {"cell": each.cell, "role": each.role, "corpus": each.corpus.id}
            self._played[each.cell, each.role] = (
                Bench.model_validate({**place, "world": each.plan.world, **dict(result.summary)}),
                result.pairs.select(*(pl.lit(v).alias(k) for k, v in place.items()), pl.all()),
            )

    def results(self, record: PairedRecord) -> Results:
        """The record with all that has been played so far."""
        benches, frames = zip(*self._played.values(), strict=True)
        stamp = digest([[each.cell, each.role, each.trials_digest] for each in benches])
        played = record.model_copy(update={"trials_digest": stamp, "results": list(benches)})
        return Results(played, pl.concat(frames, how="diagonal_relaxed"))

    def _begin(self, bench: ResolvedPlan) -> BenchRun:
        return bench.judged_by(self._criteria).begin(self._prepared.options.fresh, self._seconds_left)

    @property
    def _seconds_left(self) -> float | None:
        budget = self._prepared.plan.budget_seconds
        return budget and max(_A_MOMENT, self._began + budget - awake_seconds())
