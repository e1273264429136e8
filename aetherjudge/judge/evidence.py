"""The judge's input: plain figures from paired benches, and nothing from a diagnostic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aetherjudge.stats.exact import cluster_test
from aetherjudge.stats.intervals import TAILS, Tails
from aetherjudge.stats.means import hall_test
from aetherjudge.stats.sequential import LOOKS_FLOOR, level_after, spending

Totals = NDArray[np.float64]
"""One figure for each cluster."""

Play = Literal["trials", "match", "episodes"]
"""What a pair is: a trial for each engine, two games between them, or an episode for each."""


@dataclass(frozen=True, eq=False)
class Signal:
    """One measure's gains in one bench, totalled by cluster. Positive favours the candidate."""

    measure: str
    totals: Totals
    rows: NDArray[np.int64]
    """The number of pairs in each cluster."""
    extremes: tuple[float, float] = (0.0, 1.0)
    """The least and the greatest value that either system had in any pair."""

    @property
    def total(self) -> float:
        return float(self.totals.sum())

    @cached_property
    def flip_p(self) -> float:
        return cluster_test(self.totals)

    @cached_property
    def gate_p(self) -> float:
        return max(self.flip_p, hall_test(self.totals))

    @cached_property
    def mirrored(self) -> "Signal":
        """The same signal with its signs reversed, so that its tests ask whether the candidate is worse."""
        return Signal(self.measure, -self.totals, self.rows)

    def forgiving(self, margin: float) -> "Signal":
        """The same signal with `margin` added for each pair, so that a loss within the margin counts as a
        gain.
        """
        return Signal(self.measure, self.totals + margin * self.rows, self.rows) if margin else self


@dataclass(frozen=True, eq=False)
class UnitCost:
    """The candidate's cost over the baseline's in one unit, on the plan's basis, with its 95% interval."""

    ratio: float
    low: float
    high: float
    unit: str
    """The unit's name, as a sentence gives it."""
    candidate: Totals
    baseline: Totals
    noisy: bool = False
    """True for a time when a steadier unit is available. It fails only if its whole interval is over."""


@dataclass(frozen=True)
class Terms:
    """The words that findings use for clusters, corpora and so on. No verdict depends on them."""

    cluster: str = "combat"
    item: str = "snapshot"
    corpus: str = "corpus"
    corpora: str = "corpora"
    design: str = "design corpus"
    independent: str = "independent corpus"
    defeat: str = "defeat"
    counting: str = " (STRICT)"
    unreplayed: str = "No independent corpus was run."
    worst_loss: str = "criteria.worst_loss"
    play: Play = "trials"
    trial: str = "fight"
    chance: str = "dice"
    score: str = "score"
    steps: str = "simulator steps"

    @property
    def strict(self) -> str:
        """What goes before "win" where the last step of the comparison is not trusted."""
        return "STRICT " * bool(self.counting)

    def name(self, measure: str) -> str:
        """A measure or a chain step, in running text."""
        spelt = {"hp": "HP"} | ({"score": self.score} if measure == "score" else {})
        return " ".join(spelt.get(word, word) for word in measure.split("_"))

    def gain(self, measure: str) -> str:
        """What a cluster's total adds up, once it is multiplied by `scale`."""
        built_in = {
            "strict_wins": f"net {self.strict}wins",
            "defeats_saved": f"net {self.defeat}s saved",
            "score": "net points" if self.in_points(measure) else f"gain in {self.score}",
        }
        # Of a game's own measure less may be better, and a "gain" in it would read as more.
        return built_in.get(measure, f"improvement in {self.name(measure)}")

    def in_points(self, measure: str) -> bool:
        return self.play == "match" and measure == "score"

    def scale(self, measure: str) -> int:
        """A match's score is a share of a pair's two points."""
        return 2 if self.in_points(measure) else 1

    def world(self, name: str) -> str:
        """As in " in the exact world". Empty where no opponent is forecast."""
        return f" in the {name} world" * (self.play == "trials")


