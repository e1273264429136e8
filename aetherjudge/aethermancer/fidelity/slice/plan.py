"""The slice file of a fidelity study."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, JsonValue, StrictInt, model_validator

from aetherjudge.aethermancer.plan import AethermancerPlan
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import Rules
from aetherjudge.core.protocol import WorldName
from aetherjudge.study.plan import Settings
from aetherjudge.study.resolved import ResolvedPlan


class PublishedStage(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    raw: tuple[int, int, int] | None = None
    """Wins, losses and ties."""
    strict: tuple[int, int, int] | None = None
    defeats_delta: int | None = None
    cost_ratio: float | None = None


class PublishedFix(BaseModel, frozen=True, extra="forbid"):
    """Someone else's figures from before and after the same fix. They are shown, and never judged."""

    before: PublishedStage = PublishedStage()
    after: PublishedStage = PublishedStage()
    note: str = ""


class StandInCapture(Settings):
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
    published: PublishedFix | None = None


class FidelityPlan(AethermancerPlan):
    may_freeze = True

    before: Rules | None = None
    """The simulator's rules before the fix. Left out, there is one check, under `rules`."""
    capture: str | None = None
    standin: StandInCapture | None = None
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

    def corpus_names(self, workspace: Path) -> Sequence[str]:
        return [self.bench.corpus] if self.bench else []

    def benches(self, workspace: Path) -> list[ResolvedPlan]:
        """The one bench, in the cells `before` the fix and `after` it; none if the slice has no bench."""
        if (bench := self.bench) is None:
            return []
        baseline = EngineSpec(bench.baseline, bench.baseline_parameters)
        candidate = EngineSpec(bench.candidate, bench.candidate_parameters)
        terms: dict[str, Any] = {"measure": "strict_wins", "cost_basis": "per_decision"}
        return [
            ResolvedPlan(
                BenchPlan(
                    baseline, candidate, self.game_spec(workspace, rules), bench.world, bench.seeds, **terms
                ),
                (bench.baseline, bench.candidate),
                bench.corpus,
                workspace,
                stage,
            )
            for stage, rules in (("before", self.before), ("after", None))
        ]
