"""A table whose columns are read as text, numbers or flags on demand, and whose faults are named by line."""

import copy
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.settings import loosely
from aetherjudge.io.tables.cells import Numerals, as_seen, states_a_number

MOST_ROWS = 5_000_000
MOST_COLUMNS = 2_000
USE_A_SAMPLE = "use a random sample of the items, the same for both systems"
GAPS = ("NaN", "nan", "NAN", "-nan", "NaT", "<NA>", "#N/A")
"""What programs write for a missing value. `NA` and `None` are not here, as they are often names."""
FILL_IN = "fill in its true value; delete the row only if it is no item, such as a total or a note"

_TEXTS = (pl.String, pl.Categorical, pl.Enum)
_MOST_PLACES = 3
_MOST_SHOWN = 40


class Table:
    """Made by `read_table` or `Table.of`. A column is named in any letter case or spacing."""

    def __init__(
        self,
        name: str,
        cells: Mapping[str, pl.Series],
        *,
        unheaded: Sequence[pl.Series] = (),
        lines: pl.Series | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal: {decimal!r} is no decimal mark; give '.' or ','")
        self.name, self.columns = name, list(cells)
        self.height = max(map(len, cells.values()), default=0)
        self._cells, self._delimiter, self._decimal = cells, delimiter, decimal
        self._unheaded = unheaded
        self._unit = "row" if lines is None else "line"
        self._numbers = pl.int_range(1, self.height + 1, eager=True) if lines is None else lines
        if not self.height:
            raise InputError(f"{name}: has no rows; it needs a header, and rows under it")
        check_height(name, self.height)

    @classmethod
    def of(cls, frame: Any, name: str, decimal: str | None = None) -> "Table":
        """Wrap a polars or pandas frame. A pandas index that has a name counts as a column."""
        if isinstance(frame, pl.LazyFrame):
            frame = frame.collect()
        polars = isinstance(frame, pl.DataFrame)
        columns, index = (frame.get_columns(), []) if polars else _from_pandas(frame, name)
        names = [column.name.strip() for column in columns]
        check_header(name, names)
        return cls(name, dict(zip(names, columns, strict=True)), unheaded=index, decimal=decimal)

    def find(self, column: str) -> str:
        """The table's own spelling of a column's name. An exact match wins."""
        if column in self._cells:
            return column
        found = [name for name in self.columns if loosely(name) == loosely(column)]
        if not found:
            raise InputError(f"{self.name}: {unknown('column', column, self.columns)}")
        if len(found) > 1:
            raise InputError(
                f"{self.name}: column {column!r} could be {' or '.join(map(repr, found))}; spell it exactly"
            )
        return found[0]

    def filter(self, mask: pl.Series) -> "Table":
        """The rows where the mask is true. They keep their line or row numbers."""
        part = copy.copy(self)
        part._cells = {name: cells.filter(mask) for name, cells in self._cells.items()}
        part._unheaded = [cells.filter(mask) for cells in self._unheaded]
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
        """Every column in which a row's label could stand, with a heading or without."""
        columns = [*(self._cells[name] for name in self.plain_columns(but)), *self._unheaded]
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
        return listed(self._unit, self._numbers.gather(rows.head(_MOST_PLACES)).to_list(), len(rows))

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


def _may_be_grouped(cells: pl.Series) -> bool:
    pointed = cells.filter(cells.str.contains(".", literal=True))
    return len(pointed) > 0 and pointed.str.contains(r"^[-+]?[1-9]\d{0,2}\.\d{3}$").all()


def _from_pandas(frame: Any, name: str) -> tuple[list[pl.Series], list[pl.Series]]:
    """The columns, and the levels of the index that have no name."""
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{name}: is a {type(frame).__name__}; give a polars or pandas DataFrame, or a path")
    levels = (frame.index.get_level_values(n) for n, level in enumerate(frame.index.names) if level is None)
    index = [pl.Series(list(map(str, each)), dtype=pl.String) for each in levels if each.dtype.kind == "O"]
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
    return columns, index
