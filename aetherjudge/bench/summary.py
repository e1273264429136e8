"""From a frame of pairs to its summary. Nothing is played here, so made-up frames do as well as real ones."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aetherjudge.bench.pairs import trials_digest
from aetherjudge.bench.plan import SIDES, CostBasis, Measure, Side
from aetherjudge.bench.results import (
    Clusters,
    Cost,
    CostRatios,
    Defeats,
    Failures,
    Latency,
    PairCounts,
    Rates,
    Summary,
    Tally,
)
from aetherjudge.errors import InputError
from aetherjudge.stats.exact import P_FLOOR, cluster_test, sign_test
from aetherjudge.stats.intervals import Estimate, cost_ratio, mean, rate

Column = NDArray[Any]

_MOST_NAMED_ROWS = 10
_HIDDEN_WORK = 2.0
"""CPU time gates when its ratio is clearly over this many times the ratio of steps."""


def summarize(
    pairs: pl.DataFrame,
    measure: Measure = "strict_wins",
    cost_basis: CostBasis = "total",
    *,
    planned: int | None = None,
    fingerprints: Mapping[str, str] | None = None,
) -> Summary:
    """Only the columns `cluster` and `raw` are required; figures that need an absent column are None.

    `planned` is the number of pairs that there should be: with fewer, the summary is flagged as timed out.
    """
    table = _Table(pairs)
    raw = table.signs("raw")
    strict = table.signs("strict") if table.has("strict") else raw
    trigger = table.flags("trigger") if table.has("trigger") else None
    defeats, saved = _defeats(table)
    measured = strict if measure == "strict_wins" else saved
    if measured is None:
        raise InputError("defeats_saved needs the columns baseline_defeated and candidate_defeated; add them")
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
        clusters=_clusters(table, measured, measure),
        cost=_cost(table, cost_basis),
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
        timed_out=pairs.height < planned,
        fingerprints=dict(fingerprints or {}),
    )


class _Table:
    """The frame's columns as checked arrays, and their totals by cluster."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.frame = frame
        self._names = set(frame.columns)
        labels = self._filled("cluster").cast(pl.String)
        _refuse((labels.str.strip_chars() == "").to_numpy(), "cluster", "is blank", "name each row's cluster")
        self._index = labels.rank("dense").to_numpy().astype(np.intp) - 1
        self.sizes = np.bincount(self._index)

    def has(self, *names: str) -> bool:
        return self._names.issuperset(names)

    def signs(self, name: str) -> Column:
        values = self._filled(name).to_numpy()
        _refuse((values != 0) & (abs(values) != 1), name, "is not 1, 0 or -1", "give the result's sign")
        return values.astype(np.int64)

    def flags(self, name: str) -> Column:
        return self._filled(name).to_numpy().astype(np.bool_)

    def totals(self, values: Column) -> Column:
        return np.bincount(self._index, values, self.sizes.size)

    def share(self, flags: Column) -> Estimate | None:
        return rate(self.totals(flags), self.sizes)

    def win_rate(self, signs: Column) -> Estimate | None:
        return rate(self.totals(signs > 0), self.totals(signs != 0))

    def costs(self, name: str) -> tuple[Column, Column] | None:
        """The candidate's and the baseline's totals, or None unless both are known for every sound pair."""
        names = f"candidate_{name}", f"baseline_{name}"
        if not self.has(*names):
            return None
        # A trial that broke off would look cheap.
        failed = np.zeros(self.frame.height, dtype=np.bool_)
        for column in self._names & {f"{side}_failure" for side in SIDES}:
            failed |= self.frame[column].is_not_null().to_numpy()
        totals = []
        for column in names:
            series = self.frame[column].cast(pl.Float64)
            if series.null_count() and (series.is_null().to_numpy() & ~failed).any():
                return None
            values = np.where(failed, 0.0, series.to_numpy())
            _refuse(~np.isfinite(values) | (values < 0), column, "is not a cost", "give a number from 0 up")
            totals.append(self.totals(values))
        return totals[0], totals[1]

    def _filled(self, name: str) -> pl.Series:
        if not self.has(name):
            raise InputError(f"pairs: there is no column {name!r}; add it")
        series = self.frame[name]
        if series.null_count():
            _refuse(series.is_null().to_numpy(), name, "is blank", "fill it in")
        return series


