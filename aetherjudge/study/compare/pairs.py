"""Decide which system won each item, add the items up, and hash them for the ledger."""

import hashlib
from collections.abc import Collection

import numpy as np
import polars as pl

from aetherjudge.bench.pairs import measure_columns
from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.results import Summary
from aetherjudge.bench.summary import summarize
from aetherjudge.io.tables.cells import plainly
from aetherjudge.stats.intervals import Estimate, mean
from aetherjudge.stats.rounding import differences
from aetherjudge.study.compare.scoring import Scoring


class ScoreSummary(Summary):
    """A bench's summary, with the scores themselves."""

    baseline_mean: float
    candidate_mean: float
    mean_difference: Estimate
    """The candidate's score less the baseline's, whichever way is better, with its interval by cluster."""


def decide(items: pl.DataFrame, scoring: Scoring) -> pl.DataFrame:
    """Add `row`, `difference`, the score as a measure, and the winner `raw`. A lone failure loses."""
    scores = {side: items[f"{side}_score"] for side in SIDES}
    raw = pl.col("gain_score").sign().cast(pl.Int64)
    if "baseline_defeated" in items.columns:
        saved = pl.col("baseline_defeated").cast(pl.Int64) - pl.col("candidate_defeated").cast(pl.Int64)
        raw = pl.when(saved != 0).then(saved).otherwise(raw)
    pairs = items.with_row_index("row", 1).with_columns(
        *measure_columns("score", scores, scoring.lower_is_better, scoring.tie_margin),
        difference=differences(scores["candidate"].to_numpy(), scores["baseline"].to_numpy()),
    )
    # Sums of floats depend on their order, and no figure may depend on the order of the file's rows.
    return _ordered(pairs, items.columns).with_columns(raw=raw)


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


def numbered(pairs: pl.DataFrame) -> pl.DataFrame:
    """Number the clusters of the frame that `decide` returned. With no cluster column, each row is one."""
    grouped = pl.col("cluster").rle_id() if "cluster" in pairs.columns else pl.int_range(pl.len())
    return pairs.with_columns(cluster=grouped)


def summarize_scores(pairs: pl.DataFrame, measure: str, lower_is_better: bool) -> ScoreSummary:
    """Summarise the frame that `numbered` returned."""
    summary = summarize(pairs, measure, lower_is_better=["score"] * lower_is_better)
    index, scores = pairs["cluster"].to_numpy(), summary.measures["score"]
    difference = mean(np.bincount(index, pairs["difference"].to_numpy()), np.bincount(index))
    assert difference is not None
    # The finding gives the whole difference, whatever part of it a tie margin keeps from the test.
    gains = np.bincount(index, pairs["difference"].to_numpy() * (-1 if lower_is_better else 1))
    whole = mean(gains, np.bincount(index), limits=(-1, 1) if scores.is_rate else None)
    return ScoreSummary(
        **dict(summary)
        | {"measures": summary.measures | {"score": scores.model_copy(update={"gain": whole})}},
        baseline_mean=scores.baseline,
        candidate_mean=scores.candidate,
        mean_difference=difference,
    )


def rows_digest(items: pl.DataFrame) -> str:
    """A hash of every value that was read. The order of the rows and the way of saving count for nothing."""
    return _hash(_ordered(items, items.columns))


def shared_labels(design: pl.DataFrame, replay: pl.DataFrame) -> dict[str, pl.Series]:
    """The replay's ids and clusters that the design table holds too, once for each of their rows."""
    keys = {"id": pl.col("id"), "cluster": plainly(pl.col("cluster"))}
    shared = {
        name: replay.filter(key.is_in(design.select(key).to_series().implode()))[name]
        for name, key in keys.items()
        if name in design.columns and name in replay.columns
    }
    return {name: labels for name, labels in shared.items() if len(labels)}


def _cluster(pairs: pl.DataFrame) -> pl.Expr:
    if label := next((name for name in ("cluster", "id") if name in pairs.columns), None):
        return pl.col(label).alias("cluster")
    return pl.format("row {}", "row").alias("cluster")


def _ordered(pairs: pl.DataFrame, read: Collection[str]) -> pl.DataFrame:
    labels = [name for name in ("cluster", "id") if name in pairs.columns]
    figures = [] if "id" in labels else sorted(set(read) - set(labels))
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
