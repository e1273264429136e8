"""Read an Excel workbook. A sheet becomes lines of CSV, so that it is read exactly as its export would be."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import MOST_BYTES, unpacks_past
from aetherjudge.io.tables.delimited import Sheet, delimited
from aetherjudge.io.tables.table import Table, check_cells, check_height, the_one


def read_workbook(
    path: Path, data: bytes, wanted: Sequence[str], decimal: str | None, rows: str | None
) -> Table:
    """Read the sheet named `rows`, or else the one that has the wanted columns."""
    sheets = _sheets(path, data)
    if rows is not None and rows not in sheets:
        raise InputError(f"{path}: --rows: {unknown('sheet', rows, sheets)}")
    tables, faults = {}, []
    for name in sheets if rows is None else [rows]:
        sheet = Sheet(f"{path} ({name})" if len(sheets) > 1 else path, sheets[name], wanted, ",")
        try:
            tables[name] = delimited(sheet, wanted, decimal).having(wanted)
        except InputError as error:
            # A fault in a sheet of results must not leave another sheet to be judged in its place.
            if sheet.names(wanted) == len(wanted):
                raise
            faults.append((sheet.names(wanted), error))
    if not tables:
        empty = InputError(f"{path}: is empty; it needs a header row, and rows under it")
        raise max(faults, key=lambda fault: fault[0], default=(0, empty))[1]
    return tables[the_one(path, list(tables))]


def _sheets(path: Path, data: bytes) -> dict[str, list[str]]:
    """The sheets that hold anything. A formula gives the value that was saved with it."""
    import openpyxl

    try:
        # No member is unpacked past the size that it declares.
        if sum(each.file_size for each in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MOST_BYTES:
            raise unpacks_past(path, MOST_BYTES)
        sheets = {}
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                # Some programs declare too small a range, and the rows beyond it would be lost.
                sheet.reset_dimensions()
                sheets[sheet.title] = _lines(path, sheet.values)
    except InputError:
        raise
    except Exception as error:  # The library has no error of its own for a damaged file.
        raise InputError(
            f"{path}: is an archive, or a workbook that cannot be read ({error}); "
            "unpack it, or save the table as xlsx or CSV"
        ) from error
    return {name: lines for name, lines in sheets.items() if any(lines)}


def _cell(value: object) -> str:
    if isinstance(value, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", str(value)):
        # A fourth place keeps it from being read as thousands, beside a cell of text such as 0,5.
        return f"{value}0"
    return "" if value is None else '"' + str(value).replace('"', '""') + '"'


def _lines(path: Path, values: Iterable[Sequence[object]]) -> list[str]:
    rows, width = [], 0
    for row in values:
        cells = list(map(_cell, row))
        while cells and not cells[-1]:
            cells.pop()
        rows.append(cells)
        width = max(width, len(cells))
        check_height(path, len(rows))
        check_cells(path, len(rows), width)
    return [",".join(row + [""] * (width - len(row))) if row else "" for row in rows]
