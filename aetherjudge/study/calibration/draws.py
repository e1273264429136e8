"""Ways to draw one simulated table of paired scores.

Columns are named as the arguments of `compare` that take them. With no `cluster`, each row is its own.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]
Draw = Callable[[Generator], Columns]

CLUSTERS = 50


def outcomes(chances: dict[float, float], otherwise: float = 0, rows: int = CLUSTERS) -> Draw:
    """Each row gains one of these amounts, with its chance."""
    gains, shares = [*chances, otherwise], [*chances.values(), 1 - sum(chances.values())]
    return lambda rng: _gaining(rng.choice(gains, rows, p=shares))


def normal(mean: float, rows: int = CLUSTERS) -> Draw:
    return lambda rng: _gaining(rng.normal(mean, 1, rows))


def collapsing(chance: float, rows: int) -> Draw:
    """A cluster wins one of its rows and ties the rest, or with this chance loses them all."""

    def draw(rng: Generator) -> Columns:
        gains = np.zeros((CLUSTERS, rows))
        gains[:, 0] = 1
        gains[rng.random(CLUSTERS) < chance] = -1
        return _gaining(gains.ravel()) | {"cluster": np.repeat(np.arange(CLUSTERS), rows)}

    return draw


def lognormal_scores(rng: Generator) -> Columns:
    return {"baseline": lognormal(rng, 1.5), "candidate": lognormal(rng, 0.5)}


def rounding_error(rng: Generator) -> Columns:
    scores = rng.random(CLUSTERS)
    return {"baseline": scores, "candidate": scores + 1e-12}


def rare_large_clusters(rng: Generator) -> Columns:
    large = rng.random(CLUSTERS) < 0.05
    return _contests(rng, np.where(large, 76, 4), np.where(large, 0.2, 0.8))


def winning_large_clusters(rng: Generator) -> Columns:
    large = np.arange(CLUSTERS) < 15
    return _contests(rng, np.where(large, 100, 5), np.where(large, 0.65, 0.25))


def neutral_giants(rng: Generator) -> Columns:
    giant = np.arange(CLUSTERS) < 3
    return _contests(rng, np.where(giant, 500, 5), np.where(giant, rng.beta(5, 5, CLUSTERS), 0.8))


def with_failures(scores: Draw, chance: float) -> Draw:
    """Each system fails a row with this chance."""

    def draw(rng: Generator) -> Columns:
        columns = scores(rng)
        theirs, ours = rng.random((2, columns["baseline"].size)) < chance
        return columns | {"baseline_failed": theirs, "candidate_failed": ours}

    return draw


def with_cost(scores: Draw, ratios: Callable[[Generator, int], NDArray[Any]]) -> Draw:
    """`ratios` draws the candidate's cost over the baseline's, for so many rows."""

    def draw(rng: Generator) -> Columns:
        columns = scores(rng)
        theirs = rng.uniform(1, 2, columns["baseline"].size)
        return columns | {"baseline_cost": theirs, "candidate_cost": theirs * ratios(rng, theirs.size)}

    return draw


def costing(scores: Draw, ratio: float, spread: float = 0.1) -> Draw:
    return with_cost(scores, lambda rng, rows: ratio * rng.uniform(1 - spread, 1 + spread, rows))


def lognormal(rng: Generator, sigma: float, rows: int = CLUSTERS) -> NDArray[np.float64]:
    """Draw lognormal values with a mean of 1."""
    return rng.lognormal(-(sigma**2) / 2, sigma, rows)


def _gaining(gains: NDArray[Any]) -> Columns:
    return {"baseline": np.zeros(gains.size), "candidate": gains.astype(np.float64)}


def _contests(rng: Generator, rows: NDArray[np.int64], chances: NDArray[np.float64]) -> Columns:
    """Each row is won with its cluster's chance, and otherwise lost."""
    cluster = np.repeat(np.arange(rows.size), rows)
    return _gaining(np.where(rng.random(cluster.size) < chances[cluster], 1, -1)) | {"cluster": cluster}
