"""The slice file of a recording study."""

from typing import Self

from pydantic import Field, StrictInt, model_validator

from aetherjudge.aethermancer.plan import AethermancerPlan


class RecordingPlan(AethermancerPlan):
    seed: str = Field(min_length=1, max_length=100)
    combats: StrictInt = Field(default=50, ge=2, le=1000)
    sittings: StrictInt = Field(default=2, ge=2)
    stray: float = Field(default=0.25, ge=0, le=1)
    """The chance that the stand-in's player makes a random move."""
    baseline: str = "heuristic-baseline"
    candidate: str = "beam"

    @model_validator(mode="after")
    def _each_sitting_has_a_combat(self) -> Self:
        if self.sittings > self.combats:
            raise ValueError("sittings: there are more than combats; lower it")
        return self
