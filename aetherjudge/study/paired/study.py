"""Running a paired study's benches on one pool of workers, and handing the ladder their results."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench
from aetherjudge.corpus.distinct import decode, overlap
from aetherjudge.corpus.model import Corpus
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.files import digest, write_atomically
from aetherjudge.games.protocol import AnyGame, WorldName
from aetherjudge.judge.ladder import judge
from aetherjudge.report.paired.findings import findings
from aetherjudge.report.paired.results import STORY_FILE, Bench, CorpusFacts, Record, Results, Role
from aetherjudge.report.paired.wording import headline
from aetherjudge.study.paired.evidence import evidence
from aetherjudge.study.paired.plan import CellPlan, PairedPlan
from aetherjudge.study.paired.story import tell
from aetherjudge.study.slices import Options, Outcome


class _Planned(NamedTuple):
    cell: str
    role: Role
    corpus: Corpus
    plan: BenchPlan


class PairedStudy:
    def __init__(self, plan: PairedPlan, workspace: Path, options: Options) -> None:
        self._plan, self._workspace, self._options = plan, workspace, options
        self._design = find_corpus(plan.corpora.design, workspace)
        if self._design.manifest.held_out:
            raise InputError(f"corpora.design: {self._design.id} is held out; use it only as independent")
        independent = None if options.draft else plan.corpora.independent
        self._independent = find_corpus(independent, workspace) if independent else None
        self._game = _load_game(plan)
        baseline = _configuration(plan.baseline_spec, self._game, "baseline")
        candidates = [
            _configuration(self._candidate(cell), self._game, f"candidate in cell {cell.name}")
            for cell in plan.cells
        ]
        self._reranks_baseline = baseline is not None and all(
            each and isinstance(each["details"], dict) and each["details"].get("base") == baseline
            for each in candidates
        )
        for snapshot in self._design.snapshots:
            decode(self._game, self._design, snapshot)
        self._shared_snapshots = self._count_shared()

    def run(self, folder: Path) -> Outcome:
        plan = self._plan
        results = self._play()
        results.write_trials(folder)
        deciding = self._independent or self._design
        if story := tell(self._game, deciding, results.pairs(results.deciding()), results.record.chain_steps):
            write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")
        judgement = None
        if not self._options.draft:
            judgement = judge(evidence(results.record, self._shared_snapshots), plan.criteria)
        reused = int(results.trials["reused"].sum())
        work = {"played": results.trials.height - reused, "reused": reused}
        record = results.record.model_dump(mode="json")
        headlines = tuple(map(headline, results.record.results))
        return Outcome(findings(results, judgement, plan.published), record, work, headlines)

    def _play(self) -> Results:
        benches, frames = [], []
        planned = list(self._benches())
        with Pool(self._options.workers) as pool:
            for number, (cell, role, corpus, plan) in enumerate(planned, 1):
                result = run_bench(
                    plan,
                    corpus,
                    workspace=self._workspace,
                    executor=pool,
                    fresh=self._options.fresh,
                    progress=f"{number}/{len(planned)} {cell}, {role}",
                )
                place = {"cell": cell, "role": role, "corpus": corpus.id}
                benches.append(Bench.model_validate({**place, "world": plan.world, **dict(result.summary)}))
                frames.append(result.pairs.select(*(pl.lit(v).alias(k) for k, v in place.items()), pl.all()))
        return Results(self._record(benches), pl.concat(frames, how="diagonal_relaxed"))

    def _benches(self) -> Iterator[_Planned]:
        plan = self._plan

        def planned(cell: CellPlan, role: Role, corpus: Corpus, world: WorldName) -> _Planned:
            bench = BenchPlan(
                plan.baseline_spec,
                self._candidate(cell),
                plan.game_spec,
                world,
                seeds=plan.seeds if world == "sampled" else None,
                measure=plan.criteria.gating_measure,
                cost_basis=plan.criteria.cost_basis,
            )
            return _Planned(cell.name, role, corpus, bench)

        for cell in plan.cells:
            yield planned(cell, "design", self._design, plan.judged_world)
        if self._independent:
            for cell in plan.cells:
                yield planned(cell, "independent", self._independent, plan.judged_world)
            for cell in plan.cells:
                if plan.replays_sampled and cell.name == plan.reference_cell:
                    yield planned(cell, "sampled", self._independent, "sampled")

    def _candidate(self, cell: CellPlan) -> EngineSpec:
        return EngineSpec(self._plan.candidate, cell.parameters)

    def _count_shared(self) -> int:
        if self._independent is None:
            return 0
        combats = {theirs for _, theirs in overlap(self._design, self._independent, self._game).combats}
        return sum(snapshot.combat in combats for snapshot in self._independent.snapshots)

    def _record(self, benches: list[Bench]) -> Record:
        plan = self._plan
        corpora = {"design": self._design, "independent": self._independent}
        return Record(
            trials_digest=digest([[each.cell, each.role, each.trials_digest] for each in benches]),
            baseline=plan.baseline,
            candidate=plan.candidate,
            reranks_baseline=self._reranks_baseline,
            reference=plan.reference_cell,
            cells={cell.name: cell.parameters for cell in plan.cells},
            game=plan.game,
            rules=plan.rules,
            chain_steps=self._game.chain_steps,
            criteria=plan.criteria,
            corpora={role: CorpusFacts.of(corpus.manifest) for role, corpus in corpora.items() if corpus},
            results=benches,
        )


def _load_game(plan: PairedPlan) -> AnyGame:
    try:
        return plan.game_spec.load()
    except (ImportError, AttributeError) as error:
        raise InputError(f"game: {plan.game} cannot be imported ({error}); name a module:factory") from error


def _configuration(spec: EngineSpec, game: AnyGame, place: str) -> dict[str, Any] | None:
    """None for an engine that cannot start: that is a result, which its trials will report."""
    try:
        return spec.configuration(game)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except (Exception, SystemExit):
        return None
