"""The slice file of a calibration slice."""

from typing import Literal, Self

from pydantic import Field, JsonValue, StrictInt, field_validator, model_validator

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.study.plan import Settings, SlicePlan

LEAST_STUDIES = 2000
LEAST_TABLE_STUDIES = 300


class SelfBench(Settings):
    """A randomised engine against itself, in the sampled world."""

    engine: str
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    corpus: str
    game: str = DEFAULT_GAME
    seeds: StrictInt = Field(default=2, ge=1)
    engine_seeds: tuple[StrictInt, StrictInt] = (1, 2)

    @field_validator("engine_seeds")
    @classmethod
    def _differ(cls, seeds: tuple[int, int]) -> tuple[int, int]:
        if seeds[0] == seeds[1]:
            raise ValueError("with one seed both sides would play alike; give two different seeds")
        return seeds


class CalibrationPlan(SlicePlan):
    may_freeze = True

    studies: StrictInt = Field(default=LEAST_STUDIES, ge=1, le=1_000_000)
    """The number of simulated studies for each case of the model."""
    table_studies: StrictInt = Field(default=LEAST_TABLE_STUDIES, ge=1, le=1_000_000)
    """The number for each case that goes through `compare`, which takes longer."""
    seed: StrictInt = Field(default=0, ge=0)
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    cases: Literal["fixed", "looks"] = "fixed"
    """Which replays are simulated: those that are judged once, or those with planned looks."""
    bench: SelfBench | None = None

    @model_validator(mode="after")
    def _suits_its_cases(self) -> Self:
        if self.cases == "fixed" and self.bench is None:
            raise ValueError("bench: is missing; add a [bench] table with an engine and a corpus")
        if self.cases == "looks" and (unused := {"bench", "table_studies"} & self.model_fields_set):
            raise ValueError(f'{min(unused)}: has no part in cases = "looks"; remove it')
        return self
