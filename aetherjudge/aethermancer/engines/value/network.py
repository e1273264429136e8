"""Run the value network, and read it from its file. It uses integers, so every machine agrees."""

import functools
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, JsonValue, ValidationError, field_validator

from aetherjudge.aethermancer.combat.scratch import Sim
from aetherjudge.aethermancer.combat.state import VICTORY, State
from aetherjudge.aethermancer.engines.value.features import (
    COUNT,
    FEATURES,
    HIDDEN,
    LARGEST_WEIGHT,
    ONE,
    WEIGHT_ONE,
    Net,
    read_features,
    survey,
)
from aetherjudge.aethermancer.engines.weights import POINT
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import digest, read_text, refuse_later_format
from aetherjudge.jit.kernels import entry, kernel
from aetherjudge.jit.records import dtype_of

POINTS = 400
"""What a value of 1.0 is worth as a score, so that the two are of like size."""
_DECIDED = 100_000 * POINT


@kernel
def value(s: State, sim: Sim, net: Net) -> int:
    """Of a combat under way. Its tanh is the expected margin: 1 for a clean victory, -1 for a rout."""
    read_features(s, sim, net)
    hidden = net.hidden
    for unit in range(HIDDEN):
        hidden[unit] = net.first_bias[unit]
    for index in range(COUNT):
        feature, weights = net.features[index], net.first[index]
        if feature:
            for unit in range(HIDDEN):
                hidden[unit] += feature * weights[unit]
    total = 0 + net.second_bias
    for unit in range(HIDDEN):
        total += max(0, hidden[unit]) // WEIGHT_ONE * net.second[unit]
    return total // WEIGHT_ONE


@kernel
def learned_score(s: State, sim: Sim, net: Net, score: int) -> int:
    """In place of the hand-written `score`, which still ranks the ends of a combat among themselves."""
    if s.outcome:
        return score + (_DECIDED if s.outcome == VICTORY else -_DECIDED)
    return value(s, sim, net) * (POINTS * POINT) // ONE + score * net.score_share // 100


@entry
def value_of(states: list[State], sims: list[Sim], nets: list[Net]) -> int:
    """It leaves the features in the net."""
    survey(states[0], sims[0], nets[0])
    return value(states[0], sims[0], nets[0])


SHIPPED = Path(__file__).with_name("value-v1.json")
LARGEST_BIAS = 64 * LARGEST_WEIGHT * ONE

Weight = Annotated[int, Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)]
Bias = Annotated[int, Field(ge=-LARGEST_BIAS, le=LARGEST_BIAS)]
Layer = Annotated[tuple[Weight, ...], Field(min_length=HIDDEN, max_length=HIDDEN)]


class StoredNet(BaseModel, frozen=True, extra="forbid"):
    format_version: Literal[1] = 1
    recipe: dict[str, JsonValue]
    fingerprints: dict[str, str]
    """Of the rules and the content that it was trained under."""
    history: tuple[dict[str, float], ...] = ()
    first: dict[str, Layer]
    """By feature."""
    first_bias: Annotated[tuple[Bias, ...], Field(min_length=HIDDEN, max_length=HIDDEN)]
    second: Layer
    second_bias: Bias

    @field_validator("first")
    @classmethod
    def _reads_our_features(cls, first: dict[str, Layer]) -> dict[str, Layer]:
        if odd := set(first) ^ set(FEATURES):
            raise ValueError(f"does not list the {COUNT} features of this version, as {min(odd)!r} shows")
        return first

    @functools.cached_property
    def digest(self) -> str:
        """Of what decides play."""
        return digest([self.first, self.first_bias, self.second, self.second_bias])

    @functools.cached_property
    def _records(self) -> Any:
        records: Any = np.zeros(1, dtype_of(Net))
        records["first"] = [self.first[name] for name in FEATURES]
        records["first_bias"], records["second"] = self.first_bias, self.second
        records["second_bias"], records["in_use"] = self.second_bias, 1
        return records

    def record(self, score_share: float = 0) -> Any:
        """A new Net, for a kernel."""
        records = self._records.copy()
        records["score_share"] = round(100 * score_share)
        return records[0]


def read_net(path: str | Path | None = None) -> StoredNet:
    """By default, the shipped one."""
    return _shipped() if path is None else _parsed(read_text(Path(path)), str(path))


@functools.cache
def _shipped() -> StoredNet:
    return read_net(SHIPPED)


@functools.lru_cache(maxsize=8)
def _parsed(text: str, place: str) -> StoredNet:
    refuse_later_format(place, text)
    try:
        return StoredNet.model_validate_json(text)
    except ValidationError as error:
        raise InputError(
            f"{invalid(place, error)}; make the file again with `aetherjudge train value`"
        ) from error
