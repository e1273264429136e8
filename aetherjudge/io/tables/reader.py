"""Read a table from a file, as a spreadsheet, a program or a person saved it."""

import csv
import io
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import (
    MEGABYTE,
    MOST_NESTING,
    check_nesting,
    decode,
    read_bytes,
    read_text,
    too_deep,
)
from aetherjudge.io.settings import loosely
from aetherjudge.io.tables.table import (
    MOST_COLUMNS,
    MOST_ROWS,
    USE_A_SAMPLE,
    Table,
    check_header,
    check_height,
    listed,
)

MOST_CELLS = 50_000_000
MOST_UNPACKED = 1024 * MEGABYTE
MOST_LINE = 1_000_000
HEADER_WITHIN = 100
"""The header is sought among this many filled lines."""

_MOST_CONTENT_BYTES = 16 * MEGABYTE
_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d[\d.,;\s]*")
_ZIP_EXCEL_OR_GZIP = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
# Numbers stay text, so that the id 4.10 is not 4.1. An object is its pairs, so that a repeated key shows.
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple)


def read_table(path: str | Path, wanted: Sequence[str], decimal: str | None = None) -> Table:
    """Read a table of results in CSV, TSV, JSONL or Parquet.

    Args:
        path: The file. Its content tells its format.
        wanted: Columns that it must have. They also mark the header, which may stand under a title.
        decimal: The decimal mark, "." or ",", for cells such as 1,234 that leave it in doubt.
    """
    path = Path(path)
    data = read_bytes(path)
    if data.startswith(_ZIP_EXCEL_OR_GZIP):
        raise InputError(f"{path}: is a workbook or an archive; save the table as CSV, or unpack it")
    if data.startswith(b"PAR1") and b"\0" in data[:100]:
        table = Table.of(_parquet(path, data), str(path), decimal)
    else:
        lines = _split_lines(path, decode(path, data))
        first = next((line for line in lines if line.strip()), "").replace(" ", "")
        if first.startswith(('{"', "[{")) or first in ("[", "{") or path.suffix.lower() == ".jsonl":
            table = _json_lines(path, lines, wanted, decimal)
        else:
            table = _delimited(path, _Sheet(path, lines, wanted), decimal)
    for column in wanted:
        table.find(column)
    return table


def read_rows(path: Path, key: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Read a small CSV or TSV file, such as a game's content, as each row's line number and filled cells.

    Args:
        path: The file.
        key: A column that it must have, which marks the header. Names are given in snake case.
    """
    sheet = _Sheet(path, _split_lines(path, read_text(path, _MOST_CONTENT_BYTES)), [key])
    header = ["_".join(cell.casefold().split()) for cell in sheet.header]
    if key not in header:
        raise InputError(f"{path}: has no header row with a column `{key}`; add one")
    check_header(f"{path}: line {sheet.header_line}", header)
    for line, row in sheet.rows():
        cells = [cell.strip() for cell in row]
        if any(cell and (place >= len(header) or not header[place]) for place, cell in enumerate(cells)):
            raise sheet.stray_cell(line)
        yield line, {name: cell for name, cell in zip(header, cells, strict=False) if cell}


def _split_lines(path: Path, text: str) -> list[str]:
    if "\0" in text:
        raise InputError(f"{path}: is not a text file; save it as CSV in UTF-8")
    if text.count("\n") > MOST_ROWS + HEADER_WITHIN:
        raise InputError(f"{path}: has more than the limit of {MOST_ROWS:,} rows; {USE_A_SAMPLE}")
    lines = text.split("\n")
    if max(map(len, lines)) > MOST_LINE:
        number = next(number for number, line in enumerate(lines, 1) if len(line) > MOST_LINE)
        raise InputError(
            f"{path}: line {number}: is longer than the limit of {MOST_LINE:,} characters; "
            "leave out the columns of long text"
        )
    return lines


class _Sheet:
    """Lines of delimited text. The header is the first row that names the most of the wanted columns."""

    def __init__(self, path: Path, lines: list[str], wanted: Sequence[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE))
        self._path, self.lines = path, lines
        filled = list(islice(((n, line) for n, line in enumerate(lines, 1) if line.strip()), HEADER_WITHIN))
        if not filled:
            raise InputError(f"{path}: is empty; it needs a header row, and rows under it")
        declared = _DECLARED.fullmatch(filled[0][1].lstrip())
        delimiters = declared[1] if declared else _DELIMITERS
        self.header_line, self.delimiter = _find_header(
            filled[bool(declared) :] or filled, delimiters, wanted
        )
        self.header = [cell.strip() for cell in next(self._records())[1]]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each filled row under the header, with the line on which it starts."""
        for line, row in islice(self._records(), 1, None):
            if row and (row[0].strip() or "".join(row).strip()):
                yield line, row

    def stray_cell(self, line: int) -> InputError:
        return InputError(
            f"{self._path}: line {line}: a cell lies under no column; "
            f"put quotes round any cell that holds {self.delimiter!r}"
        )

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        lines = _unpadded(islice(self.lines, self.header_line - 1, None), self.delimiter)
        # Strict, or a quote left open would swallow the rows after it in silence.
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        line = self.header_line
        try:
            for row in reader:
                yield line, row
                line = self.header_line + reader.line_num
        except csv.Error as error:
            raise InputError(f"{self._path}: line {line}: is not CSV ({error}); check its quotes") from error


def _unpadded(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Without spaces after a closing quote, which the strict parser would refuse."""
    padding = re.compile(f'(?<!")"[ \xa0]++(?={re.escape(delimiter)}|$)')
    return ((padding.sub('"', line) if '"' in line else line) + "\n" for line in lines)


def _find_header(lines: list[tuple[int, str]], delimiters: str, wanted: Sequence[str]) -> tuple[int, str]:
    """The header's line and its delimiter. `csv.Sniffer` would be misled by a title."""
    sought = set(map(loosely, wanted))

    def fit(candidate: tuple[int, str, str]) -> tuple[int, ...]:
        number, line, delimiter = candidate
        cells: list[str] = []
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))[:MOST_COLUMNS]
        names = [name for cell in cells if (name := cell.strip())]
        if found := len(sought.intersection(map(loosely, names))):
            return found, len(names) > 1, -number, len(names)
        return 0, sum(not _NUMBER.fullmatch(name) for name in names), -number

    number, _, delimiter = max(((n, line, each) for n, line in lines for each in delimiters), key=fit)
    return number, delimiter


def _check_cells(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(f"{path}: has more than the limit of {MOST_CELLS:,} cells; leave out some columns")


def _delimited(path: Path, sheet: _Sheet, decimal: str | None) -> Table:
    """Polars' own reader is not used, because it pads a short row in silence."""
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


def _rows(sheet: _Sheet) -> tuple[pl.DataFrame, str]:
    """Each row's line and text, and a separator that no cell holds. Only quotes need the slower parser."""
    rows = pl.DataFrame({"text": sheet.lines}).with_row_index("line", 1).slice(sheet.header_line)
    if not rows["text"].str.contains('"', literal=True).any():
        return rows, sheet.delimiter
    lines, texts = [], []
    for line, row in sheet.rows():
        lines.append(line)
        texts.append("\0".join(row))
    return pl.DataFrame({"line": lines, "text": texts}, {"line": pl.UInt32, "text": pl.String}), "\0"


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
