"""Turning the rows that a user's function returns into a polars frame."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from aetherjudge.io.errors import InputError


def as_frame(rows: Any) -> pl.DataFrame:
    """From a polars or pandas frame, a list of dicts, or a dict of columns. A named index is kept."""
    refusal = InputError(f"a {type(rows).__name__} is no table; give a frame, or a list of dicts")
    if hasattr(rows, "reset_index"):
        rows = rows.reset_index(drop=not any(rows.index.names))
    elif not isinstance(rows, pl.DataFrame | dict):
        rows = list(rows) if isinstance(rows, Iterable) else [rows]
        if not all(isinstance(row, dict) for row in rows):
            raise refusal
    try:
        frame = rows if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, infer_schema_length=None)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise refusal from error
    if odd := [name for name, kind in frame.schema.items() if kind == pl.Object]:
        raise InputError(f"the column {odd[0]} holds Python objects; give numbers, text or flags")
    return frame
