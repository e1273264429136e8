"""The interface of whatever plays a bench's pairs. Jobs and tasks are plain data, and need no shared disk."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any, Protocol, Self

from aetherjudge.bench.inputs import WRITTEN, Inputs
from aetherjudge.bench.plan import BenchPlan, Side
from aetherjudge.bench.trial import Trial
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.files import digest


@dataclass(frozen=True)
class Identity:
    """What was learnt by building an engine once."""

    configuration: dict[str, Any]
    inputs: Inputs = field(default_factory=dict)
    """The files that it read while being built. Only an engine that runs the user's code is watched."""
    code: str | None = None
    compiled: bool = False
    error: str | None = None
    """Why it could not be built."""

    @classmethod
    def unstarted(cls, spec: EngineSpec, error: str) -> Self:
        return cls(spec.unstarted(), error=error)

    @property
    def core(self) -> str:
        """The fingerprint without the inputs, which is all that the first release recorded."""
        return digest(self.configuration)

    @property
    def fingerprint(self) -> str:
        # The factory's own module is its version already, unless it declares one.
        covered = (WRITTEN, self.configuration.get("version"))
        read = sorted(
            [PurePath(name).name, hashed] for name, hashed in self.inputs.items() if hashed not in covered
        )
        return digest([self.core, read]) if read else self.core


@dataclass(frozen=True)
class Job:
    """What all pairs of one bench have in common."""

    plan: BenchPlan
    game_fingerprints: Mapping[str, str]
    sources: Mapping[str, str]
    """A digest of each body of code that decides play, by name."""
    engines: Mapping[Side, Identity] = field(default_factory=dict)
    workspace: Path = Path()
    run: str = ""
    """A unique id for this run of the bench."""
    share_searches: bool = True


@dataclass(frozen=True)
class Task:
    """One pair to play."""

    key: str
    snapshot: str
    state: Mapping[str, Any]
    world_seed: int
    engine_seeds: Mapping[Side, int]
    order: tuple[Side, ...]
    job: int = 0
    """Its job's place among those that are played together."""
    group: str = ""
    """Tasks of one group can share searches, and so are best played in a row by one worker."""


Finished = tuple[Task, dict[Side, Trial]]


class Executor(Protocol):
    def play(
        self, jobs: Sequence[Job], tasks: Sequence[Task], deadline: float | None
    ) -> Generator[Finished, None, None]:
        """Yield each pair once, as it finishes, and start them roughly in the order given.

        Stop at the `deadline`, a reading of `time.monotonic`. Closing the generator abandons the rest.
        """
