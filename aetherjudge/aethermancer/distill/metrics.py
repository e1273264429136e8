"""Measure how often a student picks the oracle's best plan. Every interval and test is by combat."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from aetherjudge.aethermancer.distill.labels import Grade
from aetherjudge.aethermancer.distill.student import FORMULATIONS, Student, fit
from aetherjudge.aethermancer.distill.table import GradedTable, Integers
from aetherjudge.io.files import digest
from aetherjudge.stats import intervals
from aetherjudge.stats.exact import cluster_test
from aetherjudge.stats.intervals import Estimate


class Metrics(BaseModel, frozen=True):
    """A pick is right if no candidate of its row ends better."""

    accuracy: Estimate
    strict_accuracy: float
    """With the final score left out of the chain."""
    gain: Estimate
    """In accuracy, over the rival: the beam, unless said otherwise."""
    p_better: float
    p_worse: float
    picks: str
    """Their digest."""


class Unseen(BaseModel, frozen=True):
    """Actor ids that the training rows do not hold."""

    ids: int
    of_ids: int
    candidates: Estimate


def metrics_of(table: GradedTable, picks: Integers, rival: Integers | None = None) -> Metrics:
    rows = np.arange(len(table))
    _, combats = np.unique(table.combats, return_inverse=True)
    grades, sizes = table.grades[rows, picks], np.bincount(combats)
    hits = np.bincount(combats, grades == Grade.BEST)
    gains = hits - np.bincount(combats, table.grades[rows, 0 if rival is None else rival] == Grade.BEST)
    accuracy, gain = intervals.rate(hits, sizes), intervals.mean(gains, sizes, (-1, 1))
    assert accuracy
    assert gain
    return Metrics(
        accuracy=accuracy,
        strict_accuracy=float(np.mean(grades >= Grade.STRICT_TIE)),
        gain=gain,
        p_better=cluster_test(gains),
        p_worse=cluster_test(gains, reverse=True),
        picks=digest(picks.tolist()),
    )


def beam_metrics(table: GradedTable) -> Metrics:
    return metrics_of(table, np.zeros(len(table), np.int64))


def chance_accuracy(table: GradedTable) -> float:
    """Of a candidate picked at random."""
    return float(np.mean((table.grades == Grade.BEST).sum(axis=1) / table.inputs.present.sum(axis=1)))


def unseen(training: GradedTable, table: GradedTable) -> Unseen:
    known, (actors, present) = _ids(training), (table.inputs.actors, table.inputs.present)
    strange = present & ~np.isin(actors, sorted(known))
    _, combats = np.unique(table.combats, return_inverse=True)
    share = intervals.rate(*(np.bincount(combats, each.sum(axis=1)) for each in (strange, present)))
    assert share
    return Unseen(ids=len(_ids(table) - known), of_ids=len(_ids(table)), candidates=share)


def train_cells(
    training: GradedTable, actor_ids: Sequence[bool], iterations: int, ridge: float
) -> dict[tuple[str, bool], Student]:
    """Only the formulation and the actor id vary."""
    return {
        (name, actor_id): fit(formulation, training, actor_id=actor_id, iterations=iterations, ridge=ridge)
        for name, formulation in FORMULATIONS.items()
        for actor_id in actor_ids
    }


def _ids(table: GradedTable) -> set[str]:
    return set(table.inputs.actors[table.inputs.present])
