"""Turn one wide table, one long one or two tables into one row for each item. No row is ever dropped."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.tables import Table, read_table, summaries
from aetherjudge.io.tables.cells import plainly, respell, respellings
from aetherjudge.io.tables.failures import failures, inverted
from aetherjudge.io.tables.table import GAPS
from aetherjudge.study.compare.other_columns import (
    OtherColumn,
    differing,
    groupings,
    mismatch,
    of_one_table,
    of_two_tables,
)
from aetherjudge.study.compare.scoring import EXTRAS, Scoring

Source = Any
"""A path, or a polars or pandas frame."""

_LARGEST = 1e100
"""The squares of larger figures could overflow when they are added up."""
_MOST_NAMED = 5
_LONGEST_NAME = 60
_IF_FAILED = "a failure column (--failed, or --baseline-failed and --candidate-failed)"
_GIVE_SCORE = f"give the score, or if the run failed, leave it blank and say so in {_IF_FAILED}"
_GIVE_COST = "give what the run cost; only a failed run may have no cost"


@dataclass(frozen=True)
class Items:
    """Both systems' results, one row for each item. The frames share one order of rows."""

    as_written: pl.DataFrame
    """The values as read. The ledger's digests cover them, so no release may read a file differently."""
    rows: pl.DataFrame
    """To judge: `SIDE_score` and, if named, `id`, `cluster`, `SIDE_cost`, `SIDE_defeated`, `SIDE_failure`."""
    groupings: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Where no cluster was named, the other columns that could be one."""
    doubts: tuple[str, ...] = ()
    """Reasons why the table may not mean what it seems to, with remedies. Any one prevents a verdict."""
    notes: tuple[str, ...] = ()
    """Notes on the values that were changed after reading, such as respelt clusters."""


@dataclass(frozen=True)
class _Part:
    """The rows of one table that hold one system's results, or both systems'."""

    table: Table
    place: str
    scores: Mapping[Side, pl.Series]
    summaries: pl.Series
    """The label of each row that looks like a summary."""

    @classmethod
    def of(cls, table: Table, place: str, columns: Mapping[Side, str]) -> "_Part":
        scores = {side: _numbers(table, column, _GIVE_SCORE) for side, column in columns.items()}
        return cls(table, place, scores, summaries.summary_rows(table, list(scores.values())))


def read_items(sources: Sequence[Source], systems: Mapping[Side, str], scoring: Scoring) -> Items:
    """Read one table, or the baseline's and the candidate's. `systems` are their columns, or their names."""
    if len(sources) not in (1, 2):
        raise InputError(f"{len(sources)} tables were given; give one, or the baseline's and the candidate's")
    place = " and ".join(map(_place, sources))
    if len(sources) == 2 and scoring.system:
        raise InputError(f"{place}: a long table holds both systems; give one file, or name no system column")
    if (len(sources) == 2 or scoring.system) and scoring.id is None:
        raise InputError(f"{place}: rows are paired by an id; name the id column")
    doubts: list[str] = []
    if scoring.system:
        parts = _long(sources[0], systems, scoring, doubts)
    elif len(sources) == 2:
        parts = _two_tables(sources, systems, scoring)
    else:
        parts = [_wide(sources[0], systems, scoring)]
    try:
        frames = [_frame(part, scoring, doubts) for part in parts]
        items = frames[0] if len(parts) == 1 else _joined(frames, parts)
    except InputError as error:
        # A summary row often has a blank or a repeated id, and mending that would not help.
        if part := next((part for part in parts if part.summaries.count()), None):
            raise InputError(f"{summaries.refusal(part.table, part.summaries)}. Also, {error}") from error
        raise
    if "baseline_cost" in items.columns and not items["baseline_cost"].sum():
        raise InputError(
            f"{place}: the baseline's cost is 0 throughout, so no ratio exists; give costs in a unit that "
            "both systems spend, such as time"
        )
    others = _unnamed(parts, items, systems, scoring)
    doubts = [*_summaries(parts, items), *doubts, *_other_items(place, others, parts, items, scoring)]
    rows, notes = _mended(place, items, scoring)
    grouped = not (scoring.cluster or scoring.independent)
    results = [*systems.values(), scoring.score or ""]
    return Items(
        as_written=items.select(name for name in rows.columns if not name.endswith("_failure")),
        rows=rows,
        groupings=groupings(others, rows, results) if grouped else pl.DataFrame(),
        doubts=tuple(doubts),
        notes=tuple(notes),
    )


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


def _wide(source: Source, systems: Mapping[Side, str], scoring: Scoring) -> _Part:
    for extra in EXTRAS:
        if getattr(scoring, extra):
            raise InputError(
                f"{_place(source)}: a row holds both systems, so each needs its own {extra} column; name both"
            )
    table = _open(source, systems, scoring)
    return _Part.of(table, table.name, systems)


def _two_tables(sources: Sequence[Source], systems: Mapping[Side, str], scoring: Scoring) -> list[_Part]:
    parts = []
    for side, source in zip(SIDES, sources, strict=True):
        table = _open(source, {side: systems[side]}, scoring, f"the {side}'s frame")
        parts.append(_Part.of(table, table.name, {side: systems[side]}))
    return parts


def _long(source: Source, systems: Mapping[Side, str], scoring: Scoring, doubts: list[str]) -> list[_Part]:
    assert scoring.system
    assert scoring.score
    assert scoring.id
    whole = _open(source, dict.fromkeys(SIDES, scoring.score), scoring)
    column = _label(whole, scoring.system, doubts)
    known = column.unique(maintain_order=True).to_list()
    names = {side: _system(whole, systems[side], known) for side in SIDES}
    # Rows of other systems are passed over, and those of a misspelt one must not go with them.
    keys = pl.select(plainly(pl.lit(pl.Series(known)))).to_series()
    ours = pl.Series(known).is_in(list(names.values()))
    if len(alike := pl.Series(known).filter(keys.is_in(keys.filter(ours).implode()) & ~ours)):
        ids = whole.written(scoring.id)
        paired = ids.filter(column.is_in(list(names.values())))
        if (lost := column.is_in(alike.implode()) & ~ids.is_in(paired.implode())).any():
            doubts.append(
                f"{whole.name}: {whole.places(lost)}: system {named(column.filter(lost))} would be passed "
                "over as a third one; spell each system in one way, or give a third a name of its own"
            )
    return [
        _Part.of(whole.filter(column == name), f"{whole.name} (system {name!r})", {side: scoring.score})
        for side, name in names.items()
    ]


def _system(table: Table, wanted: str, known: list[str]) -> str:
    alike = [name for name in known if name.casefold() == wanted.strip().casefold()]
    if wanted in alike or len(alike) == 1:
        return wanted if wanted in alike else alike[0]
    raise InputError(f"{table.name}: {unknown('system', wanted, known)}")


def _joined(frames: Sequence[pl.DataFrame], parts: Sequence[_Part]) -> pl.DataFrame:
    """Join the parts on `id`. Adds `SIDE_row`, the row in each part, and the candidate's `cluster_right`."""
    theirs, ours = (frame.with_row_index(f"{side}_row") for side, frame in zip(SIDES, frames, strict=True))
    items = theirs.join(ours, "id", how="full", coalesce=True, maintain_order="left_right")
    missing = [
        f"{part.place} has no row for id {named(absent)}"
        for side, part in zip(SIDES, parts, strict=True)
        if len(absent := items["id"].filter(items[f"{side}_row"].is_null()))
    ]
    if missing:
        raise InputError(
            f"{'; '.join(missing)}. Each id needs a result from both systems; add what is missing. "
            f"A run that failed needs its row too, marked in {_IF_FAILED}"
        )
    if "cluster" not in items.columns:
        return items
    if (torn := items[differing(items["cluster"], items["cluster_right"])]).height:
        raise InputError(
            f"{' and '.join(part.place for part in parts)} disagree on the cluster of id "
            f"{named(torn['id'])}, the first being {named(torn['cluster'][:1])} and "
            f"{named(torn['cluster_right'][:1])}; check that each id means the same item in both, and then "
            "give it its one true cluster"
        )
    return items


