"""The slice file of a study that runs audits."""

from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, StrictInt, model_validator

from aetherjudge.study.slices import Options, Plan, Settings, Study


class AuditStep(Settings):
    audit: str
    name: str | None = Field(default=None, pattern=r"^[a-z0-9][a-z0-9_-]*$")
    """What its frame is filed under, if the audit is listed twice."""
    combats: StrictInt | None = Field(default=None, ge=1)
    """Only the corpus's first combats."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name or self.audit


class AuditPlan(Plan):
    rules: str = "game"
    content: str | None = None
    corpus: str
    audits: tuple[AuditStep, ...] = Field(min_length=1)
    published: str | None = None
    """Someone else's finding, to show beside ours."""

    @model_validator(mode="after")
    def _only_looks(self) -> Self:
        if len({step.label for step in self.audits}) < len(self.audits):
            raise ValueError("audits: one is listed twice; give the repeat a `name`")
        if self.freezes:
            raise ValueError("freezes: an audit binds no engine; freeze the flag in a paired slice")
        return self

    def prepare(self, workspace: Path, options: Options) -> Study:
        # Imported here, so that listing slices loads no kernel.
        from aetherjudge.study.audit.study import AuditStudy

        return AuditStudy(self, workspace, options)
