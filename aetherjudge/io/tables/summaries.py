"""Find rows that sum up other rows, such as a total.

An item may be called "max" too, so a row counts only if its figures agree with its label.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aetherjudge.io.tables.table import Table

_Figures = NDArray[np.float64]
"""A row for each of the table's, and a column for each score."""
_Mask = NDArray[np.bool_]
_Statistic = Callable[[_Figures], Any]

_MEAN = "mean|average|avg|overall|mittelwert|durchschnitt|moyenne|promedio|平均"
_TOTAL = "all|sum|totals?|subtotals?|grandtotal|summary|aggregate|combined|gesamt|summe|somme|合计|总计|合計"
_SPREAD = "std|stdev|stddev|sd|(?:standard|std) (?:deviation|dev|error|err)|se|sem|stderr|var|variance"
_SELDOM_AN_ITEM = (
    r"(?:(?:grand|sub|macro|micro|weighted) ?)?(?:totals?|overall|average|avg)|overall \w+|weighted mean"
)


def _spread(figures: _Figures, lost: int = 1) -> Any:
    return figures.std(axis=0, ddof=lost)


_mean, _sum = partial(np.mean, axis=0), partial(np.sum, axis=0)
_STATISTICS: dict[str, Sequence[_Statistic]] = {
    f"{_MEAN}|{_TOTAL}": (_mean, _sum, lambda rows: 100 * _mean(rows)),
    _SPREAD: (
        _spread,
        partial(_spread, lost=0),
        lambda rows: _spread(rows) ** 2,
        lambda rows: _spread(rows) / np.sqrt(len(rows)),
    ),
    "count|n": (len,),
    "min|minimum": (partial(np.min, axis=0),),
    "max|maximum": (partial(np.max, axis=0),),
    "median|50%": (partial(np.median, axis=0),),
    "geomean|gmean|geometric mean": (lambda rows: np.exp(_mean(np.log(np.abs(rows) + 1e-300))),),
    **{f"{part}%": (partial(np.percentile, q=part, axis=0),) for part in (25, 75)},
}
_OPENS_OR_ENDS = f"{_MEAN}|{_TOTAL}|median|std"
"""These also make a longer label, such as "Algebra total" or "All tasks"."""
_LABEL = (
    rf"(?i)^[\W_]*(?:{'|'.join(_STATISTICS).replace(' ', '[ ._]+')}|(?:{_OPENS_OR_ENDS})[\W_].{{0,40}}"
    rf"|.{{0,40}}[\W_](?:{_OPENS_OR_ENDS}))[\W_]*$"
)
_FEW_VALUES = 10
_MOST_CHECKED = 25
"""At each end of the table. One summary is enough to refuse it."""


class _Row(NamedTuple):
    label: str
    place: int
    at_edge: bool
    """Only labelled rows stand between it and the top or the bottom."""
    lone: bool
    """No other row has this label."""


def summary_rows(table: Table, scores: Sequence[pl.Series]) -> pl.Series:
    """Each summary row's label, and null for an item. `scores` may have gaps."""
    figures = np.column_stack([each.to_numpy() for each in scores])
    texts = table.texts(but=[each.name for each in scores])
    labels = _labels(texts, table.height)
    labelled = labels.is_not_null().to_numpy()
    found = np.zeros(table.height, np.bool_)
    rows = np.flatnonzero(labelled)
    at_edge = np.minimum.accumulate(labelled) | np.minimum.accumulate(labelled[::-1])[::-1]
    checked = np.union1d(rows[:_MOST_CHECKED], rows[-_MOST_CHECKED:])
    # Some of the other labelled rows may be items.
    wholes = (~labelled, ~at_edge, np.ones_like(labelled))
    for label in labels.gather(checked).unique():
        alike = checked[(labels.gather(checked) == label).to_numpy()]
        borne_out = [
            _sums_up(
                _Row(label, row, at_edge[row], len(alike) == 1), figures, wholes, _parts(row, labelled, texts)
            )
            for row in map(int, alike)
        ]
        # Of many items whose difficulty is "average", one may well have average scores.
        found[alike] = np.mean(borne_out) >= 0.5
    # Beside a sure summary, "min" and "max" are summaries as well.
    block = np.cumsum(~labelled)
    found = labelled & np.isin(block, block[found])
    if not labelled[-1] and _ends_in_a_bare_summary(figures, texts):
        found[-1] = True
    return pl.select(pl.when(pl.Series(found)).then(labels.fill_null(""))).to_series()


def refusal(table: Table, labels: pl.Series) -> str:
    """The message for the rows that `summary_rows` found."""
    label = labels.drop_nulls()[0]
    return (
        f"{table.name}: {table.places(labels.is_not_null())}: {repr(label) if label else 'the last row'} "
        "looks like a summary of other rows, and would count as one more item; delete every summary row, "
        "or if this is an item like the others, give it a name that says so"
    )


