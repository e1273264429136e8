"""Phrases that put a bench's figures into the findings of gates."""

from aetherjudge.judge.evidence import Run, Signal, Terms, UnitCost
from aetherjudge.stats.exact import P_FLOOR, format_p
from aetherjudge.stats.power import clusters_needed


def opening(text: str) -> str:
    """Capitalise the first letter only. The rest may be a file's name, whose case must stay."""
    return text[:1].upper() + text[1:]


def p_is(p_value: float) -> str:
    return f"p {'' if p_value <= P_FLOOR else '= '}{format_p(p_value)}"


def tested(signal: Signal) -> str:
    """The sign flips' p-value and, where allowing for skew makes it larger, the one that gates."""
    flips, gate = format_p(signal.flip_p), format_p(signal.gate_p)
    return f"cluster {p_is(signal.flip_p)}" + ("" if flips == gate else f", or {gate} allowing for skew")


def named(measure: str, terms: Terms) -> str:
    built_in = {"defeats_saved": f"{terms.defeat}s", "strict_wins": "wins", "score": terms.score}
    return built_in.get(measure, measure.replace("_", " "))


def lead(measure: str, total: float, terms: Terms) -> str:
    if measure == "defeats_saved":
        return defeats_saved(total, terms)
    if measure == "strict_wins":
        return net_wins(total, terms)
    if terms.in_points(measure):
        return net_points(terms.scale(measure) * total)
    if not total:
        return f"the candidate is level with the baseline in {named(measure, terms)}"
    way, size = (
        "better" if total > 0 else "worse",
        f"{abs(total):{',.0f' if 1e4 <= abs(total) < 1e15 else '.4g'}}",
    )
    return f"the candidate is {way} in {named(measure, terms)}, by a total of {size}"


def defeats_saved(total: float, terms: Terms) -> str:
    if not total:
        return f"the candidate had as many {terms.defeat}s as the baseline"
    way = "fewer" if total > 0 else "more"
    return f"the candidate had {abs(total):,.0f} {way} {terms.defeat}{_plural(total)} than the baseline"


def net_wins(total: float, terms: Terms) -> str:
    if not total:
        return f"the candidate won as many pairs as it lost{terms.counting}"
    most, least = ("won", "lost") if total > 0 else ("lost", "won")
    return f"the candidate {most} {abs(total):,.0f} more pair{_plural(total)} than it {least}{terms.counting}"


def net_points(total: float) -> str:
    if not total:
        return "the candidate took as many points as the baseline"
    way = "more" if total > 0 else "fewer"
    return f"the candidate took {abs(total):,.0f} {way} point{_plural(total)} than the baseline"


def one(noun: str) -> str:
    return f"{'an' if noun.startswith(tuple('aeiou')) else 'a'} {noun}"


def result(run: Run, terms: Terms) -> str:
    difference = lead(run.signal.measure, run.signal.total, terms)
    return f"{opening(run.where)}, {difference}, in {run.clusters:,} {terms.cluster}{_plural(run.clusters)}."


def to_settle(signal: Signal, alpha: float, terms: Terms) -> str:
    if (needed := clusters_needed(signal.totals, alpha)) is None:
        return f"At this rate, no number of {terms.cluster}s would settle it for the candidate."
    # The estimate is for the sign flips, and allowing for skew can only raise it.
    more = " or more" * (signal.gate_p > signal.flip_p)
    return (
        f"At this rate, about {max(needed, signal.totals.size + 1):,} {terms.cluster}s{more} would settle it."
    )


def costing(cost: UnitCost) -> str:
    return f"{cost.ratio:.2f}× (95% interval {cost.low:.2f} to {cost.high:.2f}) the baseline's {cost.unit}"


def _plural(total: float) -> str:
    return "" if abs(total) == 1 else "s"
