"""The slice file of a transfer."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from aetherjudge.study.slices import Options, Plan, Study


class TransferPlan(Plan):
    @model_validator(mode="after")
    def _only_reads(self) -> Self:
        if not self.follows or len(set(self.follows)) < len(self.follows):
            raise ValueError("follows: name the paired slices to set side by side, each once")
        if self.freezes:
            raise ValueError("freezes: a transfer binds no engine; freeze the flag in a paired slice")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        return self.follows

    def prepare(self, workspace: Path, options: Options) -> Study:
        from aetherjudge.study.transfer.study import TransferStudy

        return TransferStudy(self, workspace, options)
