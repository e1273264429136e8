"""Read a table from a file, whose content tells its format, or from a folder of files."""

import io
import os
import re
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import (
    MEGABYTE,
    MOST_BYTES,
    MOST_NESTING,
    decode,
    gunzipped,
    read_bytes,
    too_deep,
    unpacks_past,
)
from aetherjudge.io.tables.delimited import Sheet, delimited, split_lines
from aetherjudge.io.tables.documents import is_json, read_json
from aetherjudge.io.tables.pgn import is_pgn, read_pgn
from aetherjudge.io.tables.table import (
    FILE,
    MissingColumnError,
    Table,
    check_cells,
    check_header,
    check_height,
)
from aetherjudge.io.tables.workbooks import read_workbook

MOST_UNPACKED = 1024 * MEGABYTE

_EXTENSION = re.compile(r"\.(csv|tsv|jsonl?|ndjson|parquet|xlsx?|pgn)(?:\.gz)?$", re.IGNORECASE)
_TIMESTAMP = re.compile(r"[-_ ]?\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?(?:Z|[-+]\d\d[-:]\d\d)?")


def read_table(
    path: str | Path, wanted: Sequence[str], decimal: str | None = None, rows: str | None = None
) -> Table:
    """Read a table of results in CSV, TSV, JSON, JSONL, Parquet, xlsx or PGN, gzipped or not.

    Args:
        path: The file, or a folder whose files are stacked and named in the column `(file)`.
        wanted: Columns that it must have, unless it is PGN. They also mark the header, which may stand under
            a title, and tell which sheet or which part of a JSON document holds the rows.
        decimal: The decimal mark, "." or ",", for cells such as 1,234 that leave it in doubt.
        rows: The sheet, or the path in a JSON document, where several have the wanted columns.
    """
    path = Path(path)
    if os.path.isdir(path):
        return _folder(path, [name for name in wanted if name != FILE], decimal, rows)
    return _file(path, _unpacked(path), wanted, decimal, rows)


def _unpacked(path: Path) -> bytes:
    data = read_bytes(path)
    return gunzipped(path, data) if data.startswith(b"\x1f\x8b") else data


def _file(path: Path, data: bytes, wanted: Sequence[str], decimal: str | None, rows: str | None) -> Table:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: is a workbook in the old format, or has a password; save it as plain xlsx")
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(path, data, wanted, decimal, rows)
    if data.startswith(b"PAR1") and b"\0" in data[:100]:
        return Table.of(_parquet(path, data), str(path), decimal).having(wanted)
    text = decode(path, data)
    if is_pgn(text):
        return read_pgn(path, text)
    if is_json(text) or (text.strip() and path.suffix.lower() in (".json", ".jsonl")):
        return read_json(path, text, wanted, decimal, rows).having(wanted)
    return delimited(Sheet(path, split_lines(path, text), wanted), wanted, decimal).having(wanted)


def _folder(folder: Path, wanted: Sequence[str], decimal: str | None, rows: str | None) -> Table:
    # Hidden files, and Excel's lock files, are nobody's results.
    paths = sorted(
        path
        for path in folder.rglob("*")
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
    kinds = {path: found[1].lower() for path in paths if (found := _EXTENSION.search(path.name))}
    if not kinds:
        raise InputError(f"{folder}: holds no file of results, such as .csv or .jsonl; name a file")
    tables, lacking, size, height = {}, {}, 0, 0
    for path in kinds:
        data = _unpacked(path)
        if (size := size + len(data)) > MOST_BYTES:
            raise unpacks_past(folder, MOST_BYTES)
        try:
            tables[path] = _file(path, data, wanted, decimal, rows)
        except MissingColumnError as error:
            lacking[path] = error
            continue
        check_height(folder, height := height + tables[path].height)
    # A run's summary, in a format of its own, often lies beside its results.
    read = {kinds[path] for path in tables}
    for path in sorted(lacking, key=lambda path: kinds[path] == "json"):
        if not tables or kinds[path] in read:
            raise lacking[path]
    root, named = Path(os.path.commonpath([path.parent for path in tables])), dict[str, Path]()
    for path in tables:
        # Two runs write one subject's file at different times.
        name = _EXTENSION.sub("", path.relative_to(root).as_posix())
        name = _TIMESTAMP.sub("", name).strip("-_ ") or name
        if named.setdefault(name, path) != path:
            raise InputError(f"{named[name]} and {path} are two runs of {name!r}; keep one in the folder")
    stacked = Table.stacked(str(folder), {name: tables[path] for name, path in named.items()})
    stacked.passed_over = [path.relative_to(folder).as_posix() for path in paths if path not in tables]
    return stacked


def _parquet(path: Path, data: bytes) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(io.BytesIO(data))
        check_height(path, about.num_rows)
        check_header(path, about.schema.to_arrow_schema().names)
        check_cells(path, about.num_rows, about.num_columns)
        if any(about.schema.column(n).max_definition_level > MOST_NESTING for n in range(about.num_columns)):
            raise too_deep(path)
        if sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups)) > MOST_UNPACKED:
            raise unpacks_past(path, MOST_UNPACKED)
        return pl.read_parquet(data)
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path}: is damaged Parquet ({str(error).strip()}); write it again") from error
