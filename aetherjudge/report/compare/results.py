"""What a comparison found: all that its report and its notebook draw on."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError

from aetherjudge.bench.outside.pairs import ScoreSummary
from aetherjudge.bench.outside.scoring import Scoring
from aetherjudge.errors import InputError
from aetherjudge.files import read_text
from aetherjudge.judge.criteria import Criteria
from aetherjudge.report.folder import VERDICT_FILE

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


class Record(BaseModel, frozen=True):
    baseline: str
    candidate: str
    scoring: Scoring
    criteria: Criteria
    trials_digest: str
    results: list[TableResult]
    """The design table's, then the independent table's if there is one."""
    warnings: list[str]

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        path = Path(folder) / VERDICT_FILE
        try:
            return cls.model_validate_json(read_text(path))
        except ValidationError as error:
            raise InputError(f'{path}: is not from a slice of the kind "results"; name another') from error

    @property
    def measure(self) -> str:
        return "net wins" if self.criteria.gating_measure == "strict_wins" else "net failures saved"
