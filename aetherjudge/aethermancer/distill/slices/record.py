"""What each stage of a distillation leaves in its verdict.json."""

import functools
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BaseModel, Field

from aetherjudge.aethermancer.distill.metrics import Metrics, Unseen
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.report.folder import StoredRecord
from aetherjudge.report.markup import count
from aetherjudge.report.wording import estimate, percent
from aetherjudge.stats.exact import holm
from aetherjudge.stats.intervals import Estimate

CANDIDATES_FILE = "candidates.jsonl"
LABELS_FILE = "labels.jsonl"

Share = Annotated[float, Field(ge=0, le=1)]


class GoRule(BaseModel, frozen=True, extra="forbid"):
    alpha: float = Field(gt=0, lt=1)
    least_gain: Share


class PublishedStudents(BaseModel, frozen=True, extra="forbid"):
    """Someone else's figures, for their cell that did best on the design corpus."""

    verdict: str
    design: Share
    design_beam: Share
    independent: Share
    independent_beam: Share
    out_of_vocabulary: Share


class RowSource(BaseModel, frozen=True):
    id: str
    provenance: str
    rows: int
    combats: int

    @classmethod
    def of(cls, corpus: Corpus, rows: int, combats: int) -> Self:
        return cls(id=corpus.id, provenance=corpus.manifest.provenance, rows=rows, combats=combats)

    def __str__(self) -> str:
        return (
            f"{count(self.rows, 'row')} of {count(self.combats, 'combat')} of {self.id} ({self.provenance})"
        )


class StageRecord(StoredRecord, frozen=True):
    trials_digest: str
    """For an export or its labels, the content hash of the file."""
    fingerprints: dict[str, str]


class ExportRecord(StageRecord, frozen=True):
    slice_kind = "export"

    corpus: RowSource
    top_k: int
    rows_by_candidates: dict[int, int]

    @property
    def headline(self) -> str:
        candidates = sum(size * rows for size, rows in self.rows_by_candidates.items())
        return (
            f"The beam's Top-{self.top_k} gives {count(candidates, 'candidate')} in {self.corpus}, with "
            f"content hash {self.trials_digest[:16]}."
        )


class LabelsRecord(StageRecord, frozen=True):
    slice_kind = "labels"

    corpus: RowSource
    export_hash: str
    second_hash: str
    rows_by_top: dict[int, int]
    rows_by_confidence: dict[str, int]
    shared_bests: int

    @property
    def stable(self) -> bool:
        return self.trials_digest == self.second_hash

    @property
    def stability(self) -> str:
        if self.stable:
            return f"Two labellings have the same content hash, {self.trials_digest[:16]}."
        return (
            f"Two labellings differ: their hashes are {self.trials_digest[:16]} and {self.second_hash[:16]}."
        )

    @property
    def overruled(self) -> int:
        return self.corpus.rows - self.rows_by_top.get(0, 0)

    @property
    def headline(self) -> str:
        return f"The oracle overrules the beam in {self.overruled:,} of {self.corpus}."


class EvaluationSet(BaseModel, frozen=True):
    """Rows that no student learnt from."""

    source: RowSource
    digest: str
    beam: Metrics
    chance: float
    unseen: Unseen


class StudentCell(BaseModel, frozen=True):
    """One student: a formulation, with or without the actor id as a feature."""

    formulation: str
    actor_id: bool
    marks: dict[str, Metrics]
    """On `training`, `design` and, but in a draft, `independent`."""

    @property
    def name(self) -> str:
        return f"{self.formulation}{' with actor id' * self.actor_id}"


class Trained(StageRecord, frozen=True):
    rule: GoRule
    training_rows: int
    training_combats: int
    exams: dict[str, EvaluationSet]
    cells: tuple[StudentCell, ...]

    @property
    def chosen(self) -> StudentCell:
        """Chosen on the design corpus, so that its independent figure is not the best of many."""
        return max(self.cells, key=lambda cell: cell.marks["design"].accuracy.value)

    @property
    def headlines(self) -> tuple[str, ...]:
        chosen = self.chosen
        return tuple(
            f"On {exam.source}, {chosen.name} has a top-1 accuracy of {percent(chosen.marks[role].accuracy)} "
            f"against the beam's {percent(exam.beam.accuracy)}: {points(chosen.marks[role].gain)} points."
            for role, exam in self.exams.items()
        )


class Students(Trained, frozen=True):
    slice_kind = "students"

    published: PublishedStudents | None


class CurvePoint(BaseModel, frozen=True):
    rows: int
    combats: int
    cells: tuple[StudentCell, ...]


class Curve(Trained, frozen=True):
    slice_kind = "curve"

    reference: str
    smaller: tuple[CurvePoint, ...]
    recipes: dict[str, CurvePoint]
    """The reference formulation on each recipe's rows alone."""
    dropped: int
    """Generated combats that a test corpus holds too."""
    growth: dict[str, Metrics]
    """By formulation, the student of all the rows against that of the fewest, on the last exam."""

    @property
    def points(self) -> tuple[CurvePoint, ...]:
        return *self.smaller, CurvePoint(
            rows=self.training_rows, combats=self.training_combats, cells=self.cells
        )


def adjusted(metrics: Iterable[Metrics]) -> list[float]:
    """The p of each gain, after Holm's adjustment."""
    return _holm(tuple(each.p_better for each in metrics))


# statsmodels collects garbage on every call, which takes longer than training a student.
_holm = functools.cache(holm)


def points(figure: Estimate) -> str:
    return estimate(figure, "+.1%").replace("%", "")
