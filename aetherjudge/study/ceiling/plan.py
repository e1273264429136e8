"""The slice file of a ceiling."""

from typing import Self

from pydantic import Field, model_validator

from aetherjudge.study.plan import Settings, SlicePlan


class FigurePlan(Settings):
    """A figure to quote: a share that an `audit` stored as `figure`, or the defeats that a `cell` saved."""

    label: str
    slice: str
    audit: str | None = None
    figure: str | None = None
    cell: str | None = None
    published: float | None = None

    @model_validator(mode="after")
    def _names_one_figure(self) -> Self:
        if (self.audit is None) != (self.figure is None) or (self.audit is None) == (self.cell is None):
            raise ValueError("give either audit and figure, or cell")
        return self


class AxisPlan(Settings):
    name: str = Field(min_length=1)
    slices: tuple[str, ...] = Field(min_length=1)
    published: str
    figures: tuple[FigurePlan, ...] = ()

    @model_validator(mode="after")
    def _figures_are_its_own(self) -> Self:
        if strays := {each.slice for each in self.figures} - set(self.slices):
            raise ValueError(f"a figure is from slice {min(strays)}; add that to the axis's slices")
        return self


class CeilingPlan(SlicePlan):
    axes: tuple[AxisPlan, ...] = Field(min_length=1)
    untried: tuple[str, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _axes_are_named(self) -> Self:
        if len({axis.name for axis in self.axes}) < len(self.axes):
            raise ValueError("axes: two have the same name; rename one")
        return self
