"""How much each measurement does, in a full run and in a quick one."""

from dataclasses import dataclass, replace

from aetherjudge.core.catalogue import ENGINES


@dataclass(frozen=True)
class Effort:
    quick: bool
    combats: int
    rate_rounds: int
    rate_snapshots: int | None
    """Here and below, None is the whole corpus; fewer are spread evenly over it."""
    playouts: int
    """From each snapshot, in each round."""
    searches: int
    """Of the yardstick, at each of its turns in a round."""
    engines: tuple[str, ...]
    latency_snapshots: int | None
    worker_rounds: int
    worker_snapshots: int | None
    scales: tuple[int, ...]
    scale_snapshots: int | None
    starts: int
    """Timed runs of each command whose start-up is measured."""


FULL = Effort(
    quick=False,
    combats=20,
    rate_rounds=7,
    rate_snapshots=None,
    playouts=200,
    searches=3,
    engines=tuple(ENGINES),
    latency_snapshots=60,
    worker_rounds=3,
    worker_snapshots=None,
    scales=(1, 10, 100),
    scale_snapshots=None,
    starts=3,
)
QUICK = replace(
    FULL,
    quick=True,
    rate_rounds=3,
    rate_snapshots=50,
    playouts=100,
    searches=1,
    engines=("heuristic-baseline", "beam", "beam-value-averaged-v1", "random"),
    latency_snapshots=15,
    worker_snapshots=72,
    scales=(),
    starts=1,
)
