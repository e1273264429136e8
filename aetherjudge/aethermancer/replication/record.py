"""A replication's part of verdict.json. It holds every verdict and figure, so a notebook needs no trials."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.folder import StoredRecord, last_verdict, report_folder
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.record import Bench, PairedRecord
from aetherjudge.study.slices import Slice

REFUSED, NOT_REACHED = "REFUSED", "NOT_REACHED"
"""In place of a verdict: the ledger forbade this step, or an earlier one."""


class Outcome(BaseModel, frozen=True):
    """How one step ended."""

    verdict: str
    tags: tuple[str, ...] = ()
    failed_gates: tuple[str, ...] = ()

    @classmethod
    def of(cls, judgement: Judgement) -> Self:
        failed = tuple(gate.name for gate in judgement.gates if gate.failed)
        return cls(verdict=judgement.verdict, tags=judgement.tags, failed_gates=failed)

    @property
    def ruling(self) -> str:
        return with_tags(self.verdict, self.tags)


class BenchFigures(BaseModel, frozen=True):
    """One bench of one step. A figure that a slice file may publish has the name that it has there."""

    slice: str
    role: str
    figures: dict[str, float | None]

    @classmethod
    def of(cls, slice_id: str, bench: Bench) -> Self:
        triggered, cost = bench.rates.triggered, bench.cost.interval
        figures = {
            "pairs": bench.pairs.finished,
            "combats": bench.clusters.count,
            "raw_wins": bench.raw.wins,
            "raw_losses": bench.raw.losses,
            "strict_wins": bench.strict.wins,
            "strict_losses": bench.strict.losses,
            "cluster_p": bench.clusters.p_value,
            "trigger_rate": triggered.value if triggered else None,
            "baseline_defeats": bench.defeats.baseline if bench.defeats else None,
            "defeats_delta": bench.defeats_delta,
            "cost_ratio": bench.cost.ratio,
            "cost_low": cost.low if cost else None,
            "cost_high": cost.high if cost else None,
        }
        return cls(slice=slice_id, role=bench.role, figures=figures)


class Series(BaseModel, frozen=True):
    """One pass through the sequence."""

    outcomes: dict[str, Outcome]
    """By slice."""
    benches: list[BenchFigures]


class Draw(Series, frozen=True):
    seed: str
    without_clause: dict[str, Outcome]
    """The outcomes on a second ledger, where no verdict asks for a pass in the sampled world."""
    corpora: dict[str, str]
    """Each corpus's content hash, by the id of the corpus that it stands in for."""
    shared_snapshots: int
    """Snapshots of an independent corpus whose combat is in the design corpus too."""
    trials_digest: str
    errors: tuple[str, ...] = ()


class ReplicationRecord(StoredRecord, frozen=True):
    slice_kind = "replication"

    trials_digest: str
    sequence: dict[str, str]
    """Each step's title, by slice."""
    published: Series
    recorded: Series
    """What this workspace's own run of the sequence found. It is not one of the draws."""
    draws: list[Draw]


def published_series(steps: list[Slice]) -> Series:
    """What the slice files say was published of their reference cells."""
    outcomes, benches = {}, []
    for step in steps:
        if not isinstance(step.plan, PairedPlan):
            if verdict := dict(step.plan)["published"]:
                outcomes[step.id] = Outcome(verdict=verdict)
        elif published := step.plan.published:
            if published.verdict:
                outcomes[step.id] = Outcome(verdict=published.verdict, tags=published.tags)
            for each in published.benches:
                if each.cell in (None, step.plan.reference_cell):
                    figures = {**each.figures, "pairs": each.figures.get("snapshots")}
                    benches.append(BenchFigures(slice=step.id, role=each.role, figures=figures))
    return Series(outcomes=outcomes, benches=benches)


def recorded_series(steps: list[Slice], workspace: Path) -> Series:
    """The verdicts in the workspace's ledger, and the figures of those reports that still match it."""
    ledger, outcomes, benches = read_ledger(workspace), {}, list[BenchFigures]()
    for step in steps:
        if (closed := ledger.verdict(step.id)) is None:
            continue
        outcomes[step.id] = Outcome(verdict=closed.verdict, tags=closed.tags)
        folder = report_folder(workspace, step.id)
        if closed.benched and last_verdict(folder).get("trials_digest") == closed.trials_digest:
            record = PairedRecord.read(folder)
            benches += [BenchFigures.of(step.id, b) for b in record.results if b.cell == record.reference]
    return Series(outcomes=outcomes, benches=benches)
