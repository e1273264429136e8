"""What a slice asks of its candidate, fixed before any trial runs."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from aetherjudge.bench.plan import CostBasis, Measure


class Criteria(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    rule: Literal["standard", "paper"] = "standard"
    measure: Measure | None = None
    """Net STRICT wins or net defeats saved. Left out, it is the rule's own: see `gating_measure`."""
    goal: Literal["better", "cheaper"] = "better"
    margin: float = Field(default=0.0, ge=0, lt=1)
    """With the goal `cheaper`, the loss that may be accepted, in the measure for each pair."""
    alpha: float = Field(default=0.05, gt=0, le=0.5)
    cost_gate: float = Field(default=4.0, gt=0)
    promotion: bool = False
    """Whether the slice asks for promotion, so that a signal alone is no answer."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.rule == "paper" and self.measure == "defeats_saved":
            raise ValueError("the paper rule measures STRICT wins; remove measure, or use the standard rule")
        if self.margin and self.goal != "cheaper":
            raise ValueError('a margin needs goal = "cheaper"; set that goal or remove the margin')
        return self

    @property
    def gating_measure(self) -> Measure:
        return self.measure or ("strict_wins" if self.rule == "paper" else "defeats_saved")

    @property
    def cost_basis(self) -> CostBasis:
        return "per_decision" if self.rule == "paper" else "total"
