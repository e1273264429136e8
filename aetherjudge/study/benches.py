"""The benches that a slice plans. Listing them loads no game and no corpus."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.protocol import WorldName
from aetherjudge.games.registry import GameSpec
from aetherjudge.judge.criteria import Criteria
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report.paired.results import Role
from aetherjudge.study.fidelity.plan import FidelityPlan
from aetherjudge.study.game import game_spec
from aetherjudge.study.paired.plan import CellPlan, PairedPlan
from aetherjudge.study.slices import Plan


class Planned(NamedTuple):
    cell: str
    """For a fidelity slice, the stage: `before` or `after`."""
    role: Role
    corpus: str
    names: tuple[str, str]
    """Of the baseline and the candidate."""
    plan: BenchPlan


def planned_benches(plan: Plan, workspace: Path) -> list[Planned]:
    """Cell by cell. The reference cell's come first, or those after the fix."""
    if isinstance(plan, PairedPlan):
        order = list(dict.fromkeys((plan.reference_cell, *(cell.name for cell in plan.cells))))
        return sorted(paired_benches(plan, workspace), key=lambda each: order.index(each.cell))
    return fix_benches(plan, workspace)[::-1] if isinstance(plan, FidelityPlan) else []


def paired_benches(plan: PairedPlan, workspace: Path) -> list[Planned]:
    """In the order of play, on which the slice's digest depends."""
    standing = read_standing(workspace)
    games = {cell.name: _game_of(plan, cell, workspace) for cell in plan.cells}

    def planned(cell: CellPlan, role: Role, corpus: str, world: WorldName) -> Planned:
        bench = BenchPlan(
            standing.spec(plan.baseline, plan.baseline_parameters),
            standing.spec(plan.candidate, plan.candidate_parameters | cell.parameters),
            games[cell.name],
            world,
            seeds=plan.seeds if world == "sampled" else None,
        )
        return Planned(cell.name, role, corpus, (plan.baseline, plan.candidate_key), bench)

    benches = [planned(cell, "design", plan.corpora.design, plan.judged_world) for cell in plan.cells]
    if independent := plan.corpora.independent:
        benches += [planned(cell, "independent", independent, plan.judged_world) for cell in plan.cells]
        if plan.replays_sampled:
            reference = next(cell for cell in plan.cells if cell.name == plan.reference_cell)
            benches.append(planned(reference, "sampled", independent, "sampled"))
    return benches


def measured_by(bench: BenchPlan, criteria: Criteria) -> BenchPlan:
    return replace(
        bench,
        measure=criteria.measure,
        cost_basis=criteria.cost_basis,
        cost_unit=criteria.cost_unit,
        cost_gate=criteria.cost_limit,
    )


def fix_benches(plan: FidelityPlan, workspace: Path) -> list[Planned]:
    """The one bench before the fix and then after it; none if the slice has no bench."""
    if (bench := plan.bench) is None:
        return []
    baseline = EngineSpec(bench.baseline, bench.baseline_parameters)
    candidate = EngineSpec(bench.candidate, bench.candidate_parameters)
    benches = []
    for stage, variant in (("before", plan.before), ("after", None)):
        game = game_spec(workspace, rules=plan.rules, content=plan.content, variant=variant)
        played = BenchPlan(
            baseline,
            candidate,
            game,
            bench.world,
            bench.seeds,
            measure="strict_wins",
            cost_basis="per_decision",
        )
        benches.append(Planned(stage, "design", bench.corpus, (bench.baseline, bench.candidate), played))
    return benches


def _game_of(plan: PairedPlan, cell: CellPlan, workspace: Path) -> GameSpec:
    # The slice's own settings go first, so that no cell is blamed for a mistake in them.
    spec = game_spec(workspace, plan.game, plan.rules, plan.content)
    if cell.rules is None:
        return spec
    try:
        return game_spec(workspace, plan.game, plan.rules, plan.content, cell.rules)
    except InputError as error:
        raise InputError(f"cell {cell.name}: {error}") from error
