"""What the two kinds that train students share: their data, their registration and their results."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe
from aetherjudge.aethermancer.distill import labels, student
from aetherjudge.aethermancer.distill.chunks import Chunk, chunks_of
from aetherjudge.aethermancer.distill.features import FEATURES, SCHEMA
from aetherjudge.aethermancer.distill.metrics import beam_metrics, chance_accuracy, metrics_of, unseen
from aetherjudge.aethermancer.distill.slices.plan import TrainingPlan
from aetherjudge.aethermancer.distill.slices.record import (
    LABELS_FILE,
    EvaluationSet,
    LabelsRecord,
    RowSource,
    StudentCell,
    Trained,
)
from aetherjudge.aethermancer.distill.slices.stage import (
    MODEL_LABELLED,
    FrozenExport,
    StageContext,
    read_export,
    read_lines,
    read_record,
    result_fingerprint,
)
from aetherjudge.aethermancer.distill.table import GradedTable, joined, tabulate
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

PreparedT = TypeVar("PreparedT")
TrainedT = TypeVar("TrainedT", bound=Trained)
Work = dict[str, int]
"""The rows that a run has `played` and `reused`."""

_STUDENTS = "students"
_IDENTITY = "aetherjudge.distill.student:fit"
"""The name by which ledgers know the students. It stays wherever their code moves."""
_OUR_CHOICE = (
    f"The study lists neither its formulations nor the features of {SCHEMA}. These "
    f"{len(student.FORMULATIONS)} formulations and {len(FEATURES)} features are our choice."
)


@dataclass(frozen=True)
class TrainingData:
    context: StageContext
    export: FrozenExport
    design: GradedTable
    """The export's rows, with their labels."""
    independent: Corpus | None
    """None in a draft."""
    fingerprints: dict[str, str]


def read_training_data(plan: TrainingPlan, workspace: Path, options: RunOptions) -> TrainingData:
    context = StageContext.of(plan, workspace, options)
    export_id, labels_id = plan.follows[:2]
    export, frozen = read_export(context, export_id), read_record(context, labels_id, LabelsRecord)
    if frozen.export_hash != export.record.trials_digest or not frozen.stable:
        raise InputError(
            f"follows: slice {labels_id} has no stable labels of slice {export_id}'s "
            "export; run it again, or follow another"
        )
    labelled = read_lines(context, labels_id, LABELS_FILE, labels.RowLabels, frozen.trials_digest)
    states = {snapshot.id: state for snapshot, state in undecided(context.game, export.corpus)}
    graded = [
        (states[row.snapshot], row, each.grades) for row, each in zip(export.rows, labelled, strict=True)
    ]
    design = tabulate(context.game, graded, export.record.top_k)
    fingerprints = export.fingerprints | result_fingerprint(labels_id, frozen)
    fingerprints[_STUDENTS] = digest(
        [student.VERSION, FEATURES, list(student.FORMULATIONS), plan.iterations, plan.ridge]
    )
    independent = None if options.draft else _find_independent(context, plan.independent, export.corpus)
    if independent is not None:
        fingerprints["independent corpus"] = independent.manifest.content_hash
    return TrainingData(context, export, design, independent, fingerprints)


def register(plan: TrainingPlan, data: TrainingData, prepared: PreparedT) -> Registration[PreparedT]:
    """It names no surface, so no verdict here changes an engine's status."""
    game = data.context.game
    students = EngineId(
        key=_STUDENTS,
        engine=_STUDENTS,
        factory=_IDENTITY,
        fingerprint=digest([plan.meaning(), data.fingerprints]),
    )
    oracle = EngineSpec("beam-rerank-v1", {"top_k": data.export.record.top_k})
    replayed = {"independent": identify_corpus(data.independent, game)} if data.independent else {}
    return Registration(
        prepared,
        data.fingerprints,
        subjects=(students, identify_engine("oracle", oracle, Identity(oracle.configuration(game)))),
        corpora={"design": identify_corpus(data.export.corpus), **replayed},
    )


