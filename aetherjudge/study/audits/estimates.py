"""Rates, means and ratios of an audit's rows, with 95% intervals by its `combat` column."""

import math
from dataclasses import asdict, dataclass

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.stats import intervals
from aetherjudge.stats.intervals import Estimate


@dataclass(frozen=True)
class RowEstimate(Estimate):
    """An estimate for a notebook. With no rows its value is NaN, and it prints as "n/a"."""

    rows: int = 0
    hits: int | None = None
    """Of a share: how many of the rows meet its condition."""

    @property
    def reach(self) -> float:
        """Half its interval's width. Infinite if it has none, as when all clusters agree."""
        return math.inf if self.low is None or self.high is None else (self.high - self.low) / 2

    def __format__(self, form: str) -> str:
        """`f"{share:.1%}"` gives "7.5% [1.2%, 22.0%]"."""
        return in_words(None if math.isnan(self.value) else self, form or ".3g")

    def is_above(self, reference: float) -> bool:
        """Whether its whole interval is.

        Args:
            reference: What it is set against.
        """
        return self.low is not None and self.low > reference

    def is_below(self, reference: float) -> bool:
        """Whether its whole interval is.

        Args:
            reference: What it is set against.
        """
        return self.high is not None and self.high < reference


def estimate(frame: pl.DataFrame, value: pl.Expr | str, by: str = "combat") -> RowEstimate:
    """The share of rows that meet a condition, or the mean of a number, with a 95% interval by cluster.

    Args:
        frame: Rows, such as an audit's or a bench's pairs.
        value: A column's name, or a polars expression. Rows where it is null are left out.
        by: The column that names each row's cluster, which is one unit of evidence. In pairs it is `cluster`.
    """
    if by not in frame.columns:
        raise InputError(f"estimate: the frame has no column `{by}`; give its clusters' column as `by`")
    value = pl.col(value) if isinstance(value, str) else value
    totals, sizes = _by_combat(frame.with_columns(combat=by), value)
    is_share = frame.select(value).dtypes[0] == pl.Boolean
    found = (intervals.rate if is_share else intervals.mean)(totals, sizes) or Estimate(math.nan)
    return RowEstimate(**asdict(found), rows=sum(sizes), hits=round(sum(totals)) if is_share else None)


def rate_of(frame: pl.DataFrame, condition: pl.Expr) -> Estimate | None:
    """The share of rows that meet the condition. Rows where it is null are left out."""
    return intervals.rate(*_by_combat(frame, condition))


def mean_of(
    frame: pl.DataFrame, value: pl.Expr, limits: tuple[float, float] | None = None
) -> Estimate | None:
    return intervals.mean(*_by_combat(frame, value), limits)


def ratio_of(frame: pl.DataFrame, over: str, under: str) -> Estimate | None:
    """The sum of column `over` divided by that of `under`, without the rows where `over` is null."""
    combats = frame.drop_nulls(over).group_by("combat", maintain_order=True).agg(pl.sum(over, under))
    return intervals.cost_ratio(combats[over].to_numpy(), combats[under].to_numpy())


def in_words(estimate: Estimate | None, form: str = ".1%") -> str:
    if estimate is None:
        return "n/a"
    interval = "" if estimate.low is None else f" [{estimate.low:{form}}, {estimate.high:{form}}]"
    return f"{estimate.value:{form}}{interval}".replace("-", "−")


def share_in_words(frame: pl.DataFrame, condition: pl.Expr, rows: str) -> str:
    """Word a share of rows, as in "3 of 40 decisions, 7.5% [1.2%, 22.0%]"."""
    hits, tries = _by_combat(frame, condition)
    return f"{sum(hits):,.0f} of {sum(tries):,} {rows}, {in_words(intervals.rate(hits, tries))}"


def plainly(share: Estimate | None) -> str:
    """Word a share for a report's opening, as in "7.5% (95% interval 1.2 to 22.0)"."""
    if share is None or share.low is None or share.high is None:
        return in_words(share)
    return f"{share.value:.1%} (95% interval {100 * share.low:.1f} to {100 * share.high:.1f})".replace(
        "-", "−"
    )


def plain_share(frame: pl.DataFrame, condition: pl.Expr, rows: str) -> str:
    """Word a share of rows, as in "3 of 40 decisions (7.5%, 95% interval 1.2 to 22.0)"."""
    share = estimate(frame, condition)
    return f"{share.hits:,} of {share.rows:,} {rows} ({plainly(share).replace(' (', ', ').rstrip(')')})"


def figures_of(name: str, estimate: Estimate | None) -> dict[str, float]:
    """An estimate as entries of `Finding.figures`: `name`, `name_low` and `name_high`, where known."""
    if estimate is None:
        return {}
    named = {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return {key: value for key, value in named.items() if value is not None}


def _by_combat(frame: pl.DataFrame, value: pl.Expr) -> tuple[list[float], list[int]]:
    rows = frame.select("combat", value=value.cast(pl.Float64)).drop_nulls()
    combats = rows.group_by("combat", maintain_order=True).agg(pl.sum("value"), pl.len())
    return combats["value"].to_list(), combats["len"].to_list()


def commonest(frame: pl.DataFrame, column: str) -> list[tuple[str, int]]:
    """Each value with its count, the commonest first. Nulls are left out."""
    counts = frame.drop_nulls(column).group_by(column).len()
    return [
        (str(value), number) for value, number in counts.sort("len", column, descending=[True, False]).rows()
    ]


def leaders(frame: pl.DataFrame, column: str, most: int = 3) -> str:
    return ", ".join(f"{value} ({number})" for value, number in commonest(frame, column)[:most]) or "none"
