"""A paired plan's corpora, engines and game: found, checked, and drawn up for the ledger."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aetherjudge.bench.executor import Identity
from aetherjudge.bench.inputs import Inputs, merged, stale
from aetherjudge.bench.plan import SIDES
from aetherjudge.bench.run import BenchResult
from aetherjudge.corpus.distinct import decode, overlap
from aetherjudge.corpus.model import Corpus
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.fidelity.mechanics import can_involve
from aetherjudge.fidelity.open_drifts import open_mechanics
from aetherjudge.files import digest
from aetherjudge.games.measures import measures_of
from aetherjudge.games.protocol import AnyGame
from aetherjudge.ledger.events import Subject
from aetherjudge.ledger.standing import read_standing
from aetherjudge.study.benches import paired_benches
from aetherjudge.study.docket import Docket
from aetherjudge.study.engines import identity_of, reranks
from aetherjudge.study.game import AETHERMANCER, game_spec, load_game
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.slices import Options
from aetherjudge.study.subjects import mark_of, recognised, subject_of


class Lineup:
    """Building one makes every check that needs no trial and no history."""

    def __init__(self, plan: PairedPlan, workspace: Path, options: Options) -> None:
        self.plan, self.workspace = plan, workspace
        self.design = find_corpus(plan.corpora.design, workspace)
        if self.design.manifest.held_out:
            raise InputError(f"corpora.design: {self.design.id} is held out; use it only as independent")
        independent = None if options.draft else plan.corpora.independent
        self.independent = find_corpus(independent, workspace) if independent else None
        self.benches = [
            each._replace(plan=replace(each.plan, limit=options.limit))
            for each in paired_benches(plan, workspace)
            if each.role == "design" or self.independent
        ]
        self.cells = {each.cell: each.plan for each in self.benches if each.role == "design"}
        reference = self.cells[plan.reference_cell]
        self.game = load_game(reference.game)
        self.measures = measures_of(self.game)
        plan.criteria.check(self.measures)
        self._identities = {
            name: identity_of(bench.candidate, bench.game, workspace, f"candidate in cell {name}")
            for name, bench in self.cells.items()
        }
        baseline = identity_of(reference.baseline, reference.game, workspace, "baseline")
        errors = [each.error for each in (baseline, *self._identities.values()) if each.error]
        if errors and not options.draft:
            raise InputError(f"an engine cannot start ({errors[0]}), so nothing was registered; mend that")
        self.reranks_baseline = all(reranks(each, baseline) for each in self._identities.values())
        self._inputs: dict[str, Inputs] = {}
        self.docket = self._draw_up(baseline)
        self.open_mechanics = open_mechanics(workspace) if plan.game == AETHERMANCER else ()
        for snapshot in self.design.snapshots:
            decode(self.game, self.design, snapshot)
        self.shared_snapshots = self._count_shared()

    @property
    def corpora(self) -> dict[str, Corpus]:
        """By role."""
        return {"design": self.design} | ({"independent": self.independent} if self.independent else {})

    def note(self, cell: str, result: BenchResult) -> None:
        """Keep what the engines were seen to read in one bench, for the ledger."""
        assert self.docket.baseline
        for subject, side in zip((self.docket.baseline, self._subjects[cell]), SIDES, strict=True):
            if seen := result.engines[side].inputs:
                self._inputs[subject.fingerprint] = merged(self._inputs.get(subject.fingerprint, {}), seen)

    def changed(self) -> tuple[str, ...]:
        """The engines' files that are no longer as they were read."""
        return tuple(
            dict.fromkeys(name for each in self._inputs.values() for name in stale(each, self.workspace))
        )

    def _draw_up(self, baseline: Identity) -> Docket:
        plan, standing = self.plan, read_standing(self.workspace)

        def known(key: str, spec: EngineSpec, identity: Identity) -> Subject:
            subject, inputs = recognised(subject_of(key, spec, identity), identity, standing, self.workspace)
            self._inputs |= {subject.fingerprint: inputs} if inputs else {}
            return subject

        subjects = self._subjects = {
            name: known(plan.candidate_key, self.cells[name].candidate, self._identities[name])
            for name in dict.fromkeys((plan.reference_cell, *self.cells))
        }
        opponent = known(plan.baseline, self.cells[plan.reference_cell].baseline, baseline)
        corpora = {"design": mark_of(self.design)}
        if self.independent:
            corpora["independent"] = mark_of(self.independent, self.game)
        fingerprints = load_game(
            game_spec(self.workspace, plan.game, plan.rules, plan.content)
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
                own = load_game(self.cells[cell.name].game).fingerprints()
                fingerprints[f"rules of cell {cell.name}"] = digest(own)
        defaults = plan.criteria.defaults(self.measures)
        return Docket(
            plan.game,
            plan.surface,
            tuple(subjects.values()),
            opponent,
            corpora,
            fingerprints,
            None,
            defaults,
            self._inputs,
        )

    def _count_shared(self) -> int:
        if self.independent is None:
            return 0
        combats = {theirs for _, theirs in overlap(self.design, self.independent, self.game).combats}
        return sum(snapshot.combat in combats for snapshot in self.independent.snapshots)


def suspects(game: AnyGame, corpus: Corpus, mechanics: Sequence[str], limit: int | None = None) -> list[str]:
    """The snapshots in which a mechanic with an open drift can come into play."""
    states = ((each.id, decode(game, corpus, each)) for each in corpus.snapshots[:limit])
    return [name for name, state in states if any(can_involve(state, each) for each in mechanics)]
