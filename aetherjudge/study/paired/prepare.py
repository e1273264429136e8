"""Before a paired slice plays: finding and checking its corpora, engines and game, and what it registers."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.executor import Identity
from aetherjudge.bench.inputs import Inputs, merged, stale
from aetherjudge.bench.plan import SIDES
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.events import CorpusId, EngineId, Registered
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.stats.sequential import look_sizes
from aetherjudge.study.audits.steps import CheckedAudits
from aetherjudge.study.identity import identify_corpus, identify_engine, recognised
from aetherjudge.study.kind import Registration, RunOptions
from aetherjudge.study.lookup import reranks
from aetherjudge.study.paired.eligibility import consult
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.resolved import ResolvedPlan


@dataclass(frozen=True)
class Prepared:
    plan: PairedPlan
    options: RunOptions
    planned: list[ResolvedPlan]
    """Every bench that may be played. A draft has none on the independent corpus."""
    cell: str
    """The reference cell. If the slice chooses one, the first stands in until it has."""
    candidates: dict[str, EngineId]
    """The candidate's configuration in each cell, by the cell's name."""
    baseline: EngineId
    inputs: dict[str, Inputs]
    """By fingerprint, the files that each engine is known to read."""
    rerankers: set[str]
    """The cells whose candidate chooses among the baseline's own plans."""
    shared_snapshots: int
    """How many snapshots of the independent corpus come from a combat of the design corpus."""
    diagnostics: CheckedAudits | None

    @property
    def benches(self) -> list[ResolvedPlan]:
        """The benches in the order of play. If the slice chooses a cell, no other is replayed."""
        return [
            each
            for each in self.planned
            if each.role == "design" or each.cell == self.cell or not self.plan.chooses
        ]

    @property
    def reference(self) -> ResolvedPlan:
        return next(each for each in self.benches if each.cell == self.cell)

    @property
    def by_corpus(self) -> dict[str, ResolvedPlan]:
        """The reference cell's bench on each corpus, by role."""
        return _by_corpus(self.cell, self.benches)

    def note(self, cell: str, result: BenchResult) -> None:
        """Keep what the engines were seen to read in one bench, for the ledger."""
        for engine, side in zip((self.baseline, self.candidates[cell]), SIDES, strict=True):
            if seen := result.engines[side].inputs:
                self.inputs[engine.fingerprint] = merged(self.inputs.get(engine.fingerprint, {}), seen)

    def changed(self) -> tuple[str, ...]:
        """The engines' files that are no longer as they were read."""
        workspace = self.reference.workspace
        return tuple(dict.fromkeys(name for each in self.inputs.values() for name in stale(each, workspace)))


def prepare(plan: PairedPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    benches = [
        each for each in plan.benches(workspace, options.limit) if each.role == "design" or not options.draft
    ]
    cells, by_corpus = (
        {each.cell: each for each in benches if each.role == "design"},
        _by_corpus(plan.reference_cell, benches),
    )
    reference = by_corpus["design"]
    reference.check_design("corpora.design")
    corpora, shared = {"design": identify_corpus(reference.corpus)}, 0
    if replay := by_corpus.get("independent"):
        corpora["independent"] = identify_corpus(replay.corpus, reference.game)
        combats = {theirs for _, theirs in overlap(reference.corpus, replay.corpus, reference.game).combats}
        shared = sum(snapshot.combat in combats for snapshot in replay.corpus.snapshots)
    measures = reference.plan.measures(reference.game)
    plan.criteria.check(measures)

    built = {name: each.identity("candidate", f"candidate in cell {name}") for name, each in cells.items()}
    opponent = reference.identity("baseline", "baseline")
    errors = [each.error for each in (opponent, *built.values()) if each.error]
    if errors and not options.draft:
        raise InputError(f"an engine cannot start ({errors[0]}), so nothing was registered; mend that")
    ledger, inputs = read_ledger(workspace), dict[str, Inputs]()

    def identify(key: str, spec: EngineSpec, identity: Identity) -> EngineId:
        engine, read = recognised(identify_engine(key, spec, identity), identity, ledger, workspace)
        inputs.update({engine.fingerprint: read} if read else {})
        return engine

    candidates = {
        name: identify(cells[name].names[1], cells[name].plan.candidate, built[name])
        for name in dict.fromkeys((plan.reference_cell, *cells))
    }
    baseline = identify(plan.baseline, reference.plan.baseline, opponent)
    audits = (
        CheckedAudits(plan.diagnostics, plan, plan.corpora.design, workspace) if plan.diagnostics else None
    )
    rerankers = {name for name, each in built.items() if reranks(each, opponent)}
    prepared = Prepared(
        plan, options, benches, plan.reference_cell, candidates, baseline, inputs, rerankers, shared, audits
    )
    return Registration(
        prepared,
        _fingerprints(prepared, cells, corpora),
        plan.game,
        corpora=corpora,
        subjects=tuple(candidates.values()),
        contenders=tuple(candidates) if plan.chooses else (),
        baseline=baseline,
        surface=plan.surface,
        champion=reference.plan.game.profile.champion,
        defaults=plan.criteria.defaults(measures),
        looks=_planned_looks(plan, replay.corpus, candidates.values(), ledger) if replay else (),
        inputs=inputs,
        check=partial(consult, plan, workspace),
    )


def _planned_looks(
    plan: PairedPlan, corpus: Corpus, candidates: Iterable[EngineId], ledger: Ledger
) -> tuple[int, ...]:
    """The clusters at each look at the independent corpus. Empty if it is to be judged once, whole."""
    # A cell with rules of its own gets a verdict of its own, which another's stop would cut short.
    own_verdicts = any(cell.rules is not None for cell in plan.cells)
    if plan.criteria.rule != "standard" or not plan.criteria.looks or own_verdicts:
        return ()
    # The same replay is judged in the same way: a second way would be a second chance.
    fingerprints = {each.fingerprint for each in candidates}
    for then in ledger.events(Registered):
        replayed = then.corpora.get("independent")
        same_corpus = replayed and replayed.content_hash == corpus.manifest.content_hash
        if (
            same_corpus
            and any(each.fingerprint in fingerprints for each in then.subjects)
            and ledger.looks_by(then.slice)
        ):
            return then.looks
    return look_sizes(corpus.manifest.counts.combats)


def _by_corpus(cell: str, benches: list[ResolvedPlan]) -> dict[str, ResolvedPlan]:
    return {each.role: each for each in benches if each.cell == cell and each.role != "sampled"}


def _fingerprints(
    prepared: Prepared, cells: dict[str, ResolvedPlan], corpora: dict[str, CorpusId]
) -> dict[str, str]:
    plan, candidates = prepared.plan, prepared.candidates
    game = plan.game_spec(prepared.reference.workspace)
    fingerprints = {
        **game.profile.fingerprints(game),
        **{f"{role} corpus": each.content_hash for role, each in corpora.items()},
        "baseline": prepared.baseline.fingerprint,
    }
    if not plan.chooses:
        fingerprints["candidate"] = candidates[plan.reference_cell].fingerprint
    for cell in plan.cells:
        if candidates[cell.name].fingerprint != fingerprints.get("candidate"):
            fingerprints[f"candidate in cell {cell.name}"] = candidates[cell.name].fingerprint
        if isinstance(cell.rules, str):
            fingerprints[f"rules of cell {cell.name}"] = digest(cells[cell.name].game.fingerprints())
    return fingerprints
