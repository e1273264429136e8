"""The slice files of a distillation. Each names the stages before it under `follows`, and runs them first."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, Self

from pydantic import Field, PositiveInt, StrictInt, model_validator

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe
from aetherjudge.aethermancer.distill.slices.record import GoRule, PublishedStudents
from aetherjudge.aethermancer.distill.student import FORMULATIONS
from aetherjudge.aethermancer.plan import AethermancerPlan
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.study.slices import read_slice


class StagePlan(AethermancerPlan):
    earlier: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _follows_its_stages(self) -> Self:
        if self.earlier and len(self.follows) != len(self.earlier):
            raise ValueError(f"follows: name one slice of each kind, in order: {', '.join(self.earlier)}")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        return self.follows if self.earlier else ()

    def corpus_names(self, workspace: Path) -> Sequence[str]:
        names = [getattr(self, "corpus", None), getattr(self, "independent", None)]
        with suppress(InputError):
            names += [getattr(read_slice(workspace, each).plan, "corpus", None) for each in self.parts[:1]]
        return list(filter(None, names))


class ExportPlan(StagePlan):
    corpus: str
    top_k: StrictInt = Field(default=8, ge=2, le=32)


class LabelsPlan(StagePlan):
    earlier = ("export",)


class TrainingPlan(StagePlan):
    independent: str
    rule: GoRule
    iterations: StrictInt = Field(default=200, ge=1, le=100_000)
    ridge: float = Field(default=10, gt=0)


class StudentsPlan(TrainingPlan):
    earlier = ("export", "labels")
    held_out_share: float = Field(default=0.25, gt=0, lt=1)
    published: PublishedStudents | None = None


class CurvePlan(TrainingPlan):
    earlier = ("export", "labels", "students")
    recipes: tuple[CorpusRecipe, ...] = Field(min_length=1)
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
