"""Reading a CSV or TSV file as a spreadsheet or a person may have saved it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import MEGABYTE, loosely, read_text

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_LINE = 1_000_000
HEADER_WITHIN = 100
"""The header is sought among this many filled lines."""
SAMPLE = "use a random sample of the items, the same for both systems"

_MOST_CONTENT_BYTES = 16 * MEGABYTE
_DELIMITERS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d[\d.,;\s]*")


def heading(cell: str) -> str:
    """A column's name, whatever its letter case and spacing."""
    return "_".join(cell.casefold().split())


def split_lines(path: Path, text: str) -> list[str]:
    if "\0" in text:
        raise InputError(f"{path}: is not a text file; save it as CSV in UTF-8")
    if text.count("\n") > MOST_ROWS + HEADER_WITHIN:
        raise InputError(f"{path}: has more than the limit of {MOST_ROWS:,} rows; {SAMPLE}")
    lines = text.split("\n")
    if max(map(len, lines)) > MOST_LINE:
        number = next(number for number, line in enumerate(lines, 1) if len(line) > MOST_LINE)
        raise InputError(
            f"{path}: line {number}: is longer than the limit of {MOST_LINE:,} characters; "
            "leave out the columns of long text"
        )
    return lines


def check_header(place: object, names: Sequence[str]) -> None:
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{place}: has more than the limit of {MOST_COLUMNS:,} columns; leave some out")
    if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"{place}: column `{repeated[0]}` stands twice; remove or rename one")


class Sheet:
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


def read_rows(path: Path, key: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and filled cells. The header is the first row with a column named `key`."""
    sheet = Sheet(path, split_lines(path, read_text(path, _MOST_CONTENT_BYTES)), [key])
    header = list(map(heading, sheet.header))
    if key not in header:
        raise InputError(f"{path}: has no header row with a column `{key}`; add one")
    check_header(f"{path}: line {sheet.header_line}", header)
    for line, row in sheet.rows():
        cells = [cell.strip() for cell in row]
        if any(cell and (place >= len(header) or not header[place]) for place, cell in enumerate(cells)):
            raise sheet.stray_cell(line)
        yield line, {name: cell for name, cell in zip(header, cells, strict=False) if cell}
