"""Simulated combats and pairs whose truth is known. No game is played here."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aetherjudge.core.games import DEFAULT_SAMPLED_SEEDS

Measure = Literal["strict_wins", "defeats_saved"]


@dataclass(frozen=True)
class Combats:
    """A simulated corpus. Arrays have one entry for each combat."""

    snapshots: NDArray[np.int64]
    risk: NDArray[np.float64]
    """The baseline's chance of defeat."""
    rate: float
    """The corpus's rate of defeat, around which `risk` was drawn."""


@dataclass(frozen=True)
class Matchup:
    """How one candidate fares in each combat of a corpus, in both worlds."""

    combats: Combats
    lean: NDArray[np.float64]
    """The chance that a pair which luck decides goes to the candidate."""
    rescue: float
    """The chance that the candidate escapes a defeat that it would otherwise suffer."""
    collapses: NDArray[np.bool_]


@dataclass(frozen=True)
class SimulatedPairs:
    """Simulated pairs. Each array has one entry a pair, and the name of a bench's column."""

    cluster: NDArray[np.int64]
    strict: NDArray[np.int8]
    trigger: NDArray[np.bool_]
    baseline_defeated: NDArray[np.bool_]
    candidate_defeated: NDArray[np.bool_]

    def totals(self, measure: Measure) -> NDArray[np.int64]:
        saved = self.baseline_defeated.astype(np.int8) - self.candidate_defeated
        return np.bincount(self.cluster, self.strict if measure == "strict_wins" else saved).astype(np.int64)


@dataclass(frozen=True)
class Model:
    """Assumptions about combats and two engines. Left as they are, the engines are equal.

    Args:
        design_combats: The design corpus's size.
        independent_combats: The independent corpus's size.
        snapshots: The fewest and the most in a combat.
        taper: How common a combat is, against one with a snapshot fewer.
        seeds: Pairs for each snapshot in the sampled world.
        defeat_rate: The range from which each corpus draws the baseline's rate.
        risk_concentration: Of the beta distribution from which each combat draws its own rate. Less is more
            uneven.
        divergence: The share of pairs in which play parts, so that each engine meets a fate of its own.
        later_steps: Of those with the same outcome, the share that a later step of the chain decides.
        trigger: The share of decided pairs whose first decisions differ.
        correlation: Between the winners of two decided pairs of one combat.
        gain: The share of defeats that the candidate truly saves.
        collapse: The share of combats in which it loses every trial. It saves as many defeats in the others.
    """

    design_combats: int = 32
    independent_combats: int = 50
    snapshots: tuple[int, int] = (3, 15)
    taper: float = 0.75
    seeds: int = DEFAULT_SAMPLED_SEEDS
    defeat_rate: tuple[float, float] = (0.3, 0.5)
    risk_concentration: float = 2.0
    divergence: float = 0.5
    later_steps: float = 0.6
    trigger: float = 0.6
    correlation: float = 0.3
    gain: float = 0.0
    collapse: float = 0.0

    def lengths(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Each number of snapshots that a combat can have, and its chance."""
        lengths = np.arange(self.snapshots[0], self.snapshots[1] + 1)
        weights = self.taper**lengths
        return lengths, weights / weights.sum()

    @property
    def mean_snapshots(self) -> float:
        return float(np.dot(*self.lengths()))

    def combats(self, count: int, rng: np.random.Generator) -> Combats:
        lengths, chances = self.lengths()
        rate = rng.uniform(*self.defeat_rate)
        risk = rng.beta(rate * self.risk_concentration, (1 - rate) * self.risk_concentration, count)
        return Combats(rng.choice(lengths, count, p=chances), risk, rate)

    def matchup(self, combats: Combats, rng: np.random.Generator) -> Matchup:
        count = combats.risk.size
        shape = (1 / self.correlation - 1) / 2 if self.correlation else None
        lean = np.full(count, 0.5) if shape is None else rng.beta(shape, shape, count)
        repaid = self.collapse * (1 - combats.rate) / ((1 - self.collapse) * combats.rate)
        return Matchup(combats, lean, self.gain + repaid, rng.random(count) < self.collapse)

    def play(self, matchup: Matchup, seeds: int, rng: np.random.Generator) -> SimulatedPairs:
        combats = matchup.combats
        cluster = np.repeat(np.arange(combats.risk.size), combats.snapshots * seeds)
        parts, fate, other_fate, luck, escape, later, first = rng.random((7, cluster.size))
        risk, parted, lucky = combats.risk[cluster], parts < self.divergence, luck < matchup.lean[cluster]
        one = fate < risk
        other = np.where(parted, other_fate < risk, one)
        both, split = one & other, one ^ other
        baseline = both | (split & lucky)
        candidate = (both | (split & ~lucky)) & (escape >= matchup.rescue) | matchup.collapses[cluster]
        saved = baseline.astype(np.int8) - candidate
        on_later_step = (parted & (later < self.later_steps)) * (2 * lucky.astype(np.int8) - 1)
        strict = np.where(saved != 0, saved, on_later_step).astype(np.int8)
        return SimulatedPairs(cluster, strict, (strict != 0) & (first < self.trigger), baseline, candidate)
