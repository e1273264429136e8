"""Estimates with 95% intervals by cluster. Every argument holds one total for each cluster.

Standard errors come from leaving out one cluster at a time, which holds up when clusters differ in size.
Nothing here is random, and repeating every row inside its cluster changes nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

Tails = tuple[float, float]
"""The chance left outside each end of an interval, and outside a one-sided bound."""
TAILS: Tails = (0.025, 0.05)
"""Those of a sample that is judged once. One that may stop early needs smaller tails to reach 95%."""
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """A figure and its uncertainty. The ends are None where the clusters are too few to tell."""

    value: float
    low: float | None = None
    high: float | None = None
    """The upper end of the two-sided 95% interval; `low` is the lower."""
    at_least: float | None = None
    at_most: float | None = None
    """The one-sided 95% upper bound; `at_least` is the lower one."""


def mean(
    totals: ArrayLike, sizes: ArrayLike, limits: tuple[float, float] | None = None, tails: Tails = TAILS
) -> Estimate | None:
    """The mean per row, such as a paired difference. `limits` are the least and most that a row can be."""
    sums, rows = _used(totals, sizes)
    if not rows.size:
        return None
    value = float(sums.sum() / rows.sum())
    if rows.size < 2:
        return Estimate(value)
    error = _standard_error(_without_each(sums) / _without_each(rows))
    if error > _ROUNDING * abs(value):
        reach = _t(rows.size, tails) * error
        least, most = limits or (-math.inf, math.inf)
        return _estimate(value, np.maximum(value - reach, least), np.minimum(value + reach, most))
    if limits is None:
        return Estimate(value)
    # Clusters that all agree show no spread, yet this share of unseen ones could lie anywhere.
    unseen = 1 - np.array(tails) ** (1 / rows.size)
    return _estimate(value, value + unseen * (limits[0] - value), value + unseen * (limits[1] - value))


def rate(hits: ArrayLike, tries: ArrayLike, *, tails: Tails = TAILS) -> Estimate | None:
    """The rate hits / tries, with Korn and Graubard's interval: Clopper-Pearson at the effective size."""
    made, tried = _used(hits, tries)
    if not tried.size:
        return None
    value = float(made.sum() / tried.sum())
    if tried.size < 2:
        return Estimate(value)
    error = _standard_error(_without_each(made) / _without_each(tried))
    effective = float(tried.size)
    if error > _ROUNDING:
        unrepeated = tried.sum() / np.gcd.reduce(np.concatenate([made, tried]).astype(np.int64))
        widening = (_t(tried.size, tails)[0] / special.ndtri(1 - tails[0])) ** 2
        effective = min(value * (1 - value) / error**2 / widening, unrepeated)
    hit = value * effective
    lows = special.betaincinv(hit, effective - hit + 1, tails) if value > 0 else np.zeros(2)
    highs = special.betainccinv(hit + 1, effective - hit, tails) if value < 1 else np.ones(2)
    return _estimate(value, lows, highs)


def cost_ratio(
    candidate: ArrayLike,
    baseline: ArrayLike,
    per: tuple[ArrayLike, ArrayLike] | None = None,
    tails: Tails = TAILS,
) -> Estimate | None:
    """The candidate's total cost over the baseline's. None if the baseline cost nothing.

    With `per`, the candidate's and the baseline's numbers of decisions, it is the ratio per decision.
    """
    columns = _columns(candidate, baseline, *(per or ()))
    if (columns < 0).any():
        raise ValueError("a cost cannot be negative")
    columns = columns[:, columns.any(axis=0)]
    totals = columns.sum(axis=1)
    if not totals[1:].all():
        return None
    ratio: Callable[[NDArray[np.float64]], NDArray[np.float64]] = (
        (lambda c: c[0] / c[1]) if per is None else (lambda c: (c[0] / c[2]) / (c[1] / c[3]))
    )
    value, clusters = float(ratio(totals)), columns.shape[1]
    if value == 0 and clusters > 1:
        return Estimate(0.0, 0.0, 0.0, 0.0, 0.0)
    remainders = _without_each(columns)
    if not (remainders > 0).all():
        return Estimate(value)
    factor = np.exp(np.minimum(_t(clusters, tails) * _standard_error(np.log(ratio(remainders))), 100))
    return _estimate(value, value / factor, value * factor)


def _columns(*columns: ArrayLike) -> NDArray[np.float64]:
    table = np.array(columns, dtype=np.float64)
    if table.ndim != 2 or not np.isfinite(table).all():
        raise ValueError("each argument takes one finite number for each cluster")
    return table


def _used(totals: ArrayLike, sizes: ArrayLike) -> NDArray[np.float64]:
    table = _columns(totals, sizes)
    return table[:, table[1] > 0]


def _without_each(totals: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(totals.sum(axis=-1, keepdims=True) - totals)


def _standard_error(left_out: NDArray[np.float64]) -> float:
    return math.sqrt((left_out.size - 1) * left_out.var())


def _t(clusters: int, tails: Tails) -> NDArray[np.float64]:
    return np.asarray(special.stdtrit(clusters - 1, 1 - np.array(tails)))


def _estimate(value: float, lows: NDArray[np.float64], highs: NDArray[np.float64]) -> Estimate:
    return Estimate(value, float(lows[0]), float(highs[0]), float(lows[1]), float(highs[1]))
