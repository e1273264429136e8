"""Where a slice's report lives, and reading its verdict.json."""

import io
import json
from pathlib import Path
from typing import Any, ClassVar, Self

import polars as pl
from pydantic import BaseModel, ValidationError

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically

REPORT_FILE = "report.html"
VERDICT_FILE = "verdict.json"
VERDICT_FORMAT = 1
LONE_CELL = "default"
"""The name of the one cell of a slice that lists none. A reader is spared it."""


class StoredRecord(BaseModel, frozen=True):
    """The part of verdict.json that is one kind of slice's own."""

    slice_kind: ClassVar[str]

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        path = Path(folder) / VERDICT_FILE
        text = read_text(path)
        refuse_later_format(path, text, VERDICT_FORMAT)
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise InputError(
                f"{folder}: is not the report of a slice of the kind “{cls.slice_kind}”, or is damaged; run "
                "such a slice, and name its folder"
            ) from error


def report_folder(workspace: Path, slice_id: str, *, draft: bool = False) -> Path:
    """A draft stays out of `reports/`, so that it is never taken for the slice's report."""
    return workspace / (".cache/drafts" if draft else "reports") / f"slice-{slice_id}"


def last_verdict(folder: Path) -> dict[str, Any]:
    """The record in a report's folder. It is empty if there is none, or if it is damaged."""
    try:
        record = json.loads((folder / VERDICT_FILE).read_bytes())
    except (OSError, ValueError):
        return {}
    refuse_later_format(folder / VERDICT_FILE, record, VERDICT_FORMAT)
    return record if isinstance(record, dict) and record.get("format") == VERDICT_FORMAT else {}


_FORMAT = 1


def write_parquet(path: Path, frame: pl.DataFrame) -> None:
    frame.write_parquet(data := io.BytesIO(), metadata={"format": str(_FORMAT)})
    write_atomically(path, data.getvalue())


def read_parquet(path: Path) -> pl.DataFrame:
    data = path.read_bytes()
    if (version := pl.read_parquet_metadata(io.BytesIO(data)).get("format", "")).isdecimal():
        refuse_later_format(path, {"format": int(version)}, _FORMAT)
    return pl.read_parquet(data)
