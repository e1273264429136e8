"""Telling a real difference between two scores from floating-point rounding."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RELATIVE = 1e-11
"""Far above the error that long sums gather, and far below any difference that is measured."""
_EXACT_UP_TO = 2.0**53


def differences(ours: ArrayLike, theirs: ArrayLike) -> NDArray[np.float64]:
    """`ours - theirs`, with 0 wherever the two are one number computed or stored in two ways."""
    both = np.array([ours, theirs], dtype=np.float64)
    sizes, difference = np.abs(both), both[0] - both[1]
    # 0.1 + 0.2 - 0.3 is 0 but for rounding, which only the size of the other scores can show.
    typical = np.median(sizes[sizes > 0]) if sizes.any() else 0.0
    close = np.abs(difference) <= _RELATIVE * np.maximum(sizes.max(axis=0), typical)
    with np.errstate(over="ignore"):
        single_precision = (both.astype(np.float32) == both[::-1]).any(axis=0)
    whole = ((both == np.round(both)) & (sizes <= _EXACT_UP_TO)).all(axis=0)
    return np.where((close | single_precision) & ~whole & np.isfinite(difference), 0.0, difference)


def without_residue(totals: NDArray[np.float64], sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Zero the totals that are only rounding error. `sizes` are the sums of their terms' magnitudes."""
    return np.where((np.abs(totals) <= _RELATIVE * sizes) & (totals != np.round(totals)), 0.0, totals)
