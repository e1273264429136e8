"""The columns that no option names, lined up with the items."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.io.tables import Table
from aetherjudge.io.tables.names import plainly, words

_MERGE_SUFFIXES = (({"x"}, {"y"}), ({"left"}, {"right"}), (set[str](), {"right"}))
"""What pandas and polars add to a column that both sides of a join have."""


@dataclass(frozen=True)
class Column:
    name: str
    words: Sequence[str]
    """Of its name, less any that say whose it is."""
    sources: Sequence[tuple[Table, str, pl.Series | None]]
    """Its table, its name there, and each item's row if the order differs. Two, if each system has one."""

    def cells(self) -> list[pl.Series]:
        """As text, with null for a gap."""
        found = ((table.filled(name), rows) for table, name, rows in self.sources)
        return [cells if rows is None else cells.gather(rows) for cells, rows in found]


def of_two_tables(tables: Mapping[Side, tuple[Table, pl.Series]], named: Sequence[str]) -> list[Column]:
    sources: dict[tuple[object, ...], list[tuple[Table, str, pl.Series | None]]] = {}
    for table, rows in tables.values():
        keys = [(tuple(words(name)), name) for name in table.plain_columns(but=named)]
        for key, name in keys:
            alone = sum(key == other for other, _ in keys) == 1
            sources.setdefault(key if alone else (name, None), []).append((table, name, rows))
    return [Column(each[0][1], words(each[0][1]), each) for each in sources.values()]


def of_one_table(table: Table, systems: Mapping[Side, str], named: Sequence[str]) -> list[Column]:
    """Twins, such as `old_answer` and `new_answer`, make one column."""
    names = {name: words(name) for name in table.plain_columns(but=named)}
    old, new = (set(words(systems[side])) for side in SIDES)
    columns = []
    for marks in ((old - new, new - old), *_MERGE_SUFFIXES):
        theirs, ours = (
            {
                tuple(word for word in said if word not in mark): name
                for name, said in names.items()
                if mark < set(said)
            }
            for mark in marks
        )
        for stem in theirs:
            twins = dict.fromkeys([theirs[stem], ours.get(stem, "")])
            if len(twins) == 2 and twins.keys() <= names.keys():
                columns.append(Column(theirs[stem], stem, [(table, name, None) for name in twins]))
                names = {name: said for name, said in names.items() if name not in twins}
    return columns + [Column(name, said, [(table, name, None)]) for name, said in names.items()]


def differing(theirs: pl.Series, ours: pl.Series) -> pl.Series:
    """The rows in which both have a value, and it is not the same however it is spelt."""
    both = pl.DataFrame({"theirs": theirs, "ours": ours}).with_row_index()
    one, other = pl.col("theirs"), pl.col("ours")
    figures = (one.cast(pl.Float64, strict=False) == other.cast(pl.Float64, strict=False)).fill_null(False)
    # 1.0 is 1, but long whole numbers must not be rounded into one.
    same_number = figures & (one.str.ends_with(".0") | other.str.ends_with(".0"))
    return both.filter(one != other).filter(plainly(one) != plainly(other), ~same_number)["index"]
