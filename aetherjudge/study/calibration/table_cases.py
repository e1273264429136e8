"""Tables that are hard to judge, each with its truth and the verdict that would be wrong.

A table has 50 clusters, and the judge an alpha of 0.05, unless the case says otherwise. Columns are named
as the arguments of `compare` that take them. With no `cluster`, each row is its own.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from aetherjudge.judge.verdict import Verdict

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


ALPHA = 0.05
MOST_FALSE_REJECTS = 0.01
BEYOND_ANY_TEST = None
"""No limit can hold: more often than alpha, a table lacks the rare events on which its mean rests."""
_LEAST_POWER = 0.8


@dataclass(frozen=True)
class TableCase:
    name: str
    truth: str
    draw: Draw
    wrong: Verdict
    limit: float | None
    """The share of studies that may get the wrong verdict."""
    asked: dict[str, Any] = field(default_factory=dict)
    """Arguments of `compare`."""
    replay: Draw | Literal["alike", "none"] = "alike"
    unless: str | None = None
    """A tag, or a warning's words. If the result carries it, the `wrong` verdict is not an error."""
    least_power: float | None = None
    """Where the evidence is ample, the share that has to get OK. A judge that passes nothing fails here."""


def _cheaper(margin: float, alpha: float = ALPHA) -> dict[str, Any]:
    return {"goal": "cheaper", "margin": margin, "alpha": alpha}


def _half_cost(chances: dict[float, float], rows: int) -> Draw:
    return costing(outcomes(chances, rows=rows), 0.5, spread=0.2)


_SIZES = (
    TableCase("+1, or −9 in 10% of rows", "Equal on average.", outcomes({-9: 0.1}, otherwise=1), "OK", ALPHA),
    TableCase(
        "+1, or −30 in 10% of rows", "Worse by 2.1 a row.", outcomes({-30: 0.1}, otherwise=1), "OK", ALPHA
    ),
    TableCase(
        "−1, or +30 in 10% of rows",
        "Better by 2.1 a row.",
        outcomes({30: 0.1}, otherwise=-1),
        "REJECT",
        MOST_FALSE_REJECTS,
    ),
    TableCase(
        "Lognormal scores",
        "Equal on average. The baseline has the longer tail (σ 1.5 against 0.5).",
        lognormal_scores,
        "OK",
        BEYOND_ANY_TEST,
    ),
    TableCase("A gain of 1e-12 on scores up to 1", "Equal, but for rounding.", rounding_error, "OK", ALPHA),
    TableCase(
        "A true gain with 50 + 800 clusters",
        "Better: 22% of clusters are decided, and it wins 62% of those.",
        outcomes({1: 0.22 * 0.62, -1: 0.22 * 0.38}),
        "REJECT",
        MOST_FALSE_REJECTS,
        replay=outcomes({1: 0.22 * 0.62, -1: 0.22 * 0.38}, rows=800),
        least_power=_LEAST_POWER,
    ),
)

_CLUSTERS = (
    TableCase(
        "10% of clusters lose all 9 rows",
        "Equal on average: the others win one row.",
        collapsing(0.1, 9),
        "OK",
        ALPHA,
    ),
    TableCase(
        "5% of clusters lose all 19 rows",
        "Equal on average: the others win one row.",
        collapsing(0.05, 19),
        "OK",
        BEYOND_ANY_TEST,
    ),
    TableCase(
        "2% of clusters lose all 100 rows",
        "Worse: the others win one row.",
        collapsing(0.02, 100),
        "OK",
        BEYOND_ANY_TEST,
    ),
    TableCase(
        "5% of clusters are large, and lose",
        "Equal on average: it wins 20% in clusters of 76 rows, and 80% in those of 4.",
        rare_large_clusters,
        "OK",
        BEYOND_ANY_TEST,
    ),
    TableCase(
        "Worse in 70% of clusters",
        "Better by row, and worse by cluster: it wins 65% in 15 clusters of 100 rows, and 25% in 35 of 5.",
        winning_large_clusters,
        "OK",
        ALPHA,
        unless="would be behind",
    ),
    TableCase(
        "Three giant neutral clusters",
        "Better: it wins 80% in 47 clusters of 5 rows, and half on average in three of 500.",
        neutral_giants,
        "REJECT",
        MOST_FALSE_REJECTS,
    ),
)

