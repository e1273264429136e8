"""A position's score, term by term."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.state import State
from aetherjudge.aethermancer.engines.scoring.score import Terms, score
from aetherjudge.aethermancer.engines.scoring.weights import POINT, Weights, resolve_weights
from aetherjudge.jit.kernels import entry
from aetherjudge.jit.records import dtype_of

_simulator = functools.cache(Simulator)


@entry
def score_terms(states: list[State], sims: list[Sim], weights: list[Weights], terms: list[Terms]) -> int:
    return score(states[0], sims[0], weights[0], terms[0], True)


def explain(position: Position, weights: Mapping[str, float] | None = None) -> dict[str, float]:
    """The terms in points. They add up to the score that the beam gives this position as a leaf."""
    simulator = _simulator()
    simulator.load(position)
    table: Any = np.array([tuple(resolve_weights(weights or {}).values())], dtype_of(Weights))
    terms: Any = np.zeros(1, dtype_of(Terms))
    score_terms(simulator.states, simulator.sims, table, terms)
    return {name: value / POINT for name, value in zip(terms.dtype.names, terms[0].tolist(), strict=True)}
