"""All that the ladder may know: plain figures from paired benches, and nothing from a diagnostic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Signal:
    """The registered measure over one bench. More favours the candidate."""

    total: float
    p_value: float
    """Of the cluster test."""
    reversed_p_value: float
    """Of the cluster test that the baseline is the better."""
    by_cluster: Sequence[int]
    """The total of each combat, to say how many more would settle a weak result."""
    lower_bound: float | None = None
    """The one-sided 95% bound on the mean for each pair. The goal `cheaper` needs it."""


@dataclass(frozen=True)
class Cost:
    """The candidate's cost over the baseline's, on the rule's basis, with its 95% interval."""

    ratio: float
    low: float
    high: float
    unit: str = "simulator steps"


@dataclass(frozen=True)
class Terms:
    """What the findings call things. No verdict depends on it."""

    cluster: str = "combat"
    item: str = "snapshot"
    corpus: str = "corpus"
    corpora: str = "corpora"
    defeat: str = "defeat"
    defeated: str = "is sometimes defeated"
    wins: str = "STRICT wins"
    counting: str = " (STRICT)"
    seen: str = "data that it has seen"


@dataclass(frozen=True)
class Run:
    """One bench. A figure that has no meaning for the data is None."""

    corpus: str
    clusters: int
    decided: int
    signal: Signal
    trigger_net: int | None = None
    """STRICT wins less losses among the pairs whose first decisions differ."""
    baseline_defeats: int | None = None
    defeats_delta: int | None = None
    cost: Cost | None = None
    baseline_failures: int | None = 0
    terms: Terms = Terms()


@dataclass(frozen=True)
class Cell:
    """The benches of one configuration."""

    design: Run
    independent: Run | None = None
    sampled: Run | None = None
    """The independent corpus again in the sampled world, which the paper rule asks for."""
    design_meets_alpha: bool = False
    """Whether the design corpus has to pass the cluster test under either rule, as no replay will."""


@dataclass(frozen=True)
class OpenDrift:
    """Open P0 or P1 drifts, and the reference cell without the snapshots that they make suspect."""

    mechanics: tuple[str, ...]
    without_suspects: Cell


@dataclass(frozen=True)
class Evidence:
    reference: Cell
    """The cell named beforehand, whose verdict is the slice's."""
    others: Mapping[str, Cell] | None = None
    """The other cells of a sweep, by name."""
    shared_snapshots: int = 0
    """Snapshots of the independent corpus whose combats the design corpus holds too."""
    changed_since_registration: tuple[str, ...] | None = None
    """What changed, such as "the plan". None if nothing was registered."""
    out_of_time: bool | None = None
    """None if there was no time budget."""
    blocked: str | None = None
    """What a person has to do before the slice can go on."""
    open_drift: OpenDrift | None = None
    spent: bool = False
    """Whether the independent corpus had been looked at before this configuration was fixed."""
    burned_by: str | None = None
    """The slice that rejected this key or configuration."""
    has_ledger: bool = True
    """If not, nothing is known of earlier rejections."""
    earlier_replays: int = 0
    """Independent replays that this configuration has already had. Each halves alpha."""