def _mended(place: str, items: pl.DataFrame, scoring: Scoring) -> tuple[pl.DataFrame, list[str]]:
    """The rows to judge, and what had to be changed for that."""
    rows, notes = items.drop("baseline_row", "candidate_row", "cluster_right", strict=False), []
    if scoring.cluster:
        spellings = pl.concat(items[name] for name in ("cluster", "cluster_right") if name in items.columns)
        if (changes := respellings(spellings)).height:
            rows = rows.with_columns(respell(rows["cluster"], changes))
            notes.append(f"{place}: {_respelling_note(changes)}")
    scores = pl.concat(rows[f"{side}_score"] for side in SIDES)
    if scores.has_nulls():
        worst = scores.max() if scoring.lower_is_better else scores.min()
        if not isinstance(worst, float):
            raise InputError(
                f"{place}: every run failed and none has a score, so there is nothing to compare"
            )
        gaps = (f"{n:,} of the {side}'s" for side in SIDES if (n := rows[f"{side}_score"].null_count()))
        notes.append(
            f"{place}: A failed run with no score takes the table's worst, {worst:g}: {' and '.join(gaps)}."
        )
        rows = rows.with_columns(pl.col(f"{side}_score").fill_null(worst) for side in SIDES)
    return rows, notes


def _respelling_note(changes: pl.DataFrame) -> str:
    shown = [
        f"{name[:_LONGEST_NAME]!r} as {usual[:_LONGEST_NAME]!r}"
        for name, usual in changes.head(3).iter_rows()
    ]
    more = f" and {changes.height - len(shown):,} more" if changes.height > len(shown) else ""
    return (
        "Clusters that differ only in letter case, spacing or final punctuation count as one cluster: "
        f"{', '.join(shown)}{more}. If they are not one, give them other names."
    )


