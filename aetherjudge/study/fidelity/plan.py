"""The slice file of a fidelity study."""

from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, StrictInt, model_validator

from aetherjudge.games.protocol import WorldName
from aetherjudge.report.fidelity.published import Published
from aetherjudge.study.game import Rules
from aetherjudge.study.slices import Options, Plan, Settings, Study


class StandIn(Settings):
    """A capture that the simulator plays itself, under the slice's `rules`."""

    seed: str = Field(min_length=1)
    rounds: StrictInt = Field(ge=1, le=100_000)
    traces: bool = False


class FixBench(Settings):
    """One bench, played before the fix and after it."""

    baseline: str
    baseline_parameters: dict[str, JsonValue] = Field(default_factory=dict)
    candidate: str
    candidate_parameters: dict[str, JsonValue] = Field(default_factory=dict)
    corpus: str
    world: WorldName = "exact"
    seeds: StrictInt | None = Field(default=None, ge=1)
    published: Published | None = None


class FidelityPlan(Plan):
    rules: str = "game"
    content: str | None = None
    before: Rules | None = None
    """The simulator's rules before the fix. Left out, there is one check, under `rules`."""
    capture: str | None = None
    standin: StandIn | None = None
    bench: FixBench | None = None

    @model_validator(mode="after")
    def _has_something_to_check(self) -> Self:
        if (self.capture is None) == (self.standin is None):
            raise ValueError("give either `capture`, a file's path, or a [standin] table")
        if self.before is None and self.standin:
            raise ValueError("standin: the simulator would be checked against itself; give `before`")
        if self.before is None and self.bench:
            raise ValueError("bench: it compares two sets of rules; give `before`")
        return self

    def prepare(self, workspace: Path, options: Options) -> Study:
        # Imported here, so that listing slices loads no kernel.
        from aetherjudge.study.fidelity.study import FidelityStudy

        return FidelityStudy(self, workspace, options)
