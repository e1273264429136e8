"""Exact one-sided tests on paired results, and Holm's adjustment."""

import math

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy import fft, special

P_FLOOR = 1e-300
"""A smaller p-value is reported as this bound, never as 0."""

_MOST_DIRECT_CLUSTERS = 900  # 2^-900 is still an ordinary float.
_MOST_DIRECT_WORK = 2_000_000
_MOST_WEIGHT = 5_000_000
"""The largest sum of rounded totals, to which the test's time and memory are proportional."""
_LEVELS = 200


def format_p(p: float) -> str:
    return f"< {P_FLOOR:g}" if p <= P_FLOOR else f"{p:.3g}"


def sign_test(wins: int, losses: int) -> float:
    """The chance of at least this many wins if each decided pair were a coin flip."""
    if wins < 0 or losses < 0:
        raise ValueError("wins and losses cannot be negative")
    return _bounded(float(special.betainc(wins, losses + 1, 0.5))) if wins else 1.0


def cluster_test(totals: ArrayLike, *, reverse: bool = False) -> float:
    """The chance of a sum this large if the sign of each cluster's total were a coin flip.

    With `reverse`, the chance of a sum this small: the evidence that the candidate is worse.
    """
    values = np.asarray(totals, dtype=np.float64)
    if values.ndim != 1 or not np.isfinite(values).all():
        raise ValueError("the cluster test takes one finite number for each cluster")
    signed = _whole(-values if reverse else values)
    signed = signed[signed != 0]
    if not signed.size:
        return 1.0
    signed //= np.gcd.reduce(signed)
    # The sum is as large as observed exactly when the clusters that fall negative weigh no more than now.
    allowance = int(-signed[signed < 0].sum())
    sizes = np.abs(signed)
    free = sizes[sizes <= allowance]
    if free.size <= _MOST_DIRECT_CLUSTERS and free.size * allowance <= _MOST_DIRECT_WORK:
        chance = _direct_tail(free, allowance)
    else:
        chance = _tilted_tail(free, allowance)
    # Each cluster that outweighs the allowance has to fall positive.
    return _bounded(math.ldexp(chance, free.size - sizes.size))


def holm(p_values: ArrayLike) -> list[float]:
    """P-values adjusted for having looked at all of them, in the order given."""
    values = np.asarray(p_values, dtype=np.float64)
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError("p-values lie between 0 and 1")
    order = np.argsort(values)
    adjusted = np.maximum.accumulate(values[order] * np.arange(values.size, 0, -1))
    return [min(1.0, float(p)) for p in adjusted[np.argsort(order)]]


def _whole(values: NDArray[np.float64]) -> NDArray[np.int64]:
    """Make totals whole. Fractional or huge ones go on a symmetric grid, which keeps the test exact."""
    sizes = np.abs(values)
    if sizes.sum() > _MOST_WEIGHT or (values != np.round(values)).any():
        shares = values / sizes.max()
        # A few huge totals must not round much of the weight to nothing.
        lost = np.abs(shares[(shares != 0) & (np.abs(shares) * _LEVELS <= 0.5)])
        levels = _LEVELS / np.median(lost) if lost.sum() > 0.1 * np.abs(shares).sum() else _LEVELS
        values = np.round(shares * min(levels, _MOST_WEIGHT / np.abs(shares).sum()))
    return values.astype(np.int64)


def _bounded(p: float) -> float:
    return min(1.0, max(P_FLOOR, p))


def _direct_tail(sizes: NDArray[np.int64], allowance: int) -> float:
    """The chance that a random subset of `sizes` sums to at most `allowance`."""
    subsets = np.zeros(allowance + 1)
    subsets[0] = 1.0
    for size in sizes.tolist():
        subsets[size:] += subsets[:-size]
    return math.ldexp(float(subsets.sum()), -sizes.size)


def _tilted_tail(sizes: NDArray[np.int64], allowance: int) -> float:
    """As `_direct_tail`, by FFT.

    An FFT's rounding drowns whatever is under 1e-16 of the peak. So the coins are first biased until the
    peak lies at the allowance, and the bias is then divided out exactly.
    """
    magnitudes, counts = np.unique(sizes, return_counts=True)

    def excess(tilt: float) -> float:
        return float(magnitudes * counts @ special.expit(-tilt * magnitudes)) - allowance

    tilt = float(scipy.optimize.brentq(excess, 0, 50, xtol=1e-15)) if excess(0) > 0 else 0.0
    parts = []
    for magnitude, count in zip(magnitudes.tolist(), counts.tolist(), strict=True):
        taken = np.arange(min(count, allowance // magnitude) + 1)
        part = np.zeros(taken[-1] * magnitude + 1)
        part[::magnitude] = scipy.stats.binom.pmf(taken, count, special.expit(-tilt * magnitude))
        parts.append(part)
    while len(parts) > 1:
        merged = [_convolve(a, b)[: allowance + 1] for a, b in zip(parts[::2], parts[1::2], strict=False)]
        parts = merged + parts[2 * len(merged) :]
    tail = float(parts[0] @ np.exp(tilt * (np.arange(parts[0].size) - allowance)))
    log_scale = float(counts @ (np.log1p(np.exp(-tilt * magnitudes)) - math.log(2))) + tilt * allowance
    return math.exp(math.log(tail) + log_scale)


def _convolve(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    size = a.size + b.size - 1
    padded = fft.next_fast_len(size, real=True)
    return np.asarray(fft.irfft(fft.rfft(a, padded) * fft.rfft(b, padded), padded)[:size])
