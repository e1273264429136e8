"""What names an item, and which option would help where nothing does."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.settings import loosely
from aetherjudge.io.tables import Table
from aetherjudge.io.tables.cells import words
from aetherjudge.io.tables.table import FILE, option
from aetherjudge.study.compare.scoring import Scoring

LONGEST_NAME = 60
_MOST_NAMED = 5
_MOST_COMBINED = 8
"""Pairs of so many columns are tried as an id."""


def named(names: pl.Series) -> str:
    """The first few of some ids or clusters, for a message."""
    distinct = names.unique(maintain_order=True)
    shown = (
        name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}…"
        for name in distinct.head(_MOST_NAMED)
    )
    more = len(distinct) - _MOST_NAMED
    return ", ".join(map(repr, shown)) + (f" and {more:,} more" if more > 0 else "")


def ids_of(table: Table, columns: Sequence[str], by_order: bool = False) -> pl.Series:
    """Each row's id: its cells in these columns and, if `by_order`, its position among the rows like it."""
    # In one order, so that the ledger knows the items again however the columns were listed.
    parts = [table.written(name) for name in sorted(columns, key=loosely)]
    if by_order:
        within = ids_of(table, columns) if columns else pl.repeat("", table.height, eager=True)
        position = pl.int_range(1, pl.len() + 1).over("within").cast(pl.String)
        parts.append(within.to_frame("within").select(position).to_series())
    if len(parts) == 1:
        return parts[0]
    escaped = [each.str.replace_all("/", "//", literal=True) for each in parts]
    return pl.select(pl.concat_str(escaped, separator=" / ")).to_series()


def no_id(place: str, tables: Sequence[Table], taken: Sequence[str], within: Sequence[str]) -> InputError:
    """The refusal of rows that cannot be paired. `taken` are results, and ids count only `within` columns."""
    theirs, ours = tables
    shared = [name for name in theirs.plain_columns([*taken, FILE]) if name in ours.plain_columns()]
    shared.sort(key=lambda name: "id" not in words(name))
    for columns in (*combinations(shared, 1), *combinations(shared[:_MOST_COMBINED], 2)):
        one, other = (ids_of(table, [*within, *columns]) for table in tables)
        distinct = one.is_unique().all() and other.is_unique().all()
        if distinct and one.is_in(other.implode()).sum() > min(len(one), len(other)) / 2:
            options = " ".join(option("--id", name) for name in columns)
            return InputError(f"{place}: rows are paired by an id; name the id column, as in {options}")
    return InputError(
        f"{place}: rows are paired by an id; name the id column with --id. If there is none, and both "
        "systems met the same items or seeds in the same order, add --by-order"
    )


def refuse_repeats(table: Table, ids: pl.Series, scoring: Scoring, taken: Sequence[str]) -> None:
    if not (repeated := ids.is_duplicated()).any():
        return
    remedy = (
        "if these are repeated runs of one item, give each an id of its own and put them in one cluster; if "
        "they are other metrics, filters or settings, compare one at a time"
    )
    if telling := sorted(_telling_apart(table, ids, taken), key=pl.Series.n_unique):
        cells = telling[0]
        values = cells.filter(repeated).unique(maintain_order=True)
        choices = " or ".join(option("--where", f"{cells.name}={value}") for value in values.head(3))
        runs = [option("--id", name) for name in (*scoring.ids, cells.name)]
        runs += [] if scoring.cluster else [option("--cluster", scoring.ids[0])]
        remedy = (
            f"`{cells.name}` tells them apart. If it names metrics, filters or settings, compare one at a "
            f"time, with {choices}. If it names repeated runs or other items, give {' '.join(runs)}"
        )
    raise InputError(
        f"{table.name}: {table.places(repeated)}: duplicate id {named(ids.filter(repeated))}; {remedy}"
    )


def _telling_apart(table: Table, ids: pl.Series, taken: Sequence[str]) -> Iterator[pl.Series]:
    """The columns that tell one id's rows apart by values that recur, as a setting's do."""
    for name in table.plain_columns(but=taken):
        cells = table.written(name)
        recur = cells.n_unique() <= table.height / 2 and ids.is_duplicated().sum() >= table.height / 2
        if recur and (cells != "").all() and pl.DataFrame({"id": ids, "cell": cells}).is_unique().all():
            yield cells
