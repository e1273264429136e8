"""The slice file of a disposition."""

from pathlib import Path

from pydantic import Field, StrictInt

from aetherjudge.ledger.events import Surface
from aetherjudge.study.slices import Options, Plan, Settings, Study


class PathERequest(Settings):
    surface: Surface
    engine: str
    users: StrictInt = Field(ge=1)
    constraints: str
    latency_budget_ms: float = Field(gt=0)
    reason: str


class DispositionPlan(Plan):
    of: str
    """The slice whose verdict is disposed of."""
    path_e: PathERequest | None = None
    """Left out, the question is whether to archive."""
    published: str | None = None
    """Someone else's verdict, to show beside ours."""

    def prepare(self, workspace: Path, options: Options) -> Study:
        from aetherjudge.study.disposition.study import DispositionStudy

        return DispositionStudy(self, workspace, options)
