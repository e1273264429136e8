"""Linear students, fitted by full-batch descent from zero.

Inputs and finished weights are in fixed point, so the last bits of the descent do not reach a pick.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from aetherjudge.aethermancer.distill.features import FEATURES, GROUPS
from aetherjudge.aethermancer.distill.labels import Grade
from aetherjudge.aethermancer.distill.table import GradedTable, Integers, StudentInputs

VERSION = 1
"""Raise it when a feature, a formulation or the descent changes."""
Reals = NDArray[np.float64]
Normalisation = Literal["standard", "relative", "ranked"]

_ONE = 1024
_FARTHEST = 5 * _ONE
"""Five standard deviations."""


@dataclass(frozen=True)
class Formulation:
    loss: Literal["pointwise", "pairwise"]
    normalisation: Normalisation
    groups: tuple[str, ...] = tuple(GROUPS)


FORMULATIONS = {
    "pointwise-standard": Formulation("pointwise", "standard"),
    "pointwise-relative": Formulation("pointwise", "relative"),
    "pairwise-relative": Formulation("pairwise", "relative"),
    "pairwise-ranked": Formulation("pairwise", "ranked"),
    "pairwise-scores": Formulation("pairwise", "relative", ("beam", "terms")),
    "pairwise-blind": Formulation("pairwise", "relative", ("terms", "plan", "forecast", "context")),
}


@dataclass(frozen=True)
class Normaliser:
    """All that is taken from the training rows, apart from the weights."""

    formulation: Formulation
    means: tuple[float, ...]
    deviations: tuple[float, ...]
    vocabulary: tuple[str, ...]
    """The actor ids. Any other adds nothing to a candidate's score."""

    @classmethod
    def fit(cls, formulation: Formulation, inputs: StudentInputs, *, actor_id: bool) -> "Normaliser":
        values = _within_rows(formulation, inputs)[inputs.present]
        # The sums are whole numbers, so no order of addition can change them.
        means = values.sum(axis=0) / len(values)
        variances = (values**2).sum(axis=0) / len(values) - means * means
        deviations = np.sqrt(np.where(np.ptp(values, axis=0) > 0, variances, np.inf))
        vocabulary = sorted(set(inputs.actors[inputs.present])) if actor_id else []
        return cls(formulation, tuple(means.tolist()), tuple(deviations.tolist()), tuple(vocabulary))

    def apply(self, inputs: StudentInputs) -> Integers:
        """The columns are the features, the actor ids and a constant."""
        scaled = (_within_rows(self.formulation, inputs) - self.means) / self.deviations
        fixed = np.rint(_ONE * scaled).clip(-_FARTHEST, _FARTHEST).astype(np.int64)
        flags = [*(inputs.actors == name for name in self.vocabulary), inputs.present]
        return np.concatenate([fixed, _ONE * np.stack(flags, axis=2)], axis=2)


@dataclass(frozen=True)
class Student:
    normaliser: Normaliser
    weights: tuple[int, ...]

    def picks(self, inputs: StudentInputs) -> Integers:
        """A candidate's id for each row. Equal scores keep the beam's order."""
        scores = self.normaliser.apply(inputs) @ np.array(self.weights, np.int64)
        return np.asarray(np.where(inputs.present, scores, np.iinfo(np.int64).min).argmax(axis=1))


def fit(
    formulation: Formulation, training: GradedTable, *, actor_id: bool, iterations: int, ridge: float
) -> Student:
    normaliser = Normaliser.fit(formulation, training.inputs, actor_id=actor_id)
    examples, shares = _examples(formulation, normaliser.apply(training.inputs), training)
    weights = _descend(examples, shares, iterations, ridge)
    return Student(normaliser, tuple(np.rint(_ONE * weights).astype(np.int64).tolist()))


def _within_rows(formulation: Formulation, inputs: StudentInputs) -> Integers:
    columns = [FEATURES.index(name) for group in formulation.groups for name in GROUPS[group]]
    values = inputs.features[:, :, columns]
    if formulation.normalisation == "standard":
        return values
    if formulation.normalisation == "relative":
        return values - values[:, :1]
    rivals = range(values.shape[1])
    return np.asarray(sum(np.sign(values - values[:, [at]]) * inputs.present[:, [at], None] for at in rivals))


def _examples(formulation: Formulation, values: Integers, table: GradedTable) -> tuple[Reals, Reals]:
    """Vectors that should score above zero, and their shares of the loss. Each row has a share of one."""
    best = table.grades == Grade.BEST
    rest = table.inputs.present & ~best
    if formulation.loss == "pairwise":
        rows, better, worse = np.nonzero(best[:, :, None] & rest[:, None, :])
        vectors = values[rows, better] - values[rows, worse]
    else:
        # A row whose candidates all end alike says nothing about which to pick.
        rows, places = np.nonzero(table.inputs.present & rest.any(axis=1, keepdims=True))
        vectors = values[rows, places] * np.where(best[rows, places], 1, -1)[:, None]
    return vectors / _ONE, 1 / np.bincount(rows)[rows]


def _descend(examples: Reals, shares: Reals, iterations: int, ridge: float) -> Reals:
    """Nesterov's descent on the logistic loss, at a step that its greatest curvature makes safe."""
    curvature = np.linalg.eigvalsh(examples.T @ (examples * shares[:, None]))[-1] / 4 + ridge
    weights = ahead = np.zeros(examples.shape[1])
    for iteration in range(iterations):
        gradient = ridge * ahead - (shares * expit(-(examples @ ahead))) @ examples
        moved = ahead - gradient / curvature
        weights, ahead = moved, moved + iteration / (iteration + 3) * (moved - weights)
    return weights
