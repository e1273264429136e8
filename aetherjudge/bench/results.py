"""The shape of a bench's summary. A figure that does not apply is None."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from aetherjudge.bench.plan import CostBasis, Measure, Side
from aetherjudge.stats.intervals import Estimate


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Tally(_Part):
    """Pairs, from the candidate's side."""

    wins: int
    losses: int
    ties: int

    @property
    def decided(self) -> int:
        return self.wins + self.losses

    def __str__(self) -> str:
        return f"{self.wins}-{self.losses}-{self.ties}"


class Rates(_Part):
    """Wins over decided pairs, and the share of all pairs that is in the trigger subset."""

    raw: Estimate | None
    strict: Estimate | None
    trigger: Estimate | None
    triggered: Estimate | None


class Defeats(_Part):
    """A timeout and a failure count as defeats."""

    baseline: int
    candidate: int
    saved: int
    """Pairs in which only the baseline was defeated."""
    caused: int
    """Pairs in which only the candidate was."""
    baseline_rate: Estimate | None
    candidate_rate: Estimate | None


class Clusters(_Part):
    """The test that gates: the measure added up in each combat."""

    count: int
    p_value: float
    reverse_p_value: float
    """Small if the candidate is worse."""
    p_is_bound: bool
    """Whether `p_value` stands for something smaller still."""
    measure: Measure
    total: int
    better: int
    """Clusters with a positive total."""
    worse: int
    mean_difference: Estimate | None
    """The measure per pair."""
    histogram: list[tuple[int, int]]
    """Each total that a cluster reached, with the number of clusters that did."""

    @property
    def totals(self) -> list[int]:
        """One total for each cluster, as `cluster_test` and `clusters_needed` take them."""
        return [total for total, clusters in self.histogram for _ in range(clusters)]


class CostRatios(_Part):
    """The candidate's cost over the baseline's, on the pairs in which neither failed."""

    steps: Estimate | None
    cpu: Estimate | None
    gating_unit: Literal["steps", "cpu"] | None
    """Steps, unless an engine reports none or the CPU ratio is clearly over twice theirs."""

    @property
    def gating(self) -> Estimate | None:
        return self.steps if self.gating_unit == "steps" else self.cpu


class Cost(_Part):
    """The first five figures are on the chosen `basis`."""

    ratio: float | None
    """The one that gates."""
    cpu_ratio: float | None
    steps_ratio: float | None
    interval: Estimate | None
    """`ratio` with its uncertainty."""
    unit: Literal["steps", "cpu", "given"] | None
    """`given` is whatever the cost columns of someone's own results hold."""
    basis: CostBasis
    total: CostRatios
    per_decision: CostRatios


class Latency(_Part):
    """CPU milliseconds per decision."""

    decisions: int
    mean_ms: float
    p95_ms: float
    max_ms: float


class Failures(_Part):
    """The number of failed trials, by cause."""

    baseline: dict[str, int]
    candidate: dict[str, int]


class PairCounts(_Part):
    planned: int
    finished: int
    played: int
    reused: int


class Summary(_Part):
    raw: Tally
    strict: Tally
    trigger: Tally | None
    """RAW, on the pairs whose first decisions differ."""
    trigger_strict: Tally | None
    defeats_delta: int | None
    p_value: float
    """The sign test on RAW. It takes pairs for independent, so it is shown and never gates."""
    p_is_bound: bool
    clusters: Clusters
    cost: Cost
    trials_digest: str | None
    rates: Rates
    defeats: Defeats | None
    decided_by: dict[str, Tally]
    """RAW wins and losses, by the chain step that decided them."""
    latency: dict[Side, Latency | None]
    counts: dict[Side, dict[str, int]]
    """The engines' own diagnostics, added up."""
    failures: Failures
    pairs: PairCounts
    timed_out: bool
    """Some planned pairs are missing. The quick ones finish first, so no verdict may rest on the others."""
    fingerprints: dict[str, str]
    """Of `baseline`, `candidate` and `corpus`, and the game's own, such as `rules` and `content`."""
    differs_from_corpus: tuple[str, ...] = ()
    """Those of the game's fingerprints that were others when the corpus was made."""
    warnings: tuple[str, ...] = Field(default=(), exclude_if=lambda warnings: not warnings)
    """Why the cost ratio may mislead. A stored summary with none has no such key."""
