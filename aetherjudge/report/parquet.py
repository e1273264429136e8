"""The frames in a report's folder. Their format's version is in the file's metadata."""

import io
from pathlib import Path

import polars as pl

from aetherjudge.files import refuse_later_format, write_atomically

_FORMAT = 1


def write_parquet(path: Path, frame: pl.DataFrame) -> None:
    frame.write_parquet(data := io.BytesIO(), metadata={"format": str(_FORMAT)})
    write_atomically(path, data.getvalue())


def read_parquet(path: Path) -> pl.DataFrame:
    data = path.read_bytes()
    if (version := pl.read_parquet_metadata(io.BytesIO(data)).get("format", "")).isdecimal():
        refuse_later_format(path, {"format": int(version)}, _FORMAT)
    return pl.read_parquet(data)
