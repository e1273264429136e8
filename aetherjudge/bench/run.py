"""Running a bench: find the pairs that are not stored yet, have them played, and sum up."""

import contextlib
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from tqdm import tqdm

from aetherjudge.bench.clock import awake_seconds
from aetherjudge.bench.cost import cost_warnings
from aetherjudge.bench.executor import Executor, Identity, Job, Task
from aetherjudge.bench.identity import identify
from aetherjudge.bench.inputs import stale
from aetherjudge.bench.pairs import Pair, gain, pairs_frame
from aetherjudge.bench.plan import SIDES, BenchPlan, Side
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.results import Failures, Summary
from aetherjudge.bench.sources import own_modules, source_digests
from aetherjudge.bench.store import TrialStore
from aetherjudge.bench.summary import summarize
from aetherjudge.bench.totals import ByCluster
from aetherjudge.bench.trial import Trial
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.tables import IN_PYTHON, with_tables
from aetherjudge.core.measures import measures_of
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, seed_from
from aetherjudge.stats.intervals import TAILS, Tails

STORE = Path(".cache/trials")
"""Where a workspace keeps its trials."""
_SORTED_PAIRS = 400


@dataclass(frozen=True)
class BenchResult:
    plan: BenchPlan
    pairs: pl.DataFrame = field(repr=False)
    """In the corpus's order, with the columns of `aetherjudge.bench.pairs.COLUMNS`."""
    summary: Summary
    engines: Mapping[Side, Identity] = field(default_factory=dict, repr=False)
    """Each side's identity, with every file that it was seen to read."""


@dataclass(frozen=True)
class _Slot:
    snapshot: Snapshot
    repeat: int
    task: Task


def run_bench(
    plan: BenchPlan,
    corpus: Corpus,
    *,
    workspace: Path = Path(),
    executor: Executor | None = None,
    fresh: bool = False,
    progress: bool | str = True,
    before_look: Callable[[], None] = lambda: None,
    combats: Container[str] | None = None,
) -> BenchResult:
    """Play a plan on a corpus. Each pair is stored as it finishes, so a stopped bench resumes.

    Args:
        plan: Who plays, and in which world.
        corpus: The snapshots to play from.
        workspace: The folder whose `.cache/` holds the store.
        executor: Workers from `open_executor`. Pass the same to several benches, to start them only once.
        fresh: Play every pair again, even those in the store.
        progress: Show a bar on standard error. Text labels it.
        before_look: Called just before the first pair is played or taken from the store.
        combats: Play only the snapshots of these.
    """
    with contextlib.ExitStack() as stack:
        bench = BenchRun(plan, corpus, workspace, fresh)
        return bench.play(
            executor or stack.enter_context(Pool()), combats, progress=progress, before_look=before_look
        )


