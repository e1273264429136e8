"""The figures of a match: the score, the pentanomial counts and logistic Elo."""

import math

import numpy as np
import polars as pl

from aetherjudge.bench.results import Match
from aetherjudge.stats.intervals import TAILS, Tails, mean

POINTS = {"win": 1.0, "draw": 0.5}
"""Any other result is a loss, or the cause of a forfeit."""


def match_of(games: pl.DataFrame, tails: Tails = TAILS) -> Match:
    """Sum up a match.

    Args:
        games: A row for each game, with its `cluster`, its `pair` and the candidate's `points`: 1, 0.5 or 0.
            Only a pair of exactly two games enters the pentanomial.
        tails: Those of the intervals, which are by cluster.
    """
    points = pl.col("points")
    pairs = games.group_by("pair").agg(points.sum(), pl.len()).filter(len=2)
    clusters = games.group_by("cluster").agg(points.sum(), pl.len()).sort("cluster")
    score = mean(clusters["points"], clusters["len"], limits=(0, 1), tails=tails)
    assert score is not None
    losses, draws, wins = _by_half_point(games["points"], 3)
    return Match(
        wins=wins,
        losses=losses,
        draws=draws,
        pentanomial=_by_half_point(pairs["points"], 5),
        score=score,
        elo=elo(score.value),
        elo_interval=(elo(score.low), elo(score.high)),
    )


def games_of(pairs: pl.DataFrame) -> pl.DataFrame:
    """The games of a bench's frame of pairs, as `match_of` takes them."""
    games = pairs.select("cluster", "candidate_games").with_row_index("pair").explode("candidate_games")
    return games.with_columns(points=pl.col("candidate_games").replace_strict(POINTS, default=0.0))


def elo(score: float | None) -> float | None:
    """The logistic Elo difference at which this share of the points is expected. None if it is infinite."""
    return 400 * math.log10(score / (1 - score)) if score is not None and 0 < score < 1 else None


def _by_half_point(points: pl.Series, kinds: int) -> list[int]:
    return list(map(int, np.bincount((2 * points).cast(pl.Int64).to_numpy(), minlength=kinds)))
