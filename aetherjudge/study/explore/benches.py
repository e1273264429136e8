"""The benches that a slice plans, and playing one again without a new look at held-out data."""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.corpus.model import Corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.protocol import AnyGame, WorldName
from aetherjudge.ledger.events import Look
from aetherjudge.ledger.standing import read_standing
from aetherjudge.study.engines import configuration
from aetherjudge.study.fidelity.plan import FidelityPlan
from aetherjudge.study.game import game_spec
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.slices import Plan
from aetherjudge.study.subjects import is_reference, mark_of, subject_of


class Planned(NamedTuple):
    cell: str
    """For a fidelity slice, the stage: `before` or `after`."""
    role: str
    corpus: str
    names: tuple[str, str]
    plan: BenchPlan


def find_workspace(given: Path | str | None) -> Path:
    """By default, the nearest folder upward that holds slices/ or corpora/; a notebook runs in notebooks/."""
    folders = (Path.cwd(), *Path.cwd().parents)
    marked = (each for each in folders if (each / "slices").is_dir() or (each / "corpora").is_dir())
    return Path(given).resolve() if given else next(marked, Path.cwd())


def import_from(workspace: Path, *factories: str) -> None:
    """Let a `module:factory` name find a module in the workspace."""
    if any(":" in factory for factory in factories) and str(workspace) not in sys.path:
        sys.path.append(str(workspace))


def planned_benches(plan: Plan, workspace: Path) -> Iterator[Planned]:
    """The reference cell's come first."""
    if isinstance(plan, PairedPlan):
        yield from _paired(plan, workspace)
    elif isinstance(plan, FidelityPlan) and (bench := plan.bench):
        baseline = EngineSpec(bench.baseline, bench.baseline_parameters)
        candidate = EngineSpec(bench.candidate, bench.candidate_parameters)
        for stage, variant in (("after", None), ("before", plan.before)):
            game = game_spec(workspace, rules=plan.rules, content=plan.content, variant=variant)
            played = BenchPlan(baseline, candidate, game, bench.world, bench.seeds)
            yield Planned(stage, "design", bench.corpus, (bench.baseline, bench.candidate), played)


def check_seen(workspace: Path, corpus: Corpus, game: AnyGame, engines: Mapping[str, EngineSpec]) -> None:
    """Refuse held-out data to any candidate that the ledger does not show to have seen it."""
    mark = mark_of(corpus, game)
    looks = [look for look in read_standing(workspace).events(Look) if look.corpus.overlaps(mark)]
    # The ledger remembers a corpus as held out, whatever a copy's manifest says.
    if not (mark.held_out or looks):
        return
    for name, spec in engines.items():
        subject = subject_of(name, spec, configuration(spec, game, name))
        seen = {
            combat
            for look in looks
            if any(each.fingerprint == subject.fingerprint for each in look.subjects)
            for combat in look.corpus.combats
        }
        if not (is_reference(subject) or seen.issuperset(mark.combats)):
            raise InputError(
                f"corpus {corpus.id} is held out, and the ledger shows no look at it by {name} as it is "
                "configured today. Exploring records nothing, so choose the design corpus, or run the slice"
            )


def _paired(plan: PairedPlan, workspace: Path) -> Iterator[Planned]:
    standing = read_standing(workspace)
    baseline = standing.spec(plan.baseline, plan.baseline_parameters)
    for cell in sorted(plan.cells, key=lambda cell: cell.name != plan.reference_cell):
        candidate = standing.spec(plan.candidate, plan.candidate_parameters | cell.parameters)
        game = game_spec(workspace, plan.game, plan.rules, plan.content, cell.rules)
        places: list[tuple[str, str, WorldName]] = [("design", plan.corpora.design, plan.judged_world)]
        if independent := plan.corpora.independent:
            places.append(("independent", independent, plan.judged_world))
            if plan.replays_sampled and cell.name == plan.reference_cell:
                places.append(("sampled", independent, "sampled"))
        for role, corpus, world in places:
            bench = BenchPlan(baseline, candidate, game, world, plan.seeds if world == "sampled" else None)
            yield Planned(cell.name, role, corpus, (plan.baseline, plan.key or plan.candidate), bench)
