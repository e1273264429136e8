"""Reading a CSV file as a spreadsheet or a person may have saved it."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from aetherjudge.errors import InputError
from aetherjudge.files import read_text


def _heading(cell: str) -> str:
    return "_".join(cell.lower().split())


def read_rows(path: Path, key: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and filled cells. The header is the first row with a column named `key`."""
    text = read_text(path)
    try:
        for delimiter in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            header = next((names for row in reader if key in (names := list(map(_heading, row)))), None)
            if header is not None:
                break
        else:
            raise InputError(f"{path}: has no header row with a column `{key}`; add one")
        if repeated := {name for name in header if name and header.count(name) > 1}:
            raise InputError(
                f"{path}: line {reader.line_num}: column `{min(repeated)}` stands twice; remove one"
            )
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cell and (place >= len(header) or not header[place]) for place, cell in enumerate(cells)):
                raise InputError(
                    f"{path}: line {reader.line_num}: a cell lies under no column; "
                    f"put quotes round any cell that holds {delimiter!r}"
                )
            if any(cells):
                yield reader.line_num, {name: cell for name, cell in zip(header, cells, strict=False) if cell}
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: is not CSV ({error}); check its quotes") from error
