"""How much evidence a question needs."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.power import normal_sample_size_one_tail


def clusters_needed(totals: ArrayLike, alpha: float = 0.05, power: float = 0.8) -> int | None:
    """How many clusters like these, in all, would pass the cluster test with the chance `power`.

    It takes the gain seen so far for the true one. None if there is no gain: no number would then do.
    """
    if not (0 < alpha < 1 and 0 < power < 1):
        raise ValueError("alpha and power lie strictly between 0 and 1")
    values = np.asarray(totals, dtype=np.float64)
    if values.sum() <= 0:
        return None
    # Under random signs a total spreads about zero; in truth it spreads about its mean.
    spread_if_equal = math.sqrt(np.mean(values**2))
    normal = float(normal_sample_size_one_tail(values.mean(), power, alpha, spread_if_equal, values.std()))
    # The exact test cannot reach alpha with fewer decided clusters than this, however they fall.
    fewest_decided = math.ceil(-math.log2(alpha))
    decided_share = np.count_nonzero(values) / values.size
    return max(math.ceil(normal), _draws_for(fewest_decided, decided_share, power))


def _draws_for(hits: int, share: float, chance: float) -> int:
    """The fewest draws that give so many hits with this chance."""
    return hits + int(stats.nbinom.ppf(chance, hits, share))
