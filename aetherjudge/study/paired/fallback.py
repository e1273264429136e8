"""The forensic of fallback wins: pairs that tie on every step of the chain but the final score."""

import polars as pl

TOLERANCE = 0.1
"""Two endings differ visibly if a fact differs by more than this share of the larger figure."""

CLASSES = ("legitimate_tie", "comparator_gap")


def facts(pairs: pl.DataFrame) -> list[str]:
    """The names of the game's facts that both engines' endings have."""
    names = (name.removeprefix("baseline_final_") for name in pairs.columns if "baseline_final_" in name)
    return [name for name in names if f"candidate_final_{name}" in pairs.columns]


def difference(fact: str) -> pl.Expr:
    return pl.col(f"candidate_final_{fact}") - pl.col(f"baseline_final_{fact}")


def visible(fact: str) -> pl.Expr:
    larger = pl.max_horizontal(pl.col(f"candidate_final_{fact}", f"baseline_final_{fact}").abs())
    return (difference(fact).abs() > TOLERANCE * larger).fill_null(False)


def fallback_wins(pairs: pl.DataFrame) -> pl.DataFrame:
    """Those pairs, with a column `class`. It is null for a game that gives no facts to classify by."""
    wins = pairs.filter(raw=1, strict=0)
    if not (names := facts(pairs)):
        return wins.with_columns(pl.lit(None, pl.String).alias("class"))
    gap = pl.any_horizontal(*map(visible, names))
    tie_class, gap_class = map(pl.lit, CLASSES)
    return wins.with_columns(pl.when(gap).then(gap_class).otherwise(tie_class).alias("class"))


def class_counts(pairs: pl.DataFrame) -> dict[str, int] | None:
    if not facts(pairs):
        return None
    classes = fallback_wins(pairs)["class"]
    return {name: int((classes == name).sum()) for name in CLASSES}