def _labels(texts: Sequence[pl.Series], height: int) -> pl.Series:
    labels = pl.repeat(None, height, dtype=pl.String, eager=True)
    for cells in texts:
        if not len(rows := cells.str.contains(_LABEL).arg_true()):
            continue
        found = cells.gather(rows).str.strip_chars()
        # What most rows say, as in a column `split` that is "all", sets none of them apart.
        word = found.str.to_lowercase().str.extract(f"({_OPENS_OR_ENDS})").fill_null(found)
        rare = word.to_frame("word").select(pl.len().over("word") <= height / 2).to_series()
        labels = labels.scatter(rows.filter(rare), found.filter(rare))
    return labels


def _parts(row: int, labelled: _Mask, texts: Sequence[pl.Series]) -> Iterator[_Mask]:
    """What a subtotal might sum up: the rows just above it, just below it, or of its group."""
    run = np.cumsum(np.diff(labelled, prepend=labelled[0]))
    yield run == run[row] - 1
    yield run == run[row] + 1
    for cells in texts:
        if cells[row]:
            yield cells.eq_missing(cells[row]).to_numpy() & ~labelled


def _sums_up(row: _Row, figures: _Figures, wholes: Iterable[_Mask], parts: Iterable[_Mask]) -> bool:
    said = " ".join(re.findall(r"[^\W_]+%?", row.label.casefold()))
    statistics = [
        each for word, some in _STATISTICS.items() if re.search(rf"\b(?:{word})(?!\w)", said) for each in some
    ]
    averages = _mean in statistics
    telling = bool(re.fullmatch(_SELDOM_AN_ITEM, said))
    plain = telling or bool(re.fullmatch("|".join(_STATISTICS), said))
    figures = figures[:, np.isfinite(figures[row.place])]
    own, others = (
        figures[row.place],
        np.isfinite(figures).all(axis=1) & (np.arange(len(figures)) != row.place),
    )
    scopes = chain(wholes, parts if averages or "median" in said else ())
    sets = [figures[rows] for scope in scopes if (rows := scope & others).sum() > 1]
    if not (len(own) and sets):
        return False
    items = sets[0]
    if _commonplace(own, items) and (len(np.unique(items)) <= _FEW_VALUES or not (plain or row.at_edge)):
        # Among scores of 0 and 1, any item is the least or the greatest.
        exact = (np.allclose(own, each(some)) for some in sets for each in (_mean, _sum))
        stands_out = "subtotal" in said or (row.lone and (telling or row.at_edge))
        return averages and stands_out and any(exact)
    if any(_rounds_to(own, each(some), some) for some in sets for each in statistics):
        return True
    if not (row.lone and plain and averages):
        return False
    # A total may be out of date, and a mean weighted by counts that the table does not show.
    near = (np.abs(own - _mean(items)) <= _spread(items) * max(2 / np.sqrt(len(items)), 0.25)).all()
    capital = row.label.lstrip("*_ ")[:1].isupper()
    return bool((telling and (near or row.at_edge)) or (near and row.at_edge and capital))


def _ends_in_a_bare_summary(figures: _Figures, texts: Sequence[pl.Series]) -> bool:
    """A last row with no name, which holds the mean or the sum of the rest."""
    own, rest = figures[-1], figures[:-1][np.isfinite(figures[:-1]).all(axis=1)]
    if len(rest) < 3 or _commonplace(own, rest):
        return False
    names = [(cells[0] or "", cells[-1] or "") for cells in texts]
    blank = any(first.strip() and not last.strip() for first, last in names)
    if not blank and any(re.search(r"[^\W\d]", last) for _, last in names):
        return False
    # With no blank to set the row apart, only a very close match tells.
    return any(_rounds_to(own, each(rest), rest, 0.02 if blank else 0.001) for each in (_mean, _sum))


def _commonplace(own: _Figures, others: _Figures) -> bool:
    """Whether these are figures that any item might have."""
    return all((others == each).sum() > 1 for each in own) or bool(
        np.isin([*own, *np.unique(others)], (0, 1)).all()
    )


def _rounds_to(own: _Figures, statistic: Any, part: _Figures, most: float = 0.15) -> bool:
    """Equal but for rounding, which may not exceed `most` standard deviations."""
    places = np.array([len(np.format_float_positional(each).partition(".")[2]) for each in own])
    # The rows may have been rounded too, after their summary was worked out.
    rounding = np.maximum(10.0**-places, 0.005 * _spread(part))
    slack = np.minimum(rounding, most * _spread(part)) + 1e-6 * np.abs(own)
    return bool((np.abs(own - statistic) <= slack).all())
