"""The frame of pairs: one row for each snapshot and seed. `COLUMNS` says what it holds."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.trial import Trial
from aetherjudge.core.corpus.model import Snapshot
from aetherjudge.core.measures import Measures
from aetherjudge.stats.rounding import differences

_PAIR: dict[str, tuple[Any, str]] = {
    "snapshot": (pl.String, "The snapshot's id."),
    "cluster": (pl.String, "The combat that it comes from."),
    "repeat": (pl.Int64, "Which of the snapshot's seeds this is, from 0."),
    "world": (pl.String, "`exact` or `sampled`."),
    "world_seed": (pl.Int64, "The luck that both engines met."),
    "reused": (pl.Boolean, "Whether the pair came from the store, and was not played in this run."),
    "raw": (pl.Int64, "1 if the candidate won on the whole chain, -1 if it lost, 0 for a tie."),
    "strict": (pl.Int64, "As `raw`, but 0 where only the last of several steps decided."),
    "decided_by": (pl.String, "The chain step that decided, or `failure`; null for a tie."),
    "trigger": (pl.Boolean, "Whether the first decisions differ. True where an engine failed."),
}
_SIDE: dict[str, tuple[Any, str]] = {
    "outcome": (
        pl.String,
        "`victory`, `draw`, `timeout`, `defeat` or `finished`; null if the engine failed.",
    ),
    "defeated": (pl.Boolean, "True for a timeout, a defeat or a failure."),
    "chain": (pl.List(pl.Float64), "One figure for each chain step; greater is better."),
    "decisions": (pl.Int64, "How many times the engine was asked."),
    "steps": (pl.Int64, "Simulator steps; null if the engine does not report them."),
    "cpu_seconds": (pl.Float64, "CPU time over all decisions, with that of child processes."),
    "wall_seconds": (pl.Float64, "Wall time over all decisions."),
    "latencies": (pl.List(pl.Float64), "CPU seconds for each decision."),
    "moves": (pl.List(pl.List(pl.String)), "The moves played, as text, decision by decision."),
    "failure": (pl.String, "The cause, such as `raised`, `changed_state` or `overran`; else null."),
    "error": (pl.String, "What went wrong, in words."),
}

COLUMNS: dict[str, str] = {
    **{name: meaning for name, (_, meaning) in _PAIR.items()},
    **{f"{side}_{name}": meaning for side in SIDES for name, (_, meaning) in _SIDE.items()},
    "SIDE_games": "In a match, `win`, `draw`, `loss` or a forfeit's cause; the game that it opened is first.",
    "SIDE_count_NAME": "The sum of one of the engine's `Decision.counts`, such as `candidate_count_reranks`.",
    "SIDE_measure_NAME": "The `score`, or a measure of the game's own. A failed trial has the bench's worst.",
    "gain_NAME": "The pair's difference in that measure, signed so that more favours the candidate.",
    "SIDE_final_NAME": "One of the game's `facts` about the last state, such as `baseline_final_round`.",
    "tag_NAME": "One of the snapshot's tags. Lists, tables and tags of mixed type are JSON text.",
}

_SCHEMA = {
    **{name: dtype for name, (dtype, _) in _PAIR.items()},
    **{f"{side}_{name}": dtype for side in SIDES for name, (dtype, _) in _SIDE.items()},
}
_PLAY = [f"{side}_{name}" for side in SIDES for name in ("outcome", "chain", "moves", "failure")]


@dataclass(frozen=True)
class Pair:
    snapshot: Snapshot
    repeat: int
    world: str
    world_seed: int
    reused: bool
    trials: Mapping[Side, Trial]


def compare(baseline: Trial, candidate: Trial, chain_steps: Sequence[str]) -> tuple[int, int, str | None]:
    """Return a pair's RAW sign, STRICT sign and deciding step.

    A failed candidate always loses, except in a match, where a failure forfeits only its game.
    """
    if (candidate.failure or baseline.failure) and not candidate.games:
        sign = -1 if candidate.failure else 1
        return sign, sign, "failure"
    for step, theirs, ours in zip(chain_steps, baseline.chain, candidate.chain, strict=True):
        if ours != theirs and differences(ours, theirs):
            sign = 1 if ours > theirs else -1
            return sign, 0 if step == chain_steps[-1] and len(chain_steps) > 1 else sign, step
    return 0, 0, None


def gain(
    trials: Mapping[Side, Trial], measure: str, chain_steps: Sequence[str], measures: Measures
) -> float | None:
    """One pair's gain, or None if it has none by itself, as when a failed trial left no score."""
    baseline, candidate = trials["baseline"], trials["candidate"]
    if measure == "strict_wins":
        return compare(baseline, candidate, chain_steps)[1]
    if measure == "defeats_saved":
        return baseline.defeated - candidate.defeated
    theirs, ours = baseline.measures.get(measure), candidate.measures.get(measure)
    if theirs is None or ours is None:
        return None
    return theirs - ours if measure in measures.lower else ours - theirs


