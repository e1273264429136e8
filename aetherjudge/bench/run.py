"""Running benches: have the pairs that are not stored yet played, combat by combat."""

import contextlib
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from aetherjudge.bench.clock import awake_seconds
from aetherjudge.bench.collect import BenchResult, BenchRun
from aetherjudge.bench.executor import Executor, Task
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.io.files import digest
from aetherjudge.stats.intervals import TAILS, Tails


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
    share_searches: bool = True,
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
        share_searches: If false, a `repeatable` engine searches again a state that it has met in another
            trial. That takes longer, for the same moves and steps.
    """
    with contextlib.ExitStack() as stack:
        (result,) = play_together(
            [BenchRun(plan, corpus, workspace, fresh, share_searches)],
            executor or stack.enter_context(Pool()),
            combats,
            progress=corpus.id if progress is True else progress or None,
            before_look=before_look,
        )
        return result


def play_together(
    runs: Sequence[BenchRun],
    executor: Executor,
    combats: Container[str] | None = None,
    *,
    tails: Tails = TAILS,
    progress: str | None = None,
    before_look: Callable[[], None] = lambda: None,
) -> list[BenchResult]:
    """Play what these benches lack of these `combats`, or of all, and sum each up with intervals of `tails`.

    A combat is played through all the benches before the next, so that they can share its searches.
    """
    with contextlib.ExitStack() as stack:
        for run in runs:
            stack.enter_context(run.stage(combats))
        _check_readable(runs)
        before_look()
        if missing := sum(len(run.missing()) for run in runs):
            bar = stack.enter_context(_bar(progress, sum(run.finished for run in runs), missing))
            alike: dict[str, list[BenchRun]] = defaultdict(list)
            for run in runs:
                alike[digest(run.files_read)].append(run)
            for together in alike.values():
                if not _play(together, executor, bar):
                    for run in together:
                        _play([run], executor, bar)
    return [run.result(tails) for run in runs]


def _check_readable(runs: Sequence[BenchRun]) -> None:
    """Refuse a snapshot that its game cannot read. Benches of one game need not each try it."""
    tried = set()
    for run in runs:
        game = repr(run.job.plan.game)
        for slot in run.missing():
            if (key := (game, id(slot.snapshot))) not in tried:
                tried.add(key)
                run.check_readable(slot.snapshot)


def _play(runs: Sequence[BenchRun], executor: Executor, bar: "tqdm[Any]") -> bool:
    """Play benches whose engines read the same files. Return False, early, if one reads another.

    An engine may keep a file in memory, so that in one worker only the first bench would be seen to read it.
    """
    if not (tasks := _by_combat(runs)):
        return True
    known, end = runs[0].files_read, min(run.end() for run in runs)
    deadline = None if end == float("inf") else time.monotonic() + end - awake_seconds()
    with contextlib.closing(executor.play([run.job for run in runs], tasks, deadline)) as finished:
        for task, played in finished:
            runs[task.job].add(task.key, played)
            if gains := ", ".join(f"{run.mean_gain:+.3g}" for run in runs if run.mean_gain is not None):
                bar.set_postfix_str(f"gain {gains} a pair", refresh=False)
            bar.update()
            if len(runs) > 1 and runs[task.job].files_read != known:
                return False
    return True


def _by_combat(runs: Sequence[BenchRun]) -> list[Task]:
    """The missing pairs in groups of one combat, in which the benches take turns at each snapshot."""
    call = uuid.uuid4().hex
    groups: dict[str, list[tuple[int, Task]]] = defaultdict(list)
    for number, run in enumerate(runs):
        game = digest(repr(run.job.plan.game))
        for slot in run.missing():
            group = f"{call}/{game}/{slot.snapshot.combat}"
            groups[group].append((slot.position, replace(slot.task, job=number, group=group)))
    return [task for group in groups.values() for _, task in sorted(group, key=lambda each: each[0])]


def _bar(label: str | None, stored: int, missing: int) -> "tqdm[Any]":
    # A log keeps every redraw, so it gets few. A notebook redraws in place, as a terminal does.
    interval = 0.1 if sys.stderr.isatty() or "ipykernel" in type(sys.stderr).__module__ else 10
    hidden = {} if label else {"disable": True}
    return tqdm(
        desc=label, initial=stored, total=stored + missing, unit="pair", mininterval=interval, **hidden
    )
