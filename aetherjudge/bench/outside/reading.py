"""From one wide table, one long one or two tables to one row for each item. No row is ever dropped."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.bench.outside.scoring import EXTRAS, Scoring
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.errors import InputError, unknown
from aetherjudge.tables import Table, read_table

Source = Any
"""A path, or a polars or pandas frame."""

_LARGEST = 1e100
"""The squares of larger figures could overflow when they are added up."""
_MOST_NAMED = 5
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Items:
    """Both systems' results, one row for each item. The frames share one order of rows."""

    as_written: pl.DataFrame
    """What the ledger's digests cover, so a later release must read the same file to the same values."""
    rows: pl.DataFrame
    """To judge: `SIDE_score` and, if named, `id`, `cluster`, `SIDE_cost`, `SIDE_defeated`, `SIDE_failure`."""
    groupings: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Where no cluster was named, the other columns that could be one."""
    doubts: tuple[str, ...] = ()
    """Why the table may not mean what it seems to, each with its remedy. Any one bars a verdict."""
    notes: tuple[str, ...] = ()
    """What was read otherwise than it was written."""


def read_items(sources: Sequence[Source], systems: Mapping[Side, str], scoring: Scoring) -> Items:
    if len(sources) not in (1, 2):
        raise InputError(f"{len(sources)} tables were given; give one, or the baseline's and the candidate's")
    place = " and ".join(map(_place, sources))
    if len(sources) == 2 and scoring.system:
        raise InputError(f"{place}: a long table holds both systems; give one file, or name no system column")
    if (len(sources) == 2 or scoring.system) and scoring.id is None:
        raise InputError(f"{place}: rows are paired by an id; name the id column")
    if scoring.system:
        items = _long(sources[0], systems, scoring)
    elif len(sources) == 2:
        items = _two_tables(sources, systems, scoring)
    else:
        items = _wide(sources[0], systems, scoring)
    if "baseline_cost" in items.columns and not items["baseline_cost"].sum():
        raise InputError(f"{place}: the baseline's cost is 0 throughout, so no ratio exists; leave costs out")
    return Items(items, items)


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def named(names: pl.Series) -> str:
    """The first few of some ids or clusters, for a message."""
    distinct = names.unique(maintain_order=True)
    shown = (
        name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}…"
        for name in distinct.head(_MOST_NAMED)
    )
    more = len(distinct) - _MOST_NAMED
    return ", ".join(map(repr, shown)) + (f" and {more:,} more" if more > 0 else "")


def _wide(source: Source, systems: Mapping[Side, str], scoring: Scoring) -> pl.DataFrame:
    for extra in EXTRAS:
        if getattr(scoring, extra):
            raise InputError(
                f"{_place(source)}: a row holds both systems, so each needs its own {extra} column; name both"
            )
    table = _open(source, systems, scoring)
    figures = (each for side in SIDES for each in _figures(table, side, systems[side], scoring))
    items = pl.DataFrame([*_labels(table, scoring), *figures])
    if scoring.id:
        _refuse_repeats(table, items["id"])
    return items


def _two_tables(sources: Sequence[Source], systems: Mapping[Side, str], scoring: Scoring) -> pl.DataFrame:
    halves, places = {}, {}
    for side, source in zip(SIDES, sources, strict=True):
        table = _open(source, {side: systems[side]}, scoring, f"the {side}'s frame")
        half = pl.DataFrame([*_labels(table, scoring), *_figures(table, side, systems[side], scoring)])
        _refuse_repeats(table, half["id"])
        halves[side], places[side] = half, table.name
    return _joined(halves, places)


def _long(source: Source, systems: Mapping[Side, str], scoring: Scoring) -> pl.DataFrame:
    assert scoring.system
    assert scoring.score
    whole = _open(source, dict.fromkeys(SIDES, scoring.score), scoring)
    column = whole.text(scoring.system)
    known = column.unique(maintain_order=True).to_list()
    halves, places = {}, {}
    for side in SIDES:
        name = _system(whole, systems[side], known)
        table = whole.filter(column == name)
        half = pl.DataFrame([*_labels(table, scoring), *_figures(table, side, scoring.score, scoring)])
        _refuse_repeats(table, half["id"])
        halves[side], places[side] = half, f"{whole.name} (system {name!r})"
    return _joined(halves, places)


def _system(table: Table, wanted: str, known: list[str]) -> str:
    alike = [name for name in known if name.casefold() == wanted.strip().casefold()]
    if wanted in alike or len(alike) == 1:
        return wanted if wanted in alike else alike[0]
    raise InputError(f"{table.name}: {unknown('system', wanted, known)}")


def _joined(halves: Mapping[Side, pl.DataFrame], places: Mapping[Side, str]) -> pl.DataFrame:
    items = halves["baseline"].join(
        halves["candidate"], "id", how="full", coalesce=True, maintain_order="left_right"
    )
    missing = [
        f"{places[side]} has no row for id {named(absent)}"
        for side in SIDES
        if len(absent := items["id"].filter(items[f"{side}_score"].is_null()))
    ]
    if missing:
        raise InputError(
            f"{'; '.join(missing)}. Each id needs a result from both systems; add what is missing"
        )
    if "cluster" not in items.columns:
        return items
    if (torn := items.filter(pl.col("cluster") != pl.col("cluster_right"))).height:
        raise InputError(
            f"{' and '.join(places.values())} disagree on the cluster of id {named(torn['id'])}, the first "
            f"being {named(torn['cluster'][:1])} and {named(torn['cluster_right'][:1])}; make them agree"
        )
    return items.drop("cluster_right")


def _place(source: Source) -> str:
    return os.fspath(source) if is_path(source) else "the frame"


def _open(source: Source, scores: Mapping[Side, str], scoring: Scoring, name: str = "the frame") -> Table:
    extras = (scoring.column(side, extra) for side in scores for extra in EXTRAS)
    wanted = filter(None, (*scores.values(), scoring.id, scoring.cluster, scoring.system, *extras))
    if is_path(source):
        return read_table(Path(source), list(dict.fromkeys(wanted)), scoring.decimal)
    return Table.of(source, name, scoring.decimal)


def _labels(table: Table, scoring: Scoring) -> list[pl.Series]:
    columns = {"id": scoring.id, "cluster": scoring.cluster}
    return [table.text(column).alias(name) for name, column in columns.items() if column]


def _figures(table: Table, side: Side, score: str, scoring: Scoring) -> list[pl.Series]:
    figures = [_numbers(table, score).alias(f"{side}_score")]
    if cost := scoring.column(side, "cost"):
        costs = _numbers(table, cost)
        if (negative := costs < 0).any():
            raise InputError(
                f"{table.name}: {table.places(negative)}: {cost!r} is under 0; give a cost from 0 up"
            )
        figures.append(costs.alias(f"{side}_cost"))
    if failed := scoring.column(side, "failed"):
        figures.append(table.flags(failed).alias(f"{side}_defeated"))
    return figures


def _numbers(table: Table, column: str) -> pl.Series:
    values = table.numbers(column)
    if (huge := values.abs() > _LARGEST).any():
        raise InputError(f"{table.name}: {table.places(huge)}: {column!r} is beyond {_LARGEST:g}; rescale it")
    return values


def _refuse_repeats(table: Table, ids: pl.Series) -> None:
    if (repeated := ids.is_duplicated()).any():
        raise InputError(
            f"{table.name}: {table.places(repeated)}: duplicate id {named(ids.filter(repeated))}; give each "
            "row an id of its own, and put repeated runs of one item in one cluster"
        )
