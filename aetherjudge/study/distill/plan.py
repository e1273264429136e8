"""The slice files of a distillation. Each names the stages before it under `follows`, and runs them first."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, PositiveInt, StrictInt, model_validator

from aetherjudge.corpus.generator import Recipe
from aetherjudge.distill.student import FORMULATIONS
from aetherjudge.errors import unknown
from aetherjudge.report.distill.results import Published, Rule
from aetherjudge.study.slices import Options, Plan, Study


class Stage(Plan):
    rules: str = "game"
    content: str | None = None
    earlier: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _follows_its_stages(self) -> Self:
        if self.earlier and len(self.follows) != len(self.earlier):
            raise ValueError(f"follows: name one slice of each kind, in order: {', '.join(self.earlier)}")
        if self.freezes:
            raise ValueError("freezes: a distillation binds no engine; freeze the flag in a paired slice")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        return self.follows if self.earlier else ()


class ExportPlan(Stage):
    corpus: str
    top_k: StrictInt = Field(default=8, ge=2, le=32)

    def prepare(self, workspace: Path, options: Options) -> Study:
        from aetherjudge.study.distill.export import ExportStudy

        return ExportStudy(self, workspace, options)


class LabelsPlan(Stage):
    earlier = ("export",)

    def prepare(self, workspace: Path, options: Options) -> Study:
        from aetherjudge.study.distill.labels import LabelsStudy

        return LabelsStudy(self, workspace, options)


class TrainingPlan(Stage):
    independent: str
    rule: Rule
    iterations: StrictInt = Field(default=200, ge=1, le=100_000)
    ridge: float = Field(default=10, gt=0)


class StudentsPlan(TrainingPlan):
    earlier = ("export", "labels")
    held_out_share: float = Field(default=0.25, gt=0, lt=1)
    published: Published | None = None

    def prepare(self, workspace: Path, options: Options) -> Study:
        from aetherjudge.study.distill.students import StudentsStudy

        return StudentsStudy(self, workspace, options)


class CurvePlan(TrainingPlan):
    earlier = ("export", "labels", "students")
    recipes: tuple[Recipe, ...] = Field(min_length=1)
    sizes: tuple[PositiveInt, ...] = Field(min_length=1)
    """Rows at each point of the curve but the last, which has them all."""
    reference: str = "pairwise-relative"
    """The formulation whose interval is drawn."""

    @model_validator(mode="after")
    def _is_a_curve(self) -> Self:
        if self.reference not in FORMULATIONS:
            raise ValueError(f"reference: {unknown('formulation', self.reference, FORMULATIONS)}")
        if list(self.sizes) != sorted(set(self.sizes)):
            raise ValueError("sizes: list them once each, from the smallest")
        if len({recipe.seed for recipe in self.recipes}) < len(self.recipes):
            raise ValueError("recipes: two share a seed, and so their combats; give each its own")
        return self

    def prepare(self, workspace: Path, options: Options) -> Study:
        from aetherjudge.study.distill.curve import CurveStudy

        return CurveStudy(self, workspace, options)
