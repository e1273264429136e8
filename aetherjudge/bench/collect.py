"""Collecting one bench's pairs, from the store and from whoever plays the rest, and summing them up."""

import contextlib
import math
import uuid
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.bench.clock import awake_seconds
from aetherjudge.bench.cost import cost_warnings
from aetherjudge.bench.executor import Identity, Job, Task
from aetherjudge.bench.identity import identify
from aetherjudge.bench.inputs import WRITTEN, Inputs, merged, stale
from aetherjudge.bench.match import by_engine
from aetherjudge.bench.pairs import Pair, gain, pairs_frame
from aetherjudge.bench.plan import SIDES, BenchPlan, Side
from aetherjudge.bench.results import Failures, Summary
from aetherjudge.bench.sources import own_modules, source_digests
from aetherjudge.bench.store import TrialStore
from aetherjudge.bench.summary import summarize
from aetherjudge.bench.totals import ByCluster
from aetherjudge.bench.trial import Trial
from aetherjudge.core.catalogue import GAMES
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.tables import IN_PYTHON, with_tables
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, seed_from
from aetherjudge.stats.intervals import Tails

STORE = Path(".cache/trials")
"""Where a workspace keeps its trials."""


@dataclass(frozen=True)
class BenchResult:
    plan: BenchPlan
    pairs: pl.DataFrame = field(repr=False)
    """In the corpus's order, with the columns of `aetherjudge.bench.pairs.COLUMNS`."""
    summary: Summary
    engines: Mapping[Side, Identity] = field(default_factory=dict, repr=False)
    """Each side's identity, with every file that it was seen to read."""
    corpus: Corpus = field(repr=False, kw_only=True)
    workspace: Path = field(repr=False, kw_only=True)


@dataclass(frozen=True)
class Slot:
    """A planned pair."""

    snapshot: Snapshot
    position: int
    """The snapshot's, in the corpus."""
    repeat: int
    task: Task


class BenchRun:
    """A bench that can be played in stages. No pair is played twice, even one that failed."""

    def __init__(
        self,
        plan: BenchPlan,
        corpus: Corpus,
        workspace: Path,
        fresh: bool = False,
        share_searches: bool = True,
    ) -> None:
        self._plan = plan = replace(plan, game=with_tables(plan.game, corpus, option=IN_PYTHON))
        self._corpus, self._workspace, self._fresh = corpus, workspace, fresh
        # Loading the game and building the engines compiles them, once, before any worker starts.
        self._game = plan.game.load()
        self._measures, self._chain_steps = plan.measures(self._game), plan.chain_steps(self._game)
        self._measure = self._measures.check(plan.measure or self._measures.default)
        identities = {
            side: identify(plan.engine(side), plan.game, workspace, plan.trial_seconds) for side in SIDES
        }
        engines = {side: each.configuration for side, each in identities.items()}
        factories = [plan.game.target, *_factories(engines)]
        factories += own_modules(m for side in SIDES if (p := plan.engine(side).packed) for m in p.modules)
        self.job = Job(
            plan,
            self._game.fingerprints(),
            source_digests(factories),
            identities,
            workspace.absolute(),
            uuid.uuid4().hex,
            share_searches,
        )
        self._folder = workspace / STORE / _store_key(self.job, engines)
        self._slots = list(_slots(plan, corpus.snapshots[: plan.limit]))
        self._staged: list[Slot] = []
        self._store = TrialStore(self._folder, workspace)
        self._store.note({side: each.inputs for side, each in identities.items()})
        self._trials: dict[str, Mapping[Side, Trial]] = {}
        self._reused: set[str] = set()
        self._gained, self._counted = 0.0, 0
        self._end: float | None = None

    @contextlib.contextmanager
    def stage(self, combats: Container[str] | None) -> Iterator[None]:
        """Begin on these `combats`, or on all: take what the store has, and keep it open for the rest."""
        self._staged = [slot for slot in self._slots if combats is None or slot.snapshot.combat in combats]
        # Each stage has a file of its own, which must list every input again.
        inputs, self._store = self._store.inputs, TrialStore(self._folder, self._workspace)
        with self._store:
            self._store.note(inputs)
            if not self._fresh:
                for key, trials in self._store.load({slot.task.key for slot in self.missing()}).items():
                    self._keep(key, trials)
                    self._reused.add(key)
            yield

    def check_readable(self, snapshot: Snapshot) -> None:
        decode(self._game, self._corpus, snapshot)

    def missing(self) -> list[Slot]:
        """This stage's pairs that are still to play. Equal ones are listed once."""
        return list({s.task.key: s for s in self._staged if s.task.key not in self._trials}.values())

    def add(self, key: str, played: Mapping[Side, Trial]) -> None:
        played = by_engine(played) if self._plan.match else played
        self._store.add(key, played)
        self._keep(key, {side: trial.sharing_text() for side, trial in played.items()})

    def end(self) -> float:
        """When its budget runs out, in `awake_seconds`. The first call starts it."""
        if self._end is None:
            self._end = awake_seconds() + (self._plan.budget_seconds or math.inf)
        return self._end

    @property
    def finished(self) -> int:
        return len(self._trials)

    @property
    def mean_gain(self) -> float | None:
        """The running estimate: the gain in the measure, for each pair so far."""
        return self._gained / self._counted if self._counted else None

    @property
    def files_read(self) -> Inputs:
        """The files that its engines have been seen to read so far."""
        return {name: each for name, each in merged(*self._store.inputs.values()).items() if each != WRITTEN}

    def _keep(self, key: str, trials: Mapping[Side, Trial]) -> None:
        self._trials[key] = trials
        gained = gain(trials, self._measure, self._chain_steps, self._measures)
        if gained is not None:
            self._gained, self._counted = self._gained + gained, self._counted + 1

    def result(self, tails: Tails) -> BenchResult:
        """The last stage, summed up with intervals of `tails`."""
        plan, job, measure, measures, slots = (
            self._plan,
            self.job,
            self._measure,
            self._measures,
            self._staged,
        )
        pairs = [
            Pair(slot.snapshot, slot.repeat, plan.world, slot.task.world_seed, key in self._reused, trials)
            for slot in slots
            if (trials := self._trials.get(key := slot.task.key))
        ]
        frame = pairs_frame(pairs, self._chain_steps, measures)
        if measure not in ByCluster(frame).measures:
            source = "evaluate" if measure == "score" else f"the measure {measure}"
            raise InputError(
                f"{source} is not finite at the end of some trial; mend that, or name another measure"
            )
        fingerprints = {**job.game_fingerprints, "corpus": self._corpus.manifest.content_hash}
        seen = {side: replace(each, inputs=self._store.inputs[side]) for side, each in job.engines.items()}
        fingerprints.update({side: each.fingerprint for side, each in seen.items()})
        summary = summarize(
            frame,
            measure,
            plan.cost_basis or measures.cost_basis,
            lower_is_better=measures.lower,
            cost_unit=plan.cost_unit,
            cost_gate=plan.cost_gate,
            planned=len(slots),
            fingerprints=fingerprints,
            tails=tails,
        )
        made_with = self._corpus.manifest.fingerprints
        differing = tuple(
            name for name, now in job.game_fingerprints.items() if made_with.get(name, now) != now
        )
        compiled = {side: each.compiled for side, each in job.engines.items()}
        unsteady = (
            f"{name} changed while the {side} played, or differs on a worker, so these pairs mix two engines."
            for side in SIDES
            for name in stale(self._store.inputs[side], self._workspace)
        )
        notes = {
            "differs_from_corpus": differing,
            "warnings": (*unsteady, *cost_warnings(frame, summary.cost, compiled)),
            "errors": tuple(_describe_failures(frame, summary.failures)),
        }
        summary = summary.model_copy(update=notes)
        return BenchResult(plan, frame, summary, seen, corpus=self._corpus, workspace=job.workspace)


