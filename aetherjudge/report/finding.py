"""The sentence that opens every result: both systems, the size of the difference, and the cost."""

import math
from collections.abc import Iterator, Mapping

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.results import Cost, Match, Means, Summary
from aetherjudge.judge.evidence import Terms
from aetherjudge.report.markup import count
from aetherjudge.report.terms import bench_terms
from aetherjudge.report.wording import both_means, cost_unit, cpu_is_dearer, figure, percent, words


def finding(summary: Summary, candidate: str, baseline: str, where: str, terms: Terms) -> str:
    """`where` opens the sentence, as in "On 50 unseen combats"."""
    if summary.timed_out or summary.clusters.measure not in summary.measures:
        return f"Time ran out before {candidate} and {baseline} had played every pair."
    told = f"{where}, {difference(summary, candidate, baseline, terms)}{_cost(summary.cost, terms)}."
    clusters, score = summary.clusters, summary.measures.get("score")
    if clusters.measure == "strict_wins" and score and score.gain.value * clusters.total < 0:
        theirs, ours = both_means(score)
        way = "points the other way" if _is_clear(score) else "does not point that way"
        told += f" Its mean {terms.score} {way}: {ours} against {theirs}."
    baseline_failed, failed = (sum(causes.values()) for _, causes in summary.failures)
    if summary.match and any(causes for _, causes in summary.match.forfeits):
        theirs, ours = (_causes(causes) for _, causes in summary.match.forfeits)
        told += f" Games forfeited: {ours} by it, and {theirs} by {baseline}."
    elif failed or baseline_failed:
        runs = summary.pairs.finished
        told += f" Failed runs: {failed:,} of its {runs:,}, and {baseline_failed:,} of {baseline}'s."
    return told


def bench_finding(bench: BenchResult, candidate: str, baseline: str) -> str:
    terms = bench_terms(bench)
    where = f"On {count(bench.summary.clusters.count, terms.cluster)}{terms.world(bench.plan.world)}"
    return finding(bench.summary, candidate, baseline, where, terms)


def difference(summary: Summary, candidate: str, baseline: str, terms: Terms) -> str:
    if summary.match:
        return f"{candidate} scores {match_score(summary.match)} against {baseline}: {elo(summary.match)}"
    measure = summary.clusters.measure
    means = summary.measures[measure]
    theirs, ours = both_means(means)
    if measure == "strict_wins":
        won, lost = summary.strict.wins, summary.strict.losses
        often = "more often than" if won > lost else "less often than" if won < lost else "as often as"
        tally = f"{count(won, 'pair')} to {lost:,} of {summary.pairs.finished:,}{terms.counting}"
        limit = "" if won == lost or _is_clear(means) else " in this sample"
        return f"{candidate} wins {often} {baseline}{limit}, {tally}: {_size(means)}"
    if measure == "defeats_saved":
        rates = f"{candidate} has a {terms.defeat} rate of {ours} against {theirs} for {baseline}"
        return f"{rates}: {_size(means)}{_relative(means, terms)}"
    name = "" if terms.name(measure) == "score" else f" in {terms.name(measure)}"
    name += " (less is better)" * means.lower_is_better
    return f"{candidate} averages {ours}{name} against {theirs} for {baseline}: {_size(means)}"


def match_score(match: Match) -> str:
    games = f"{count(match.wins, 'win')}, {match.losses:,} loss{'es' * (match.losses != 1)}"
    return f"{match.score.value:.1%} ({games}, {count(match.draws, 'draw')})"


def elo(match: Match) -> str:
    """The Elo difference, with its interval if there is one."""
    rating, *ends = ratings_of(match)
    return f"{rating} Elo" + (" (95% interval {} to {})".format(*ends) if ends else "")


def match_table(match: Match) -> dict[str, str]:
    """A match's figures by name, as the candidate fared."""
    rating, *ends = ratings_of(match)
    return {
        "Score": percent(match.score),
        "Elo": rating + (" [{}, {}]".format(*ends) if ends else ""),
        "Games won–lost–drawn": f"{match.wins:,}–{match.losses:,}–{match.draws:,}",
        "Pentanomial (0, ½, 1, 1½, 2 points)": ", ".join(map(str, match.pentanomial)),
        **{f"Forfeits by the {side}": _causes(causes) for side, causes in match.forfeits},
    }


