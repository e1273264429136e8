"""Test which columns predict a yes-or-no result, by combat and with a multiplicity correction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import stats

from aetherjudge.stats.exact import cluster_test, holm
from aetherjudge.study.audits.estimates import RowEstimate

ALPHA = 0.05
_LEVELS = 1000  # The cluster test takes whole numbers.


@dataclass(frozen=True)
class Association:
    name: str
    auc: RowEstimate
    """The chance that a row with the result has a higher value than a row without. One half is no link."""
    p_adjusted: float


def associations(frame: pl.DataFrame, columns: list[str], result: str) -> list[Association]:
    """Test which columns predict a result, with Holm's adjustment. The strongest comes first.

    Each combat's share of the rank covariance has its sign flipped as a whole, so its rows count once.

    Args:
        frame: Rows with a column `combat`, and no null in the columns named.
        columns: Those to test: numbers or flags. One that never varies is left out.
        result: A column of flags. If it never varies, nothing is tested.
    """
    hits = frame[result].to_numpy().astype(bool)
    combats = frame["combat"].rank("dense").to_numpy().astype(np.int64) - 1
    values = {name: frame[name].cast(pl.Float64).to_numpy() for name in columns if frame[name].n_unique() > 1}
    if hits.all() or not hits.any():
        return []
    totals = {
        name: np.bincount(combats, (stats.rankdata(each) - (each.size + 1) / 2) * (hits - hits.mean()))
        for name, each in values.items()
    }
    found = [
        Association(name, _auc_by_combat(values[name], hits, combats), p)
        for name, p in adjusted_p_values(totals).items()
    ]
    return sorted(found, key=lambda each: (each.p_adjusted, -abs(each.auc.value - 0.5)))


def adjusted_p_values(totals: Mapping[str, NDArray[Any]]) -> dict[str, float]:
    """For each name's totals by combat, the two-sided cluster test after Holm's adjustment."""
    p_values = []
    for each in totals.values():
        whole = np.round(each * _LEVELS / (np.abs(each).max(initial=0) or 1))
        p_values.append(min(1, 2 * cluster_test(whole, reverse=bool(whole.sum() < 0))))
    return dict(zip(totals, holm(p_values), strict=True))


def _auc_by_combat(
    values: NDArray[np.float64], hits: NDArray[np.bool_], combats: NDArray[np.int64]
) -> RowEstimate:
    def auc(kept: NDArray[np.bool_]) -> float:
        signs = np.sign(values[kept & hits, None] - values[kept & ~hits])
        return float(signs.mean() + 1) / 2 if signs.size else np.nan

    value = auc(np.ones_like(hits))
    left_out = np.array([auc(combats != each) for each in np.unique(combats)])
    if np.isnan(left_out).any():
        return RowEstimate(value)
    freedom = left_out.size - 1
    reach = float(stats.t.ppf(0.975, freedom) * np.sqrt(freedom * left_out.var()))
    return RowEstimate(value, max(0, value - reach), min(1, value + reach))
