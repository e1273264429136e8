"""From a file to a table. The format is told by the content, whatever the file is called."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import MEGABYTE, MOST_NESTING, check_nesting, decode, loosely, read_bytes, too_deep
from aetherjudge.io.tables.sheets import Sheet, check_header, split_lines
from aetherjudge.io.tables.table import Table, check_height, listed

MOST_CELLS = 50_000_000
MOST_UNPACKED = 1024 * MEGABYTE

_MOST_FLAT_KEYS = 50
_JSON_SCALAR = r'"[^"\\]*"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null'
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
# Numbers keep their spelling, and an object keeps its repeated keys.
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple)


def read_table(path: str | Path, wanted: Sequence[str], decimal: str | None = None) -> Table:
    """Read CSV, TSV, JSONL or Parquet that has the wanted columns. `decimal` settles cells such as 1,234."""
    path = Path(path)
    data = read_bytes(path)
    if data.startswith(_PACKED):
        raise InputError(f"{path}: is a workbook or an archive; save the table as CSV, or unpack it")
    if data.startswith(b"PAR1") and b"\0" in data[:100]:
        table = Table.of(_parquet(path, data), str(path), decimal)
    else:
        lines = split_lines(path, decode(path, data))
        first = next((line for line in lines if line.strip()), "").replace(" ", "")
        if first.startswith(('{"', "[{")) or first in ("[", "{") or path.suffix.lower() == ".jsonl":
            table = _flat_json_lines(path, lines, decimal) or _json_lines(path, lines, wanted, decimal)
        else:
            table = _delimited(path, Sheet(path, lines, wanted), decimal)
    for column in wanted:
        table.find(column)
    return table


def _check_cells(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(f"{path}: has more than the limit of {MOST_CELLS:,} cells; leave out some columns")


def _delimited(path: Path, sheet: Sheet, decimal: str | None) -> Table:
    check_header(f"{path}: line {sheet.header_line}", sheet.header)
    named = {name: place for place, name in enumerate(sheet.header) if name}
    width, full = max(named.values(), default=0) + 1, len(sheet.header)
    rows, separator = _rows(sheet)
    text, cells = pl.col("text"), pl.col("cells")
    rows = rows.filter(text.str.contains(rf"[^\s\x{{{ord(separator):x}}}]"))
    _check_cells(path, rows.height, width)
    rows = rows.with_columns(size=text.str.count_matches(separator, literal=True) + 1)
    if lines := rows.filter(pl.col("size") < width)["line"].to_list():
        raise InputError(
            f"{path}: {listed('line', lines, len(lines))}: fewer cells than the {width} columns "
            f"of the header on line {sheet.header_line}; complete the row, with an empty cell for a gap"
        )
    rows = rows.select("line", cells=text.str.splitn(separator, full + 1))
    beyond = cells.struct[full].str.replace_all(separator, "", literal=True).str.strip_chars()
    if lines := rows.filter(beyond != "")["line"].to_list():
        raise sheet.stray_cell(lines[0])
    columns = {name: rows["cells"].struct[place].alias(name) for name, place in named.items()}
    unheaded = [rows["cells"].struct[place] for place in range(width) if not sheet.header[place]]
    return Table(
        str(path), columns, unheaded=unheaded, lines=rows["line"], delimiter=sheet.delimiter, decimal=decimal
    )


def _rows(sheet: Sheet) -> tuple[pl.DataFrame, str]:
    """Each row's line and text, and a separator that no cell holds. Only quotes need the slower parser."""
    rows = _numbered(sheet.lines).slice(sheet.header_line)
    if not rows["text"].str.contains('"', literal=True).any():
        return rows, sheet.delimiter
    lines, texts = [], []
    for line, row in sheet.rows():
        lines.append(line)
        texts.append("\0".join(row))
    return pl.DataFrame({"line": lines, "text": texts}, {"line": pl.UInt32, "text": pl.String}), "\0"


def _numbered(lines: list[str]) -> pl.DataFrame:
    return pl.Series("text", lines, pl.String).to_frame().with_row_index("line", 1)