def _summaries(parts: Sequence[_Part], items: pl.DataFrame) -> list[str]:
    labels = parts[0].summaries
    if len(parts) == 2:
        # One system's score may equal its mean by chance. The items are in the baseline's order.
        labels = labels.set(parts[1].summaries.gather(items["candidate_row"]).is_null(), None)
    return [summaries.refusal(parts[0].table, labels)] if labels.count() else []


def _unnamed(
    parts: Sequence[_Part], items: pl.DataFrame, systems: Mapping[Side, str], scoring: Scoring
) -> list[OtherColumn]:
    scores = {side: column.name for part in parts for side, column in part.scores.items()}
    if len(parts) == 1:
        return of_one_table(parts[0].table, systems, _wanted(scores, scoring))
    tables = {side: (part.table, items[f"{side}_row"]) for side, part in zip(SIDES, parts, strict=True)}
    return of_two_tables(tables, _wanted(scores, scoring))


def _other_items(
    place: str,
    others: Sequence[OtherColumn],
    parts: Sequence[_Part],
    items: pl.DataFrame,
    scoring: Scoring,
) -> list[str]:
    if not (found := mismatch(others, scoring.id)):
        return []
    differs = pl.repeat(False, items.height, eager=True).scatter(found.rows, True)
    where = f"id {named(items['id'].filter(differs))}" if scoring.id else parts[0].table.places(differs)
    remedy = "run both systems on the same items, under the same ids"
    if found.can_pair:
        remedy = "they hold the same items in another order, so pair them by it"
        remedy += f" (--id {found.columns[0]})" if len(parts) == 2 else ""
    columns = " and ".join(f"`{name}`" for name in found.columns)
    values = " and ".join(named(pl.Series([value])) for value in found.values)
    return [
        f"{place}: the systems differ in {columns} for {where}, first as {values}, so these are not "
        f"results on one item; {remedy}. Only if the items are the same after all, take "
        f"{columns} out of the table"
    ]


def _place(source: Source) -> str:
    return os.fspath(source) if is_path(source) else "the frame"


def _wanted(scores: Mapping[Side, str], scoring: Scoring) -> list[str]:
    extras = (scoring.column(side, extra) for side in scores for extra in EXTRAS)
    wanted = filter(None, (*scores.values(), scoring.id, scoring.cluster, scoring.system, *extras))
    return list(dict.fromkeys(wanted))


def _open(source: Source, scores: Mapping[Side, str], scoring: Scoring, name: str = "the frame") -> Table:
    if is_path(source):
        return read_table(Path(source), _wanted(scores, scoring), scoring.decimal)
    return Table.of(source, name, scoring.decimal)


def _frame(part: _Part, scoring: Scoring, doubts: list[str]) -> pl.DataFrame:
    table, labels = part.table, {"id": scoring.id, "cluster": scoring.cluster}
    columns = {name: _label(table, column, doubts) for name, column in labels.items() if column}
    for side, scores in part.scores.items():
        failed, causes = pl.repeat(False, table.height, eager=True), None
        if column := scoring.column(side, "failed"):
            causes = failures(table, column)
            failed = causes.is_not_null()
            doubts += inverted(table, column, causes)
        _refuse_gaps(table, scores, failed, _GIVE_SCORE)
        columns[f"{side}_score"] = scores
        if column := scoring.column(side, "cost"):
            costs = columns[f"{side}_cost"] = _numbers(table, column, _GIVE_COST)
            _refuse_gaps(table, costs, failed, _GIVE_COST)
            table.refuse(costs < 0, costs, "is under 0", _GIVE_COST)
        if causes is not None:
            columns |= {f"{side}_defeated": failed, f"{side}_failure": causes}
    if scoring.id:
        _refuse_repeats(table, columns["id"])
    return pl.DataFrame(columns)


def _label(table: Table, column: str, doubts: list[str]) -> pl.Series:
    cells = table.text(column)
    if (gaps := cells.is_in(GAPS)).any():
        doubts.append(
            f"{table.name}: {table.places(gaps)}: `{cells.name}` is {cells.filter(gaps)[0]}, which stands "
            "for a blank; fill in its true value, or if that is a real name, write it out more fully"
        )
    return cells


def _numbers(table: Table, column: str, remedy: str) -> pl.Series:
    values = table.numbers_or_gaps(column, remedy)
    remedy = "correct it, or rescale both systems' figures alike"
    table.refuse(values.abs() > _LARGEST, values, f"is beyond {_LARGEST:g}", remedy)
    return values


def _refuse_gaps(table: Table, values: pl.Series, failed: pl.Series, remedy: str) -> None:
    if (gaps := values.is_null() & ~failed).any():
        # The strict reading says what stands in place of each number.
        table.filter(gaps).numbers(values.name, remedy)


def _refuse_repeats(table: Table, ids: pl.Series) -> None:
    if (repeated := ids.is_duplicated()).any():
        raise InputError(
            f"{table.name}: {table.places(repeated)}: duplicate id {named(ids.filter(repeated))}; if these "
            "are repeated runs of one item, give each an id of its own and put them in one cluster; if they "
            "are other metrics, filters or settings, compare one at a time"
        )
