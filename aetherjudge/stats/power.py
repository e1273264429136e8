"""Sample sizes for the cluster test."""

import bisect
import functools
import math
import sys

import numpy as np
from numpy.typing import ArrayLike
from scipy import special


def clusters_needed(
    totals: ArrayLike, alpha: float = 0.05, power: float = 0.8, *, mean: float | None = None
) -> int | None:
    """How many clusters like these, in all, would pass the cluster test with the chance `power`.

    `mean` is a cluster's true mean total; left out, the one seen so far is taken for it. None if there is no
    gain, or no cluster is decided: no number would then do.
    """
    if not (0 < alpha < 1 and 0 < power < 1):
        raise ValueError("alpha and power lie strictly between 0 and 1")
    values = np.asarray(totals, dtype=np.float64)
    if not values.any():
        return None
    mean = float(values.mean()) if mean is None else mean
    if mean <= 0:
        return None
    # The test holds the sum against the root of the sum of squares, and the two rise together. So it is
    # the spread of their ratio that counts, here by the delta method.
    shifted = values - values.mean() + mean
    size = math.sqrt(np.mean(shifted**2))
    scaled = shifted / size
    ratio = float(scaled.mean())
    spread = float(np.std(scaled - ratio * scaled**2 / 2))
    reach = float(special.ndtri(power) * spread - special.ndtri(alpha))
    # Solves ratio * n = reach * √n + grain. The last term allows for totals that are whole numbers.
    grain = 1 / size if (values == np.round(values)).all() else 0.0
    normal = ((reach + math.sqrt(reach**2 + 4 * ratio * grain)) / (2 * ratio)) ** 2
    # The exact test cannot reach alpha with fewer decided clusters than this, however they fall.
    fewest_decided = math.ceil(-math.log2(alpha))
    decided_share = np.count_nonzero(values) / values.size
    return max(math.ceil(normal), _draws_for(fewest_decided, decided_share, power))


@functools.lru_cache(maxsize=1024)
def _draws_for(hits: int, share: float, chance: float) -> int:
    """The fewest draws that give so many hits with this chance."""
    return hits + bisect.bisect_left(
        range(sys.maxsize), chance, key=lambda misses: special.betainc(hits, misses + 1, share)
    )
