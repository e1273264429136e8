"""Running a paired study's benches on one pool of workers, and handing the ladder their results."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.run import run_bench
from aetherjudge.corpus.distinct import decode, overlap
from aetherjudge.corpus.model import Corpus
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.errors import InputError
from aetherjudge.fidelity.mechanics import can_involve
from aetherjudge.fidelity.open_drifts import open_mechanics
from aetherjudge.files import digest, write_atomically
from aetherjudge.games.protocol import WorldName
from aetherjudge.games.registry import GameSpec
from aetherjudge.judge.ladder import judge
from aetherjudge.report.paired.findings import findings
from aetherjudge.report.paired.results import STORY_FILE, Bench, CorpusFacts, Record, Results, Role
from aetherjudge.report.paired.sensitivity import survival
from aetherjudge.report.paired.wording import headline
from aetherjudge.study.engines import configuration, reranks
from aetherjudge.study.game import AETHERMANCER, game_spec, load_game
from aetherjudge.study.paired.evidence import evidence, with_cell_verdicts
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
        self._games = {cell.name: self._game_of(cell) for cell in plan.cells}
        self._game = load_game(self._games[plan.reference_cell])
        baseline = configuration(plan.baseline_spec, self._game, "baseline")
        candidates = [
            configuration(plan.candidate_spec(cell), self._game, f"candidate in cell {cell.name}")
            for cell in plan.cells
        ]
        self._reranks_baseline = all(reranks(each, baseline) for each in candidates)
        self._open_mechanics = open_mechanics(workspace) if plan.game == AETHERMANCER else ()
        for snapshot in self._design.snapshots:
            decode(self._game, self._design, snapshot)
        self._shared_snapshots = self._count_shared()

    def run(self, folder: Path) -> Outcome:
        plan = self._plan
        results = self._play()
        if not self._options.draft and results.record.cell_rules:
            results = with_cell_verdicts(results, self._shared_snapshots)
        results.write_trials(folder)
        deciding = self._independent or self._design
        if story := tell(self._game, deciding, results.pairs(results.deciding()), results.record.chain_steps):
            write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")
        judgement = None
        if not self._options.draft:
            judgement = judge(evidence(results, self._shared_snapshots), plan.criteria)
        reused = int(results.trials["reused"].sum())
        work = {"played": results.trials.height - reused, "reused": reused}
        record = results.record.model_dump(mode="json")
        headlines = tuple(map(headline, results.record.results))
        if results.record.cell_verdicts:
            record["survival"] = survival(results)
            headlines += (record["survival"],)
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
                plan.candidate_spec(cell),
                self._games[cell.name],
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

    def _game_of(self, cell: CellPlan) -> GameSpec:
        plan = self._plan
        # The slice's own settings go first, so that no cell is blamed for a mistake in them.
        spec = game_spec(self._workspace, plan.game, plan.rules, plan.content)
        if cell.rules is None:
            return spec
        try:
            return game_spec(self._workspace, plan.game, plan.rules, plan.content, cell.rules)
        except InputError as error:
            raise InputError(f"cell {cell.name}: {error}") from error

    def _suspects(self, corpus: Corpus) -> list[str]:
        """The snapshots in which a mechanic with an open drift can come into play."""
        states = ((each.id, decode(self._game, corpus, each)) for each in corpus.snapshots)
        return [name for name, state in states if any(can_involve(state, m) for m in self._open_mechanics)]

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
            cells={cell.name: dict(plan.candidate_spec(cell).parameters) for cell in plan.cells},
            cell_rules={cell.name: cell.rules for cell in plan.cells if cell.rules is not None},
            game=plan.game,
            rules=plan.rules,
            content=plan.content,
            chain_steps=self._game.chain_steps,
            criteria=plan.criteria,
            corpora={role: CorpusFacts.of(corpus.manifest) for role, corpus in corpora.items() if corpus},
            open_mechanics=self._open_mechanics,
            suspects={
                corpus.id: self._suspects(corpus)
                for corpus in corpora.values()
                if corpus and self._open_mechanics
            },
            results=benches,
        )
