"""What is measured of a trial, and which measure gates unless a plan names another."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from aetherjudge.io.errors import InputError, unknown

CostBasis = Literal["total", "per_decision"]
MeasureFunction = Callable[[Any, Any], float]
"""Computes a measure from a trial's first and last states."""

BUILT_IN = ("defeats_saved", "strict_wins", "score")


@dataclass(frozen=True)
class Measures:
    """What a game may declare as its attribute `measures`.

    Every game has `defeats_saved`, `strict_wins` and `score`, which is `evaluate` of the last state.

    Args:
        higher: Further measures by name, of which more is better. Each is a function of a trial's first state
            and its last.
        lower: Likewise, those of which less is better.
        default: The one that gates unless a plan names another.
        guards: A clear loss on one of these withholds a pass on any other.
        cost_basis: `total`, or `per_decision` where lasting longer is better, so that an engine is not too
            dear for surviving.
    """

    higher: Mapping[str, MeasureFunction] = field(default_factory=dict)
    lower: Mapping[str, MeasureFunction] = field(default_factory=dict)
    default: str = "score"
    guards: tuple[str, ...] = ("defeats_saved", "score")
    cost_basis: CostBasis = "total"

    def __post_init__(self) -> None:
        if len(set(self.names)) < len(self.names):
            raise InputError(f"measures: {', '.join(self.names)} hold one name twice; rename yours")
        for name in (self.default, *self.guards):
            self.check(name)
        if self.cost_basis not in get_args(CostBasis):
            raise InputError(unknown("cost_basis", self.cost_basis, get_args(CostBasis)))

    @property
    def names(self) -> tuple[str, ...]:
        return (*BUILT_IN, *self.higher, *self.lower)

    def check(self, name: str) -> str:
        if name not in self.names:
            raise InputError(unknown("measure", name, self.names))
        return name

    def guards_of(self, named: str | None) -> tuple[str, ...]:
        """The guards for a plan with this measure. Naming `strict_wins` drops the guard on the score."""
        return tuple(name for name in self.guards if (named, name) != ("strict_wins", "score"))


def measures_of(game: object) -> Measures:
    declared = getattr(game, "measures", None)
    return declared if isinstance(declared, Measures) else Measures()


def read_measures(game: Any, first: Any, last: Any) -> dict[str, float]:
    """One trial's score, and the game's own measures. One that is not finite is left out."""
    declared = measures_of(game)
    own = {name: float(read(first, last)) for name, read in {**declared.higher, **declared.lower}.items()}
    readings = {"score": float(game.evaluate(last)), **own}
    return {name: reading for name, reading in readings.items() if math.isfinite(reading)}