def _flat_json_lines(path: Path, lines: list[str], decimal: str | None) -> Table | None:
    """The quick way, if every line has the same few keys in the same order, and no nest or escape."""
    rows = _numbered(lines).filter(pl.col("text").str.contains(r"\S"))
    keys = re.findall(r'"([\w .-]+)" *:', rows["text"][0]) if rows.height else []
    names = [key.strip() for key in keys]
    if not 0 < len(set(names)) == len(keys) <= _MOST_FLAT_KEYS:
        return None
    _check_cells(path, rows.height, len(keys))
    fields = ",".join(f' *"{pl.escape_regex(key)}" *: *({_JSON_SCALAR}) *' for key in keys)
    found = rows["text"].str.extract_groups(rf"^ *\{{{fields}\}} *$").struct.unnest()
    if found.to_series().has_nulls():
        return None
    found = found.select(pl.when(pl.all() != "null").then(pl.all().str.strip_chars('"')))
    columns = {name: column.alias(name) for name, column in zip(names, found, strict=True)}
    return Table(str(path), columns, lines=rows["line"], decimal=decimal)


def _json_lines(path: Path, lines: list[str], wanted: Sequence[str], decimal: str | None) -> Table:
    opened = frozenset(map(loosely, wanted))
    cells: defaultdict[str, list[str | None]] = defaultdict(list)
    numbers: list[int] = []
    for number, line in enumerate(lines, 1):
        if not (line := line.strip()):
            continue
        place, height, known = f"{path}: line {number}", len(numbers), len(cells)
        for name, value in _flattened(_object(place, line), opened):
            column = cells[name]
            if len(column) != height:
                if len(column) > height:
                    check_header(place, [name, name])
                _check_cells(path, height, len(cells))
                column += [None] * (height - len(column))
            column.append(value)
        if len(cells) > known:
            check_header(place, [name.strip() for name in cells])
        numbers.append(number)
    _check_cells(path, len(numbers), len(cells))
    texts = (_texts(name, column + [None] * (len(numbers) - len(column))) for name, column in cells.items())
    columns = {column.name: column for column in texts}
    return Table(str(path), columns, lines=pl.Series(numbers), decimal=decimal)


def _texts(name: str, cells: list[str | None]) -> pl.Series:
    try:
        return pl.Series(name.strip(), cells, pl.String)
    except (UnicodeError, TypeError):
        # JSON can spell half a character, as when an answer was cut in the middle of an emoji.
        return pl.Series(_escaped(name.strip()), [cell and _escaped(cell) for cell in cells], pl.String)


def _escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _object(place: str, line: str) -> tuple[tuple[str, Any], ...]:
    check_nesting(place, line)
    try:
        pairs = _JSON.decode(line)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{place}: is not JSON ({error.msg}, column {error.colno}); write one whole object on each line"
        ) from error
    if not isinstance(pairs, tuple):
        raise InputError(f"{place}: is not a JSON object; write one whole object on each line")
    return pairs


def _flattened(
    pairs: tuple[tuple[str, Any], ...], opened: frozenset[str], prefix: str = ""
) -> Iterator[tuple[str, str | None]]:
    """An inner object's fields are columns such as `metrics.score`. A list counts as blank."""
    for key, value in pairs:
        if isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, tuple):
            yield from _flattened(value, opened, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value).lower() if isinstance(value, bool) else None
            # A list of errors must not pass for no error, so a wanted list shows its first entry.
            if isinstance(value, list) and value and loosely(prefix + key) in opened:
                yield from _flattened((("0", value[0]),), opened, f"{prefix}{key}.")


def _parquet(path: Path, data: bytes) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(io.BytesIO(data))
        check_height(path, about.num_rows)
        check_header(path, about.schema.to_arrow_schema().names)
        _check_cells(path, about.num_rows, about.num_columns)
        if any(about.schema.column(n).max_definition_level > MOST_NESTING for n in range(about.num_columns)):
            raise too_deep(path)
        if sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups)) > MOST_UNPACKED:
            raise InputError(
                f"{path}: unpacks past the limit of {MOST_UNPACKED // MEGABYTE:,} MB; leave out some columns"
            )
        return pl.read_parquet(data)
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{path}: is damaged Parquet ({str(error).strip()}); write it again") from error