def measure_columns(
    name: str, values: Mapping[Side, pl.Series], lower_is_better: bool, tie_margin: float = 0.0
) -> list[pl.Series]:
    """Both systems' values of one measure, and the gain. A run with no value takes the worst that is seen."""
    seen = np.concatenate([each.drop_nulls().to_numpy() for each in values.values()])
    worst = (seen.max() if lower_is_better else seen.min()) if seen.size else 0.0
    theirs, ours = (values[side].fill_null(worst).to_numpy() for side in SIDES)
    gains = differences(theirs, ours) if lower_is_better else differences(ours, theirs)
    if tie_margin:
        # In binary, 0.8 - 0.7 is over 0.1 and 0.3 - 0.2 is under it. Both are on the margin.
        noise = (np.abs(ours) + np.abs(theirs) + tie_margin) * np.finfo(np.float64).eps
        gains = np.where(np.abs(gains) > tie_margin + noise, gains, 0.0)
    names = (*(f"{side}_measure_{name}" for side in SIDES), f"gain_{name}")
    return [pl.Series(*column) for column in zip(names, (theirs, ours, gains), strict=True)]


def pairs_frame(pairs: Sequence[Pair], chain_steps: Sequence[str], measures: Measures) -> pl.DataFrame:
    rows = [_row(pair, chain_steps) for pair in pairs]
    columns = [_column(name, [row[name] for row in rows], dtype) for name, dtype in _SCHEMA.items()]
    for side in SIDES:
        if any(games := [pair.trials[side].games for pair in pairs]):
            columns.append(_column(f"{side}_games", games, pl.List(pl.String)))
        columns += _spread(f"{side}_count_", [pair.trials[side].counts for pair in pairs], absent=0)
        columns += _spread(f"{side}_final_", [pair.trials[side].facts for pair in pairs])
    sound = [trial for pair in pairs for trial in pair.trials.values() if not trial.failure]
    for name in ("score", *measures.higher, *measures.lower):
        if not all(name in trial.measures for trial in sound):
            continue
        values = {
            side: pl.Series([pair.trials[side].measures.get(name) for pair in pairs], dtype=pl.Float64)
            for side in SIDES
        }
        columns += measure_columns(name, values, name in measures.lower)
    return pl.DataFrame(columns + _spread("tag_", [pair.snapshot.tags for pair in pairs]))


def trials_digest(pairs: pl.DataFrame) -> str | None:
    """A hash of every move and outcome, and of no timing or cost. None for a frame without moves."""
    if not {"snapshot", "repeat", *_PLAY} <= set(pairs.columns):
        return None
    hashed = hashlib.sha256()
    # Recorded digests spell a draw as a timeout.
    spelt = pairs.with_columns(pl.col(*(f"{side}_outcome" for side in SIDES)).replace("draw", "timeout"))
    for row in spelt.select("snapshot", "repeat", *_PLAY).sort("snapshot", "repeat").iter_rows():
        hashed.update(json.dumps(row).encode())
    return hashed.hexdigest()


def _row(pair: Pair, chain_steps: Sequence[str]) -> dict[str, Any]:
    baseline, candidate = pair.trials["baseline"], pair.trials["candidate"]
    raw, strict, decided_by = compare(baseline, candidate, chain_steps)
    row: dict[str, Any] = {
        "snapshot": pair.snapshot.id,
        "cluster": pair.snapshot.combat,
        "repeat": pair.repeat,
        "world": pair.world,
        "world_seed": pair.world_seed,
        "reused": pair.reused,
        "raw": raw,
        "strict": strict,
        "decided_by": decided_by,
        "trigger": decided_by == "failure" or baseline.opening != candidate.opening,
    }
    for side, trial in pair.trials.items():
        figures = vars(trial) | {
            "defeated": trial.defeated,
            # Adding zero turns -0.0, which a negated chain figure can be, into 0.0.
            "chain": [figure + 0.0 for figure in trial.chain],
            "decisions": None if trial.failure else len(trial.latencies if trial.games else trial.moves),
            "cpu_seconds": None if trial.failure else float(sum(trial.latencies)),
        }
        row.update({f"{side}_{name}": figures[name] for name in _SIDE})
    return row


def _column(name: str, values: list[Any], dtype: Any) -> pl.Series:
    if not isinstance(dtype, pl.List):
        return pl.Series(name, values, dtype)
    # Polars would make a series of each inner list, at several times the memory.
    layout = pl.Series(dtype=dtype).to_arrow().type
    return pl.Series(name, pa.array(values, layout, memory_pool=pa.system_memory_pool()), dtype)


def _spread(prefix: str, mappings: Sequence[Mapping[str, Any]], absent: int | None = None) -> list[pl.Series]:
    names = sorted({name for mapping in mappings for name in mapping})
    return [_series(prefix + name, (mapping.get(name, absent) for mapping in mappings)) for name in names]


def _series(name: str, cells: Iterable[Any]) -> pl.Series:
    values = list(cells)
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({str}, {bool}) or kinds <= {int, float}:
        return pl.Series(name, values, strict=False)
    return pl.Series(name, [None if value is None else json.dumps(value) for value in values], pl.String)
