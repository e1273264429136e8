"""Figures and stock phrases as every report writes them."""

from aetherjudge.bench.results import Clusters, Cost, Means, Summary, Tally
from aetherjudge.judge.evidence import Terms
from aetherjudge.report.markup import NOT_APPLICABLE
from aetherjudge.stats.exact import format_p, sign_test
from aetherjudge.stats.intervals import Estimate

_USUAL = Terms()
_UNITS = {"cpu": "CPU time", "wall": "wall time", "given": "cost"}


def gain_in(measure: str) -> str:
    """What a cluster's total adds up."""
    return _USUAL.gain(measure)


def cost_unit(unit: str, terms: Terms = _USUAL) -> str:
    return terms.steps if unit == "steps" else _UNITS.get(unit) or words(unit)


def cluster_p(clusters: Clusters, rule: str = "standard") -> str:
    """The p-value that gates under this rule or, where the candidate is behind, that of its loss."""
    skewed = clusters.reverse_gate_p_value if clusters.total < 0 else clusters.gate_p_value
    flips = clusters.reverse_p_value if clusters.total < 0 else clusters.p_value
    # The first release stored no other test than the sign flips.
    p_value = flips if rule == "paper" or skewed is None else skewed
    return format_p(p_value) + " for a loss" * (clusters.total < 0)


def pair_p(bench: Summary) -> str:
    """The sign test on RAW, for whichever system is ahead."""
    won, lost = bench.raw.wins, bench.raw.losses
    return f"{format_p(sign_test(lost, won))} for a loss" if lost > won else format_p(bench.p_value)


def figure(value: float, sign: str = "", digits: int = 3) -> str:
    """To so many significant digits, but with no exponent for a large number."""
    form = ",.0f" if 10**digits <= abs(value) + 0.5 < 1e15 else f".{digits}g"
    return f"{value + 0.0:{sign}{form}}".replace("-", "−") if value else "0"


def both_means(means: Means) -> tuple[str, str]:
    """The baseline's and the candidate's, with enough digits to tell them apart."""
    scale, unit = (100, "%") if means.is_rate else (1, "")
    for digits in range(3 if means.is_rate else 4, 13):
        theirs, ours = (
            figure(scale * each, digits=digits) + unit for each in (means.baseline, means.candidate)
        )
        if theirs != ours or not means.gain.value:
            break
    return theirs, ours


def tally(pairs: Tally | None) -> str:
    return NOT_APPLICABLE if pairs is None else f"{pairs.wins}–{pairs.losses}–{pairs.ties}"


def tallies(bench: Summary, terms: Terms) -> dict[str, Tally]:
    """The pairs won, lost and tied, in each way of counting that the game tells apart."""
    return {"RAW": bench.raw, "STRICT": bench.strict} if terms.strict else {"Pairs won–lost–tied": bench.raw}


def cost_units(cost: Cost, terms: Terms) -> list[str]:
    """Those worth a row. A policy or a program seldom has steps to count."""
    return ["steps"] * bool(terms.play == "trials" or cost.total.steps) + ["cpu"]


def defeats(bench: Summary) -> str:
    """The baseline's, then the candidate's."""
    return f"{bench.defeats.baseline:,} → {bench.defeats.candidate:,}" if bench.defeats else NOT_APPLICABLE


def estimate(found: Estimate | None, form: str, unit: str = "") -> str:
    """The figure, then its 95% interval in brackets."""
    if found is None:
        return NOT_APPLICABLE
    ends = "" if found.low is None else f" [{found.low:{form}}, {found.high:{form}}]"
    return f"{found.value:{form}}{unit}{ends}".replace("-", "−")


def ratio(found: Estimate | None) -> str:
    return estimate(found, ".2f", "×")


def cpu_is_dearer(cost: Cost) -> bool:
    """Whether steps gate, and flatter an engine whose steps are slow."""
    steps, cpu = cost.ratios.steps, cost.ratios.cpu
    return bool(cost.unit == "steps" and steps and cpu and (cpu.low or 0) > (steps.high or steps.value))


def gating_cost(cost: Cost) -> str:
    """The ratio that gates, with its unit where that is not the usual one."""
    usual = cost.unit in (None, "steps", "given")
    return ratio(cost.interval) + ("" if usual else f" in {cost_unit(cost.unit or '')}")


def rate(found: Estimate | None) -> str:
    return estimate(found, ".0%")


def percent(found: Estimate | None) -> str:
    """A rate to a tenth of a point."""
    return estimate(found, ".1%")


def words(name: str) -> str:
    """A chain step's or a fact's name, such as `enemy_hp`, in running text."""
    return _USUAL.name(name)
