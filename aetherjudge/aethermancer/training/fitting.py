"""Fitting the value network to experience, and rounding it to integers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from aetherjudge.aethermancer.engines.value.features import (
    COUNT,
    FEATURES,
    HIDDEN,
    LARGEST_WEIGHT,
    ONE,
    WEIGHT_ONE,
)
from aetherjudge.aethermancer.training.selfplay import Experience

_ROWS_A_STEP = 512
_RATE, _DECAY = 2e-3, 0.1
_LAMBDA = 0.5
_PULL_ON_A_COMBAT = 2.0
_FOES_LEFT = FEATURES.index("enemies_hp_share")


@dataclass
class FloatNet:
    """In floating point, on features less their `centre`."""

    centre: Any
    layers: list[Any]

    @classmethod
    def new(cls, experience: Experience, rng: np.random.Generator) -> "FloatNet":
        first, second = rng.normal(0, 0.02, (COUNT, HIDDEN)), rng.normal(0, 0.1, HIDDEN)
        layers = [each.astype(np.float32) for each in (first, np.zeros(HIDDEN), second, np.zeros(1))]
        return cls((experience.features.mean(axis=0) / ONE).astype(np.float32), layers)

    def inputs(self, features: Any) -> Any:
        return features.astype(np.float32) / ONE - self.centre

    def run(self, inputs: Any) -> tuple[Any, Any]:
        first, first_bias, second, second_bias = self.layers
        hidden = np.maximum(inputs @ first + first_bias, 0)
        return hidden, hidden @ second + second_bias

    def in_integers(self) -> dict[str, Any]:
        """The fields of a StoredNet."""
        first, first_bias, second, second_bias = (each.astype(np.float64) for each in self.layers)
        whole = np.rint(first * WEIGHT_ONE).astype(int)
        return {
            "first": dict(zip(FEATURES, whole.tolist(), strict=True)),
            "first_bias": np.rint((first_bias * WEIGHT_ONE - self.centre @ whole) * ONE).astype(int).tolist(),
            "second": np.rint(second * WEIGHT_ONE).astype(int).tolist(),
            "second_bias": round(float(second_bias[0]) * WEIGHT_ONE * ONE),
        }


def fit(model: FloatNet, experience: Experience, epochs: int, rng: np.random.Generator) -> None:
    """AdamW on the squared error of tanh(value + the combat's own term).

    That term stands for the strength of kits, which no feature shows and no move changes. Without it the
    network would credit whatever strong parties happen to have, and a search would chase that.
    """
    inputs, margins = model.inputs(experience.features), experience.margins
    _, combats = np.unique(experience.combats, return_inverse=True)
    # Kits matter less as the fight nears its end.
    exposure = np.sqrt(experience.features[:, _FOES_LEFT].astype(np.float32) / (2 * ONE))
    strengths = np.zeros(combats.max() + 1, np.float32)
    means, squares = ([np.zeros_like(each) for each in model.layers] for _ in range(2))
    step, steps = 0, epochs * -(-len(margins) // _ROWS_A_STEP)
    for epoch in range(epochs):
        guess = np.tanh(model.run(inputs)[1] + strengths[combats] * exposure)
        slope = (1 - guess**2) * exposure
        pull = np.bincount(combats, slope * (margins - guess)) - _PULL_ON_A_COMBAT * strengths
        strengths += (
            (pull / (np.bincount(combats, slope**2) + _PULL_ON_A_COMBAT)).clip(-0.5, 0.5).astype(np.float32)
        )
        offsets, order = strengths[combats] * exposure, rng.permutation(len(margins))
        guess = np.tanh(model.run(inputs)[1] + offsets)
        targets = _returns(experience, guess) if epoch else margins
        for start in range(0, len(order), _ROWS_A_STEP):
            rows, step = order[start : start + _ROWS_A_STEP], step + 1
            rate = _RATE * (1 - (step - 1) / steps)
            gradients = _gradients(model, inputs[rows], offsets[rows], targets[rows])
            for layer, gradient, mean, square in zip(model.layers, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.001 * (gradient**2 - square)
                scale = np.sqrt(square / (1 - 0.999**step)) + 1e-8
                layer -= rate * (mean / (1 - 0.9**step) / scale + _DECAY * layer)
    for layer in model.layers:
        np.clip(layer, -LARGEST_WEIGHT / WEIGHT_ONE, LARGEST_WEIGHT / WEIGHT_ONE, out=layer)


def _returns(experience: Experience, guess: Any) -> Any:
    """TD(λ): the next round's guess takes part of the later luck out of each target."""
    targets = experience.margins.copy()
    for left in range(1, experience.rounds_left.max() + 1):
        rows = np.flatnonzero(experience.rounds_left[:-1] == left)
        rows = rows[experience.rounds_left[rows + 1] == left - 1]
        targets[rows] = (1 - _LAMBDA) * guess[rows + 1] + _LAMBDA * targets[rows + 1]
    return targets


def _gradients(model: FloatNet, inputs: Any, offsets: Any, margins: Any) -> list[Any]:
    hidden, values = model.run(inputs)
    guess = np.tanh(values + offsets)
    errors = (guess - margins) * (1 - guess**2) / len(margins)
    back = np.outer(errors, model.layers[2]) * (hidden > 0)
    return [inputs.T @ back, back.sum(axis=0), errors @ hidden, errors.sum(keepdims=True)]


def explained(model: FloatNet, experience: Experience) -> float:
    """The share of the margins' variance that the value alone accounts for."""
    errors = np.tanh(model.run(model.inputs(experience.features))[1]) - experience.margins
    return float(1 - np.mean(errors**2) / np.var(experience.margins))
