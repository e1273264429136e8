"""A paired slice's results, as its report folder holds them."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import BaseModel, Field, JsonValue

from aetherjudge.bench.results import Summary
from aetherjudge.bench.summary import summarize
from aetherjudge.core.corpus.model import Manifest, Provenance
from aetherjudge.core.games import stored_profile
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.judge.criteria import COUNTED, Criteria
from aetherjudge.judge.evidence import PlannedLook, Play, Terms
from aetherjudge.judge.phrases import opening
from aetherjudge.judge.stopping import Stop
from aetherjudge.judge.verdict import Verdict
from aetherjudge.report.finding import elo, match_score
from aetherjudge.report.folder import LONE_CELL, StoredRecord, write_parquet
from aetherjudge.report.markup import count, signed
from aetherjudge.report.terms import terms_of
from aetherjudge.report.wording import cluster_p, estimate, gating_cost, tally
from aetherjudge.stats.intervals import TAILS, Estimate
from aetherjudge.study.resolved import Role

TRIALS_FILE = "trials.parquet"
STORY_FILE = "story.json"
BASES = {"per_decision": "per decision", "total": "in total"}


class Bench(Summary):
    """The summary of one cell on one corpus."""

    cell: str
    role: Role
    corpus: str
    world: WorldName

    @property
    def place(self) -> str:
        return "independent, sampled world" if self.role == "sampled" else self.role


class CorpusFacts(BaseModel, frozen=True):
    id: str
    provenance: Provenance
    snapshots: int
    combats: int
    content_hash: str

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        return cls.model_validate(dict(manifest) | dict(manifest.counts))


class CellVerdict(BaseModel, frozen=True):
    verdict: Verdict
    tags: tuple[str, ...]
    reasons: tuple[str, ...]


class Choice(BaseModel, frozen=True):
    """How the reference came to be chosen on the design corpus."""

    cell: str
    passed_over: dict[str, str]
    """By cell, what stood in its way. The winner is here only if every cell is."""


class TakenLook(BaseModel, frozen=True):
    """The reference cell's evidence at one planned look, with that of any pooled replays."""

    p_value: float
    """Of the test that gates."""
    level: float | None
    """The p-value that passes. None where the clusters are too few for a pass."""
    z: float
    futile_under: float | None
    """The `z` under which the replay stops. None at the last look."""


class Looks(BaseModel, frozen=True):
    """A replay that could stop early."""

    sizes: tuple[int, ...]
    """The clusters at each planned look."""
    taken: tuple[TakenLook, ...] = ()
    """Those whose every pair was played."""
    stop: Stop | None = None
    """Why it ended before the last look."""
    combats: tuple[str, ...]
    """Those that were played, in the order of play."""

    @property
    def last(self) -> PlannedLook:
        return PlannedLook(self.sizes, self.sizes.index(len(self.combats)) + 1)


class PairedRecord(StoredRecord, frozen=True):
    """A paired slice's part of verdict.json."""

    slice_kind = "paired"

    trials_digest: str
    baseline: str
    candidate: str
    """The reference cell's key."""
    reranks_baseline: bool
    """Whether the candidate chooses among the baseline's own plans by playing them out."""
    reference: str
    cells: dict[str, dict[str, JsonValue]]
    choice: Choice | None = Field(default=None, exclude_if=lambda choice: choice is None)
    """None if the reference was named beforehand."""
    cell_keys: dict[str, str] = Field(default_factory=dict, exclude_if=lambda keys: not keys)
    """The key of each cell that has another than `candidate`, by the cell's name."""
    cell_rules: dict[str, JsonValue] = Field(default_factory=dict)
    """The rules of each cell that has its own, by the cell's name."""
    cell_verdicts: dict[str, CellVerdict] = Field(default_factory=dict)
    """Where the cells' rules differ, what the ladder says of each alone."""
    game: str
    cluster: str = Field(default_factory=lambda data: stored_profile(data.get("game", "")).cluster)
    """The game's word for a cluster, such as "combat"."""
    item: str = Field(default="snapshot", exclude_if=lambda word: word == "snapshot")
    defeat: str = Field(default="defeat", exclude_if=lambda word: word == "defeat")
    play: Play = Field(default="trials", exclude_if=lambda play: play == "trials")
    rules: str | None
    content: str | None = None
    chain_steps: tuple[str, ...]
    criteria: Criteria
    guards: tuple[str, ...] = ()
    corpora: dict[str, CorpusFacts]
    """The corpora by role: `design` and, if there is one, `independent`."""
    open_mechanics: tuple[str, ...] = ()
    """The mechanics that had an open P0 or P1 drift when the slice ran."""
    suspects: dict[str, list[str]] = Field(default_factory=dict)
    """By corpus, the snapshots that can involve one of those mechanics."""
    looks: Looks | None = Field(default=None, exclude_if=lambda looks: looks is None)
    results: list[Bench]

    @property
    def terms(self) -> Terms:
        nouns = {"cluster": self.cluster, "item": self.item, "defeat": self.defeat}
        return terms_of(self.game, self.play, len(self.chain_steps), **nouns)

    @property
    def gain(self) -> str:
        """What the measure that gates adds up, in words."""
        return self.terms.gain(self.measure)

    @property
    def measure(self) -> str:
        return self.results[0].clusters.measure

    @property
    def cost_basis(self) -> str:
        """The cost basis in words: "per decision" or "in total"."""
        return BASES[self.results[0].cost.basis]

    def corpus_name(self, role: str) -> str:
        """The corpus in words. Its id is added where the role alone could be taken for another's name."""
        role = "independent" if role == "sampled" else role
        own = self.corpora[role].id
        return f"{role} corpus" if own == role else f"{role} corpus “{own}”"

    def heading(self, bench: Bench) -> str:
        """A bench's corpus, for a column or a panel."""
        return opening(self.corpus_name(bench.role)) + f", with {self.terms.chance}" * (
            bench.role == "sampled"
        )

    def cluster_p(self, bench: Bench) -> str:
        return cluster_p(bench.clusters, self.criteria.rule)

    def headline(self, bench: Bench) -> str:
        cell = "" if bench.cell == LONE_CELL else f"{bench.cell}, "
        named = "" if bench.corpus in (bench.role, "independent") else f" (“{bench.corpus}”)"
        return (
            f"{cell}{bench.place}{named}: {self._in_brief(bench)}, cluster p {self.cluster_p(bench)}, "
            f"cost {gating_cost(bench.cost)}"
        )

    def _in_brief(self, bench: Bench) -> str:
        if bench.match:
            pentanomial = list(bench.match.pentanomial)
            return f"score {match_score(bench.match)}, {elo(bench.match)}, pentanomial {pentanomial}"
        terms, mean = self.terms, estimate(bench.clusters.mean_difference, "+.3g")
        gain = "" if self.measure in COUNTED else f", {self.gain} {mean} a pair"
        defeats = f"{terms.defeat}s {signed(bench.defeats_delta)}"
        return f"{terms.strict or 'pairs '}{tally(bench.strict)}, {defeats}{gain}"

    @property
    def rules_label(self) -> str:
        varied = ", and varied by cell" if self.cell_rules else ""
        tables = f", with the tables in {self.content}" if self.content else ""
        return f"{stored_profile(self.game).rules_label(self.game, self.rules)}{varied}{tables}"

    def candidate_in(self, cell: str) -> str:
        key = self.cell_keys.get(cell, self.candidate)
        return key if cell in (LONE_CELL, key) else f"{key} ({cell})"


