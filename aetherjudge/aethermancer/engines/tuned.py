"""The production beam, with weights read from a file that `aetherjudge train weights` wrote."""

import functools
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from aetherjudge.aethermancer.engines.beam.engine import Beam
from aetherjudge.aethermancer.engines.scoring.weights import resolve_weights
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import MOST_SETTINGS_BYTES, read_text, refuse_later_format

SHIPPED = Path(__file__).with_name("tuned-v1.json")


class TunedWeights(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """Only `weights` decides play. The rest says where they came from, and a file may leave it out."""

    format: Literal[1]
    weights: dict[str, float]
    """In points, as the beam's `weights`. One that is not named keeps the beam's own value."""
    recipe: dict[str, Any] = {}
    optimiser: str = ""
    fingerprints: dict[str, str] = {}
    variants: int = 0
    combats_dealt: int = 0
    fitness: tuple[float, ...] = ()
    """By generation: the mean grade of the distribution's mean."""
    start_fitness: tuple[float, ...] = ()
    """The same for the starting weights, on the same combats and luck."""


def read_tuned(path: Path = SHIPPED) -> TunedWeights:
    text = read_text(path, MOST_SETTINGS_BYTES)
    refuse_later_format(path, text)
    try:
        tuned = TunedWeights.model_validate_json(text, strict=True)
        resolve_weights(tuned.weights)
    except ValidationError as error:
        remedy = "correct it, or write another with `aetherjudge train weights`"
        raise InputError(f"{invalid(f'{path}: is not a weights file', error)}; {remedy}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    return tuned


_shipped = functools.cache(read_tuned)


class TunedBeam(Beam):
    """`file` is a weights file of your own."""

    def __init__(self, game: Aethermancer, rng: np.random.Generator, file: str | None = None) -> None:
        tuned = _shipped() if file is None else read_tuned(Path(file))
        super().__init__(game, rng, weights=tuned.weights)