def _refuse(bad: Column, column: str, fault: str, remedy: str) -> None:
    if bad.any():
        rows = np.flatnonzero(bad) + 1
        more = f" and {rows.size - _MOST_NAMED_ROWS} more" if rows.size > _MOST_NAMED_ROWS else ""
        named = ", ".join(map(str, rows[:_MOST_NAMED_ROWS]))
        raise InputError(f"pairs: {column} {fault} in rows {named}{more}; {remedy}")


def _tally(signs: Column) -> Tally:
    losses, ties, wins = np.bincount(signs + 1, minlength=3).tolist()
    return Tally(wins=wins, losses=losses, ties=ties)


def _defeats(table: _Table) -> tuple[Defeats | None, Column | None]:
    if not table.has("baseline_defeated", "candidate_defeated"):
        return None, None
    baseline, candidate = table.flags("baseline_defeated"), table.flags("candidate_defeated")
    saved = baseline.astype(np.int64) - candidate
    defeats = Defeats(
        baseline=int(baseline.sum()),
        candidate=int(candidate.sum()),
        saved=int((saved > 0).sum()),
        caused=int((saved < 0).sum()),
        baseline_rate=table.share(baseline),
        candidate_rate=table.share(candidate),
    )
    return defeats, saved


def _clusters(table: _Table, measured: Column, measure: Measure) -> Clusters:
    totals = table.totals(measured).astype(np.int64)
    p_value = cluster_test(totals)
    return Clusters(
        count=totals.size,
        p_value=p_value,
        reverse_p_value=cluster_test(totals, reverse=True),
        p_is_bound=p_value <= P_FLOOR,
        measure=measure,
        total=int(totals.sum()),
        better=int((totals > 0).sum()),
        worse=int((totals < 0).sum()),
        mean_difference=mean(totals, table.sizes, limits=(-1, 1)),
        histogram=sorted(Counter(totals.tolist()).items()),
    )


def _cost(table: _Table, basis: CostBasis) -> Cost:
    steps, cpu, decisions = (table.costs(name) for name in ("steps", "cpu_seconds", "decisions"))
    total = _ratios(steps, cpu, None)
    per_decision = _ratios(steps, cpu, decisions) if decisions else _ratios(None, None, None)
    chosen = total if basis == "total" else per_decision
    given = table.costs("cost")
    gating = cost_ratio(*given) if given else chosen.gating
    return Cost(
        ratio=gating.value if gating else None,
        cpu_ratio=chosen.cpu.value if chosen.cpu else None,
        steps_ratio=chosen.steps.value if chosen.steps else None,
        interval=gating,
        unit="given" if given else chosen.gating_unit,
        basis=basis,
        total=total,
        per_decision=per_decision,
    )


def _ratios(
    steps: tuple[Column, Column] | None, cpu: tuple[Column, Column] | None, per: tuple[Column, Column] | None
) -> CostRatios:
    by_steps = cost_ratio(*steps, per) if steps else None
    by_cpu = cost_ratio(*cpu, per) if cpu else None
    unit: Literal["steps", "cpu"] | None
    if by_steps is None:
        unit = "cpu" if by_cpu else None
    elif by_cpu and by_cpu.low is not None and by_cpu.low > _HIDDEN_WORK * by_steps.value:
        unit = "cpu"
    else:
        unit = "steps"
    return CostRatios(steps=by_steps, cpu=by_cpu, gating_unit=unit)


def _decided_by(table: _Table, raw: Column) -> dict[str, Tally]:
    if not table.has("decided_by"):
        return {}
    steps = table.frame["decided_by"]
    return {s: _tally(raw[steps.eq_missing(s).to_numpy()]) for s in steps.drop_nulls().unique().sort()}


def _latency(table: _Table, side: Side) -> Latency | None:
    if not table.has(f"{side}_latencies"):
        return None
    ms = table.frame[f"{side}_latencies"].explode().drop_nulls().to_numpy() * 1000
    if not ms.size:
        return None
    return Latency(decisions=ms.size, mean_ms=ms.mean(), p95_ms=np.percentile(ms, 95), max_ms=ms.max())


def _counts(pairs: pl.DataFrame, side: Side) -> dict[str, int]:
    prefix = f"{side}_count_"
    return {n.removeprefix(prefix): int(pairs[n].sum()) for n in pairs.columns if n.startswith(prefix)}


def _failures(table: _Table, side: Side) -> dict[str, int]:
    causes = table.frame[f"{side}_failure"].drop_nulls() if table.has(f"{side}_failure") else ()
    return dict(sorted(Counter(causes).items()))
