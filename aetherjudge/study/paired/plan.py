"""The slice file of a paired slice."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import Field, JsonValue, StrictBool, StrictInt, model_validator

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.games import GameSpec, Rules
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.ledger.events import Surface
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import LONE_CELL
from aetherjudge.study.audits.steps import Steps
from aetherjudge.study.paired.published import Published
from aetherjudge.study.plan import GamePlan, Settings
from aetherjudge.study.resolved import ResolvedPlan, Role

BEST = "best"
"""As `reference`, it leaves the choice to the design corpus, unless a cell has this very name."""


class Corpora(Settings):
    design: str
    independent: str | None = None


class CellPlan(Settings):
    """One configuration of a candidate, perhaps under rules of its own."""

    name: str = Field(min_length=1)
    candidate: str | None = Field(default=None, min_length=1)
    """An engine other than the slice's. It takes neither the slice's `key` nor its `candidate_parameters`."""
    key: str | None = Field(default=None, min_length=1)
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    rules: Rules | None = None
    """Switches override the slice's rules one by one; a preset or a file replaces them."""


class PairedPlan(GamePlan):
    may_freeze = True

    baseline: str
    baseline_parameters: dict[str, JsonValue] = Field(default_factory=dict)
    candidate: str = ""
    """The engine of each cell that names none."""
    key: str | None = Field(default=None, min_length=1)
    """The key under which to judge a variant of `candidate`."""
    surface: Surface = "bench"
    """The surface on which an OK promotes the candidate."""
    budget_seconds: float | None = Field(default=None, gt=0)
    candidate_parameters: dict[str, JsonValue] = Field(default_factory=dict)
    """The parameters that all cells of `candidate` share."""
    cells: tuple[CellPlan, ...] = Field(default=(CellPlan(name=LONE_CELL),), min_length=1)
    reference: str | None = None
    """The cell whose verdict is the slice's, or `BEST`. A lone cell needs no naming."""
    lead: str | None = Field(default=None, exclude=True)
    """A cell whose finding opens the report. No verdict reads it, so it is not registered."""
    corpora: Corpora
    world: WorldName | None = None
    """If None, the rule chooses: see `judged_world`."""
    seeds: StrictInt | None = Field(default=None, ge=1)
    """Pairs for each snapshot, wherever the sampled world is played."""
    match: StrictBool = False
    """Whether the two engines play each other."""
    criteria: Criteria = Criteria()
    published: Published | None = None
    diagnostics: Steps = ()
    """Audits of the design corpus, run once the verdict is drawn."""

    @model_validator(mode="after")
    def _cells_are_named(self) -> Self:
        names = [cell.name for cell in self.cells]
        if len(set(names)) < len(names):
            raise ValueError("cells: two have the same name; rename one")
        if self.reference is None and len(names) > 1:
            raise ValueError(
                f"reference: name the cell that the verdict rests on: {', '.join(names)}; or give "
                f'"{BEST}", to choose it on the design corpus'
            )
        if self.reference_cell not in names:
            raise ValueError(f"reference: {unknown('cell', self.reference_cell, [*names, BEST])}")
        if self.lead not in (None, *names):
            raise ValueError(f"lead: {unknown('cell', str(self.lead), names)}")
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
    def _cells_have_engines(self) -> Self:
        cells, engines = self.whole_cells, dict[str, str | None]()
        if not all(cell.candidate for cell in cells):
            raise ValueError("candidate: is missing; name the engine to judge, here or in every cell")
        for name in ("key", "candidate_parameters"):
            if getattr(self, name) and all(cell.candidate != self.candidate for cell in cells):
                raise ValueError(f"{name}: no cell plays the slice's own candidate; move this into the cells")
        for cell in cells:
            if cell.key and engines.setdefault(cell.key, cell.candidate) != cell.candidate:
                raise ValueError(f"cell {cell.name}: another engine has the key {cell.key}; choose a new one")
        return self

    @model_validator(mode="after")
    def _choice_is_fair(self) -> Self:
        if self.chooses and any(cell.rules is not None for cell in self.cells):
            raise ValueError(
                "reference: cells with rules of their own play different games, so none is the best; name one"
            )
        untested = (self.criteria.rule, self.criteria.goal) == ("paper", "cheaper")
        if self.chooses and untested and not self.corpora.independent:
            raise ValueError(
                "reference: the paper rule has no test of a cheaper engine that could allow for the choice; "
                "name a cell or an independent corpus, or use the standard rule"
            )
        return self

    @model_validator(mode="after")
    def _world_suits_the_rule(self) -> Self:
        if self.criteria.rule == "paper" and self.world == "sampled":
            raise ValueError("world: the paper rule judges the exact world; remove world, or change the rule")
        if self.criteria.rule == "paper" and self.match:
            raise ValueError(
                "match: the paper rule counts defeats saved, which a match lacks; change the rule"
            )
        if self.seeds and self.judged_world == "exact" and not self.replays_sampled:
            raise ValueError("seeds: this slice never plays the sampled world; remove seeds")
        return self

    @property
    def whole_cells(self) -> list[CellPlan]:
        """The cells, each with what it takes from the slice filled in."""

        def whole(cell: CellPlan) -> CellPlan:
            shared = {
                "candidate": self.candidate,
                "key": cell.key or self.key,
                "parameters": self.candidate_parameters | cell.parameters,
            }
            return cell.model_copy(update=shared) if cell.candidate in (None, self.candidate) else cell

        return [whole(cell) for cell in self.cells]

    @property
    def chooses(self) -> bool:
        """Whether the design corpus decides which cell is the reference."""
        return len(self.cells) > 1 and all(cell.name != self.reference for cell in self.cells)

    @property
    def reference_cell(self) -> str:
        """The cell that is named. If the slice `chooses`, the first stands in until it has."""
        names = [cell.name for cell in self.cells]
        unnamed = self.reference is None or (self.reference == BEST and BEST not in names)
        return names[0] if unnamed else str(self.reference)

    @property
    def is_ablation(self) -> bool:
        """Whether it says so by its notebook, or its cells each change other parameters of the baseline."""
        cells = self.whole_cells
        changed = [name for cell in self.cells for name in cell.parameters]
        variants = all(cell.candidate == self.baseline and cell.rules is None for cell in cells)
        return "ablation" in self.notebooks or (
            variants and len(set(changed)) == len(changed) >= len(cells) > 1
        )

    @property
    def judged_world(self) -> WorldName:
        return self.world or ("exact" if self.criteria.rule == "paper" else "sampled")

    @property
    def replays_sampled(self) -> bool:
        return self.criteria.rule == "paper" and self.corpora.independent is not None

    def corpus_names(self, workspace: Path) -> Sequence[str]:
        return [*filter(None, (self.corpora.design, self.corpora.independent))]

    def benches(self, workspace: Path, limit: int | None = None) -> list[ResolvedPlan]:
        """List the benches in the order of play, on which the slice's digest depends.

        If the slice `chooses`, every cell's replays are listed, though only the winner's are played.
        """
        ledger, find = read_ledger(workspace), functools.cache(find_corpus)
        cells = self.whole_cells
        games = {cell.name: self._game_of(cell, workspace) for cell in cells}

        def bench(cell: CellPlan, role: Role, corpus: str, world: WorldName) -> ResolvedPlan:
            assert cell.candidate
            plan = BenchPlan(
                ledger.spec(self.baseline, self.baseline_parameters),
                ledger.spec(cell.candidate, cell.parameters),
                games[cell.name],
                world,
                seeds=self.seeds if world == "sampled" else None,
                limit=limit,
                match=self.match,
            )
            return ResolvedPlan(
                plan, (self.baseline, cell.key or cell.candidate), corpus, workspace, cell.name, role, find
            )

        benches = [bench(cell, "design", self.corpora.design, self.judged_world) for cell in cells]
        if independent := self.corpora.independent:
            benches += [bench(cell, "independent", independent, self.judged_world) for cell in cells]
            if self.replays_sampled:
                judged = (cell for cell in cells if self.chooses or cell.name == self.reference_cell)
                benches += [bench(cell, "sampled", independent, "sampled") for cell in judged]
        return benches

    def _game_of(self, cell: CellPlan, workspace: Path) -> GameSpec:
        # The slice's own settings go first, so that no cell is blamed for a mistake in them.
        spec = self.game_spec(workspace)
        try:
            return spec if cell.rules is None else self.game_spec(workspace, cell.rules)
        except InputError as error:
            raise InputError(f"cell {cell.name}: {error}") from error
