"""Turn one wide table, one long one or two tables into one row for each item. No row is dropped unasked."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.tables import Table, read_table, summaries
from aetherjudge.io.tables.cells import plainly, respell, respellings
from aetherjudge.io.tables.failures import failures, inverted
from aetherjudge.io.tables.table import FILE, GAPS, option
from aetherjudge.study.compare import games
from aetherjudge.study.compare.ids import LONGEST_NAME, ids_of, named, no_id, refuse_repeats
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
_IF_FAILED = "a failure column (--failed, or --baseline-failed and --candidate-failed)"
_GIVE_SCORE = f"give the score, or if the run failed, leave it blank and say so in {_IF_FAILED}"
_GIVE_COST = "give what the run cost; only a failed run may have no cost"


@dataclass(frozen=True)
class Items:
    """Both systems' results, one row for each item. The frames share one order of rows."""

    as_written: pl.DataFrame
    """The values as read. The ledger's digests cover them, so no release may read a file differently."""
    rows: pl.DataFrame
    """To judge: `SIDE_score` and, if named, `id`, `cluster`, `SIDE_cost`, `SIDE_defeated`, `SIDE_failure`.

    A match's games also have `pair` and `forfeit`.
    """
    groupings: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Where no cluster was named, the other columns that could be one."""
    doubts: tuple[str, ...] = ()
    """Reasons why the table may not mean what it seems to, with remedies. Any one prevents a verdict."""
    notes: tuple[str, ...] = ()
    """Notes on the values that were changed after reading, such as respelt clusters."""
    cluster: str | None = None
    """The column of clusters: as named, or else a folder's files or a match's openings."""
    by_file: bool = False
    """The items are spread over a folder's files."""
    left_out: int = 0
    """The items for which a system has no result, if only shared ones were asked for."""


@dataclass(frozen=True)
class _Part:
    """The rows of one table that hold one system's results, or both systems'."""

    table: Table
    place: str
    scores: Mapping[Side, pl.Series]
    summaries: pl.Series
    """The label of each row that looks like a summary."""
    ids: pl.Series | None = None

    @classmethod
    def of(cls, table: Table, place: str, columns: Mapping[Side, str]) -> "_Part":
        for column in columns.values():
            table = table.with_grades(column)
        scores = {side: _numbers(table, column, _GIVE_SCORE) for side, column in columns.items()}
        if table.of_games:
            return cls(table, place, scores, pl.repeat(None, table.height, dtype=pl.String, eager=True))
        return cls(table, place, scores, summaries.summary_rows(table, list(scores.values())))

    def filter(self, mask: pl.Series) -> "_Part":
        scores = {side: each.filter(mask) for side, each in self.scores.items()}
        ids = None if self.ids is None else self.ids.filter(mask)
        return _Part(self.table.filter(mask), self.place, scores, self.summaries.filter(mask), ids)


