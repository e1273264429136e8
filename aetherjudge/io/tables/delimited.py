"""Read delimited text, as a spreadsheet, a program or a person saved it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import MEGABYTE, read_text
from aetherjudge.io.settings import loosely
from aetherjudge.io.tables.table import (
    MOST_COLUMNS,
    MOST_ROWS,
    USE_A_SAMPLE,
    Table,
    check_cells,
    check_header,
    listed,
    option,
    unnamed,
)

MOST_LINE = 1_000_000
HEADER_WITHIN = 100
"""The header is sought among this many filled lines."""

_MOST_CONTENT_BYTES = 16 * MEGABYTE
_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_AS_R_WRITES = re.compile(r'"[^"]*"(?: "[^"]*")*\n"[^"]*"([ \t;])[^\s,;|]')
"""A header and a row's name. The delimiter may be a space, and the header of one column shows none."""
_NUMBER = re.compile(r"[-+]?\d[\d.,;\s]*")
_NUMBERED = re.compile(r"\.\d+$")


def read_rows(path: Path, key: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Read a small CSV or TSV file, such as a game's content, as each row's line number and filled cells.

    Args:
        path: The file.
        key: A column that it must have, which marks the header. Names are given in snake case.
    """
    sheet = Sheet(path, split_lines(path, read_text(path, _MOST_CONTENT_BYTES)), [key])
    header = ["_".join(cell.casefold().split()) for cell in sheet.header]
    if key not in header:
        raise InputError(f"{path}: has no header row with a column `{key}`; add one")
    check_header(f"{path}: line {sheet.header_line}", header)
    for line, row in sheet.rows():
        cells = [cell.strip() for cell in row]
        if any(cell and (place >= len(header) or not header[place]) for place, cell in enumerate(cells)):
            raise sheet.stray_cell(line)
        yield line, {name: cell for name, cell in zip(header, cells, strict=False) if cell}


def split_lines(path: Path, text: str) -> list[str]:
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


class Sheet:
    """Lines of delimited text. The header is the first row that names the most of the wanted columns."""

    def __init__(self, path: object, lines: list[str], wanted: Sequence[str], delimiter: str = "") -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE))
        self.place, self.lines = path, lines
        filled = list(islice(((n, line) for n, line in enumerate(lines, 1) if line.strip()), HEADER_WITHIN))
        if not filled:
            raise InputError(f"{path}: is empty; it needs a header row, and rows under it")
        declared = _DECLARED.fullmatch(filled[0][1].lstrip())
        by_r = _AS_R_WRITES.match("\n".join(line for _, line in filled[:2]))
        delimiters = delimiter or (declared[1] if declared else (by_r[1] if by_r else "") + _DELIMITERS)
        self.header_line, self.delimiter = _find_header(
            filled[bool(declared) :] or filled, delimiters, wanted
        )
        self.header = [cell.strip() for cell in next(self._records())[1]]
        self.width = max((place for place, name in enumerate(self.header) if name), default=0) + 1

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each filled row under the header, with the line on which it starts."""
        for line, row in islice(self._records(), 1, None):
            if row and (row[0].strip() or "".join(row).strip()):
                yield line, row

    def names(self, wanted: Sequence[str]) -> int:
        """How many of the wanted columns the header has."""
        header = {loosely(name or unnamed(place, ())) for place, name in enumerate(self.header)}
        return sum(not header.isdisjoint(_as_headings(name)) for name in wanted)

    def stray_cell(self, line: int) -> InputError:
        return InputError(
            f"{self.place}: line {line}: a cell lies under no column; "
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
            raise InputError(f"{self.place}: line {line}: is not CSV ({error}); check its quotes") from error


def _unpadded(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Without spaces after a closing quote, which the strict parser would refuse."""
    padding = re.compile(f'(?<!")"[ \xa0]++(?={re.escape(delimiter)}|$)')
    return ((padding.sub('"', line) if '"' in line else line) + "\n" for line in lines)


def _as_headings(name: str) -> set[str]:
    """`Score.1` may be headed `Score`."""
    return {loosely(name), loosely(_NUMBERED.sub("", name))}


def _find_header(lines: list[tuple[int, str]], delimiters: str, wanted: Sequence[str]) -> tuple[int, str]:
    """The header's line and its delimiter. `csv.Sniffer` would be misled by a title."""
    sought = {each for name in wanted for each in _as_headings(name)}

    def fit(candidate: tuple[int, str, str]) -> tuple[int, ...]:
        number, line, delimiter = candidate
        cells: list[str] = []
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))[:MOST_COLUMNS]
        names = [name for cell in cells if (name := cell.strip())]
        headings = (loosely(cell.strip() or unnamed(place, ())) for place, cell in enumerate(cells))
        if names and (found := len(sought.intersection(headings))):
            return found, len(names) > 1, -number, len(names), len(cells)
        return 0, sum(not _NUMBER.fullmatch(name) for name in names), -number

    number, _, delimiter = max(((n, line, each) for n, line in lines for each in delimiters), key=fit)
    return number, delimiter


def _headings(place: str, header: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """A name for every column, as pandas gives them: `Unnamed: 0`, or `Score` and then `Score.1`."""
    check_header(place, [""] * len(header))
    times, seen, sought = Counter(header), Counter[str](), set(map(loosely, wanted))
    names = []
    for number, name in enumerate(header):
        if not name:
            names.append(unnamed(number, header))
            continue
        numbered = [f"{name}.{each}" for each in range(times[name])]
        bare = not seen[name] and (times[name] == 1 or loosely(name) in sought)
        # The bare name means the first only beside a numbered one, which shows that the user knows of both.
        if bare and times[name] > 1 and sought.isdisjoint(map(loosely, numbered[1:])):
            choices = " or ".join(option("", each) for each in numbered[:3])
            raise InputError(f"{place}: column `{name}` stands twice; name the one you mean, as {choices}")
        names.append(name if bare else numbered[seen[name]])
        seen[name] += 1
    check_header(place, names)
    return names


def _has_row_names(sheet: Sheet, rows: pl.DataFrame, separator: str) -> bool:
    """Whether each row starts with a name of its own that has no heading, as R writes them."""
    if not rows.height or (rows["size"] != len(sheet.header) + 1).any() or not sheet.header[0]:
        return False
    cells = rows["text"].str.split(separator)
    # A decimal comma without quotes also makes one cell more.
    quoted = sheet.lines[rows["line"][0] - 1].startswith('"')
    ends_filled = (cells.list.get(sheet.width).str.strip_chars() != "").any()
    return (quoted or sheet.delimiter != ",") and ends_filled and cells.list.first().is_unique().all()


def delimited(sheet: Sheet, wanted: Sequence[str], decimal: str | None) -> Table:
    """Polars' own reader is not used, because it pads a short row in silence."""
    path, (rows, separator) = sheet.place, _rows(sheet)
    text, cells = pl.col("text"), pl.col("cells")
    rows = rows.filter(text.str.contains(rf"[^\s\x{{{ord(separator):x}}}]"))
    rows = rows.with_columns(size=text.str.count_matches(separator, literal=True) + 1)
    shift = _has_row_names(sheet, rows, separator)
    header, width = [""] * shift + sheet.header, shift + sheet.width
    full, spare = len(header), not shift and (rows["size"] > width).all()
    names = _headings(f"{path}: line {sheet.header_line}", header[:width], wanted)
    check_cells(path, rows.height, width)
    if lines := rows.filter(pl.col("size") < width)["line"].to_list():
        raise InputError(
            f"{path}: {listed('line', lines, len(lines))}: fewer cells than the {width} columns "
            f"of the header on line {sheet.header_line}; complete the row, with an empty cell for a gap"
        )
    rows = rows.select("line", cells=text.str.splitn(separator, full + 1))
    beyond = cells.struct[full].str.replace_all(separator, "", literal=True).str.strip_chars()
    if lines := rows.filter(beyond != "")["line"].to_list():
        raise sheet.stray_cell(lines[0])
    columns = {name: rows["cells"].struct[place].alias(name) for place, name in enumerate(names)}
    filled = {
        name: column
        for (name, column), heading in zip(columns.items(), header, strict=False)
        if heading or (column.str.strip_chars() != "").any()
    }
    table = Table(str(path), filled, lines=rows["line"], delimiter=sheet.delimiter, decimal=decimal)
    # A spreadsheet pads R's short header at its end, which leaves each heading over the wrong column.
    first = columns[names[0]]
    if spare and len(first) > 2 and first.equals(pl.int_range(1, len(first) + 1, eager=True).cast(pl.String)):
        table.row_numbers = names[0]
    return table


def _rows(sheet: Sheet) -> tuple[pl.DataFrame, str]:
    """Each row's line and text, and a separator that no cell holds. Only quotes need the slower parser."""
    rows = pl.DataFrame({"text": sheet.lines}).with_row_index("line", 1).slice(sheet.header_line)
    if not rows["text"].str.contains('"', literal=True).any():
        return rows, sheet.delimiter
    lines, texts = [], []
    for line, row in sheet.rows():
        lines.append(line)
        texts.append("\0".join(row))
    return pl.DataFrame({"line": lines, "text": texts}, {"line": pl.UInt32, "text": pl.String}), "\0"