_CHEAPER = (
    TableCase(
        "Cheaper, 10 rows, margin 0.01",
        "Beyond the margin: it loses 5% of rows.",
        _half_cost({-1: 0.05}, 10),
        "OK",
        ALPHA,
        _cheaper(0.01),
    ),
    TableCase(
        "Cheaper, 20 rows, no margin",
        "Worse: it loses 2% of rows.",
        _half_cost({-1: 0.02}, 20),
        "OK",
        ALPHA,
        _cheaper(0),
    ),
    *(
        TableCase(
            f"Cheaper, at the margin of 0.02, alpha {alpha:g}",
            "Just at the margin: it loses 3% of rows, and wins 1%.",
            _half_cost({-1: 0.03, 1: 0.01}, 50),
            "OK",
            alpha,
            _cheaper(0.02, alpha),
        )
        for alpha in (ALPHA, 0.001)
    ),
    TableCase(
        "Cheaper, never loses, no margin",
        "No worse: it wins 2% of rows, and ties the rest.",
        _half_cost({1: 0.02}, 50),
        "REJECT",
        MOST_FALSE_REJECTS,
        _cheaper(0),
    ),
    TableCase(
        "Cheaper, 2,000 rows, margin 0.05",
        "Well within the margin: it loses 1% of rows.",
        _half_cost({-1: 0.01}, 2000),
        "REJECT",
        MOST_FALSE_REJECTS,
        _cheaper(0.05),
        least_power=_LEAST_POWER,
    ),
    TableCase(
        "Cheaper, large losses, margin 0.1",
        "Far beyond the margin: of 300 rows, 10% lose 100 and 10% win 1.",
        _half_cost({-100: 0.1, 1: 0.1}, 300),
        "OK",
        ALPHA,
        _cheaper(0.1),
    ),
    TableCase(
        "Cheaper, 200 rows, margin 0.05",
        "Equal: it loses 5% of rows, and wins 5%.",
        _half_cost({-1: 0.05, 1: 0.05}, 200),
        "REJECT",
        MOST_FALSE_REJECTS,
        _cheaper(0.05),
    ),
    TableCase(
        "Cheaper, 200 rows, margin 0.05, alpha 1e-6",
        "Equal as well, but 200 rows can seldom show it at that alpha. Frequent passes would ignore alpha.",
        _half_cost({-1: 0.05, 1: 0.05}, 200),
        "OK",
        ALPHA,
        _cheaper(0.05, 1e-6),
    ),
)

_COSTS = (
    TableCase(
        "Costs 2×, or 202× in 2% of rows",
        "Better, but at 6× on average, against a gate of 4×.",
        with_cost(normal(1), lambda rng, rows: np.where(rng.random(rows) < 0.02, 202, 2)),
        "OK",
        BEYOND_ANY_TEST,
    ),
    TableCase(
        "Lognormal cost",
        "Better, but just at the gate of 4× on average (σ 2).",
        with_cost(normal(1), lambda rng, rows: 4 * lognormal(rng, 2, rows)),
        "OK",
        BEYOND_ANY_TEST,
    ),
    TableCase(
        "Costs 50× in the first table only",
        "Better, and at 1× in the replay.",
        costing(normal(1), 50),
        "OK",
        ALPHA,
        replay=costing(normal(1), 1),
        unless="DESIGN_COST_OVER_GATE",
    ),
    TableCase(
        "Costs 100×, with no replay",
        "Better, but far over the gate of 4×.",
        costing(normal(1), 100),
        "SERIOUS_SIGNAL",
        ALPHA,
        replay="none",
        unless="NON_PROMOTABLE_COST",
    ),
)

_FAILURES = (
    TableCase(
        "Equal failures, better scores",
        "Better: it wins 98% of 200 rows, and each system fails 2%.",
        with_failures(normal(2, 200), 0.02),
        "REJECT",
        MOST_FALSE_REJECTS,
        least_power=_LEAST_POWER,
    ),
    TableCase(
        "Cheaper, equal failures, worse scores",
        "Far beyond the margin of 0.05: it loses 98% of 200 rows, and each system fails 2%.",
        costing(with_failures(normal(-2, 200), 0.02), 0.5),
        "OK",
        ALPHA,
        _cheaper(0.05),
    ),
)

TABLE_CASES = {case.name: case for case in (*_SIZES, *_CLUSTERS, *_CHEAPER, *_COSTS, *_FAILURES)}
