"""The slice file of a replication, and the slices and corpus recipes that it names."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import Field, StrictInt, ValidationError, model_validator

from aetherjudge.aethermancer.combat.rules import PRESETS
from aetherjudge.aethermancer.corpora.generator import CorpusRecipe
from aetherjudge.core.catalogue import DEFAULT_GAME, ENGINES
from aetherjudge.core.corpus.storage import corpus_folder, find_folder, read_manifest
from aetherjudge.core.corpus.tables import has_own_tables
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.plan import SlicePlan
from aetherjudge.study.slices import Slice, read_slice


class ReplicationPlan(SlicePlan):
    sequence: tuple[str, ...] = Field(min_length=1)
    """The slices that each draw goes through, in order."""
    seed: str = Field(pattern=r"^\w[\w-]{0,39}$")
    """The draws are named SEED-1, SEED-2 and so on."""
    draws: StrictInt = Field(ge=1, le=1000)

    @model_validator(mode="after")
    def _names_each_once(self) -> Self:
        if len(set(self.sequence)) < len(self.sequence):
            raise ValueError("sequence: a slice is listed twice; remove the repeat")
        return self

    @property
    def seeds(self) -> list[str]:
        return [f"{self.seed}-{number}" for number in range(1, self.draws + 1)]


@dataclass(frozen=True)
class Source:
    """A corpus of the workspace, as far as it decides the corpora that are drawn in its place."""

    id: str
    recipe: CorpusRecipe
    rules: str
    held_out: bool

    def recipe_for(self, seed: str) -> CorpusRecipe:
        """With one seed for both, two corpora of a draw could deal the same combats."""
        return self.recipe.model_copy(update={"seed": f"{seed}-{self.id}"})


def read_steps(plan: ReplicationPlan, workspace: Path) -> list[Slice]:
    """The slices of the sequence, each cut down to what its verdict needs."""
    steps: list[Slice] = []
    for name in plan.sequence:
        try:
            steps.append(_step(read_slice(workspace, name), [each.id for each in steps]))
        except InputError as error:
            raise InputError(f"sequence: slice {name}: {error}") from error
    return steps


def paired_plans(steps: list[Slice]) -> dict[str, PairedPlan]:
    """By slice, the plans of the steps that play."""
    return {step.id: step.plan for step in steps if isinstance(step.plan, PairedPlan)}


def read_sources(steps: list[Slice], workspace: Path) -> list[Source]:
    """The recipes of the corpora that the steps name. No snapshot of theirs is read."""
    names = (name for plan in paired_plans(steps).values() for name in plan.corpus_names(workspace))
    return [_source(name, workspace) for name in dict.fromkeys(names)]


def _step(slice_: Slice, earlier: list[str]) -> Slice:
    plan = slice_.plan
    alone = {"follows": tuple(name for name in plan.follows if name in earlier), "repeats": None}
    if isinstance(plan, PairedPlan):
        plan = _reference_cell_of(plan)
    elif plan.kind != "disposition":
        raise InputError(f"is of the kind {plan.kind}; list only paired slices and dispositions")
    elif (of := dict(plan)["of"]) not in earlier:
        raise InputError(f"rests on slice {of}; list that before it")
    return replace(slice_, plan=plan.model_copy(update=alone))


def _reference_cell_of(plan: PairedPlan) -> PairedPlan:
    if plan.chooses:
        raise InputError("chooses its reference cell; list a slice that names one")
    cell = next(each for each in plan.whole_cells if each.name == plan.reference_cell)
    presets = all(rules in (None, *PRESETS) for rules in (plan.rules, cell.rules))
    shipped = {plan.baseline, cell.candidate} <= ENGINES.keys()
    if not (plan.game == DEFAULT_GAME and presets and shipped) or plan.content:
        raise InputError(
            "needs more than a draw's own workspace holds; list a slice of shipped Aethermancer engines, "
            "with a preset of rules and the shipped tables"
        )
    return plan.model_copy(update={"cells": (cell,), "diagnostics": (), "budget_seconds": None})


def _source(name: str, workspace: Path) -> Source:
    # A path would lead out of a draw's workspace, so only an id will do.
    folder = corpus_folder(name, workspace)
    manifest = read_manifest(find_folder(name, workspace))
    if manifest.recipe is None or manifest.rules not in PRESETS or has_own_tables(manifest):
        raise InputError(
            f"corpus {name}: cannot be drawn again; use one that `aetherjudge corpus generate` made, with a "
            "preset of rules and the shipped tables"
        )
    try:
        return Source(name, CorpusRecipe.model_validate(manifest.recipe), manifest.rules, manifest.held_out)
    except ValidationError as error:
        raise invalid(f"{folder}: recipe", error) from error
