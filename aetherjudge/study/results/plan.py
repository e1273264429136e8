"""A slice that names tables of results in place of corpora."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from aetherjudge.bench.plan import Side
from aetherjudge.judge.criteria import Criteria
from aetherjudge.study.compare.judging import check_criteria
from aetherjudge.study.compare.record import Role
from aetherjudge.study.compare.scoring import Scoring
from aetherjudge.study.plan import Settings, SlicePlan

_Files = Annotated[
    tuple[str, ...],
    Field(min_length=1, max_length=2),
    BeforeValidator(lambda files: [files] if isinstance(files, str) else files),
]
"""One file, or the baseline's and then the candidate's, from the workspace."""


class TableFiles(Settings):
    design: _Files
    independent: _Files | None = None


class ResultsPlan(SlicePlan):
    # Without a default, it is part of the registered plan, by which the ledger's readers know the kind.
    kind: Literal["results"]
    notebooks: tuple[str, ...] = ("results",)
    baseline: str = Field(min_length=1)
    candidate: str = Field(min_length=1)
    key: str | None = Field(default=None, min_length=1)
    """The name that the ledger knows the candidate by, if not `candidate`."""
    baseline_key: str | None = Field(default=None, min_length=1)
    tables: TableFiles
    scoring: Scoring = Scoring()
    criteria: Criteria = Criteria()

    @model_validator(mode="after")
    def _can_be_judged(self) -> Self:
        if "alpha" not in self.criteria.model_fields_set:
            raise ValueError("criteria.alpha: is missing; state it before the run, as in alpha = 0.05")
        if len(set(self.keys.values())) < 2:
            raise ValueError(
                "the ledger cannot tell the two systems apart; name them in key and baseline_key"
            )
        check_criteria(self.criteria, self.scoring, self.tables.independent is not None)
        return self

    @property
    def systems(self) -> dict[Side, str]:
        return {"baseline": self.baseline, "candidate": self.candidate}

    @property
    def keys(self) -> dict[Side, str]:
        return {"baseline": self.baseline_key or self.baseline, "candidate": self.key or self.candidate}

    def paths(self, workspace: Path, *, draft: bool = False) -> dict[Role, list[Path]]:
        named: dict[Role, tuple[str, ...] | None] = {
            "design": self.tables.design,
            "independent": None if draft else self.tables.independent,
        }
        return {role: [workspace / each for each in files] for role, files in named.items() if files}
