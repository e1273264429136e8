"""Read JSON: an object on each line, or a document that holds its rows somewhere."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import check_nesting
from aetherjudge.io.settings import loosely
from aetherjudge.io.tables.delimited import split_lines
from aetherjudge.io.tables.table import (
    INDEX,
    MOST_COLUMNS,
    MissingColumnError,
    Table,
    check_cells,
    check_header,
    check_height,
    the_one,
)

_Object = tuple[tuple[str, Any], ...]
# Numbers stay text, so that the id 4.10 is not 4.1. An object is its pairs, so that a repeated key shows.
_JSON = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=tuple)
_OPENING = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]]|[\[{][ \t]*\n)')
_OBJECT_A_LINE = re.compile(r"\s*+\{[^\n]*\}[^\S\n]*\n\s*+[^,\]}]")
_SAMPLED = 100
"""So many rows show which columns a list has. A longer list is not searched for lists within its rows."""
_TOP = "."


def is_json(text: str) -> bool:
    return bool(_OPENING.match(text))


def read_json(path: Path, text: str, wanted: Sequence[str], decimal: str | None, rows: str | None) -> Table:
    """In a document, the rows are at the path `rows`, or else wherever the wanted columns are."""
    opened = frozenset(map(loosely, wanted))
    if _OBJECT_A_LINE.match(text):
        lines = {number: line for number, line in enumerate(split_lines(path, text), 1) if line.strip()}
        records = (
            (at := f"{path}: line {number}", _object(at, line.strip())) for number, line in lines.items()
        )
        return Table(
            str(path), _columns(path, records, opened), lines=pl.Series(list(lines)), decimal=decimal
        )
    place = str(path) if "\n" in text.strip() else f"{path}: line 1"
    check_nesting(place, text)
    try:
        document = _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}: line {error.lineno}: is not JSON ({error.msg}, column {error.colno}); "
            "write one whole document, or one whole object on each line"
        ) from error
    rows, found = _rows(path, document, wanted, rows)
    check_height(path, len(found))
    cells = _columns(path, ((place, row) for row in found), opened)
    return Table(str(path) if rows == _TOP else f"{path} ({rows})", cells, decimal=decimal)


def _rows(path: Path, document: Any, wanted: Sequence[str], asked: str | None) -> tuple[str, list[_Object]]:
    """The rows, and their path in the document."""
    opened = frozenset(map(loosely, wanted))

    def fit(rows: list[_Object]) -> int:
        names = {loosely(name) for row in rows[:_SAMPLED] for name, _ in _flattened(row, opened)}
        return sum(any(each == name or each.startswith(f"{name}.") for each in names) for name in opened)

    found: dict[str, list[_Object]] = {}
    nodes = deque([(_TOP, document)])
    while nodes:
        at, node = nodes.popleft()
        if isinstance(node, tuple | list) and (layouts := list(_layouts(node, opened))):
            # In a tie the longer wins, as a table has more rows than columns.
            found[at] = max(layouts, key=lambda rows: (fit(rows), len(rows)))
        # What lies within the rows of a list that fits belongs to those rows.
        fits = isinstance(node, list) and at in found and fit(found[at]) == len(opened)
        if isinstance(node, tuple | list) and len(node) <= _SAMPLED and (asked or not fits):
            inner = node if isinstance(node, tuple) else enumerate(node)
            nodes += ((str(key) if at == _TOP else f"{at}.{key}", each) for key, each in inner)
    if asked is not None:
        if asked not in found:
            raise InputError(f"{path}: --rows: {unknown('list of rows', asked, found)}")
        return asked, found[asked]
    fits_of = {at: fit(rows) for at, rows in found.items()}
    most = max(fits_of.values(), default=-1)
    if isinstance(document, tuple) and fit([document]) > max(most, 0):
        return _TOP, [document]
    if not found:
        raise MissingColumnError(
            f"{path}: holds no table of items, only totals, settings or lists of ids; give a file with "
            f"a record for each item, which has {', '.join(f'`{name}`' for name in wanted)}"
        )
    best = [at for at, score in fits_of.items() if score == most]
    # If none has every column, the longest is the likeliest to be meant, and its columns are offered.
    at = the_one(path, best) if most == len(opened) else max(best, key=lambda at: len(found[at]))
    return at, found[at]


def _layouts(node: _Object | list[Any], opened: frozenset[str]) -> Iterator[list[_Object]]:
    """Each way to read a node as rows. They cover every `orient` of pandas that keeps the columns' names."""
    if isinstance(node, list):
        if any(isinstance(row, tuple) for row in node):
            # Anything else in the list is a row of blanks, which is refused by its number.
            yield [row if isinstance(row, tuple) else () for row in node]
        return
    fields: dict[str, Any] = dict(node)
    names, data, index = (fields.get(key, ()) for key in ("columns", "data", "index"))
    if _all(names, str) and _all(data, list) and set(map(len, data)) == {len(names)}:
        rows = [tuple(zip(names, row, strict=True)) for row in data]
        if isinstance(index, list) and len(index) == len(rows):
            rows = [((INDEX, key), *row) for key, row in zip(index, rows, strict=True)]
        yield rows
    lists = [(name, each) for name, each in node if isinstance(each, list)]
    if any(loosely(name) in opened for name, _ in lists):
        names, columns = zip(*lists, strict=True)
        yield [tuple(zip(names, row, strict=True)) for row in zip_longest(*columns)]
    if any(fields.values()) and _all(list(fields.values()), (tuple, type(None))):
        yield [((INDEX, key), *(row or ())) for key, row in node]
        by_key: defaultdict[str, list[tuple[str, Any]]] = defaultdict(list)
        for name, column in node if len(node) <= MOST_COLUMNS else ():
            for key, value in column or ():
                by_key[key].append((name, value))
        yield [((INDEX, key), *row) for key, row in by_key.items()]


def _all(values: Any, kind: type | tuple[type, ...]) -> bool:
    return isinstance(values, list) and all(isinstance(each, kind) for each in values)


def _columns(
    path: Path, records: Iterable[tuple[str, _Object]], opened: frozenset[str]
) -> dict[str, pl.Series]:
    cells: defaultdict[str, list[str | None]] = defaultdict(list)
    height = 0
    for place, record in records:
        known = len(cells)
        for name, value in _flattened(record, opened):
            column = cells[name]
            if len(column) != height:
                if len(column) > height:
                    check_header(place, [name, name])
                check_cells(path, height, len(cells))
                column += [None] * (height - len(column))
            column.append(value)
        if len(cells) > known:
            check_header(place, [name.strip() for name in cells])
        height += 1
    check_cells(path, height, len(cells))
    texts = (_texts(name, column + [None] * (height - len(column))) for name, column in cells.items())
    return {column.name: column for column in texts}


def _texts(name: str, cells: list[str | None]) -> pl.Series:
    try:
        return pl.Series(name.strip(), cells, pl.String)
    except (UnicodeError, TypeError):
        # JSON can spell half a character, as when an answer was cut in the middle of an emoji.
        return pl.Series(_escaped(name.strip()), [cell and _escaped(cell) for cell in cells], pl.String)


def _escaped(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _object(place: str, line: str) -> _Object:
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


def _flattened(pairs: _Object, opened: frozenset[str], prefix: str = "") -> Iterator[tuple[str, str | None]]:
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
