"""Each engine's CPU time for a decision."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from aetherjudge.aethermancer.speed.results import EngineCost
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyGame


def measure_latency(
    game: AnyGame,
    engines: Mapping[str, EngineSpec],
    states: Sequence[Any],
    clock: Callable[[], float] = time.process_time,
) -> dict[str, EngineCost]:
    """The engines take turns on each state. As in a trial, each is new, and building it is not timed."""
    for spec in engines.values():
        spec.build(game).decide(states[0])
    ms: dict[str, list[float]] = {key: [] for key in engines}
    steps: dict[str, list[int | None]] = {key: [] for key in engines}
    for seed, state in enumerate(states):
        for key, spec in engines.items():
            engine = spec.build(game, seed)
            began = clock()
            decision = engine.decide(state)
            ms[key].append(1000 * (clock() - began))
            steps[key].append(decision.steps)
    return {key: _cost(ms[key], steps[key]) for key in engines}


def _cost(ms: Sequence[float], steps: Sequence[int | None]) -> EngineCost:
    return EngineCost(
        decisions=len(ms),
        mean_ms=sum(ms) / len(ms),
        p95_ms=float(np.percentile(ms, 95)),
        max_ms=max(ms),
        steps_per_decision=None if None in steps else sum(filter(None, steps)) / len(steps),
    )