def _describe_failures(pairs: pl.DataFrame, failures: Failures) -> Iterator[str]:
    """Yield a line for each cause of failure, with its count and its first case."""
    for side, causes in failures:
        for cause, count in causes.items():
            first = pairs.filter(**{f"{side}_failure": cause}).row(0, named=True)
            yield (
                f"FAILED: the {side}, in {count} of its trials ({cause}). "
                f"First on {first['snapshot']}: {first[f'{side}_error']}"
            )


def _factories(configuration: Mapping[Any, Any]) -> Iterator[str]:
    """Every factory named in a configuration: a wrapper lists the engine inside it among its details."""
    for name, value in configuration.items():
        if name == "factory" and isinstance(value, str) and not configuration.get("by_value"):
            yield value
        elif isinstance(value, Mapping):
            yield from _factories(value)


def _store_key(job: Job, engines: Mapping[Side, Any]) -> str:
    """Digest all that decides a pair's result, except the snapshot and the seeds, which are in the task's
    key.
    """
    plan = job.plan
    # A shipped game's fingerprints cover its rules and content, however a caller names them.
    covered = job.game_fingerprints if plan.game.name in GAMES else ()
    options = sorted((name, value) for name, value in plan.game.options.items() if name not in covered)
    game = [plan.game.name, repr(options), job.game_fingerprints]
    return digest([job.sources, engines, game, plan.world, plan.match, float(plan.trial_seconds)])[:32]


def engine_seeds(plan: BenchPlan, content: str, repeat: int) -> dict[Side, int]:
    """What starts each engine's own random stream, in one pair of the state whose digest is `content`."""
    # They have their own roots, so that they reveal nothing about the world's seed.
    roots = zip(SIDES, plan.engine_seeds, strict=True)
    return {side: seed_from(["engine", root, content, repeat]) for side, root in roots}


def _slots(plan: BenchPlan, snapshots: Sequence[Snapshot]) -> Iterator[Slot]:
    repeats = range(plan.pairs_per_snapshot)
    for index, snapshot in enumerate(snapshots):
        content = digest(snapshot.state)
        for repeat in repeats:
            world_seed = seed_from(["world", plan.seed, content, repeat]) if plan.world == "sampled" else 0
            seeds = engine_seeds(plan, content, repeat)
            key = digest([content, world_seed, seeds])[:32]
            order = SIDES[::-1] if (index + repeat) % 2 else SIDES
            task = Task(key, snapshot.id, snapshot.state, world_seed, seeds, order)
            yield Slot(snapshot, index, repeat, task)
