"""A fidelity study's cross-checks, before a fix and after it, with a row for every frame checked."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.fidelity.capture import Capture, read_capture
from aetherjudge.aethermancer.fidelity.crosscheck import (
    Crosscheck,
    FrameResult,
    fields_under,
    judge_frames,
    summarise,
)
from aetherjudge.aethermancer.fidelity.slice.plan import FidelityPlan
from aetherjudge.aethermancer.fidelity.slice.record import Stage
from aetherjudge.aethermancer.fidelity.standin import standin_capture
from aetherjudge.aethermancer.game import Aethermancer

CHECKS_FILE = "checks.parquet"
_NAMES = pl.List(pl.String)
_SCHEMA = pl.Schema(
    {
        "stage": pl.String(),
        "line": pl.Int64(),
        "combat": pl.String(),
        "round": pl.Int64(),
        "status": pl.String(),
        "reason": pl.String(),
        "severity": pl.String(),
        "mechanic": pl.String(),
        "used": _NAMES,
        "suspects": _NAMES,
        "differs": _NAMES,
        "fix_changes": _NAMES,
    }
)


def first_frames(plan: FidelityPlan, workspace: Path, most: int | None = None) -> Capture:
    """The plan's capture, read or played, as far as its first `most` frames."""
    if standin := plan.standin:
        game = Aethermancer(**plan.game_spec(workspace).options)
        return standin_capture(
            game, standin.seed, min(standin.rounds, most or standin.rounds), standin.traces
        )
    whole = read_capture(workspace / str(plan.capture))
    return Capture(whole.name, whole.frames[:most], whole.lines[:most])


def run_checks(
    capture: Capture, before: Aethermancer | None, after: Aethermancer
) -> tuple[dict[Stage, Crosscheck], pl.DataFrame]:
    """Each check, and the rows that docs/slice-kinds.md describes. With no `before`, there is one check."""
    games: dict[Stage, Aethermancer] = (
        {"before": before, "after": after} if before else {"as it stands": after}
    )
    results = {stage: judge_frames(capture, game, progress=True) for stage, game in games.items()}
    checks = {stage: summarise(capture, game, results[stage]) for stage, game in games.items()}
    changes = _fix_changes(capture, before, results["after"]) if before else {}
    rows = (row for stage in games for row in _rows(capture, stage, results[stage], checks[stage], changes))
    return checks, pl.DataFrame(list(rows), _SCHEMA)


def _fix_changes(
    capture: Capture, before: Aethermancer, after: Mapping[int, FrameResult]
) -> dict[int, list[str]]:
    """For each frame that the fixed rules explain, what the old rules get wrong under the same rolls."""
    simulator = Simulator("sampled", "scripted")
    return {
        index: sorted(fields_under(result.rolls, capture.frames[index], before, simulator))
        for index, result in after.items()
        if not (result.unjudged or result.severity)
    }


def _rows(
    capture: Capture,
    stage: Stage,
    results: Mapping[int, FrameResult],
    check: Crosscheck,
    changes: Mapping[int, list[str]],
) -> Iterator[dict[str, Any]]:
    drifts = {each.line: each for each in check.drifts}
    for index, result in results.items():
        frame, line = capture.frames[index], capture.lines[index]
        drift = drifts.get(line)
        judged = "drifts" if drift else "within tolerance" if result.severity else "clean"
        yield {
            "stage": stage,
            "line": line,
            "combat": frame.combat,
            "round": frame.state.round,
            "status": "not judged" if result.unjudged else judged,
            "reason": result.unjudged,
            "severity": drift and drift.severity,
            "mechanic": drift and drift.mechanic,
            "used": sorted(result.exercised),
            "suspects": sorted(result.suspects),
            "differs": sorted(result.fields),
            "fix_changes": changes.get(index),
        }
