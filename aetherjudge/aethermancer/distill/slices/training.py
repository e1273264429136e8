"""What both studies that train students do: gather graded rows, look at the test corpus, and mark cells."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe
from aetherjudge.aethermancer.distill import labels, student
from aetherjudge.aethermancer.distill.chunks import Chunk, chunks_of
from aetherjudge.aethermancer.distill.features import FEATURES
from aetherjudge.aethermancer.distill.metrics import chance_accuracy, mark, mark_beam, unseen
from aetherjudge.aethermancer.distill.slices.frozen import MODEL_LABELLED
from aetherjudge.aethermancer.distill.slices.plan import TrainingPlan
from aetherjudge.aethermancer.distill.slices.record import LABELS_FILE, Cell, Exam, Labels, Source, Trained
from aetherjudge.aethermancer.distill.slices.sections import OUR_CHOICE
from aetherjudge.aethermancer.distill.slices.stage import StageStudy
from aetherjudge.aethermancer.distill.table import Table, joined, tabulate
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.bench.executor import Identity
from aetherjudge.core.corpus.distinct import overlap, undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.io.parallel import parallel_map
from aetherjudge.judge.ledger.events import EngineId, Look
from aetherjudge.judge.verdict import Judgement
from aetherjudge.study.identity import identify_corpus, identify_engine
from aetherjudge.study.kind import History, Registration, Result, RunOptions

TrainedT = TypeVar("TrainedT", bound=Trained)
_STUDENTS = "students"
_IDENTITY = "aetherjudge.distill.student:fit"
"""The name by which ledgers know the students. It stays wherever their code moves."""


class TrainingStudy(StageStudy):
    def __init__(self, plan: TrainingPlan, workspace: Path, options: RunOptions) -> None:
        super().__init__(plan, workspace, options)
        self._meaning, self.work = plan.meaning(), {"played": 0, "reused": 0}
        export, self._corpus, rows = self.read_export(plan.follows[0])
        self._top_k = export.top_k
        frozen = self.read_record(plan.follows[1], Labels)
        if frozen.export_hash != export.trials_digest or not frozen.stable:
            raise InputError(
                f"follows: slice {plan.follows[1]} has no stable labels of slice {plan.follows[0]}'s "
                "export; run it again, or follow another"
            )
        labelled = self.read_lines(plan.follows[1], LABELS_FILE, labels.Labels, frozen.trials_digest)
        states = {snapshot.id: state for snapshot, state in undecided(self.game, self._corpus)}
        graded = [(states[row.snapshot], row, each.grades) for row, each in zip(rows, labelled, strict=True)]
        self.design = tabulate(self.game, graded, export.top_k)
        self.fingerprints[_STUDENTS] = digest(
            [student.VERSION, FEATURES, list(student.FORMULATIONS), plan.iterations, plan.ridge]
        )
        self._independent = None if options.draft else self._find_independent(plan.independent)

    def _find_independent(self, name: str) -> Corpus:
        corpus = find_corpus(name, self.workspace)
        if not corpus.manifest.held_out:
            raise InputError(f"independent: {name} is not held out; name a corpus that is")
        if not overlap(self._corpus, corpus, self.game).distinct:
            raise InputError(f"independent: {name} shares a combat with {self._corpus.id}; name another")
        if not any(undecided(self.game, corpus)):
            raise InputError(f"independent: {name} leaves nothing to decide; name another")
        self.fingerprints["independent corpus"] = corpus.manifest.content_hash
        return corpus

    def registration(self) -> Registration[Self]:
        """It names no surface, so no verdict here changes an engine's kind."""
        students = EngineId(
            key=_STUDENTS,
            engine=_STUDENTS,
            factory=_IDENTITY,
            fingerprint=digest([self._meaning, self.fingerprints]),
        )
        oracle = EngineSpec("beam-rerank-v1", {"top_k": self._top_k})
        replayed = {"independent": identify_corpus(self._independent, self.game)} if self._independent else {}
        return Registration(
            self,
            subjects=(students, identify_engine("oracle", oracle, Identity(oracle.configuration(self.game)))),
            corpora={"design": identify_corpus(self._corpus), **replayed},
            fingerprints=self.fingerprints,
        )

    def look(self, history: History) -> Table | None:
        """The independent corpus, graded. A draft gets none."""
        if self._independent is None:
            return None
        if changed := history.changed:
            raise InputError(
                f"changed since registration: {'; '.join(changed)}. No verdict is possible, so the "
                "independent corpus was left alone; restore that, or write a new slice"
            )
        history.record_look()
        return self.gather(self._independent)

    def _earlier_looks(self, history: History) -> list[str]:
        """A caveat, if other students have been marked on the independent corpus."""
        if self._independent is None:
            return []
        corpus = identify_corpus(self._independent, self.game)
        others = dict.fromkeys(
            look.by
            for look in history.ledger.events(Look)
            if look.by != f"slice {history.slice_id}"
            and look.corpus.overlaps(corpus)
            and look.subjects[0].key == _STUDENTS
        )
        return [f"Students were marked on {corpus.id} before, by {', '.join(others)}."] if others else []

    def gather(self, source: CorpusRecipe | Corpus) -> Table:
        chunks = chunks_of(source, self.game, self._top_k, self.workspace / ".cache" / "distill")
        name = f"Labelling {source.seed if isinstance(source, CorpusRecipe) else source.id}"
        label, tables = partial(_table, self.spec, self.options.fresh), []
        for table, reused in parallel_map(label, chunks, self.workers, name, "chunk"):
            self.work["reused" if reused else "played"] += len(table)
            tables.append(table)
        return joined(tables)

    def exams(self, training: Table, design: Table, independent: Table | None) -> dict[str, Exam]:
        return {
            role: Exam(
                source=Source.of(corpus, len(table), table.combat_count),
                digest=table.digest,
                beam=mark_beam(table),
                chance=chance_accuracy(table),
                unseen=unseen(training, table),
            )
            for role, corpus, table in (
                ("design", self._corpus, design),
                ("independent", self._independent, independent),
            )
            if corpus and table
        }

    def result(self, record: TrainedT, judgement: Judgement | None, history: History) -> Result[TrainedT]:
        return Result(
            judgement,
            record.model_dump(mode="json"),
            record,
            [*self._earlier_looks(history), OUR_CHOICE, MODEL_LABELLED],
            work=self.work,
            unit="row",
            evidence=(*(judgement.reasons[:1] if judgement else ()), *record.headlines),
        )


def marked(
    students: Mapping[tuple[str, bool], student.Student], training: Table, tests: Mapping[str, Table | None]
) -> tuple[Cell, ...]:
    return tuple(
        Cell(
            formulation=name,
            actor_id=actor_id,
            marks={
                role: mark(table, each.picks(table.inputs))
                for role, table in {"training": training, **tests}.items()
                if table
            },
        )
        for (name, actor_id), each in students.items()
    )


def picks_digest(cells: tuple[Cell, ...]) -> str:
    return digest([{role: marks.picks for role, marks in cell.marks.items()} for cell in cells])


def _table(spec: GameSpec, fresh: bool, chunk: Chunk) -> tuple[Table, bool]:
    """Features are not stored, so that changing one costs no label."""
    game = spec.load()
    assert isinstance(game, Aethermancer)
    stored = None if fresh else chunk.read()
    rows = chunk.make(game) if stored is None else stored
    graded = [(game.decode(each.snapshot.state), each.row, each.grades) for each in rows]
    return tabulate(game, graded, chunk.top_k), stored is not None
