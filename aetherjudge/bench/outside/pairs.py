"""Deciding each item's pair, and adding the pairs up."""

import hashlib
import sys

import numpy as np
import polars as pl

from aetherjudge.bench.outside.scoring import Scoring
from aetherjudge.bench.plan import Measure
from aetherjudge.bench.results import Summary
from aetherjudge.bench.summary import summarize
from aetherjudge.stats.intervals import Estimate, mean

_DERIVED = ("row", "difference", "raw")


class ScoreSummary(Summary):
    """A bench's summary, with the scores themselves."""

    baseline_mean: float
    candidate_mean: float
    mean_difference: Estimate
    """The candidate's score less the baseline's, whichever way is better, with its interval by cluster."""


def decide(items: pl.DataFrame, scoring: Scoring) -> pl.DataFrame:
    """Adds `row`, `difference` and `raw`. If only one system failed, it loses; else the scores decide."""
    theirs, ours, margin = pl.col("baseline_score"), pl.col("candidate_score"), scoring.tie_margin
    difference = ours - theirs
    # In binary, 0.8 - 0.7 is over 0.1 and 0.3 - 0.2 is under it. Both are on the margin.
    noise = (ours.abs() + theirs.abs() + margin) * (sys.float_info.epsilon if margin else 0)
    better = (-difference if scoring.lower_is_better else difference).sign().cast(pl.Int64)
    raw = pl.when(difference.abs() > margin + noise).then(better).otherwise(0)
    if "baseline_defeated" in items.columns:
        saved = pl.col("baseline_defeated").cast(pl.Int64) - pl.col("candidate_defeated").cast(pl.Int64)
        raw = pl.when(saved != 0).then(saved).otherwise(raw)
    # Sums of floats depend on their order, and no figure may depend on the order of the file's rows.
    return _ordered(items.with_row_index("row", 1)).with_columns(difference=difference, raw=raw)


def by_cluster(pairs: pl.DataFrame) -> pl.DataFrame:
    """One row for each cluster. A row without one is named by its id or number."""
    raw = pl.col("raw")
    return pairs.group_by(_cluster(pairs), maintain_order=True).agg(
        pairs=pl.len(),
        wins=(raw > 0).sum(),
        losses=(raw < 0).sum(),
        ties=(raw == 0).sum(),
        baseline_mean=pl.col("baseline_score").mean(),
        candidate_mean=pl.col("candidate_score").mean(),
        mean_difference=pl.col("difference").mean(),
    )


def summarize_scores(pairs: pl.DataFrame, measure: Measure) -> ScoreSummary:
    """`pairs` are as `decide` returns them, with each cluster's together."""
    grouped = pl.col("cluster").rle_id() if "cluster" in pairs.columns else pl.int_range(pl.len())
    numbered = pairs.with_columns(cluster=grouped)
    summary = summarize(numbered, measure)
    index = numbered["cluster"].to_numpy()
    difference = mean(np.bincount(index, numbered["difference"].to_numpy()), np.bincount(index))
    assert difference is not None
    return ScoreSummary(
        **dict(summary) | {"trials_digest": _hash(pairs.drop(_DERIVED))},
        baseline_mean=float(pairs["baseline_score"].to_numpy().mean()),
        candidate_mean=float(pairs["candidate_score"].to_numpy().mean()),
        mean_difference=difference,
    )


def rows_digest(items: pl.DataFrame) -> str:
    """A hash of every value that was read. The order of the rows and the way of saving count for nothing."""
    return _hash(_ordered(items.drop(_DERIVED, strict=False)))


def shared_rows(design: pl.DataFrame, replay: pl.DataFrame) -> pl.DataFrame:
    """The replay's rows whose id or cluster the design table holds too."""
    labels = (name for name in ("id", "cluster") if name in design.columns)
    return replay.filter(pl.any_horizontal(pl.col(name).is_in(design[name].implode()) for name in labels))


def _cluster(pairs: pl.DataFrame) -> pl.Expr:
    if label := next((name for name in ("cluster", "id") if name in pairs.columns), None):
        return pl.col(label).alias("cluster")
    return pl.format("row {}", "row").alias("cluster")


def _ordered(pairs: pl.DataFrame) -> pl.DataFrame:
    labels = [name for name in ("cluster", "id") if name in pairs.columns]
    figures = [] if "id" in labels else sorted(set(pairs.columns) - {*labels, *_DERIVED})
    return pairs.sort(labels + figures, maintain_order=True).rechunk()


def _hash(ordered: pl.DataFrame) -> str:
    hashed = hashlib.sha256()
    for name in sorted(ordered.columns):
        column = ordered[name]
        hashed.update(name.encode())
        if column.dtype == pl.String:
            hashed.update(column.str.join("").item().encode())
            column = column.str.len_bytes()
        # Adding zero turns -0.0 into 0.0.
        hashed.update((column.cast(pl.Float64).to_numpy() + 0.0).astype("<f8").tobytes())
    return hashed.hexdigest()
