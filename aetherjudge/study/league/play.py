"""A league: each engine is benched against the champion, on the same snapshots and with the same luck."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel, Field

from aetherjudge.bench.collect import BenchResult, BenchRun
from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.executor import Executor
from aetherjudge.bench.plan import BenchPlan, Side
from aetherjudge.bench.results import Match, Tally
from aetherjudge.bench.run import play_together
from aetherjudge.bench.summary import summarize
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.model import Corpus, Counts, Provenance
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.measures import CostBasis, Measures
from aetherjudge.core.protocol import AnyGame, WorldName
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.evidence import Play, Terms
from aetherjudge.report.terms import terms_of
from aetherjudge.stats.intervals import Estimate

SAMPLED_SEEDS = 3
"""Fewer than a bench's, since a league runs a bench for every engine."""
DEAR = 1.5
"""On a large corpus, an entrant that takes over so many times the champion's steps plays only a part."""
_LEAST_CLUSTERS, _ONE_IN = 100, 3
"""That part is one cluster in three, or as many more as make a hundred."""


class EngineRecord(BaseModel, frozen=True, extra="forbid"):
    """How one engine played, whoever it was paired with."""

    trials: int
    defeats: int
    defeat_rate: Estimate | None
    steps: float | None
    """Simulator steps a trial. Costs leave out failed trials."""
    cpu_ms: float | None
    """CPU milliseconds a trial."""
    digest: str
    """Of its every move and ending."""
    score: float | None = Field(default=None, exclude_if=lambda score: score is None)
    """Only in episodes: the mean."""


class Entrant(BaseModel, frozen=True):
    """An engine against the champion. Strength is per pair, and cost is over the champion's."""

    key: str
    fingerprint: str
    clusters: int
    """Those that it played."""
    record: EngineRecord
    strict: Tally
    raw: Tally
    gain: Estimate | None
    """In the game's default measure."""
    defeats_saved: Estimate | None
    strict_wins: Estimate | None
    steps_ratio: Estimate | None
    cpu_ratio: Estimate | None
    failures: int
    first_error: str | None
    match: Match | None = Field(default=None, exclude_if=lambda match: match is None)

    @property
    def lead(self) -> float:
        """The gain to rank by. One that could not be measured ranks last."""
        return self.gain.value if self.gain else -math.inf


class LeagueSetting(BaseModel, frozen=True, extra="forbid"):
    """Where a league is played. Results in different settings cannot be compared."""

    corpus: str
    world: WorldName
    seeds: int


class League(BaseModel, frozen=True):
    game: str
    cluster: str
    """The game's word for a cluster, such as "combat"."""
    measure: str
    """The game's default measure."""
    setting: LeagueSetting
    provenance: Provenance
    counts: Counts
    rules: str | None
    champion: str
    record: EngineRecord
    """The champion's."""
    steady: bool
    """Whether the champion played the same against every entrant."""
    fingerprints: dict[str, str]
    """Of the `champion` and the `corpus`, and the game's own."""
    differs_from_corpus: tuple[str, ...]
    entrants: Annotated[tuple[Entrant, ...], Field(min_length=1)]
    """Strongest first, by their gain."""
    play: Play = Field(default="trials", exclude_if=lambda play: play == "trials")
    cost_basis: CostBasis = Field(default="total", exclude_if=lambda basis: basis == "total")
    played: int = 0
    reused: int = 0

    @property
    def terms(self) -> Terms:
        return terms_of(self.game, self.play, 1, cluster=self.cluster)


@dataclass(frozen=True)
class Ground:
    """All that the benches against one champion have in common."""

    champion: str
    engines: Mapping[str, EngineSpec]
    """By key, the champion among them."""
    game: GameSpec
    world: WorldName = "sampled"
    seeds: int | None = None
    workspace: Path = Path()
    fresh: bool = False
    progress: bool = True
    match: bool = False

    def __post_init__(self) -> None:
        # Bad settings are refused now, before a held-out corpus is spent.
        plan = self.plan(self.champion)
        if self.match:
            plan.measures(self.loaded)

    @cached_property
    def loaded(self) -> AnyGame:
        return self.game.load()

    @property
    def play(self) -> Play:
        return "match" if self.match else "episodes" if self.game.profile.episodic else "trials"

    def plan(self, key: str) -> BenchPlan:
        pair = self.engines[self.champion], self.engines[key]
        plan = BenchPlan(*pair, self.game, self.world, self.seeds, measure="defeats_saved", match=self.match)
        if self.seeds is None and self.world == "sampled":
            return replace(plan, seeds=min(plan.pairs_per_snapshot, SAMPLED_SEEDS))
        return plan

    def setting(self, corpus: Corpus) -> LeagueSetting:
        return LeagueSetting(
            corpus=corpus.id, world=self.world, seeds=self.plan(self.champion).pairs_per_snapshot
        )

    def benches(
        self, keys: Sequence[str], corpus: Corpus, executor: Executor | None, first: Set[str] | None = None
    ) -> list[BenchResult]:
        """Bench each against the champion. All play the `first` clusters, and the dear ones stop there."""
        runs = [BenchRun(self.plan(key), corpus, self.workspace, self.fresh) for key in keys]
        with nullcontext(executor) if executor else open_executor() as pool:
            label = corpus.id if self.progress else None
            results = play_together(runs, pool, first, progress=label)
            if first is not None:
                going_on = _affordable(results)
                rest = play_together([runs[at] for at in going_on], pool, progress=label)
                for at, whole in zip(going_on, rest, strict=True):
                    results[at] = whole
        if error := next(filter(None, (first_error(each.pairs, "baseline") for each in results)), None):
            raise InputError(
                f"the champion, {self.champion}, failed on corpus {corpus.id} ({error}), so nothing can be "
                "measured against it; mend that, and run again"
            )
        return results


