"""A table whose columns are read as text, numbers or flags on demand, and whose faults are named by line."""

import copy
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.settings import loosely
from aetherjudge.io.tables.cells import Numerals, as_seen, graded, plainly, states_a_number

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
MOST_CELLS = 50_000_000
INDEX = "Unnamed: 0"
"""The first column, if it has no heading. The name is that which pandas gives it."""
FILE = "(file)"
"""In a folder's table, the column that names each row's file."""
USE_A_SAMPLE = "use a random sample of the items, the same for both systems"
GAPS = ("NaN", "nan", "NAN", "-nan", "NaT", "<NA>", "#N/A")
"""What programs write for a missing value. `NA` and `None` are not here, as they are often names."""
FILL_IN = "fill in its true value; delete the row only if it is no item, such as a total or a note"

_TEXTS = (pl.String, pl.Categorical, pl.Enum)
_MOST_PLACES = 3
_MOST_SHOWN = 40


class MissingColumnError(InputError):
    """A file lacks a column that was asked for."""


class Table:
    """Made by `read_table` or `Table.of`. A column is named in any letter case or spacing."""

    def __init__(
        self,
        name: str,
        cells: Mapping[str, pl.Series],
        *,
        lines: pl.Series | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        of_games: bool = False,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal: {decimal!r} is no decimal mark; give '.' or ','")
        self.name, self.columns = name, list(cells)
        self.height = max(map(len, cells.values()), default=0)
        self._cells, self._delimiter, self._decimal = cells, delimiter, decimal
        self.of_games = of_games
        """Its rows are the games of a PGN file."""
        self.row_numbers: str | None = None
        """A column that seems to hold row numbers, under the heading of the next."""
        self.passed_over: Sequence[str] = ()
        """The files of its folder that hold no results."""
        self._files: Mapping[str, tuple[str, str]] = {}
        """In a folder's table, each file's full name and its word for a row, by its name in `FILE`."""
        self._unit = "row" if lines is None else "line"
        self._numbers = pl.int_range(1, self.height + 1, eager=True) if lines is None else lines
        if not self.height:
            raise InputError(f"{name}: has no rows; it needs a header, and rows under it")
        check_height(name, self.height)

    @classmethod
    def of(cls, frame: Any, name: str, decimal: str | None = None) -> "Table":
        """Wrap a polars or pandas frame. A pandas index counts as a column, unless it is bare numbers."""
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        polars = isinstance(frame, pl.DataFrame)
        columns = frame.get_columns() if polars else _from_pandas(frame, name)
        names = [column.name.strip() for column in columns]
        check_header(name, names)
        return cls(name, dict(zip(names, columns, strict=True)), decimal=decimal)

    @classmethod
    def stacked(cls, name: str, files: Mapping[str, "Table"]) -> "Table":
        """One table of a folder's files, each under the name that the column `FILE` gives it."""
        first, *_ = tables = list(files.values())
        for each in tables:
            # The delimiter is evidence of the decimal mark, which is settled for a whole column.
            if (each._delimiter == ";", each.of_games) != (first._delimiter == ";", first.of_games):
                raise InputError(f"{first.name} and {each.name} are in different formats; save them alike")
        spelt: dict[str, str] = {}
        frames = []
        for file, table in files.items():
            keys = Counter(map(loosely, table.columns))
            columns = {
                spelt.setdefault(loosely(column), column) if keys[loosely(column)] == 1 else column: (
                    table._cells[column] if table._cells[column].dtype == pl.String else table.written(column)
                )
                for column in table.plain_columns()
            }
            frames.append(pl.DataFrame(columns).with_columns(pl.lit(file).alias(FILE)))
        check_header(name, list(spelt.values()))
        check_cells(name, sum(each.height for each in tables), len(spelt))
        whole = copy.copy(first)
        whole._cells = pl.concat(frames, how="diagonal").to_dict()
        whole.name, whole.columns, whole.height = name, list(whole._cells), sum(map(len, frames))
        whole._numbers = pl.concat(each._numbers.cast(pl.Int64) for each in tables)
        whole._files = {file: (Path(each.name).name, each._unit) for file, each in files.items()}
        return whole

    def having(self, columns: Sequence[str]) -> "Table":
        """The table, once it is known to have these columns."""
        for column in columns:
            self.find(column)
        return self

    def with_columns(self, cells: Mapping[str, pl.Series]) -> "Table":
        more = copy.copy(self)
        more._cells = {**self._cells, **{name: each.alias(name) for name, each in cells.items()}}
        more.columns = list(more._cells)
        return more

    def where(self, column: str, value: str) -> "Table":
        """The rows that have this value, however it is spelt."""
        cells = self.written(column)
        keys = (plainly(pl.lit(each).str.strip_suffix(".0")) for each in (cells, as_seen(pl.Series([value]))))
        if not (kept := pl.select(next(keys) == next(keys).first()).to_series()).any():
            known = cells.unique(maintain_order=True).head(1000)
            raise InputError(f"{self.name}: --where: {unknown(f'`{cells.name}`', value, known)}")
        return self.filter(kept)

    def with_grades(self, column: str) -> "Table":
        """The table, with 1 and 0 in place of this column's grades, such as PASS and FAIL."""
        name = self.find(column)
        cells = self._cells[name]
        if cells.dtype not in _TEXTS or cells.cast(pl.String).str.contains(r"^\d").any():
            return self
        return self.with_columns({name: graded(self.written(name))})

    def find(self, column: str) -> str:
        """The table's own spelling of a column's name. An exact match wins."""
        if column in self._cells:
            return column
        found = [name for name in self.columns if loosely(name) == loosely(column)]
        if not found:
            raise MissingColumnError(f"{self.name}: {unknown('column', column, self.columns)}")
        if len(found) > 1:
            raise InputError(
                f"{self.name}: column {column!r} could be {' or '.join(map(repr, found))}; spell it exactly"
            )
        return found[0]

    def filter(self, mask: pl.Series) -> "Table":
        """The rows where the mask is true. They keep their line or row numbers."""
        part = copy.copy(self)
        part._cells = {name: cells.filter(mask) for name, cells in self._cells.items()}
        part._numbers, part.height = self._numbers.filter(mask), int(mask.sum())
        return part

    def is_nested(self, column: str) -> bool:
        return self._cells[self.find(column)].dtype.is_nested()

    def plain_columns(self, but: Sequence[str] = ()) -> list[str]:
        """The columns that can be read as text, other than these."""
        inexact = {loosely(name) for name in but if name not in self._cells}
        left_out = {name for name in self.columns if name in but or loosely(name) in inexact}
        return [
            name
            for name, cells in self._cells.items()
            if name not in left_out
            and (cells.dtype.is_numeric() or cells.dtype in (*_TEXTS, pl.Boolean, pl.Date, pl.Datetime))
        ]

    def texts(self, but: Sequence[str] = ()) -> list[pl.Series]:
        """Every column in which a row's label could stand."""
        columns = (self._cells[name] for name in self.plain_columns([*but, FILE]))
        return [each.cast(pl.String) for each in columns if each.dtype in _TEXTS]

    def text(self, column: str, remedy: str = FILL_IN) -> pl.Series:
        """The cells as text, without the spaces round them. A blank is refused."""
        cells = self.written(column)
        self.refuse(cells == "", cells, "is blank", remedy)
        return cells

    def filled(self, column: str) -> pl.Series:
        """As `text`, with null for a blank or NaN."""
        cells = self.written(column)
        return cells.set(cells.is_in(["", *GAPS]), None)

    def numbers(self, column: str, remedy: str = FILL_IN) -> pl.Series:
        """Finite floats. TRUE and yes are 1, FALSE and no are 0, and 45% is 0.45."""
        stored = self._cells[self.find(column)]
        if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
            values = stored.cast(pl.Float64)
            self.refuse(values.is_null(), values, "is blank or NaN", remedy)
        else:
            values = self._parsed(self.text(column, remedy), remedy)
        self.refuse(~values.is_finite(), values, "is not a finite number ({})", remedy)
        return values

    def numbers_or_gaps(self, column: str, remedy: str = FILL_IN) -> pl.Series:
        """As `numbers`, with null for a cell that states none: a blank, NaN, infinity or a word."""
        name = self.find(column)
        if name == self.row_numbers:
            raise InputError(
                f"{self.name}: `{name}` counts 1, 2, 3, and every row has a cell beyond the last heading, so "
                "the headings seem to stand one column too far left; give the row numbers a heading"
            )
        stored = self._cells[name]
        if stored.dtype.is_numeric() or stored.dtype == pl.Boolean:
            values = stored.cast(pl.Float64)
        else:
            cells = self.written(name)
            if (stated := states_a_number(cells)).all():
                values = self._parsed(cells, remedy)
            else:
                values = pl.repeat(None, self.height, dtype=pl.Float64, eager=True)
                values.scatter(stated.arg_true(), self.filter(stated)._parsed(cells.filter(stated), remedy))
        return values.set(~values.is_finite().fill_null(True), None).alias(name)

    def flags(self, column: str, remedy: str = "write TRUE or FALSE, or 1 or 0") -> pl.Series:
        values = self.numbers(column, remedy)
        self.refuse((values != 0) & (values != 1), values, "is neither true nor false ({})", remedy)
        return values == 1

    def places(self, mask: pl.Series) -> str:
        """Where the mask is true, as in "lines 3, 9, 10 and 12 more". Rows count from 1."""
        rows = pl.Series(mask).arg_true()
        file, unit = "", self._unit
        if self._files and len(rows):
            origins = self._cells[FILE].gather(rows)
            name, unit = self._files[origins[0]]
            elsewhere = origins.n_unique() - 1
            file = f" of {name}" + f" (and in {elsewhere:,} more of its files)" * bool(elsewhere)
            rows = rows.filter(origins == origins[0])
        return listed(unit, self._numbers.gather(rows.head(_MOST_PLACES)).to_list(), len(rows)) + file

    def written(self, column: str) -> pl.Series:
        """As `text`, with an empty text for a blank."""
        name = self.find(column)
        cells = self._cells[name]
        if cells.dtype.is_float():
            # pandas holds whole numbers as floats once a column has had a gap.
            cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        try:
            return as_seen(cells.cast(pl.String)).alias(name)
        except pl.exceptions.PolarsError as error:
            raise InputError(
                f"{self.name}: column `{name}` holds {cells.dtype.base_type()} values; use text or numbers"
            ) from error

    def _parsed(self, cells: pl.Series, remedy: str) -> pl.Series:
        plain = cells.cast(pl.Float64, strict=False)
        # Only a spreadsheet may have meant 1.234 as thousands, and not if it wrote 0.5 as well.
        if not plain.has_nulls() and (self._delimiter is None or not _may_be_grouped(cells)):
            return plain
        numerals = Numerals(cells)
        self.refuse(numerals.unreadable, cells, "is not a number ({})", remedy)
        values = numerals.values(self._mark(cells, numerals) if numerals.ambiguous.any() else ".")
        if numerals.percent.any():
            bare = ~numerals.percent & (values != 0)
            self.refuse(bare, cells, "has no % sign ({}), though other rows do", "write them all one way")
        return values.alias(cells.name)

    def _mark(self, cells: pl.Series, numerals: Numerals) -> str:
        """The decimal mark for cells such as 1,234: by their column, the option, or the rest of the table."""
        marks = numerals.marks()
        if len(marks) != 1 and self._decimal:
            return self._decimal
        if not marks:
            commas = cells.str.contains(",", literal=True).any()
            marks = self._marks_elsewhere()
            if self._delimiter != ";" and not commas:
                marks.add(".")
            elif self._delimiter != "," and commas and marks == {"."}:
                # The points may belong to ids such as 4.10.
                marks.clear()
        if len(marks) != 1:
            cause = "is ambiguous ({}): its mark may set off decimals or thousands"
            self.refuse(
                numerals.ambiguous, cells, cause, "give the decimal mark, as --decimal . or --decimal ,"
            )
        return marks.pop()

    def _marks_elsewhere(self) -> set[str]:
        texts = (cells.head(1000) for cells in self._cells.values() if cells.dtype == pl.String)
        columns = (Numerals(as_seen(cells)) for cells in texts)
        return {mark for column in columns if not column.unreadable.any() for mark in column.marks()}

    def refuse(self, mask: pl.Series, cells: pl.Series, cause: str, remedy: str) -> None:
        """Raise, naming the rows where `mask` is true, if any. `{}` in `cause` is their first cell."""
        if mask.any():
            first = repr(str(cells.filter(mask)[0])[:_MOST_SHOWN])
            raise InputError(
                f"{self.name}: {self.places(mask)}: `{cells.name}` {cause.format(first)}; {remedy}"
            )


def listed(unit: str, first: Sequence[int], count: int) -> str:
    """The `first` few of `count` places, as in "lines 3, 9, 10 and 12 more"."""
    parts = [str(number) for number in first[:_MOST_PLACES]]
    if count > len(parts):
        parts.append(f"{count - len(parts):,} more")
    if count <= 1:
        return f"{unit} {parts[0]}" if parts else f"no {unit}"
    return f"{unit}s {', '.join(parts[:-1])} and {parts[-1]}"


def check_header(place: object, names: Sequence[str]) -> None:
    """Refuse too many columns, or a name that stands twice."""
    if len(names) > MOST_COLUMNS:
        raise InputError(f"{place}: has more than the limit of {MOST_COLUMNS:,} columns; leave some out")
    if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"{place}: column `{repeated[0]}` stands twice; remove or rename one")


