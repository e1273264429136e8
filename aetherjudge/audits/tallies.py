"""Counts of an audit's rows, for its finding."""

import polars as pl


def commonest(frame: pl.DataFrame, column: str) -> list[tuple[str, int]]:
    """Each value with its count, the commonest first. Nulls are left out."""
    counts = frame.drop_nulls(column).group_by(column).len()
    return [
        (str(value), number) for value, number in counts.sort("len", column, descending=[True, False]).rows()
    ]


def leaders(frame: pl.DataFrame, column: str, most: int = 3) -> str:
    return ", ".join(f"{value} ({number})" for value, number in commonest(frame, column)[:most]) or "none"
