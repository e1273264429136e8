"""The shape of a bench's summary. A figure that does not apply is None."""

from pydantic import BaseModel, ConfigDict, Field

from aetherjudge.bench.plan import Side
from aetherjudge.core.measures import CostBasis
from aetherjudge.stats.intervals import Estimate


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Tally(_Part):
    """Counts of the pairs that the candidate won, lost and tied."""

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
    """Counts and rates of defeats. A timeout and a failure count as defeats."""

    baseline: int
    candidate: int
    saved: int
    """Pairs in which only the baseline was defeated."""
    caused: int
    """Pairs in which only the candidate was defeated."""
    baseline_rate: Estimate | None
    candidate_rate: Estimate | None


class Clusters(_Part):
    """The test that gates: the measure added up in each combat."""

    count: int
    p_value: float
    """The exact sign-flip test, which gates under the paper rule."""
    reverse_p_value: float
    """Small if the candidate is worse."""
    gate_p_value: float | None = None
    """The greater of `p_value` and Hall's, which allows for skew. It gates under the standard rule."""
    reverse_gate_p_value: float | None = None
    p_is_bound: bool
    """Whether `p_value` is only an upper bound, because the true value is below `P_FLOOR`."""
    measure: str
    total: int | float
    """More favours the candidate, whichever way the measure runs."""
    better: int
    """Clusters with a positive total."""
    worse: int
    mean_difference: Estimate | None
    """The mean gain per pair."""
    lower_bound: float | None = None
    """The one-sided 95% bound on that gain, allowing for skew. One or two large losses make it very low."""
    mean_of_means: float | None = None
    """The gain for each pair, if every cluster weighed the same."""
    histogram: list[tuple[int | float, int]]
    """Each total that a cluster reached, with the number of clusters that did."""

    @property
    def totals(self) -> list[float]:
        """One total for each cluster, as `cluster_test` and `clusters_needed` take them."""
        return [total for total, clusters in self.histogram for _ in range(clusters)]


class Means(_Part):
    """Both systems' means of one measure, in its own units."""

    baseline: float
    candidate: float
    lower_is_better: bool
    is_rate: bool
    """Whether every value is 0 or 1."""
    gain: Estimate
    """The mean gain per pair, signed so that more favours the candidate."""


class CostRatios(_Part):
    """The candidate's cost over the baseline's, on the pairs in which neither failed."""

    steps: Estimate | None
    cpu: Estimate | None
    wall: Estimate | None = None
    named: Estimate | None = None
    """The ratio in the unit that the plan names, or in a results table's own cost column."""
    gating_unit: str | None
    """The named unit, or else the one that `cost_of` chose. None if the cost could not be measured."""

    def of(self, unit: str) -> Estimate | None:
        return {"steps": self.steps, "cpu": self.cpu, "wall": self.wall}.get(unit, self.named)

    @property
    def measured(self) -> dict[str, Estimate]:
        """The ratios that the cost gate applies to, by unit."""
        if self.gating_unit is None:
            return {}
        if self.named:
            return {self.gating_unit: self.named}
        return {unit: ratio for unit in ("steps", "cpu", "wall") if (ratio := self.of(unit))}

    @property
    def gating(self) -> Estimate | None:
        return self.measured.get(self.gating_unit or "")


class Cost(_Part):
    """The candidate's cost over the baseline's. The first five fields are on the chosen `basis`."""

    ratio: float | None
    """The ratio that the cost gate tests."""
    cpu_ratio: float | None
    steps_ratio: float | None
    interval: Estimate | None
    """`ratio` with its uncertainty."""
    unit: str | None
    """`steps`, `cpu`, `wall`, a count's name, or `given`: whatever a table's cost columns hold."""
    basis: CostBasis
    total: CostRatios
    per_decision: CostRatios

    @property
    def ratios(self) -> CostRatios:
        return self.total if self.basis == "total" else self.per_decision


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


class Match(_Part):
    """The games of a match, as the candidate fared in them. A forfeit is a loss."""

    wins: int
    losses: int
    draws: int
    pentanomial: list[int]
    """How many pairs of games gave it 0, ½, 1, 1½ and 2 points."""
    score: Estimate
    """Its share of the points."""
    elo: float | None
    """Logistic, and None at a score of 0 or 1, where it is infinite."""
    elo_interval: tuple[float | None, float | None]
    """An end is None if it is infinite, or if the clusters are too few to tell."""
    forfeits: Failures = Failures(baseline={}, candidate={})
    """The games that each engine forfeited, by cause."""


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
    """The sign test on RAW. It assumes that pairs are independent, so it is shown but never gates."""
    p_is_bound: bool
    clusters: Clusters
    measures: dict[str, Means] = {}
    cost: Cost
    trials_digest: str | None
    rates: Rates
    defeats: Defeats | None
    decided_by: dict[str, Tally]
    """RAW wins and losses, by the chain step that decided them."""
    latency: dict[Side, Latency | None]
    counts: dict[Side, dict[str, int | float]]
    """The engines' own diagnostics, added up."""
    failures: Failures
    pairs: PairCounts
    timed_out: bool
    """Some planned pairs are missing. The quick ones finish first, so no verdict may rest on the others."""
    fingerprints: dict[str, str]
    """Of `baseline`, `candidate` and `corpus`, and the game's own, such as `rules` and `content`."""
    differs_from_corpus: tuple[str, ...] = ()
    """The names of the game's fingerprints that have changed since the corpus was made."""
    match: Match | None = Field(default=None, exclude_if=lambda match: match is None)
    """Only if the two engines played each other."""
    warnings: tuple[str, ...] = Field(default=(), exclude_if=lambda warnings: not warnings)
    """Why the figures may mislead. A stored summary with none has no such key."""
    errors: tuple[str, ...] = Field(default=(), exclude_if=lambda errors: not errors)
    """For each cause of failure, its count and its first error."""
