"""What a bench asks of whatever plays its pairs. Jobs and tasks are plain data, and need no shared disk."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from aetherjudge.bench.plan import BenchPlan, Side
from aetherjudge.bench.trial import Trial


class WorkerError(RuntimeError):
    """The bench cannot go on, through no fault of either engine."""


@dataclass(frozen=True)
class Job:
    """What all pairs of one bench have in common."""

    plan: BenchPlan
    game_fingerprints: Mapping[str, str]
    sources: Mapping[str, str]
    """A digest of each body of code that decides play, by name."""


@dataclass(frozen=True)
class Task:
    """One pair to play."""

    key: str
    snapshot: str
    state: Mapping[str, Any]
    world_seed: int
    engine_seeds: Mapping[Side, int]
    order: tuple[Side, ...]


Finished = tuple[Task, dict[Side, Trial]]


class Executor(Protocol):
    def play(
        self, job: Job, tasks: Sequence[Task], deadline: float | None
    ) -> Generator[Finished, None, None]:
        """Yield each pair once, as it finishes, and start them in the order given.

        Stop at the `deadline`, a reading of `time.monotonic`. Closing the generator abandons the rest.
        """
