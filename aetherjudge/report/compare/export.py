"""A frame as CSV that is safe to open in a spreadsheet."""

import polars as pl

_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"


def as_csv(frame: pl.DataFrame) -> bytes:
    """An apostrophe keeps a name from running as a formula, and the mark says that the file is UTF-8."""
    guarded = frame.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
    # Quotes round all text keep a name in one cell, even where a spreadsheet splits at semicolons.
    return guarded.write_csv(quote_style="non_numeric").encode("utf-8-sig")
