"""Taking one draw through the sequence twice: as registered, and without the sampled-world clause."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aetherjudge.aethermancer.replication.draws import Scratch
from aetherjudge.aethermancer.replication.record import NOT_REACHED, REFUSED, BenchFigures, Draw, Outcome
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.ledger.chain import HEAD, LEDGER
from aetherjudge.judge.ledger.events import BLOCKED
from aetherjudge.study.kind import History, Registration, Result, RunOptions
from aetherjudge.study.paired.evidence import evidence
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.prepare import Prepared
from aetherjudge.study.paired.record import Results
from aetherjudge.study.plan import SlicePlan
from aetherjudge.study.run import run_unreported
from aetherjudge.study.slices import Slice


class _ForbiddenError(Exception):
    """The ledger forbids a step. That is an outcome, which no other error may be taken for."""


class _PairedStep:
    """A paired slice that is prepared and played once, and judged on each of the two ledgers."""

    def __init__(self, slice_: Slice) -> None:
        self._slice = slice_
        self.registration: Registration[Prepared] | None = None
        self.result: Result[Any] | None = None

    def as_slice(self, *, with_clause: bool) -> Slice:
        run = self._run if with_clause else self._run_without_clause
        return replace(self._slice, kind=replace(self._slice.kind, prepare=self._prepare, run=run))

    def _prepare(self, plan: SlicePlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
        registration = self.registration = self.registration or self._slice.kind.prepare(
            plan, workspace, options
        )

        def check(history: History) -> Sequence[str]:
            try:
                return registration.check(history)
            except InputError as error:
                raise _ForbiddenError from error

        return replace(registration, check=check)

    def _run(self, registration: Registration[Prepared], history: History, folder: Path) -> Result[Any]:
        self.result = self._slice.kind.run(registration, history, folder)
        return self.result

    def _run_without_clause(
        self, registration: Registration[Prepared], history: History, folder: Path
    ) -> Result[Any]:
        result = self.result or self._run(registration, history, folder)
        assert result.judgement
        if not result.complete or BLOCKED in result.judgement.tags:
            return result
        history.record_look()
        results: Results = result.details.results
        found = history.informing(evidence(results, registration.prepared.shared_snapshots))
        # With the exact replay in the sampled one's place, the clause asks nothing that is not asked anyway.
        cell = found.reference
        lenient = replace(found, reference=replace(cell, sampled=cell.sampled and cell.independent))
        return replace(result, judgement=judge(lenient, results.record.criteria))


def judge_draw(scratch: Scratch) -> tuple[Draw, dict[str, int]]:
    """Return the draw's record, and how many pairs its steps played and took from the store."""
    paired = {step.id: _PairedStep(step) for step in scratch.steps if isinstance(step.plan, PairedPlan)}

    def outcomes(*, with_clause: bool) -> dict[str, Outcome]:
        steps = [
            paired[step.id].as_slice(with_clause=with_clause) if step.id in paired else step
            for step in scratch.steps
        ]
        return _on_a_new_ledger(scratch.folder, steps)

    as_registered, without_clause = outcomes(with_clause=True), outcomes(with_clause=False)
    results = {name: step.result for name, step in paired.items() if step.result}
    benches = [(name, b) for name, r in results.items() if r.complete for b in r.details.results.of_cell()]
    draw = Draw(
        seed=scratch.seed,
        outcomes=as_registered,
        without_clause=without_clause,
        benches=[BenchFigures.of(name, bench) for name, bench in benches],
        corpora=scratch.hashes,
        shared_snapshots=max(
            (step.registration.prepared.shared_snapshots for step in paired.values() if step.registration),
            default=0,
        ),
        trials_digest=digest([scratch.hashes, {name: each.digest for name, each in results.items()}]),
        errors=tuple(e for r in results.values() for b in r.record["results"] for e in b.get("errors", ())),
    )
    return draw, {name: sum(each.work[name] for each in results.values()) for name in ("played", "reused")}


def _on_a_new_ledger(workspace: Path, steps: list[Slice]) -> dict[str, Outcome]:
    (workspace / LEDGER).parent.mkdir(exist_ok=True)
    for name in (HEAD, LEDGER):
        (workspace / name).unlink(missing_ok=True)
    outcomes = {step.id: Outcome(verdict=NOT_REACHED) for step in steps}
    for step in steps:
        try:
            with tempfile.TemporaryDirectory() as folder:
                judgement = run_unreported(workspace, step, RunOptions(workers=1), Path(folder)).judgement
        except _ForbiddenError:
            return outcomes | {step.id: Outcome(verdict=REFUSED)}
        assert judgement
        outcomes[step.id] = Outcome.of(judgement)
    return outcomes