def graded_rows(data: TrainingData, source: CorpusRecipe | Corpus, work: Work) -> GradedTable:
    """Export and label a corpus or a recipe, reusing what is cached. `work` counts the rows."""
    context = data.context
    chunks = chunks_of(
        source, context.game, data.export.record.top_k, context.workspace / ".cache" / "distill"
    )
    name = f"Labelling {source.seed if isinstance(source, CorpusRecipe) else source.id}"
    label, tables = partial(_table, context.spec, context.options.fresh), []
    for table, reused in parallel_map(label, chunks, context.workers, name, "chunk"):
        work["reused" if reused else "played"] += len(table)
        tables.append(table)
    return joined(tables)


def independent_rows(data: TrainingData, history: History, work: Work) -> GradedTable | None:
    """Record a look at the independent corpus, and then grade it. A draft gets None."""
    if data.independent is None:
        return None
    if changed := history.changed:
        raise InputError(
            f"changed since registration: {'; '.join(changed)}. No verdict is possible, so the "
            "independent corpus was left alone; restore that, or write a new slice"
        )
    history.record_look()
    return graded_rows(data, data.independent, work)


def evaluation_sets(
    data: TrainingData, training: GradedTable, design: GradedTable, independent: GradedTable | None
) -> dict[str, EvaluationSet]:
    return {
        role: EvaluationSet(
            source=RowSource.of(corpus, len(table), table.combat_count),
            digest=table.digest,
            beam=beam_metrics(table),
            chance=chance_accuracy(table),
            unseen=unseen(training, table),
        )
        for role, corpus, table in (
            ("design", data.export.corpus, design),
            ("independent", data.independent, independent),
        )
        if corpus and table
    }


def result_of(
    data: TrainingData, record: TrainedT, judgement: Judgement | None, history: History, work: Work
) -> Result[TrainedT]:
    return Result(
        judgement,
        record.model_dump(mode="json"),
        record,
        [*_earlier_looks(data, history), _OUR_CHOICE, MODEL_LABELLED],
        work=work,
        unit="row",
        evidence=(*(judgement.reasons[:1] if judgement else ()), *record.headlines),
    )


def evaluate_cells(
    students: Mapping[tuple[str, bool], student.Student],
    training: GradedTable,
    tests: Mapping[str, GradedTable | None],
) -> tuple[StudentCell, ...]:
    return tuple(
        StudentCell(
            formulation=name,
            actor_id=actor_id,
            marks={
                role: metrics_of(table, each.picks(table.inputs))
                for role, table in {"training": training, **tests}.items()
                if table
            },
        )
        for (name, actor_id), each in students.items()
    )


def picks_digest(cells: tuple[StudentCell, ...]) -> str:
    return digest([{role: metrics.picks for role, metrics in cell.marks.items()} for cell in cells])


def _table(spec: GameSpec, fresh: bool, chunk: Chunk) -> tuple[GradedTable, bool]:
    """Features are not stored, so that changing one costs no label."""
    game = spec.load()
    assert isinstance(game, Aethermancer)
    stored = None if fresh else chunk.read()
    rows = chunk.make(game) if stored is None else stored
    graded = [(game.decode(each.snapshot.state), each.row, each.grades) for each in rows]
    return tabulate(game, graded, chunk.top_k), stored is not None


def _find_independent(context: StageContext, name: str, design: Corpus) -> Corpus:
    corpus = find_corpus(name, context.workspace)
    if not corpus.manifest.held_out:
        raise InputError(f"independent: {name} is not held out; name a corpus that is")
    if not overlap(design, corpus, context.game).distinct:
        raise InputError(f"independent: {name} shares a combat with {design.id}; name another")
    if not any(undecided(context.game, corpus)):
        raise InputError(f"independent: {name} leaves nothing to decide; name another")
    return corpus


def _earlier_looks(data: TrainingData, history: History) -> list[str]:
    """A caveat, if other students have been tested on the independent corpus."""
    if data.independent is None:
        return []
    corpus = identify_corpus(data.independent, data.context.game)
    others = dict.fromkeys(
        look.by
        for look in history.ledger.events(Look)
        if look.by != f"slice {history.slice_id}"
        and look.corpus.overlaps(corpus)
        and look.subjects[0].key == _STUDENTS
    )
    return [f"Students were tested on {corpus.id} before, by {', '.join(others)}."] if others else []