def check_height(name: object, rows: int) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{name}: has more than the limit of {MOST_ROWS:,} rows; {USE_A_SAMPLE}")


def check_cells(name: object, rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise InputError(f"{name}: has more than the limit of {MOST_CELLS:,} cells; leave out some columns")


def unnamed(place: int, taken: Collection[object]) -> str:
    """The name of a column that has no heading."""
    name = f"Unnamed: {place}"
    while name in taken:
        name += ".1"
    return name


def option(name: str, value: str) -> str:
    """An option as it would be typed in a shell."""
    return f"{name} {shlex.quote(value)}".strip()


def the_one(path: object, places: Sequence[str]) -> str:
    """The only sheet, or part of a document, that could hold the rows."""
    if len(places) > 1:
        choices = " or ".join(option("--rows", each) for each in places[:_MOST_PLACES])
        raise InputError(f"{path}: has these columns in {len(places):,} places; choose one, as {choices}")
    return places[0]


def _may_be_grouped(cells: pl.Series) -> bool:
    pointed = cells.filter(cells.str.contains(".", literal=True))
    return len(pointed) > 0 and pointed.str.contains(r"^[-+]?[1-9]\d{0,2}\.\d{3}$").all()


def _from_pandas(frame: Any, name: str) -> list[pl.Series]:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name}: is a {type(frame).__name__}; give a polars or pandas DataFrame, or a path")
    index = [
        pl.Series(unnamed(n, frame.columns), list(map(str, cells)), pl.String)
        for n, level in enumerate(frame.index.names)
        if level is None and (cells := frame.index.get_level_values(n)).dtype.kind == "O"
    ]
    if named := [level for level in frame.index.names if level is not None and level not in frame.columns]:
        frame = frame.reset_index(named)
    columns = []
    for label, cells in frame.items():
        try:
            column = pl.Series(pl.from_pandas(cells.rename("")))
        except (ValueError, TypeError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
            # Mixed types, or whole numbers past 64 bits.
            texts = [None if gap else str(cell) for cell, gap in zip(cells, cells.isna(), strict=True)]
            column = pl.Series(texts, dtype=pl.String)
        columns.append(column.alias(str(label)))
    return columns + index
