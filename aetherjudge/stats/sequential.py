"""Testing the same growing sample again and again, with the false passes adding up to no more than alpha."""

import functools
import math

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

LOOKS_FLOOR = 100
"""A replay of more clusters than this is judged at planned looks, and none passes early with fewer."""
LOOKS_INFLATION = 1.14
"""With planned looks, so many times a fixed sample's clusters keep its power."""
_LATER_SHARE = 0.4
"""The part of alpha that is kept for all replays after the first."""
_GRID = 600
_LOWEST_Z, _HIGHEST_Z = -8.0, 40.0


def replay_share(number: int, alpha: float) -> float:
    """The alpha that this replay, counted from 1, may spend. After k, alpha · (1 - 0.4 / k) is spent."""
    return alpha * (1 - _LATER_SHARE if number == 1 else _LATER_SHARE / (number * (number - 1)))


@functools.lru_cache(maxsize=256)
def last_level(sizes: tuple[int, ...], shares: tuple[float, ...]) -> float:
    """The significance level of the last look, which tests all clusters so far.

    Each look adds `sizes` clusters and spends `shares` of alpha. The level exceeds the share, because a
    sample that would pass now by luck has often passed before (Lan and DeMets).
    """
    if len(sizes) == 1:
        return shares[0]
    # The running sum of the studies that have not passed yet, as chances on a grid.
    sums, chances, seen, z = np.zeros(1), np.ones(1), 0, 0.0
    for size, share in zip(sizes, shares, strict=True):
        seen += size
        step, spread = math.sqrt(size), math.sqrt(seen)
        z = _boundary(sums / spread, chances, step / spread, share)
        edges = np.linspace(_LOWEST_Z, z, _GRID + 1) * spread
        chances = chances @ np.diff(special.ndtr((edges - sums[:, None]) / step))
        sums = (edges[1:] + edges[:-1]) / 2
    return float(special.ndtr(-z))


def _boundary(places: NDArray[np.float64], chances: NDArray[np.float64], step: float, share: float) -> float:
    """The line that one more normal step, from these places, crosses with the chance `share`."""
    found = optimize.brentq(
        lambda z: chances @ special.ndtr((places - z) / step) - share, _LOWEST_Z, _HIGHEST_Z
    )
    return float(found)
