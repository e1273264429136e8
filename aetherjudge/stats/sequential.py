"""Testing the same growing sample again and again, with the false passes adding up to no more than alpha."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray
from scipy import special

LOOKS_FLOOR = 100
"""A replay of more clusters than this is judged at planned looks, and none passes early with fewer."""
LOOKS_INFLATION = 1.14
"""With planned looks, so many times a fixed sample's clusters keep its power."""
_LATER_SHARE = 0.4
"""The part of alpha that is kept for all replays after the first."""
_LOOKS = 5
_POWER = 0.8
"""The futility bounds assume a sample that was sized for this power."""
_GRID, _COARSE_GRID = 600, 150
_LOWEST_Z, _HIGHEST_Z = -8.0, 40.0


def replay_share(number: int, alpha: float) -> float:
    """The alpha that this replay, counted from 1, may spend. After k, alpha · (1 - 0.4 / k) is spent."""
    return alpha * (1 - _LATER_SHARE if number == 1 else _LATER_SHARE / (number * (number - 1)))


def look_sizes(clusters: int) -> tuple[int, ...]:
    """The clusters seen at each planned look. Empty if they are too few, and are judged only once."""
    if clusters <= LOOKS_FLOOR:
        return ()
    return tuple(math.ceil(clusters * number / _LOOKS) for number in range(1, _LOOKS + 1))


def spending(
    sizes: Sequence[int], alpha: float, number: int | None = None, floor: int = LOOKS_FLOOR
) -> list[tuple[int, float]]:
    """The clusters that each look adds and the alpha that it spends, up to look `number` or the last.

    With the share t of the clusters seen, alpha · t² is spent. A look under the `floor` is skipped, and
    leaves its part to the next.
    """
    *before, now = sizes[:number]
    seen = np.array([0, *(size for size in before if size >= floor), now])
    return list(zip(np.diff(seen).tolist(), np.diff(alpha * (seen / sizes[-1]) ** 2).tolist(), strict=True))


def level_after(looks: Sequence[tuple[int, float]]) -> float:
    """`last_level`, for looks as `spending` gives them."""
    return last_level(tuple(size for size, _ in looks), tuple(share for _, share in looks))


def z_score(totals: ArrayLike) -> float:
    """Σx / √Σx², which the futility bounds apply to. It is 0 if every cluster ties."""
    values = np.asarray(totals, dtype=np.float64)
    if not values.any():
        return 0.0
    values = values / np.abs(values).max()
    return float(values.sum() / np.linalg.norm(values))


@functools.lru_cache(maxsize=64)
def futility_bounds(sizes: tuple[int, ...], alpha: float) -> tuple[float, ...]:
    """For each look but the last, the `z_score` under which a pass has become unlikely.

    A gain that the looks find with the power 0.8 has fallen under them by the share t of the clusters with
    the chance 0.2 · t² (Pampallona and Tsiatis). No level counts on them, so playing on is always valid.
    """
    times = np.array([0, *sizes]) / sizes[-1]
    misses = np.diff((1 - _POWER) * times**2)
    passing = [
        -special.ndtri(level_after(spending(sizes, alpha, number)))
        if size >= LOOKS_FLOOR or size == sizes[-1]
        else -_LOWEST_Z
        for number, size in enumerate(sizes, 1)
    ]

    def bounds(drift: float) -> list[float]:
        sums, chances, found = np.zeros(1), np.ones(1), []
        for now, added, miss, top in zip(times[1:], np.diff(times), misses, passing, strict=True):
            step, spread, moved = math.sqrt(added), math.sqrt(now), sums + drift * added
            # Where too few studies are left to spend the miss, the bounds have met.
            left = chances.sum() > 1.001 * miss
            found.append(-_boundary(-moved / spread, chances, step / spread, miss) if left else top + 1)
            edges = np.linspace(min(found[-1], top), top, _COARSE_GRID + 1) * spread
            chances = chances @ np.diff(special.ndtr((edges - moved[:, None]) / step))
            sums = (edges[1:] + edges[:-1]) / 2
        return found

    # The planned gain is the one at which the two bounds meet at the last look.
    drift = scipy.optimize.brentq(
        lambda drift: bounds(drift)[-1] - passing[-1], 0, passing[-1] + 1.5, xtol=1e-5
    )
    return tuple(bounds(drift)[:-1])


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
    found = scipy.optimize.brentq(
        lambda z: chances @ special.ndtr((places - z) / step) - share, _LOWEST_Z, _HIGHEST_Z
    )
    return float(found)
