"""What a name says, however it is spelt."""

import re

import polars as pl


def words(name: str) -> list[str]:
    """The words of a column's name, in lower case: `doc.questionId` has doc, question and id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def plainly(text: pl.Expr) -> pl.Expr:
    """Text less its letter case, spacing and final punctuation. Signs such as C++ and C# are kept."""
    bare = (
        text.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"(\pL)-(\pL)", "${1}${2}")
        .str.replace_all(r"[\s_]+", " ")
        .str.strip_chars_end(" .,;:!?…。")
        # Only between digits does a space mean something: "1 12" is not "11 2".
        .str.replace_all(r"(\d(?: \d+)+)| ", "${1}")
    )
    return bare.replace("", None).fill_null(text)