def read_items(sources: Sequence[Source], systems: Mapping[Side, str], scoring: Scoring) -> Items:
    """Read one table, or the baseline's and the candidate's. `systems` are their columns, or their names."""
    if len(sources) not in (1, 2):
        raise InputError(f"{len(sources)} tables were given; give one, or the baseline's and the candidate's")
    place = " and ".join(map(_place, sources))
    if len(sources) == 2 and scoring.system:
        raise InputError(f"{place}: a long table holds both systems; give one file, or name no system column")
    doubts: list[str] = []
    if scoring.system:
        parts = _long(sources[0], systems, scoring, doubts)
    elif len(sources) == 2:
        parts = _two_tables(sources, systems, scoring)
    else:
        parts = [_wide(sources[0], systems, scoring)]
    within = [FILE] * _by_file(parts, scoring)
    if not (scoring.cluster or scoring.independent):
        implied = games.OPENING if parts[0].table.of_games else next(iter(within), None)
        scoring = scoring.model_copy(update={"cluster": implied})
    parts, left_out = _identified(place, parts, scoring, within), 0
    try:
        if scoring.shared_only:
            parts, left_out = _shared(place, parts, scoring)
        frames = [_frame(part, scoring, doubts) for part in parts]
        items = frames[0] if len(parts) == 1 else _joined(frames, parts, scoring)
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
    if scoring.by_order:
        # A position names no item, so it can neither show that a replay is new nor that it is not.
        rows = rows.drop("id", strict=False)
    for table in {part.table.name: part.table for part in parts if part.table.passed_over}.values():
        notes.append(
            f"{table.name}: Passed over, as holding no results: {named(pl.Series(table.passed_over))}."
        )
    if left_out:
        notes.append(
            f"{place}: Left out {left_out:,} of {left_out + rows.height:,} items, for which a system has no "
            "result. If a result is missing because its run failed, that favours the system that failed."
        )
    return Items(
        as_written=items.select(name for name in rows.columns if not name.endswith("_failure")),
        rows=rows.hstack(games.particulars(parts[0].table)) if parts[0].table.of_games else rows,
        groupings=groupings(others, rows, results) if grouped else pl.DataFrame(),
        doubts=tuple(doubts),
        notes=tuple(notes),
        cluster=scoring.cluster,
        by_file=bool(within),
        left_out=left_out,
    )


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def _by_file(parts: Sequence[_Part], scoring: Scoring) -> bool:
    """Whether files divide the items, as subjects do. In a long table, they may divide the systems."""
    if not all(FILE in part.table.columns for part in parts):
        return False
    files = [set(part.table.written(FILE).unique()) for part in parts]
    return max(map(len, files)) > 1 and (not scoring.system or bool(set.intersection(*files)))


def _identified(place: str, parts: Sequence[_Part], scoring: Scoring, within: Sequence[str]) -> list[_Part]:
    """The parts with their ids, which count only `within` those columns if they repeat across them."""
    if scoring.id or (scoring.by_order and len(parts) == 2):
        if within and scoring.id and all(ids_of(part.table, scoring.ids).is_unique().all() for part in parts):
            # Such an id names its item in any file, so that a replay which repeats it is noticed.
            within = ()
        columns = list(dict.fromkeys([*within, *scoring.ids]))
        return [replace(part, ids=ids_of(part.table, columns, scoring.by_order)) for part in parts]
    if len(parts) == 2:
        raise no_id(place, [part.table for part in parts], _results(parts, scoring), within)
    return list(parts)


def _shared(place: str, parts: Sequence[_Part], scoring: Scoring) -> tuple[list[_Part], int]:
    """Only the items for which both systems have a score or a failure, and the number of the others."""
    masks, ids = [], []
    for part in parts:
        kept = pl.repeat(True, part.table.height, eager=True)
        for side, scores in part.scores.items():
            told = part.table.filled(scores.name).is_not_null()
            if column := scoring.column(side, "failed"):
                told |= failures(part.table, column).is_not_null()
            kept &= told
        masks.append(kept)
        if part.ids is not None:
            for column in scoring.ids:
                part.table.text(column)
            refuse_repeats(part.table, part.ids, scoring, _results(parts, scoring))
            ids.append(part.ids)
    count = parts[0].table.height
    if len(parts) == 2:
        theirs, ours = (each.filter(kept) for each, kept in zip(ids, masks, strict=True))
        both = theirs.filter(theirs.is_in(ours.implode())).implode()
        masks, count = [each.is_in(both) for each in ids], pl.concat(ids).n_unique()
    if not masks[0].any():
        raise InputError(f"{place}: no item has a result from both systems; check that they name items alike")
    return [part.filter(kept) for part, kept in zip(parts, masks, strict=True)], count - int(masks[0].sum())


def _results(parts: Sequence[_Part], scoring: Scoring) -> list[str]:
    """The columns that hold results, or name the system, and so cannot name an item."""
    scores = {side: column.name for part in parts for side, column in part.scores.items()}
    return _wanted(scores, scoring.model_copy(update={"id": None, "cluster": None}))


