"""What a comparison found: all that its report and its notebook draw on."""

from typing import Literal

from pydantic import BaseModel, Field

from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Terms
from aetherjudge.report.folder import StoredRecord
from aetherjudge.study.compare.pairs import ScoreSummary
from aetherjudge.study.compare.scoring import Scoring

Role = Literal["design", "independent"]

TERMS = Terms(
    cluster="cluster",
    item="row",
    corpus="table",
    corpora="tables",
    design="first table",
    independent="replay",
    defeat="failure",
    counting="",
    unreplayed="To confirm it on other items, add --replay.",
    worst_loss="--worst-loss",
)
_GAINS = {"score": "gain in score", "strict_wins": "net wins", "defeats_saved": "net failures saved"}


class ClusterMean(BaseModel, frozen=True):
    cluster: str
    pairs: int
    mean_difference: float


class TableResult(ScoreSummary):
    role: Role
    source: str
    extremes: list[ClusterMean]
    """The clusters by rising mean difference. If there are many, only those at both ends."""
    left_out: int = Field(default=0, exclude_if=lambda count: not count)
    """The items for which a system has no result, with `shared_only`."""


class ComparisonRecord(StoredRecord, frozen=True):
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
    def gain(self) -> str:
        """What a cluster's total adds up."""
        return _GAINS[self.results[0].clusters.measure]

    def label(self, result: TableResult) -> str:
        """Name a table by its files, or by its role if that would not tell it from the other."""
        alike = sum(each.source == result.source for each in self.results) > 1
        if "a frame" not in result.source and not alike:
            return result.source
        return f"the {getattr(TERMS, result.role)}" if self.results[1:] else "the table"
