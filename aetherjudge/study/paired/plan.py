"""The slice file of a paired study."""

from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, StrictInt, model_validator

from aetherjudge.errors import unknown
from aetherjudge.games.protocol import WorldName
from aetherjudge.judge.criteria import Criteria
from aetherjudge.ledger.events import Surface
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.report.paired.published import Published
from aetherjudge.study.audit.plan import AuditPlan, AuditStep
from aetherjudge.study.game import AETHERMANCER, Rules
from aetherjudge.study.slices import Options, Plan, Settings, Study


class Corpora(Settings):
    design: str
    independent: str | None = None


class CellPlan(Settings):
    """One configuration of the candidate, perhaps under rules of its own."""

    name: str = Field(min_length=1)
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    rules: Rules | None = None
    """Switches are laid over the slice's rules; a preset or a file replaces them."""


class PairedPlan(Plan):
    baseline: str
    baseline_parameters: dict[str, JsonValue] = Field(default_factory=dict)
    candidate: str
    key: str | None = Field(default=None, min_length=1)
    """A key of its own, for a variant of `candidate`."""
    surface: Surface = "bench"
    """Where an OK promotes it."""
    budget_seconds: float | None = Field(default=None, gt=0)
    candidate_parameters: dict[str, JsonValue] = Field(default_factory=dict)
    """What all cells share."""
    cells: tuple[CellPlan, ...] = Field(default=(CellPlan(name=LONE_CELL),), min_length=1)
    reference: str | None = None
    """The cell whose verdict is the slice's. A lone cell needs no naming."""
    corpora: Corpora
    game: str = AETHERMANCER
    rules: str | None = None
    content: str | None = None
    world: WorldName | None = None
    """Left out, it is the rule's own: see `judged_world`."""
    seeds: StrictInt | None = Field(default=None, ge=1)
    """Pairs for each snapshot, wherever the sampled world is played."""
    criteria: Criteria = Criteria()
    published: Published | None = None
    diagnostics: tuple[AuditStep, ...] = ()
    """Audits of the design corpus, run once the verdict is drawn."""

    @model_validator(mode="after")
    def _cells_are_named(self) -> Self:
        names = [cell.name for cell in self.cells]
        if len(set(names)) < len(names):
            raise ValueError("cells: two have the same name; rename one")
        if self.reference is None and len(names) > 1:
            raise ValueError(f"reference: name the cell that the verdict rests on: {', '.join(names)}")
        if self.reference_cell not in names:
            raise ValueError(f"reference: {unknown('cell', self.reference_cell, names)}")
        for notebook, parameters in self.parameters.items():
            if (cell := parameters.get("cell")) and cell not in names:
                raise ValueError(f"parameters.{notebook}.cell: {unknown('cell', str(cell), names)}")
        for bench in self.published.benches if self.published else ():
            if bench.cell not in (None, *names):
                raise ValueError(f"published.benches: {unknown('cell', str(bench.cell), names)}")
            if bench.role == "independent" and not self.corpora.independent:
                raise ValueError("published.benches: no independent corpus is run; name one, or remove this")
        return self

    @model_validator(mode="after")
    def _world_suits_the_rule(self) -> Self:
        if self.criteria.rule == "paper" and self.world == "sampled":
            raise ValueError("world: the paper rule judges the exact world; remove world, or change the rule")
        if self.seeds and self.judged_world == "exact" and not self.replays_sampled:
            raise ValueError("seeds: this slice never plays the sampled world; remove seeds")
        return self

    @model_validator(mode="after")
    def _diagnostics_can_run(self) -> Self:
        if self.diagnostics and self.game != AETHERMANCER:
            raise ValueError("diagnostics: the audits know only Aethermancer; remove them")
        if len({step.label for step in self.diagnostics}) < len(self.diagnostics):
            raise ValueError("diagnostics: one is listed twice; give the repeat a `name`")
        return self

    @property
    def audit_plan(self) -> AuditPlan | None:
        if not self.diagnostics:
            return None
        shared = self.model_dump(include={"title", "question", "rules", "content"}, exclude_none=True)
        return AuditPlan(**shared, corpus=self.corpora.design, audits=self.diagnostics)

    @property
    def candidate_key(self) -> str:
        return self.key or self.candidate

    @property
    def reference_cell(self) -> str:
        return self.cells[0].name if self.reference is None else self.reference

    @property
    def judged_world(self) -> WorldName:
        return self.world or ("exact" if self.criteria.rule == "paper" else "sampled")

    @property
    def replays_sampled(self) -> bool:
        return self.criteria.rule == "paper" and self.corpora.independent is not None

    def prepare(self, workspace: Path, options: Options) -> Study:
        # Imported here, so that listing slices loads no bench.
        from aetherjudge.study.paired.study import PairedStudy

        return PairedStudy(self, workspace, options)
