"""Tests that a mean is above 0. Each takes one total for each cluster, and gives a one-sided p-value."""

import math

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy import special

from aetherjudge.stats.exact import P_FLOOR, cluster_test

_NO_SPREAD = 1e-12


def gate_test(totals: ArrayLike) -> float:
    """The larger of the sign-flip and Hall p-values, so that both tests must pass.

    Sign flips are exact if the two systems are interchangeable. Hall's test guards against many small gains
    that only balance a few large losses.
    """
    return max(cluster_test(totals), hall_test(totals))


def hall_test(totals: ArrayLike) -> float:
    """Student's test, after Hall's (1992) transformation has removed the skewness of its statistic."""
    values = _scaled(totals)
    count = values.size
    if count < 2 or values.std() <= _NO_SPREAD:
        return cluster_test(values)
    ratio, skew = values.mean() / values.std(ddof=1), _skewness(values)
    corrected = ratio + skew * ratio**2 / 3 + skew**2 * ratio**3 / 27 + skew / (6 * count)
    return max(P_FLOOR, float(special.stdtr(count - 1, -math.sqrt(count) * corrected)))


def hall_bound(totals: ArrayLike, rows: ArrayLike, level: float = 0.05) -> float | None:
    """The one-sided lower bound on the mean for each row: Hall's, or Student's if that is lower."""
    sums, sizes = np.asarray(totals, dtype=np.float64), np.asarray(rows, dtype=np.float64)
    if (count := sums.size) < 2:
        return None
    mean = sums.sum() / sizes.sum()
    residuals = sums - mean * sizes
    if np.abs(residuals).max() <= _NO_SPREAD * np.abs(sums).max():
        return None
    skew = min(_skewness(_scaled(residuals)), -1e-6)
    quantile = special.stdtrit(count - 1, 1 - level) / math.sqrt(count)
    reach = 3 / skew * (np.cbrt(1 + skew * (quantile - skew / (6 * count))) - 1)
    return float(mean - reach * residuals.std(ddof=1) / sizes.mean())


def bounded_test(totals: ArrayLike, worst: float) -> float:
    """Gaffke's test, by a saddlepoint approximation, where no cluster can lose more than `worst`.

    It allows for one unseen cluster that loses just that, so a short run of ties proves nothing.
    """
    values = _scaled(np.append(totals, -worst))
    if values.sum() <= 0:
        return 1.0
    if values.min() >= 0:
        return cluster_test(values)

    def shares(bet: float) -> NDArray[np.float64]:
        return values / (1 + bet * values)

    # The empirical likelihood ratio is that of the best constant bet on the clusters.
    bet = scipy.optimize.brentq(lambda bet: shares(bet).sum(), 0, (1 - 1e-12) / -values.min())
    root = math.sqrt(2 * max(np.log1p(bet * values).sum(), 0))
    if root < 1e-3:
        return 1.0
    wald = bet * math.sqrt((shares(bet) ** 2).sum())
    return max(P_FLOOR, float(special.ndtr(-root - math.log(wald / root) / root)))


def unseen_share(clusters: int, alpha: float) -> float:
    """How common a kind of cluster can be, and still be missed altogether with the chance `alpha`."""
    return float(1 - alpha ** (1 / clusters))


def _scaled(totals: ArrayLike) -> NDArray[np.float64]:
    """Scale totals to at most 1 in size. No test depends on the unit, and large cubes would overflow."""
    values = np.asarray(totals, dtype=np.float64)
    return values / np.abs(values).max() if values.any() else values


def _skewness(values: NDArray[np.float64]) -> float:
    centred = values - values.mean()
    return float((centred**3).mean() / centred.std() ** 3)
