"""A calibration slice's results, as its verdict.json holds them."""

from typing import Literal

from pydantic import BaseModel, Field
from statsmodels.stats.proportion import proportion_confint

from aetherjudge.bench.results import Clusters, Summary
from aetherjudge.judge.verdict import Verdict
from aetherjudge.report.folder import StoredRecord
from aetherjudge.stats.exact import holm
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.paired.record import CorpusFacts

Rule = Literal["standard", "paper"]
Family = Literal["equal", "replays", "skewed", "gain"]
"""The groups of cases. Only in `gain` is the candidate truly better."""

RULES: tuple[Rule, Rule] = ("standard", "paper")


class _Studies(BaseModel, frozen=True):
    """The simulated studies of one case."""

    name: str
    studies: int

    def share(self, studies: int) -> Estimate:
        """A count as a share of all the studies, with its 95% Clopper-Pearson interval."""
        low, high = proportion_confint(studies, self.studies, method="beta")
        return Estimate(studies / self.studies, float(low), float(high))


class CaseResult(_Studies, frozen=True):
    """The results of one case of the model, as counts of simulated studies."""

    family: Family
    gain: float
    halving: bool
    verdicts: dict[Rule, dict[Verdict, int]]
    promoted_at: dict[Rule, list[int]]
    """The number of studies that got OK at the first replay, at the second, and so on."""
    sign_test_on_design: int
    """Studies in which the per-snapshot sign test was significant on the design corpus (exact world)."""
    sign_test: int
    """Studies in which that test was significant at some replay."""
    cluster_test: int
    """Studies in which the cluster test was significant, on the same pairs as `sign_test`."""

    def rate(self, rule: Rule, verdict: Verdict) -> Estimate:
        """The share of studies that ended so, with its 95% interval.

        Args:
            rule: `standard` or `paper`.
            verdict: Such as `OK`.
        """
        return self.share(self.verdicts[rule].get(verdict, 0))


class TableCaseResult(_Studies, frozen=True):
    """A case that went through `compare`."""

    truth: str
    wrong: str
    """The answer that would be wrong, in words."""
    limit: float | None
    """The share of studies that may get it. None where no test can hold a limit."""
    least_power: float | None
    """The share of studies that must get OK. Set only where the evidence is ample."""
    verdicts: dict[Verdict, int]
    errors: int
    """The number of studies that got the wrong answer."""

    @property
    def error_rate(self) -> Estimate:
        return self.share(self.errors)

    def rate(self, verdict: Verdict) -> Estimate:
        return self.share(self.verdicts.get(verdict, 0))


Claim = Literal["null", "skewed", "mirrored", "power", "half", "clear", "guard"]
"""What a case of planned looks has to show. `looks.py` states each."""


class Design(BaseModel, frozen=True):
    """One case's studies under one design, as counts."""

    verdicts: dict[Verdict, int]
    clusters: int
    """Played in all the studies together."""
    within_half: int
    """Studies that got OK with at most half of the corpus."""
    overstated: int
    """Studies in which the first replay's one-sided 95% bound was over the true mean."""


class LooksCaseResult(_Studies, frozen=True):
    claim: Claim
    looks: Design
    fixed: Design

    def rates(self, verdict: Verdict) -> tuple[Estimate, Estimate]:
        """The share of studies that ended so: with looks, and under the fixed design."""
        looks, fixed = (self.share(each.verdicts.get(verdict, 0)) for each in (self.looks, self.fixed))
        return looks, fixed

    @property
    def cluster_ratio(self) -> float:
        return self.looks.clusters / self.fixed.clusters


class LooksRecord(StoredRecord, frozen=True):
    """The results of a calibration of planned looks."""

    slice_kind = "calibration"

    trials_digest: str
    fingerprints: dict[str, str]
    judge: int
    alpha: float
    seed: int
    assumptions: dict[str, str]
    looks_cases: list[LooksCaseResult]


class SelfResult(BaseModel, frozen=True):
    """The A/A bench."""

    engine: str
    engine_seeds: tuple[int, int]
    seeds: int
    game: str
    corpus: CorpusFacts
    summary: Summary
    """Its cluster test is on net STRICT wins."""
    defeats_saved: Clusters

    @property
    def tests(self) -> dict[str, Clusters]:
        return {"Net defeats saved": self.defeats_saved, "Net STRICT wins": self.summary.clusters}

    @property
    def p_value(self) -> float:
        """The strongest sign of a difference, either way and in either measure, after Holm's adjustment."""
        return min(holm([p for each in self.tests.values() for p in (each.p_value, each.reverse_p_value)]))


class CalibrationRecord(StoredRecord, frozen=True):
    slice_kind = "calibration"

    trials_digest: str
    fingerprints: dict[str, str]
    judge: int = 1
    """The version of the judge that was calibrated."""
    alpha: float
    seed: int
    assumptions: dict[str, str]
    """The model in words, by topic."""
    cases: list[CaseResult]
    tables: list[TableCaseResult] = Field(default_factory=list)
    """A report of the first release has none."""
    bench: SelfResult

    def of(self, *families: Family) -> list[CaseResult]:
        return [case for case in self.cases if case.family in families]

    @property
    def nulls(self) -> list[CaseResult]:
        """The cases in which the candidate is no better."""
        return self.of("equal", "replays", "skewed")

    @property
    def replayed(self) -> CaseResult:
        """The case in which the ladder knows of every replay."""
        return next(case for case in self.of("replays") if case.halving)

    @property
    def gated_tables(self) -> list[TableCaseResult]:
        return [case for case in self.tables if case.limit is not None]

    @property
    def ungated_tables(self) -> list[TableCaseResult]:
        return [case for case in self.tables if case.limit is None]

    @property
    def table_provenance(self) -> str:
        return (
            "Data: simulated tables, judged by compare. Studies a case: "
            f"{self.tables[0].studies:,}. Alpha is 0.05 unless the case says otherwise; intervals are 95%."
        )

    @property
    def provenance(self) -> str:
        """A sentence on the source of the data, for a figure's caption."""
        return (
            f"Data: simulated from an assumed model, with no game played. Studies a case: "
            f"{self.cases[0].studies:,}. Alpha is {self.alpha:g}; intervals are 95%."
        )