@dataclass(frozen=True)
class Results:
    record: PairedRecord = field(repr=False)
    trials: pl.DataFrame = field(repr=False)
    """Every pair: `cell`, `role` and `corpus`, then the columns of `aetherjudge.bench.pairs.COLUMNS`."""

    def of_cell(self, cell: str = "") -> list[Bench]:
        """The benches of one cell: by default, the reference cell."""
        if (cell := cell or self.record.reference) not in self.record.cells:
            raise InputError(unknown("cell", cell, self.record.cells))
        return [bench for bench in self.record.results if bench.cell == cell]

    def sweep(self) -> list[Bench]:
        """Every cell on every corpus, in the judged world."""
        return [bench for bench in self.record.results if bench.role != "sampled"]

    def deciding(self, cell: str = "") -> Bench:
        """The cell on the independent corpus if that was run, and else on the design corpus."""
        return [bench for bench in self.of_cell(cell) if bench.role != "sampled"][-1]

    def side_by_side(self) -> list[Bench]:
        """Each cell's bench on the last corpus that they all played."""
        return [
            self.of_cell(cell)[0] if self.record.choice else self.deciding(cell) for cell in self.record.cells
        ]

    def pairs(self, bench: Bench) -> pl.DataFrame:
        return self.trials.filter(cell=bench.cell, role=bench.role)

    def per_pair(self, bench: Bench, measure: str) -> Estimate | None:
        """The mean gain per pair in any measure, whether or not it is the one that gates."""
        found, scale = self._mean_gain(bench, measure), self.record.terms.scale(measure)
        return found and Estimate(*(each and scale * each for each in astuple(found)))

    def _mean_gain(self, bench: Bench, measure: str) -> Estimate | None:
        if measure == bench.clusters.measure:
            return bench.clusters.mean_difference
        if measure in bench.measures:
            return bench.measures[measure].gain
        # The first release stored only the measure that gates.
        looks = self.record.looks
        tails = looks.last.tails if looks and bench.role == "independent" else TAILS
        return summarize(self.pairs(bench), measure, tails=tails).clusters.mean_difference

    def cannot_lose(self) -> bool:
        """Whether the candidate reranks the baseline and so, as it must, lost no exact-world pair."""
        own = (bench for bench in self.record.results if bench.cell not in self.record.cell_keys)
        losses = [bench.raw.losses for bench in own if bench.world == "exact" and not bench.match]
        return self.record.reranks_baseline and bool(losses) and not any(losses)

    def provenance(self, benches: Iterable[Bench]) -> str:
        """Say who played, on what data and how much of it, for a figure's caption."""
        record, shown = self.record, list(benches)
        cells = {bench.cell for bench in shown}
        provenances = {facts.id: facts.provenance for facts in record.corpora.values()}
        samples = dict.fromkeys(
            f"{each.corpus} ({provenances[each.corpus]}), "
            + f"{each.world} world, " * (record.play == "trials")
            + f"{count(each.pairs.finished, 'pair')} from {count(each.clusters.count, record.cluster)}"
            for each in shown
        )
        keys = dict.fromkeys(record.cell_keys.get(bench.cell, record.candidate) for bench in shown)
        candidate = record.candidate_in(shown[0].cell) if len(cells) == 1 else ", ".join(keys)
        return f"{candidate} against {record.baseline}. Data: {'; '.join(samples)}. {record.rules_label}."


def write_trials(folder: Path, pairs: pl.DataFrame) -> None:
    write_parquet(folder / TRIALS_FILE, pairs)