def play_league(ground: Ground, corpus: Corpus, executor: Executor | None = None) -> League:
    keys = [key for key in ground.engines if key != ground.champion]
    if not keys:
        raise InputError(f"{ground.champion} is the only engine; name another with --engine")
    clusters = list(dict.fromkeys(each.combat for each in corpus.snapshots))
    stride = min(_ONE_IN, len(clusters) // _LEAST_CLUSTERS)
    benches = ground.benches(keys, corpus, executor, set(clusters[::stride]) if stride > 1 else None)
    records = [_record(each, "baseline", ground.play) for each in benches]
    fingerprints = dict(benches[0].summary.fingerprints)
    fingerprints["champion"] = fingerprints.pop("baseline")
    del fingerprints["candidate"]
    plan = ground.plan(ground.champion)
    measures = plan.measures(ground.loaded)
    entrants = [_entrant(key, each, measures, ground.play) for key, each in zip(keys, benches, strict=True)]
    plays = len({record.digest for record in records})
    return League(
        game=ground.game.name,
        cluster=plan.cluster,
        measure=measures.default,
        play=ground.play,
        cost_basis=measures.cost_basis,
        setting=ground.setting(corpus),
        provenance=corpus.manifest.provenance,
        counts=corpus.manifest.counts,
        rules=corpus.manifest.rules or ("game" if ground.game.name == DEFAULT_GAME else None),
        champion=ground.champion,
        record=max(records, key=lambda record: record.trials),
        steady=ground.match or plays == len({record.trials for record in records}),
        fingerprints=fingerprints,
        differs_from_corpus=benches[0].summary.differs_from_corpus,
        entrants=tuple(sorted(entrants, key=lambda e: (-e.lead, e.strict.losses - e.strict.wins))),
        played=sum(each.summary.pairs.played for each in benches),
        reused=sum(each.summary.pairs.reused for each in benches),
    )


def _affordable(benches: Sequence[BenchResult]) -> list[int]:
    """The places of those that play on. Steps decide, so that every machine makes the same choice."""
    ratios = [steps.value if (steps := each.summary.cost.total.steps) else 0 for each in benches]
    # The cheapest always does, so that the champion meets the whole corpus.
    return [at for at, ratio in enumerate(ratios) if ratio <= max(DEAR, min(ratios))]


def first_error(pairs: pl.DataFrame, side: Side) -> str | None:
    failed = pairs.filter(pl.col(f"{side}_failure").is_not_null())
    if failed.is_empty():
        return None
    causes = ", ".join(f"{count} {cause}" for cause, count in Counter(failed[f"{side}_failure"]).items())
    return f"{causes}; first on {failed['snapshot'][0]}: {failed[f'{side}_error'][0]}"


def _entrant(key: str, bench: BenchResult, measures: Measures, play: Play) -> Entrant:
    summary = bench.summary
    cost = getattr(summary.cost, measures.cost_basis)
    gains = {name: each.gain for name, each in summary.measures.items()} | {
        "defeats_saved": summary.clusters.mean_difference,
        "strict_wins": summarize(bench.pairs.select("cluster", "raw", "strict")).clusters.mean_difference,
    }
    return Entrant(
        key=key,
        fingerprint=summary.fingerprints["candidate"],
        clusters=summary.clusters.count,
        record=_record(bench, "candidate", play),
        strict=summary.strict,
        raw=summary.raw,
        gain=gains.get(measures.default),
        defeats_saved=gains["defeats_saved"],
        strict_wins=gains["strict_wins"],
        steps_ratio=cost.steps,
        cpu_ratio=cost.cpu,
        failures=sum(summary.failures.candidate.values()),
        first_error=first_error(bench.pairs, "candidate"),
        match=summary.match,
    )


def _record(bench: BenchResult, side: Side, play: Play) -> EngineRecord:
    pairs = bench.pairs
    sound = pairs.filter(pl.col(f"{side}_failure").is_null())

    def per_trial(name: str, scale: int = 1) -> float | None:
        costs = sound[f"{side}_{name}"]
        return None if costs.is_empty() or costs.null_count() else scale * float(costs.sum()) / costs.len()

    moves: list[Any] = pairs.select("snapshot", "repeat", f"^{side}_(outcome|chain|moves|failure)$").rows()
    return EngineRecord(
        trials=pairs.height,
        defeats=int(pairs[f"{side}_defeated"].sum()),
        defeat_rate=getattr(bench.summary.defeats, f"{side}_rate"),
        steps=per_trial("steps"),
        cpu_ms=per_trial("cpu_seconds", 1000),
        digest=digest(moves),
        score=getattr(bench.summary.measures.get("score"), side, None) if play == "episodes" else None,
    )
