"""A frame of pairs as checked arrays, and their totals by cluster."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.stats.intervals import TAILS, Estimate, Tails, rate
from aetherjudge.stats.rounding import without_residue

Column = NDArray[Any]

_MOST_NAMED_ROWS = 10
_MOST_EXACT_TOTALS = 1000


class ByCluster:
    """A frame of pairs, grouped by cluster. Only the columns `cluster` and `raw` are required."""

    def __init__(self, frame: pl.DataFrame, tails: Tails = TAILS) -> None:
        self.frame, self.tails = frame, tails
        self._names = set(frame.columns)
        labels = self._filled("cluster").cast(pl.String)
        _refuse((labels.str.strip_chars() == "").to_numpy(), "cluster", "is blank", "name each row's cluster")
        self._index = labels.rank("dense").to_numpy().astype(np.intp) - 1
        self.sizes = np.bincount(self._index)

    @property
    def measures(self) -> list[str]:
        """The measures that the frame has columns for."""
        defeats = ["defeats_saved"] if self.has("baseline_defeated", "candidate_defeated") else []
        others = (name.removeprefix("gain_") for name in self.frame.columns if name.startswith("gain_"))
        return [*defeats, "strict_wins", *others]

    def has(self, *names: str) -> bool:
        return self._names.issuperset(names)

    def signs(self, name: str) -> Column:
        values = self._filled(name).to_numpy()
        _refuse((values != 0) & (abs(values) != 1), name, "is not 1, 0 or -1", "give the result's sign")
        return values.astype(np.int64)

    def strict(self) -> Column:
        return self.signs("strict" if self.has("strict") else "raw")

    def flags(self, name: str) -> Column:
        return self._filled(name).to_numpy().astype(np.bool_)

    def values(self, measure: str, side: Side) -> Column:
        """One system's figure in each pair: whether it was defeated, whether it won, or its reading."""
        if measure not in self.measures:
            raise InputError(f"pairs: {unknown('measure', measure, self.measures)}")
        if measure == "defeats_saved":
            return self.flags(f"{side}_defeated").astype(np.float64)
        if measure == "strict_wins":
            return np.asarray(self.strict() == (1 if side == "candidate" else -1), dtype=np.float64)
        return self._filled(f"{side}_measure_{measure}").to_numpy()

    def row_gains(self, measure: str) -> Column:
        """Each pair's difference, signed so that more favours the candidate."""
        if self.has(f"gain_{measure}"):
            return self._filled(f"gain_{measure}").to_numpy()
        theirs, ours = (self.values(measure, side) for side in SIDES)
        return np.asarray(theirs - ours if measure == "defeats_saved" else ours - theirs)

    def gains(self, measure: str) -> Column:
        """The total of `row_gains` in each cluster."""
        gains = self.row_gains(measure)
        return without_residue(self.totals(gains), self.totals(np.abs(gains)))

    def totals(self, values: Column) -> Column:
        return np.bincount(self._index, values, self.sizes.size)

    def share(self, flags: Column) -> Estimate | None:
        return rate(self.totals(flags), self.sizes, tails=self.tails)

    def win_rate(self, signs: Column) -> Estimate | None:
        return rate(self.totals(signs > 0), self.totals(signs != 0), tails=self.tails)

    def costs(self, name: str) -> tuple[Column, Column] | None:
        """The candidate's and the baseline's totals, or None unless both are known for every sound pair."""
        names = f"candidate_{name}", f"baseline_{name}"
        if not self.has(*names):
            return None
        # A run that broke off would look cheap.
        failed = np.zeros(self.frame.height, dtype=np.bool_)
        for column in self._names & {f"{side}_failure" for side in SIDES}:
            failed |= self.frame[column].is_not_null().to_numpy()
        totals = []
        for column in names:
            series = self.frame[column].cast(pl.Float64)
            if series.null_count() and (series.is_null().to_numpy() & ~failed).any():
                return None
            values = np.where(failed, 0.0, series.to_numpy())
            _refuse(~np.isfinite(values) | (values < 0), column, "is not a cost", "give a number from 0 up")
            totals.append(self.totals(values))
        return totals[0], totals[1]

    def _filled(self, name: str) -> pl.Series:
        if not self.has(name):
            raise InputError(f"pairs: there is no column {name!r}; add it")
        series = self.frame[name]
        if series.null_count():
            _refuse(series.is_null().to_numpy(), name, "is blank", "fill it in")
        return series


def histogram(totals: Column) -> list[tuple[float, int]]:
    """Each total, with the number of clusters that reached it. Very many are rounded to three digits."""
    values, counts = np.unique(totals, return_counts=True)
    if values.size > _MOST_EXACT_TOTALS:
        unit = 10 ** (np.floor(np.log10(np.abs(np.where(totals == 0, 1, totals)))) - 2)
        values, counts = np.unique(np.round(totals / unit) * unit, return_counts=True)
    return [(plain(float(f"{value:.12g}")), int(count)) for value, count in zip(values, counts, strict=True)]


def plain(total: float) -> float:
    """A whole number as an int, so that a count is stored and shown as one."""
    return int(total) if float(total).is_integer() and abs(total) < 2**53 else float(total)


def _refuse(bad: Column, column: str, fault: str, remedy: str) -> None:
    if bad.any():
        rows = np.flatnonzero(bad) + 1
        more = f" and {rows.size - _MOST_NAMED_ROWS} more" if rows.size > _MOST_NAMED_ROWS else ""
        named = ", ".join(map(str, rows[:_MOST_NAMED_ROWS]))
        raise InputError(f"pairs: {column} {fault} in rows {named}{more}; {remedy}")
