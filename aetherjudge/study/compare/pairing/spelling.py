"""One cluster that was typed in several ways is one cluster."""

import polars as pl

from aetherjudge.io.tables.names import plainly

_MOST_TOLD = 3
_LONGEST_NAME = 60


def cluster_key(cluster: pl.Expr) -> pl.Expr:
    """The same for clusters that differ only in letter case, spacing or final punctuation."""
    return plainly(cluster)


def respellings(names: pl.Series) -> pl.DataFrame:
    """Each `name` that gives way to another, and that `usual` one: the commonest, and then the first."""
    counts = names.alias("name").value_counts().with_columns(key=cluster_key(pl.col("name")))
    usual = pl.col("name").sort_by("count", "name", descending=[True, False]).first().over("key")
    return (
        counts.filter(pl.col("key").is_duplicated())
        .select("name", usual=usual)
        .filter(pl.col("name") != pl.col("usual"))
        .sort("usual", "name")
    )


def respelt(names: pl.Series, changes: pl.DataFrame) -> pl.Series:
    return names.replace(changes["name"], changes["usual"]) if changes.height else names


def told(changes: pl.DataFrame) -> str:
    shown = [
        f"{name[:_LONGEST_NAME]!r} as {usual[:_LONGEST_NAME]!r}"
        for name, usual in changes.head(_MOST_TOLD).iter_rows()
    ]
    more = f" and {changes.height - len(shown):,} more" if changes.height > len(shown) else ""
    return (
        "Clusters that differ only in letter case, spacing or final punctuation count as one cluster: "
        f"{', '.join(shown)}{more}. If they are not one, give them other names."
    )