def _wide(source: Source, systems: Mapping[Side, str], scoring: Scoring) -> _Part:
    for extra in EXTRAS:
        if getattr(scoring, extra):
            raise InputError(
                f"{_place(source)}: a row holds both systems, so each needs its own {extra} column; name both"
            )
    table = _open(source, systems, scoring)
    if table.of_games:
        if scoring.lower_is_better:
            raise InputError(f"{table.name}: in a match, more points are better; leave out --lower-is-better")
        return _Part.of(games.between(table, systems, scoring.shared_only), table.name, games.POINTS)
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
    whole = _open(source, dict.fromkeys(SIDES, scoring.score), scoring)
    column = _label(whole, scoring.system, doubts)
    known = column.unique(maintain_order=True).to_list()
    names = {side: _system(whole, systems[side], known) for side in SIDES}
    # Rows of other systems are passed over, and those of a misspelt one must not go with them.
    keys = pl.select(plainly(pl.lit(pl.Series(known)))).to_series()
    ours = pl.Series(known).is_in(list(names.values()))
    if len(alike := pl.Series(known).filter(keys.is_in(keys.filter(ours).implode()) & ~ours)):
        ids = ids_of(whole, scoring.ids, by_order=not scoring.id)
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


def _joined(frames: Sequence[pl.DataFrame], parts: Sequence[_Part], scoring: Scoring) -> pl.DataFrame:
    """Join the parts on `id`. Adds `SIDE_row`, the row in each part, and the candidate's `cluster_right`."""
    theirs, ours = (frame.with_row_index(f"{side}_row") for side, frame in zip(SIDES, frames, strict=True))
    items = theirs.join(ours, "id", how="full", coalesce=True, maintain_order="left_right")
    missing = [
        f"{part.place} has no row for {'position' if scoring.by_order else 'id'} {named(absent)}"
        for side, part in zip(SIDES, parts, strict=True)
        if len(absent := items["id"].filter(items[f"{side}_row"].is_null()))
    ]
    if missing:
        shared = frames[0].height + frames[1].height - items.height
        go_on = f". To judge only the {shared:,} that both have, add --shared-only" if shared else ""
        raise InputError(
            f"{'; '.join(missing)}. Each id needs a result from both systems; add what is missing. "
            f"A run that failed needs its row too, marked in {_IF_FAILED}{go_on}"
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
        f"{name[:LONGEST_NAME]!r} as {usual[:LONGEST_NAME]!r}" for name, usual in changes.head(3).iter_rows()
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
    if len(scoring.ids) > 1:
        # One part of an id, such as the task beside the seed, may well be a cluster.
        scoring = scoring.model_copy(update={"id": None})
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
    if not (found := mismatch(others, scoring.id if isinstance(scoring.id, str) else None)):
        return []
    differs = pl.repeat(False, items.height, eager=True).scatter(found.rows, True)
    where = f"id {named(items['id'].filter(differs))}" if scoring.id else parts[0].table.places(differs)
    remedy = "run both systems on the same items, under the same ids"
    if found.can_pair:
        remedy = "they hold the same items in another order, so pair them by it"
        remedy += f" ({option('--id', found.columns[0])})" if len(parts) == 2 else ""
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
    wanted = filter(None, (*scores.values(), *scoring.ids, scoring.cluster, scoring.system, *extras))
    return list(dict.fromkeys(wanted))


def _open(source: Source, scores: Mapping[Side, str], scoring: Scoring, name: str = "the frame") -> Table:
    if is_path(source):
        wanted = [*_wanted(scores, scoring), *scoring.where]
        table = read_table(Path(source), wanted, scoring.decimal, scoring.rows)
    else:
        table = Table.of(source, name, scoring.decimal)
    if table.of_games and (len(scores) < 2 or scoring.system):
        raise InputError(
            f"{table.name}: is PGN, which holds both players' results; give it alone, with their names as "
            "--baseline and --candidate"
        )
    for column, value in scoring.where.items():
        table = table.where(column, value)
    return table


def _frame(part: _Part, scoring: Scoring, doubts: list[str]) -> pl.DataFrame:
    table, columns = part.table, {} if part.ids is None else {"id": part.ids}
    for name in scoring.ids:
        _label(table, name, doubts)
    if scoring.cluster:
        columns["cluster"] = _label(table, scoring.cluster, doubts)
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
        refuse_repeats(table, columns["id"], scoring, _results([part], scoring))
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
