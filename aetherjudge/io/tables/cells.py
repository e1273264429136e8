"""What the text of a cell means: a name, however it is spelt, or a number, however it is written."""

import re

import polars as pl

_WORDS = {
    "true": "1",
    "false": "0",
    "yes": "1",
    "no": "0",
    "wahr": "1",
    "falsch": "0",
    "vrai": "1",
    "faux": "0",
}
_GRADES: tuple[tuple[dict[str, str], dict[str, str]], ...] = (
    ({"pass": "1", "passed": "1", "fail": "0", "failed": "0"}, {}),
    ({"correct": "1", "incorrect": "0"}, {}),
    # Partial and no answer. Without a C or an I beside it, P may as well be a pass.
    ({"c": "1", "i": "0"}, {"p": "0.5", "n": "0"}),
)
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def as_seen(cells: pl.Series) -> pl.Series:
    """Make texts that look the same equal, or a no-break space would split a cluster in two."""
    if cells.str.contains("[^ -~]").any():
        cells = cells.str.replace_all(r"\x1b\[[0-9;]*m|[\u200b\ufeff]", "").str.replace_all(r"\p{Zs}", " ")
        cells = cells.str.normalize("NFC")
    return cells.str.strip_chars().fill_null("")


def words(name: str) -> list[str]:
    """The words of a column's name, in lower case: `doc.questionId` has doc, question and id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def plainly(text: pl.Expr) -> pl.Expr:
    """A key that ignores letter case, spacing and final punctuation. Signs, as in C++ and C#, count."""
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


def respellings(names: pl.Series) -> pl.DataFrame:
    """Each `name` that is another spelling of a `usual` one: the commonest, or in a tie the first."""
    counts = names.alias("name").value_counts().with_columns(key=plainly(pl.col("name")))
    usual = pl.col("name").sort_by("count", "name", descending=[True, False]).first().over("key")
    return (
        counts.filter(pl.col("key").is_duplicated())
        .select("name", usual=usual)
        .filter(pl.col("name") != pl.col("usual"))
        .sort("usual", "name")
    )


def respell(names: pl.Series, changes: pl.DataFrame) -> pl.Series:
    """The names in their usual spellings. `changes` are from `respellings`."""
    return names.replace(changes["name"], changes["usual"]) if changes.height else names


class Numerals:
    """A column of text, read both with a decimal point and with a decimal comma."""

    def __init__(self, cells: pl.Series) -> None:
        text = pl.col("text")
        # Lazily, so that the two readings are made side by side.
        read = (
            pl.LazyFrame({"text": cells})
            .select(text.str.to_lowercase().replace(_WORDS).str.replace_all("−", "-", literal=True))
            .select(text.str.replace(r"^([-+]?)[$€£]\s*", "${1}"))
            .select(text.str.strip_chars_end("%$€£ \xa0\u202f"), percent=text.str.ends_with("%"))
            .select(
                "percent",
                point=_reading(".", ","),
                comma=_reading(",", "."),
                open=text.str.contains(_EITHER_WAY),
            )
            .collect()
        )
        self._point, self._comma = read["point"], read["comma"]
        self.percent, self.ambiguous = read["percent"], read["open"]
        self.unreadable = self._point.is_null() & self._comma.is_null()

    def marks(self) -> set[str]:
        """The decimal marks of the cells that can be read in only one way."""
        readings = {".": self._comma, ",": self._point}
        return {mark for mark, other in readings.items() if (other.is_null() & ~self.unreadable).any()}

    def values(self, mark: str) -> pl.Series:
        """The numbers, with `mark` as the decimal mark wherever either would do."""
        first, second = (self._point, self._comma) if mark == "." else (self._comma, self._point)
        return first.fill_null(second)


def states_a_number(cells: pl.Series) -> pl.Series:
    """False for a blank, or for a word such as NA or timeout. True for a slip such as 1.2.3."""
    return cells.str.contains(rf"\d|(?i)^[$€£\s]*(?:{'|'.join(_WORDS)})$")


def graded(cells: pl.Series) -> pl.Series:
    """Grades as figures: PASS or C is 1, and FAIL or I is 0. Among numbers, a word is no grade."""
    if not states_a_number(cells).any():
        said = cells.str.to_lowercase()
        for grades, others in _GRADES:
            if said.is_in(list(grades)).any():
                return said.replace_strict(grades | others, default=cells)
    return cells


def _reading(mark: str, other: str) -> pl.Expr:
    text, group = pl.col("text"), rf"[{other}\s'’]"
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    digits = text.str.replace_all(group, "").str.replace(mark, ".", literal=True)
    # An exponent moves the point exactly, where a division by 100 would round.
    scaled = pl.when("percent").then(digits + "e-2").otherwise(digits)
    fits = text.str.contains(rf"^[-+]?{whole}(?:[{mark}]\d*)?(?:e[-+]?\d+)?$")
    return pl.when(fits).then(scaled.cast(pl.Float64, strict=False))