class BenchRun:
    """A bench that can be played in stages. No pair is played twice, even one that failed."""

    def __init__(self, plan: BenchPlan, corpus: Corpus, workspace: Path, fresh: bool = False) -> None:
        self._plan = plan = replace(plan, game=with_tables(plan.game, corpus, option=IN_PYTHON))
        self._corpus, self._workspace, self._fresh = corpus, workspace, fresh
        # Loading the game and building the engines compiles them, once, before any worker starts.
        self._game = plan.game.load()
        self._measures = measures_of(self._game)
        self._measure = self._measures.check(plan.measure or self._measures.default)
        identities = {
            side: identify(plan.engine(side), plan.game, workspace, plan.trial_seconds) for side in SIDES
        }
        engines = {side: each.configuration for side, each in identities.items()}
        factories = [plan.game.target, *_factories(engines)]
        factories += own_modules(m for side in SIDES if (p := plan.engine(side).packed) for m in p.modules)
        self._job = Job(
            plan,
            self._game.fingerprints(),
            source_digests(factories),
            identities,
            workspace.absolute(),
            uuid.uuid4().hex,
        )
        self._folder = workspace / STORE / _match_key(self._job, engines)
        self._slots = list(_slots(plan, corpus.snapshots[: plan.limit]))
        self._inputs = {side: each.inputs for side, each in identities.items()}
        self._trials: dict[str, Mapping[Side, Trial]] = {}
        self._reused: set[str] = set()
        self._end: float | None = None

    def play(
        self,
        executor: Executor,
        combats: Container[str] | None = None,
        *,
        tails: Tails = TAILS,
        progress: bool | str = True,
        before_look: Callable[[], None] = lambda: None,
    ) -> BenchResult:
        """Play what is missing of these `combats`, or of all, and sum them up with intervals of `tails`."""
        slots = [slot for slot in self._slots if combats is None or slot.snapshot.combat in combats]
        with TrialStore(self._folder, self._workspace) as store:
            store.note(self._inputs)
            stored = (
                {} if self._fresh else store.load({slot.task.key for slot in slots} - self._trials.keys())
            )
            self._trials.update(stored)
            self._reused.update(stored)
            missing = _short_last([slot for slot in slots if slot.task.key not in self._trials])
            for slot in missing:
                if slot.repeat == 0:
                    decode(self._game, self._corpus, slot.snapshot)
            before_look()
            if self._end is None and self._plan.budget_seconds:
                self._end = awake_seconds() + self._plan.budget_seconds
            if tasks := list({slot.task.key: slot.task for slot in missing}.values()):
                self._play(executor, tasks, store, progress)
        self._inputs = dict(store.inputs)
        return self._result(slots, tails)

    def _play(self, executor: Executor, tasks: list[Task], store: TrialStore, progress: bool | str) -> None:
        deadline = None if self._end is None else time.monotonic() + self._end - awake_seconds()
        gain_of = partial(
            gain, measure=self._measure, chain_steps=self._game.chain_steps, measures=self._measures
        )
        known = [each for each in map(gain_of, self._trials.values()) if each is not None]
        total, counted = sum(known), len(known)
        with (
            _bar(progress, self._corpus, len(self._trials), len(tasks)) as bar,
            contextlib.closing(executor.play(self._job, tasks, deadline)) as finished,
        ):
            for task, played in finished:
                store.add(task.key, played)
                self._trials[task.key] = {side: trial.sharing_text() for side, trial in played.items()}
                if (gained := gain_of(played)) is not None:
                    total, counted = total + gained, counted + 1
                    bar.set_postfix_str(f"gain {total / counted:+.3g} a pair", refresh=False)
                bar.update()

    def _result(self, slots: Sequence[_Slot], tails: Tails) -> BenchResult:
        plan, job, measure, measures = self._plan, self._job, self._measure, self._measures
        pairs = [
            Pair(slot.snapshot, slot.repeat, plan.world, slot.task.world_seed, key in self._reused, trials)
            for slot in slots
            if (trials := self._trials.get(key := slot.task.key))
        ]
        frame = pairs_frame(pairs, self._game.chain_steps, measures)
        if measure not in ByCluster(frame).measures:
            source = "evaluate" if measure == "score" else f"the measure {measure}"
            raise InputError(
                f"{source} is not finite at the end of some trial; mend that, or name another measure"
            )
        fingerprints = {**job.game_fingerprints, "corpus": self._corpus.manifest.content_hash}
        seen = {side: replace(each, inputs=self._inputs[side]) for side, each in job.engines.items()}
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
            for name in stale(self._inputs[side], self._workspace)
        )
        notes = {
            "differs_from_corpus": differing,
            "warnings": (*unsteady, *cost_warnings(frame, summary.cost, compiled)),
            "errors": tuple(_describe_failures(frame, summary.failures)),
        }
        return BenchResult(plan, frame, summary.model_copy(update=notes), seen)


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


def _match_key(job: Job, engines: Mapping[Side, Any]) -> str:
    """Digest all that decides a pair's result, except the snapshot and the seeds, which are in the task's
    key.
    """
    plan = job.plan
    game = [plan.game.name, repr(sorted(plan.game.options.items())), job.game_fingerprints]
    return digest([job.sources, engines, game, plan.world, float(plan.trial_seconds)])[:32]


def _slots(plan: BenchPlan, snapshots: Sequence[Snapshot]) -> Iterator[_Slot]:
    for index, snapshot in enumerate(snapshots):
        content = digest(snapshot.state)
        for repeat in range(plan.pairs_per_snapshot):
            world_seed = seed_from(["world", plan.seed, content, repeat]) if plan.world == "sampled" else 0
            # Engine seeds have their own roots, so that they reveal nothing about the world's seed.
            roots = zip(SIDES, plan.engine_seeds, strict=True)
            engine_seeds = {side: seed_from(["engine", root, content, repeat]) for side, root in roots}
            key = digest([content, world_seed, engine_seeds])[:32]
            order = SIDES[::-1] if (index + repeat) % 2 else SIDES
            yield _Slot(
                snapshot, repeat, Task(key, snapshot.id, snapshot.state, world_seed, engine_seeds, order)
            )


def _short_last(slots: Sequence[_Slot]) -> list[_Slot]:
    """Order the final pairs longest first, so that no core idles while a long one ends the bench.

    An early snapshot of a combat has more rounds left to play. The other pairs keep their order, so that a
    worker gets a combat's snapshots together and links the combat once.
    """
    following = Counter(slot.snapshot.combat for slot in slots)
    lengths = []
    for slot in slots:
        lengths.append(following[slot.snapshot.combat])
        following[slot.snapshot.combat] -= 1
    last = range(max(0, len(slots) - _SORTED_PAIRS), len(slots))
    return [
        *slots[: last.start],
        *(slots[index] for index in sorted(last, key=lambda index: -lengths[index])),
    ]


def _bar(progress: bool | str, corpus: Corpus, stored: int, missing: int) -> "tqdm[Any]":
    label = progress if isinstance(progress, str) else corpus.id
    # A log keeps every redraw, so it gets few.
    interval = 0.1 if sys.stderr.isatty() else 10
    hidden = {} if progress else {"disable": True}
    return tqdm(
        desc=label, initial=stored, total=stored + missing, unit="pair", mininterval=interval, **hidden
    )