def ratings_of(match: Match) -> list[str]:
    """The Elo difference, then the ends of its interval if it has one."""
    scores = match.score.value, match.score.low, match.score.high
    return [
        ("+∞" if score > 0.5 else "−∞") if rating is None else f"{rating:+z,.0f}".replace("-", "−")
        for rating, score in zip((match.elo, *match.elo_interval), scores, strict=True)
        if score is not None
    ]


def _causes(causes: Mapping[str, int]) -> str:
    named = ", ".join(f"{games:,} {words(cause)}" for cause, games in causes.items())
    return f"{sum(causes.values()):,} ({named})" if causes else "none"


def means_table(summary: Summary, terms: Terms) -> Iterator[tuple[str, str, str]]:
    """For every measure: its name, both systems' means, and the candidate's less the baseline's."""
    names = {
        "defeats_saved": f"{terms.defeat.capitalize()} rate",
        "strict_wins": f"Pairs won{terms.counting}",
    }
    for measure, means in summary.measures.items():
        name = (
            names.get(measure) or f"Mean {terms.name(measure)}" + " (less is better)" * means.lower_is_better
        )
        value, *ends = _in_own_units(means, -1 if means.lower_is_better else 1, "+")
        interval = " [{}, {}]".format(*ends) if ends else ""
        yield name, " → ".join(both_means(means)), f"{value}{' points' * means.is_rate}{interval}"


def weighting(summary: Summary, where: str, terms: Terms) -> str:
    """A caveat if the result would point the other way with every cluster weighing the same; else empty."""
    clusters = summary.clusters
    if (clusters.mean_of_means or 0) * clusters.total >= 0:
        return ""
    way = "behind" if clusters.total > 0 else "ahead"
    return (
        f"{where}, every pair weighs the same, so the large {terms.cluster}s count for more. If each "
        f"{terms.cluster} weighed the same, the candidate would be {way}, by "
        f"{figure(abs(clusters.mean_of_means or 0))} a pair."
    )


def _is_clear(means: Means) -> bool:
    return (means.gain.low or 0) > 0 or (means.gain.high or 0) < 0


def _size(means: Means) -> str:
    gain, unit = means.gain.value, " points" * means.is_rate
    value, *ends = _in_own_units(means, -1 if gain < 0 else 1)
    interval = " (95% interval {} to {}{})".format(*ends, "" if gain else unit) if ends else ""
    if not gain:
        return f"no difference{interval}"
    way = "more" if (gain > 0) != means.lower_is_better else "less"
    return f"{value}{unit} {way}{interval}"


def _relative(means: Means, terms: Terms) -> str:
    """The change in defeats as a share of the baseline's, since a few points can be many or few of them."""
    if not (means.baseline and means.gain.value):
        return ""
    share = figure(100 * abs(means.gain.value) / means.baseline, digits=2)
    return f", or {share}% {'fewer' if means.gain.value > 0 else 'more'} {terms.defeat}s"


def _in_own_units(means: Means, way: int, sign: str = "") -> list[str]:
    """The gain times `way`, then the ends of its interval if it has one. A rate's are percentage points."""
    scale, gain = way * (100 if means.is_rate else 1), means.gain
    ends = () if gain.low is None or gain.high is None else (scale * gain.low, scale * gain.high)
    values = [scale * gain.value, *sorted(ends)]
    if not 1e-4 < (largest := max(map(abs, values))) < 1e15:
        return [figure(each, sign) for each in values]
    places = max(int(means.is_rate), (1 if means.is_rate else 2) - math.floor(math.log10(largest)))
    return [f"{each:{sign}z,.{places}f}".replace("-", "−") for each in values]


def _cost(cost: Cost, terms: Terms) -> str:
    if cost.interval is None or cost.unit is None:
        return "; the cost is not known"
    shown = {cost.unit: cost.interval}
    if (steps := cost.ratios.measured.get("steps")) and (cpu := cost.ratios.cpu):
        shown = {"steps": steps, **shown, **({"cpu": cpu} if cpu_is_dearer(cost) else {})}
    ratios = " and ".join(
        f"{figure(ratio.value)}× the {cost_unit(unit, terms)}" for unit, ratio in shown.items()
    )
    return f", at {ratios}{' for each decision' * (cost.basis == 'per_decision')}"
