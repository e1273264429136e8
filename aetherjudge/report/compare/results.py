"""What a comparison found: all that its report and its notebook draw on."""

from typing import Literal

from pydantic import BaseModel

from aetherjudge.bench.outside.pairs import ScoreSummary
from aetherjudge.bench.outside.scoring import Scoring
from aetherjudge.judge.criteria import Criteria
from aetherjudge.report.folder import StoredRecord

Role = Literal["design", "independent"]


class ClusterMean(BaseModel, frozen=True):
    cluster: str
    pairs: int
    mean_difference: float


class TableResult(ScoreSummary):
    role: Role
    source: str
    extremes: list[ClusterMean]
    """Every cluster, or if they are many those at both ends, from the least mean difference up."""


class Record(StoredRecord, frozen=True):
    slice_kind = "results"

    baseline: str
    candidate: str
    scoring: Scoring
    criteria: Criteria
    trials_digest: str
    results: list[TableResult]
    """The design table's, then the independent table's if there is one."""
    warnings: list[str]

    @property
    def measure(self) -> str:
        return "net wins" if self.criteria.gating_measure == "strict_wins" else "net failures saved"
