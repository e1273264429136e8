"""From a frame of pairs to its summary. Nothing is played here, so made-up frames do as well as real ones."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from aetherjudge.bench.cost import cost_of
from aetherjudge.bench.match_summary import POINTS, games_of, match_of
from aetherjudge.bench.pairs import trials_digest
from aetherjudge.bench.plan import SIDES, BenchPlan, Side
from aetherjudge.bench.results import (
    Clusters,
    Defeats,
    Failures,
    Latency,
    Match,
    Means,
    PairCounts,
    Rates,
    Summary,
    Tally,
)
from aetherjudge.bench.totals import ByCluster, Column, histogram, plain
from aetherjudge.core.measures import BUILT_IN, CostBasis
from aetherjudge.stats.exact import P_FLOOR, cluster_test, sign_test
from aetherjudge.stats.intervals import TAILS, Estimate, Tails, mean
from aetherjudge.stats.means import hall_bound, hall_test


def summarize(
    pairs: pl.DataFrame,
    measure: str = "strict_wins",
    cost_basis: CostBasis = "total",
    *,
    lower_is_better: Collection[str] = (),
    cost_unit: str | None = None,
    cost_gate: float = BenchPlan.cost_gate,
    planned: int | None = None,
    fingerprints: Mapping[str, str] | None = None,
    tails: Tails = TAILS,
) -> Summary:
    """Summarise pairs. Only `cluster` and `raw` are required; figures that need an absent column are None.

    `lower_is_better` names the measures of which less is better.
    `planned` is the number of pairs that there should be: with fewer, the summary is flagged as timed out.
    `tails` are those of every interval.
    """
    table = ByCluster(pairs, tails)
    raw = table.signs("raw")
    strict = table.strict()
    trigger = table.flags("trigger") if table.has("trigger") else None
    defeats = _defeats(table)
    measures = {name: _means(table, name, name in lower_is_better) for name in table.measures if pairs.height}
    tally = _tally(raw)
    p_value = sign_test(tally.wins, tally.losses)
    reused = int(table.flags("reused").sum()) if table.has("reused") else 0
    planned = pairs.height if planned is None else planned
    return Summary(
        raw=tally,
        strict=_tally(strict),
        trigger=None if trigger is None else _tally(raw[trigger]),
        trigger_strict=None if trigger is None else _tally(strict[trigger]),
        defeats_delta=None if defeats is None else defeats.candidate - defeats.baseline,
        p_value=p_value,
        p_is_bound=p_value <= P_FLOOR,
        clusters=_clusters(table, measure, measures[measure].gain if measure in measures else None),
        measures=measures,
        cost=cost_of(table, cost_basis, cost_unit, cost_gate),
        trials_digest=trials_digest(pairs),
        rates=Rates(
            raw=table.win_rate(raw),
            strict=table.win_rate(strict),
            trigger=None if trigger is None else table.win_rate(raw * trigger),
            triggered=None if trigger is None else table.share(trigger),
        ),
        defeats=defeats,
        decided_by=_decided_by(table, raw),
        latency={side: _latency(table, side) for side in SIDES},
        counts={side: _counts(pairs, side) for side in SIDES},
        failures=Failures(baseline=_failures(table, "baseline"), candidate=_failures(table, "candidate")),
        pairs=PairCounts(planned=planned, finished=pairs.height, played=pairs.height - reused, reused=reused),
        match=_match(table),
        timed_out=pairs.height < planned,
        fingerprints=dict(fingerprints or {}),
    )


def _tally(signs: Column) -> Tally:
    losses, ties, wins = np.bincount(signs + 1, minlength=3).tolist()
    return Tally(wins=wins, losses=losses, ties=ties)


def _defeats(table: ByCluster) -> Defeats | None:
    if "defeats_saved" not in table.measures:
        return None
    baseline, candidate = table.flags("baseline_defeated"), table.flags("candidate_defeated")
    return Defeats(
        baseline=int(baseline.sum()),
        candidate=int(candidate.sum()),
        saved=int((baseline & ~candidate).sum()),
        caused=int((candidate & ~baseline).sum()),
        baseline_rate=table.share(baseline),
        candidate_rate=table.share(candidate),
    )


def _match(table: ByCluster) -> Match | None:
    if not (table.has("candidate_games") and table.frame.height):
        return None
    results = {side: table.frame[f"{side}_games"].explode() for side in SIDES}
    forfeits = {
        side: dict(sorted(Counter(each.filter(~each.is_in([*POINTS, "loss"]))).items()))
        for side, each in results.items()
    }
    return match_of(games_of(table.frame), table.tails).model_copy(update={"forfeits": Failures(**forfeits)})


def _means(table: ByCluster, measure: str, lower_is_better: bool) -> Means:
    theirs, ours = (table.values(measure, side) for side in SIDES)
    # A game's own measure may be a count that happened to stay under 2.
    is_rate = measure in BUILT_IN and all(((each == 0) | (each == 1)).all() for each in (theirs, ours))
    gain = mean(table.gains(measure), table.sizes, limits=(-1, 1) if is_rate else None, tails=table.tails)
    assert gain is not None
    return Means(
        baseline=theirs.mean(),
        candidate=ours.mean(),
        lower_is_better=lower_is_better or measure == "defeats_saved",
        is_rate=is_rate,
        gain=gain,
    )


def _clusters(table: ByCluster, measure: str, gain: Estimate | None) -> Clusters:
    totals = table.gains(measure)
    p_value, reverse_p_value = cluster_test(totals), cluster_test(totals, reverse=True)
    return Clusters(
        count=totals.size,
        p_value=p_value,
        reverse_p_value=reverse_p_value,
        gate_p_value=max(p_value, hall_test(totals)),
        reverse_gate_p_value=max(reverse_p_value, hall_test(-totals)),
        p_is_bound=p_value <= P_FLOOR,
        measure=measure,
        total=plain(totals.sum()),
        better=int((totals > 0).sum()),
        worse=int((totals < 0).sum()),
        mean_difference=gain,
        lower_bound=hall_bound(totals, table.sizes, table.tails[1]),
        mean_of_means=(totals / table.sizes).mean() if totals.size else None,
        histogram=histogram(totals),
    )


def _decided_by(table: ByCluster, raw: Column) -> dict[str, Tally]:
    if not table.has("decided_by"):
        return {}
    steps = table.frame["decided_by"]
    return {s: _tally(raw[steps.eq_missing(s).to_numpy()]) for s in steps.drop_nulls().unique().sort()}


def _latency(table: ByCluster, side: Side) -> Latency | None:
    if not table.has(f"{side}_latencies"):
        return None
    ms = table.frame[f"{side}_latencies"].explode().drop_nulls().to_numpy() * 1000
    if not ms.size:
        return None
    return Latency(decisions=ms.size, mean_ms=ms.mean(), p95_ms=np.percentile(ms, 95), max_ms=ms.max())


def _counts(pairs: pl.DataFrame, side: Side) -> dict[str, float]:
    prefix = f"{side}_count_"
    return {
        n.removeprefix(prefix): plain(float(pairs[n].sum())) for n in pairs.columns if n.startswith(prefix)
    }


def _failures(table: ByCluster, side: Side) -> dict[str, int]:
    causes = table.frame[f"{side}_failure"].drop_nulls() if table.has(f"{side}_failure") else ()
    return dict(sorted(Counter(causes).items()))
