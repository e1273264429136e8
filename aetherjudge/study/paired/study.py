"""Running a paired study's benches on one pool of workers, and handing the ladder their results."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from aetherjudge.bench.dispatch import open_executor
from aetherjudge.bench.plan import BenchPlan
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
from aetherjudge.judge.evidence import Evidence
from aetherjudge.judge.ladder import judge
from aetherjudge.ledger.kinds import is_champion
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report.markup import count
from aetherjudge.report.page import Findings
from aetherjudge.report.paired.findings import findings
from aetherjudge.report.paired.results import STORY_FILE, Bench, CorpusFacts, Record, Results, Role
from aetherjudge.report.paired.sensitivity import survival
from aetherjudge.report.paired.wording import headline
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.engines import configuration, reranks
from aetherjudge.study.game import AETHERMANCER, game_spec, load_game
from aetherjudge.study.paired.eligibility import check_eligible, thawed
from aetherjudge.study.paired.evidence import evidence, with_cell_verdicts
from aetherjudge.study.paired.flips import flipped, flips_section, letters
from aetherjudge.study.paired.plan import CellPlan, PairedPlan
from aetherjudge.study.paired.story import tell
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.subjects import mark_of, subject_of

_A_MOMENT = 1e-6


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
        standing = read_standing(workspace)
        self._history = History("", standing)
        self._baseline = standing.spec(plan.baseline, plan.baseline_parameters)
        self._candidates = {
            cell.name: standing.spec(plan.candidate, plan.candidate_parameters | cell.parameters)
            for cell in plan.cells
        }
        baseline = configuration(self._baseline, self._game, "baseline")
        candidates = {
            name: configuration(spec, self._game, f"candidate in cell {name}")
            for name, spec in self._candidates.items()
        }
        if not options.draft and None in (baseline, *candidates.values()):
            raise InputError("an engine cannot start, so nothing was registered; --draft reports its error")
        self._reranks_baseline = all(reranks(each, baseline) for each in candidates.values())
        self._docket = self._draw_up(baseline, candidates)
        self._open_mechanics = open_mechanics(workspace) if plan.game == AETHERMANCER else ()
        for snapshot in self._design.snapshots:
            decode(self._game, self._design, snapshot)
        self._shared_snapshots = self._count_shared()
        self._audits = plan.audit_plan.prepare(workspace, options) if plan.audit_plan else None

    def docket(self) -> Docket:
        return self._docket

    def consult(self, history: History) -> list[str]:
        self._history, standing = history, history.standing
        check_eligible(self._plan, self._docket, standing)
        warnings = thawed(self._docket.subjects[0], standing)
        if why := self._why_spent():
            warnings.append(
                f"The independent corpus can reject this candidate but not promote it: {why}. "
                "`aetherjudge corpus generate ID --held-out` makes a fresh one."
            )
        baseline, surface = self._docket.baseline, self._plan.surface
        if self._independent and baseline and not is_champion(standing, baseline, surface, self._plan.game):
            warnings.append(
                f"The baseline is not the champion on the {surface}, so an OK would promote nobody."
            )
        if replays := self._earlier_replays():
            warnings.append(
                f"This configuration has had {count(replays, 'replay')} already, and each halves alpha."
            )
        return warnings

    def run(self, folder: Path) -> Outcome:
        plan, draft = self._plan, self._options.draft
        results = self._play()
        reused = int(results.trials["reused"].sum())
        work = {"played": results.trials.height - reused, "reused": reused}
        if not draft and results.record.cell_rules:
            results = with_cell_verdicts(results, self._shared_snapshots)
        judgement = None if draft else judge(self._evidence(results), plan.criteria)
        record = results.record.model_dump(mode="json")
        if any(bench.timed_out for bench in results.record.results):
            unfair = "Time ran out. The pairs that finished are not a fair sample, so no figure is shown."
            return Outcome(Findings(judgement, [unfair]), record, work, (unfair,), complete=False)

        results.write_trials(folder)
        if self._audits:
            record["diagnostics"] = self._audits.run(folder).record
        deciding = self._independent or self._design
        if story := tell(self._game, deciding, results.pairs(results.deciding()), results.record.chain_steps):
            write_atomically(folder / STORY_FILE, story.model_dump_json(indent=1) + "\n")
        found = findings(results, judgement, plan.published, getattr(self._game, "world_notes", dict)())
        if limit := self._options.limit:
            only = f"Only the first {count(limit, 'snapshot')} of the corpus were played."
            found = replace(found, caveats=[only, *found.caveats])
        headlines = tuple(map(headline, results.record.results))
        headlines += tuple(dict.fromkeys(text for each in results.record.results for text in each.warnings))
        if results.record.cell_verdicts:
            record["survival"] = survival(results)
            headlines += (record["survival"],)
        if earlier := self._history.standing.verdict(plan.repeats or ""):
            record["flipped"] = flipped(results, earlier, self._history.standing)
            section = {"Pairs that flipped": flips_section(record["flipped"], earlier)}
            found = replace(found, closing=section | dict(found.closing))
        latency = results.deciding().latency["candidate"]
        return Outcome(
            found,
            record,
            work,
            headlines,
            evidence=(
                *map(headline, results.of_cell()),
                *([record["survival"]] if "survival" in record else []),
            ),
            benched={bench.role: bench.fingerprints["candidate"] for bench in results.of_cell()},
            figures={"cost_gate": plan.criteria.cost_gate}
            | ({"p95_ms": round(latency.p95_ms, 1)} if latency else {}),
            pairs=letters(results),
        )

    def _draw_up(
        self, baseline: dict[str, Any] | None, candidates: dict[str, dict[str, Any] | None]
    ) -> Docket:
        plan = self._plan
        subjects = {
            name: subject_of(plan.key or plan.candidate, self._candidates[name], candidates[name])
            for name in dict.fromkeys((plan.reference_cell, *candidates))
        }
        opponent = subject_of(plan.baseline, self._baseline, baseline)
        corpora = {"design": mark_of(self._design)}
        if self._independent:
            corpora["independent"] = mark_of(self._independent, self._game)
        fingerprints = load_game(
            game_spec(self._workspace, plan.game, plan.rules, plan.content)
        ).fingerprints()
        fingerprints |= {f"{role} corpus": mark.content_hash for role, mark in corpora.items()}
        fingerprints |= {
            "baseline": opponent.fingerprint,
            "candidate": subjects[plan.reference_cell].fingerprint,
        }
        for cell in plan.cells:
            if subjects[cell.name].fingerprint != fingerprints["candidate"]:
                fingerprints[f"candidate in cell {cell.name}"] = subjects[cell.name].fingerprint
            if isinstance(cell.rules, str):
                fingerprints[f"rules of cell {cell.name}"] = digest(
                    load_game(self._games[cell.name]).fingerprints()
                )
        return Docket(plan.game, plan.surface, tuple(subjects.values()), opponent, corpora, fingerprints)

    def _why_spent(self) -> str | None:
        corpus = self._docket.corpora.get("independent")
        subject, history = self._docket.subjects[0], self._history
        return (
            history.standing.why_spent(subject, corpus, self._plan.meaning(), history.slice_id)
            if corpus
            else None
        )

    def _earlier_replays(self) -> int:
        history = self._history
        return (
            history.standing.earlier_replays(self._docket.subjects[0], history.slice_id)
            if self._independent
            else 0
        )

    def _evidence(self, results: Results) -> Evidence:
        burn = self._history.standing.burned(self._docket.subjects[0], self._plan.game)
        late = any(bench.timed_out for bench in results.record.results)
        return replace(
            evidence(results, self._shared_snapshots),
            changed_since_registration=self._history.changed,
            out_of_time=late if self._plan.budget_seconds else None,
            spent=self._why_spent() is not None,
            burned_by=burn.slice if burn else None,
            earlier_replays=self._earlier_replays(),
        )

    def _play(self) -> Results:
        benches, frames = [], []
        planned, began, budget = list(self._benches()), time.monotonic(), self._plan.budget_seconds
        with open_executor(self._options.workers, self._options.scheduler) as pool:
            for number, (cell, role, corpus, plan) in enumerate(planned, 1):
                if role != "design":
                    self._history.record_look()
                left = budget and max(_A_MOMENT, began + budget - time.monotonic())
                result = run_bench(
                    replace(plan, budget_seconds=left),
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
                self._baseline,
                self._candidates[cell.name],
                self._games[cell.name],
                world,
                seeds=plan.seeds if world == "sampled" else None,
                measure=plan.criteria.gating_measure,
                cost_basis=plan.criteria.cost_basis,
                limit=self._options.limit,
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
            candidate=plan.key or plan.candidate,
            reranks_baseline=self._reranks_baseline,
            reference=plan.reference_cell,
            cells={cell.name: dict(self._candidates[cell.name].parameters) for cell in plan.cells},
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
