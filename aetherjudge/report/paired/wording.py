"""A bench's figures as they are written."""

from aetherjudge.bench.results import Tally
from aetherjudge.report.markup import NOT_APPLICABLE, signed
from aetherjudge.report.paired.results import Bench
from aetherjudge.stats.exact import format_p
from aetherjudge.stats.intervals import Estimate


def tally(pairs: Tally | None) -> str:
    return NOT_APPLICABLE if pairs is None else f"{pairs.wins}–{pairs.losses}–{pairs.ties}"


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


def headline(bench: Bench) -> str:
    return (
        f"{bench.cell}, {bench.place}: STRICT {tally(bench.strict)}, defeats {signed(bench.defeats_delta)}, "
        f"cluster p {format_p(bench.clusters.p_value)}, cost {ratio(bench.cost.interval)}"
    )


def words(name: str) -> str:
    """A chain step's or a fact's name, such as `enemy_hp`, in running text."""
    return " ".join("HP" if word == "hp" else word for word in name.split("_"))