@dataclass(frozen=True)
class Run:
    """The figures of one bench. One that has no meaning for the data is None."""

    where: str
    """A phrase for findings, such as "on the design corpus"."""
    signal: Signal
    decided: int
    guards: Sequence[Signal] = ()
    identical: bool = False
    """Whether both engines made the very same moves."""
    least_gain: float | None = None
    """The one-sided 95% bound on the gain for each pair, which the paper rule's goal `cheaper` needs."""
    trigger_net: int | None = None
    """STRICT wins less losses among the pairs whose first decisions differ."""
    baseline_defeats: int | None = None
    defeats_delta: int | None = None
    costs: Sequence[UnitCost] | None = None
    """Highest first. Empty if the cost could not be measured, and None if the data record no cost."""
    baseline_failures: int | None = 0

    @property
    def clusters(self) -> int:
        return self.signal.totals.size


@dataclass(frozen=True)
class Cell:
    """The benches of one configuration."""

    design: Run
    independent: Run | None = None
    sampled: Run | None = None
    """The independent corpus again in the sampled world, which the paper rule asks for."""

    @property
    def runs(self) -> dict[str, Run]:
        """The benches in the registered world. The sampled replay can withhold a pass, but never falsify."""
        return {"design": self.design} | ({"independent": self.independent} if self.independent else {})

    @property
    def deciding(self) -> Run:
        return self.independent or self.design


@dataclass(frozen=True)
class OpenDrift:
    """Open P0 or P1 drifts, and the reference cell without the snapshots that they make suspect."""

    mechanics: tuple[str, ...]
    without_suspects: Cell


@dataclass(frozen=True)
class PlannedLook:
    """One of the points, fixed at registration, at which a replay is judged and may stop."""

    sizes: tuple[int, ...]
    """The clusters seen at each of them."""
    number: int
    """Which one this is, from 1."""

    @property
    def clusters(self) -> int:
        return self.sizes[self.number - 1]

    @property
    def is_last(self) -> bool:
        return self.number == len(self.sizes)

    @property
    def may_decide(self) -> bool:
        """Whether it may pass or reject. A few clusters too often miss a rare large loss, or gain."""
        return self.is_last or self.clusters >= LOOKS_FLOOR

    @property
    def tails(self) -> Tails:
        """Those of 95% intervals that hold whichever look ends the replay (Jennison and Turnbull)."""
        end, bound = (level_after(spending(self.sizes, tail, self.number, floor=0)) for tail in TAILS)
        return end, bound


@dataclass(frozen=True)
class Evidence:
    reference: Cell
    """The cell whose verdict is the slice's."""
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
    doubts: Sequence[str] = ()
    """Why the data may not mean what they seem to, each with its remedy."""
    open_drift: OpenDrift | None = None
    spent: bool = False
    """Whether the independent corpus had been looked at before this configuration was fixed."""
    burned_by: str | None = None
    """The slice that rejected this key or configuration."""
    has_ledger: bool = True
    """If not, nothing is known of earlier rejections, and no later replay needs a share of alpha."""
    earlier_looks: int = 0
    """How often this configuration has met held-out data before. Under the paper rule, each halves alpha."""
    earlier_replays: Sequence[Mapping[str, Totals] | None] = ()
    """For each distinct earlier replay, its totals from `ladder.to_pool`, or None if it cannot be pooled."""
    terms: Terms = field(default_factory=Terms)
    rivals: int = 0
    """How many more cells are other candidates, of which the verdict says nothing."""
    chosen: bool = False
    """Whether the reference was chosen over those rivals, for its result on the design corpus."""
    look: PlannedLook | None = None
    """How far the replay has been played. None if it is judged once, whole."""
    earlier_sizes: Sequence[tuple[int, ...]] = ()
    """For each earlier replay, the sizes of the looks that were planned for it, if any."""

    def earlier_totals(self, measure: str) -> list[Totals]:
        return [each[measure] for each in self.earlier_replays if each and measure in each]
