"""The ways in which a number is written in a cell."""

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
_EITHER_WAY = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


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
        first, second = (self._point, self._comma) if mark == "." else (self._comma, self._point)
        return first.fill_null(second)


def states_a_number(cells: pl.Series) -> pl.Series:
    """False for a blank, or for a word such as NA or timeout. True for a slip such as 1.2.3."""
    return cells.str.contains(rf"\d|(?i)^[$€£\s]*(?:{'|'.join(_WORDS)})$")


def _reading(mark: str, other: str) -> pl.Expr:
    text, group = pl.col("text"), rf"[{other}\s'’]"
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}})"
    digits = text.str.replace_all(group, "").str.replace(mark, ".", literal=True)
    # An exponent moves the point exactly, where a division by 100 would round.
    scaled = pl.when("percent").then(digits + "e-2").otherwise(digits)
    fits = text.str.contains(rf"^[-+]?{whole}(?:[{mark}]\d*)?(?:e[-+]?\d+)?$")
    return pl.when(fits).then(scaled.cast(pl.Float64, strict=False))
