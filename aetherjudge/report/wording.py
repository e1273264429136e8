"""Figures and stock phrases as every report writes them."""

from aetherjudge.bench.plan import Measure
from aetherjudge.bench.results import Summary, Tally
from aetherjudge.report.markup import NOT_APPLICABLE
from aetherjudge.stats.intervals import Estimate

MEASURES: dict[Measure, str] = {"strict_wins": "STRICT wins", "defeats_saved": "defeats saved"}
ASSUMED_RULES = "The rules are partly assumed, so these are results about a simulator of the game."


def tally(pairs: Tally | None) -> str:
    return NOT_APPLICABLE if pairs is None else f"{pairs.wins}–{pairs.losses}–{pairs.ties}"


def defeats(bench: Summary) -> str:
    """The baseline's, then the candidate's."""
    return f"{bench.defeats.baseline:,} → {bench.defeats.candidate:,}" if bench.defeats else NOT_APPLICABLE


def estimate(figure: Estimate | None, form: str, unit: str = "") -> str:
    """The figure, then its 95% interval in brackets."""
    if figure is None:
        return NOT_APPLICABLE
    ends = "" if figure.low is None else f" [{figure.low:{form}}, {figure.high:{form}}]"
    return f"{figure.value:{form}}{unit}{ends}".replace("-", "−")


def ratio(figure: Estimate | None) -> str:
    return estimate(figure, ".2f", "×")


def rate(figure: Estimate | None) -> str:
    return estimate(figure, ".0%")


def percent(figure: Estimate | None) -> str:
    """A rate to a tenth of a point."""
    return estimate(figure, ".1%")


def words(name: str) -> str:
    """A chain step's or a fact's name, such as `enemy_hp`, in running text."""
    return " ".join("HP" if word == "hp" else word for word in name.split("_"))
