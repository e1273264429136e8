"""What a slice asks of its candidate, fixed before any trial runs."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, model_validator

from aetherjudge.core.measures import CostBasis, Measures
from aetherjudge.io.errors import InputError

COUNTED = ("strict_wins", "defeats_saved")
"""The measures in which a pair can gain or lose 1 at most."""


class Criteria(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_min_length=1)

    rule: Literal["standard", "paper"] = "standard"
    measure: str | None = None
    """If None, the game's default measure, or `strict_wins` under the paper rule."""
    goal: Literal["better", "cheaper"] = "better"
    margin: float = Field(default=0.0, ge=0)
    """For the goal `cheaper`: the acceptable mean loss per pair, in the measure's units."""
    worst_loss: float | None = Field(default=None, gt=0)
    """For the goal `cheaper`: the most that one pair can lose. If None, the range of the values seen."""
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    cost_gate: float = Field(default=4.0, gt=0)
    cost_unit: str | None = None
    """If None, the cost gate applies to the highest ratio among steps, CPU time and wall time."""
    cost_basis: CostBasis | None = None
    promotion: bool = False
    """Whether the slice asks for promotion. If so, a signal without a fair replay is INCONCLUSIVE."""
    looks: StrictBool = Field(default=True, exclude_if=lambda looks: looks)
    """Whether a slice's replay of over 100 clusters may stop early, at one of five planned looks."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.rule == "paper" and self.measure not in (None, "strict_wins"):
            raise ValueError("the paper rule measures STRICT wins; remove measure, or use the standard rule")
        for name in ("margin", "worst_loss"):
            if getattr(self, name) and self.goal != "cheaper":
                raise ValueError(f'a {name} needs goal = "cheaper"; set that goal or remove the {name}')
        if self.margin >= (self.worst_loss or float("inf")):
            raise ValueError("the margin would accept even the worst loss; lower it")
        return self

    @property
    def cost_limit(self) -> float:
        """The highest cost ratio that can pass."""
        return min(1.0, self.cost_gate) if self.goal == "cheaper" else self.cost_gate

    def check(self, measures: Measures) -> None:
        """Raise InputError if these criteria do not fit a game or table with these measures."""
        measure = measures.check(self.measure or self.defaults(measures)["measure"])
        if self.margin >= 1 and measure in COUNTED:
            raise InputError(f"margin: a pair can lose 1 at most in {measure}; give a margin under 1")

    def defaults(self, measures: Measures) -> dict[str, str]:
        """What `measure` and `cost_basis` mean if they are left out."""
        if self.rule == "paper":
            return {"measure": "strict_wins", "cost_basis": "per_decision"}
        return {"measure": measures.default, "cost_basis": measures.cost_basis}

    def settled(self, defaults: Mapping[str, str]) -> Self:
        """A copy with the unset fields filled in from `defaults`."""
        return self.model_copy(update={name: getattr(self, name) or each for name, each in defaults.items()})
