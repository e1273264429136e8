"""What the benchmark found: the content of speed.json. What was not measured is None."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ValidationError, computed_field

from aetherjudge.bench.results import CostRatios, Latency
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import MOST_SETTINGS_BYTES, read_text, refuse_later_format, write_atomically

FORMAT_VERSION = 1
SPEED_FILE = "speed.json"


class _Part(BaseModel, frozen=True):
    pass


class Spread(_Part):
    """One figure, as each round found it."""

    median: float
    low: float
    high: float
    rounds: tuple[float, ...]

    @classmethod
    def of(cls, rounds: Sequence[float]) -> Self:
        return cls(median=statistics.median(rounds), low=min(rounds), high=max(rounds), rounds=tuple(rounds))

    def over(self, other: Self) -> Self:
        """Round by round, so that a slow spell of the machine cancels out."""
        return self.of([ours / theirs for ours, theirs in zip(self.rounds, other.rounds, strict=True)])


class Timing(_Part):
    wall_seconds: float
    cpu_seconds: float | None
    """With that of child processes. Windows does not tell it."""


class Machine(_Part):
    cpu: str
    cores: int
    system: str
    versions: dict[str, str | None]


class Makeup(_Part):
    provenance: Literal["synthetic"] = "synthetic"
    seed: str
    content_hash: str
    combats: int
    snapshots: int
    champion_combats: int
    champion_snapshots: int
    traits_per_combat: float


class SpeedRates(_Part):
    """Work per second of CPU time."""

    snapshots: int
    yardstick: Spread | None
    moves: Spread
    beam_nodes: Spread
    moves_vs_yardstick: Spread | None
    beam_nodes_vs_yardstick: Spread | None


class EngineCost(Latency):
    steps_per_decision: float | None


class Throughput(_Part):
    """Pairs per second of wall time."""

    whole_run: float
    """Of the first bench, with the workers' start and the summary."""
    steady: Spread
    """Of later benches, from the first pair sent to the last one stored."""


class Workers(_Part):
    baseline: str
    candidate: str
    pairs: int
    free_cores: float
    one: Throughput
    two: Throughput
    two_vs_one: Spread
    """Of the steady rates."""


class Size(_Part):
    times: int
    pairs: int
    wall_seconds: float
    """Of the whole process: starting, reading the corpus, playing, summing up."""
    starting_seconds: float
    """The part of it that imports, loads the kernels and starts the workers."""
    parent_megabytes: float
    workers_megabytes: float
    """The sum of each worker's own peak."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ms_per_pair(self) -> float:
        return 1000 * (self.wall_seconds - self.starting_seconds) / self.pairs

    @computed_field  # type: ignore[prop-decorator]
    @property
    def megabytes(self) -> float:
        return self.parent_megabytes + self.workers_megabytes


class Scaling(_Part):
    baseline: str
    candidate: str
    workers: int
    sizes: tuple[Size, ...]

    @property
    def snapshots(self) -> int:
        """How many of the corpus's snapshots are multiplied."""
        return self.sizes[0].pairs // self.sizes[0].times


class StartUp(_Part):
    help: Timing
    advise: Timing
    advisor: str


class Rendering(_Part):
    notebook: Timing
    html: Timing


class SharedCell(_Part):
    same_play: bool
    """Whether every move and ending was the same both ways."""
    shared: CostRatios
    unshared: CostRatios


class Sharing(_Part):
    """One sweep on one worker, with shared searches and without."""

    snapshots: int
    cells: dict[str, SharedCell]
    shared_seconds: float
    unshared_seconds: float


class SliceTime(_Part):
    """One slice, from its plan to its report, in wall time."""

    baseline: str
    candidate: str
    cells: int
    verdict: str
    pairs: int
    combats: int
    """Of the independent corpus."""
    combats_played: int
    wall_seconds: float
    play_seconds: float
    """With the workers' start, the summaries and the judging."""
    notebook_seconds: float

    @property
    def other_seconds(self) -> float:
        """Starting, checking the plan, the ledger and the page."""
        return self.wall_seconds - self.play_seconds - self.notebook_seconds


class Verdicts(_Part):
    sweep: SliceTime
    with_looks: SliceTime
    """A clear win, which may stop early."""
    without_looks: SliceTime
    """The same, played whole."""

    @property
    def share_played(self) -> float | None:
        """Of the clear win's combats. None unless it passed, as giving up early decides nothing."""
        win = self.with_looks
        return win.combats_played / win.combats if win.verdict == "OK" else None


class Ratios(_Part):
    moves_vs_yardstick: float | None
    beam_nodes_vs_yardstick: float | None
    two_workers_vs_one: float


class Speed(_Part):
    format_version: int = FORMAT_VERSION
    quick: bool
    machine: Machine
    corpus: Makeup
    rates: SpeedRates
    latency: dict[str, EngineCost | None]
    workers: Workers
    scaling: Scaling | None
    compiling: dict[str, Timing] | None
    start_up: StartUp
    rendering: Rendering | None = None
    sharing: Sharing | None = None
    verdicts: Verdicts | None = None
    notes: tuple[str, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ratios(self) -> Ratios:
        moves, nodes = self.rates.moves_vs_yardstick, self.rates.beam_nodes_vs_yardstick
        return Ratios(
            moves_vs_yardstick=moves.median if moves else None,
            beam_nodes_vs_yardstick=nodes.median if nodes else None,
            two_workers_vs_one=self.workers.two_vs_one.median,
        )

    def write(self, folder: Path) -> None:
        write_atomically(folder / SPEED_FILE, self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, folder: Path | str) -> Self:
        path, remedy = Path(folder) / SPEED_FILE, "run `aetherjudge speed` to measure again"
        if not path.exists():
            raise InputError(f"{path}: does not exist; run `aetherjudge speed` in the workspace")
        text = read_text(path, MOST_SETTINGS_BYTES)
        refuse_later_format(path, text, FORMAT_VERSION)
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            raise InputError(f"{invalid(path, error)}; {remedy}") from error
