"""What a corpus is sized from before there are results. docs/calibration.md has the bench behind it."""

from dataclasses import dataclass

ROUNDS = 7
"""The mean number of rounds in a generated combat."""
EVERY = 2
"""A new corpus keeps one round in so many."""
CHANCE = 0.8
"""The chance of passing that a corpus is sized for."""


@dataclass(frozen=True)
class Assumptions:
    """A planned gain, and the corpus and seeds with which it is to be shown.

    Args:
        saves: The share of the baseline's defeats that the candidate truly saves.
        defeat_rate: The baseline's.
        correlation: Between the winners of two decided pairs of one combat.
        seeds: Pairs for each snapshot.
        snapshots: The mean number in a combat.
    """

    saves: float = 0.05
    defeat_rate: float = 0.35
    correlation: float = 0.7
    seeds: int = 1
    snapshots: float = ROUNDS / EVERY
