"""The `students` kind of slice: train linear models on a labelled export, and test them on unseen rows."""

from pathlib import Path

from aetherjudge.aethermancer.distill.metrics import train_cells
from aetherjudge.aethermancer.distill.slices.plan import StudentsPlan
from aetherjudge.aethermancer.distill.slices.record import PublishedStudents, Students
from aetherjudge.aethermancer.distill.slices.training import (
    TrainingData,
    evaluate_cells,
    evaluation_sets,
    independent_rows,
    picks_digest,
    read_training_data,
    register,
    result_of,
)
from aetherjudge.aethermancer.distill.slices.verdict import judge_cells, training_sections
from aetherjudge.aethermancer.distill.table import GradedTable
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.markup import NOT_APPLICABLE, Html, count, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import percent
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions

Prepared = tuple[StudentsPlan, TrainingData, GradedTable, GradedTable]
"""With the design rows to train on, and those held out."""


def prepare(plan: StudentsPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    data = read_training_data(plan, workspace, options)
    training, held_out = data.design.split(plan.held_out_share)
    if not training:
        raise InputError("held_out_share: leaves no combat to train on; lower it, or export more")
    return register(plan, data, (plan, data, training, held_out))


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Students]:
    (plan, data, training, held_out), work = registration.prepared, {"played": 0, "reused": 0}
    students = train_cells(training, (False, True), plan.iterations, plan.ridge)
    independent = independent_rows(data, history, work)
    cells = evaluate_cells(students, training, {"design": held_out, "independent": independent})
    exams = evaluation_sets(data, training, held_out, independent)
    record = Students(
        trials_digest=digest([training.digest, [e.digest for e in exams.values()], picks_digest(cells)]),
        fingerprints=data.fingerprints,
        rule=plan.rule,
        training_rows=len(training),
        training_combats=training.combat_count,
        exams=exams,
        cells=cells,
        published=plan.published,
    )
    return result_of(data, record, judge_cells(record) if independent else None, history, work)


def sections(result: Result[Students]) -> Sections:
    record, judgement = result.details, result.judgement
    learnt = (
        f"Each student learns from {count(record.training_rows, 'row')} of "
        f"{count(record.training_combats, 'combat')} of the corpus “{record.exams['design'].source.id}”. Its "
        "other combats are held out, and every figure given for that corpus is of those alone."
    )
    closing = {}
    if record.published:
        closing["Beside the published figures"] = _beside(record, record.published, judgement)
    return training_sections(record, learnt, closing)


KIND = Kind(StudentsPlan, prepare, run, sections)


def _beside(record: Students, published: PublishedStudents, judgement: Judgement | None) -> Html:
    rows = []
    for role, student, beam in (
        ("design", published.design, published.design_beam),
        ("independent", published.independent, published.independent_beam),
    ):
        if exam := record.exams.get(role):
            rows.append((f"Student, {role}", percent(record.chosen.marks[role].accuracy), f"{student:.1%}"))
            rows.append((f"Beam, {role}", percent(exam.beam.accuracy), f"{beam:.1%}"))
    if exam := record.exams.get("independent"):
        ours = exam.unseen.ids / exam.unseen.of_ids
        rows.append(("Ids out of vocabulary", f"{ours:.1%}", f"{published.out_of_vocabulary:.1%}"))
    rows.append(("Finding", judgement.tags[0] if judgement else NOT_APPLICABLE, published.verdict))
    note = (
        f"A column shows the student that did best on the design corpus; ours is {record.chosen.name}. The "
        "published figures rest on other data, other features and another simulator."
    )
    return stack(table(("Figure", "Ours", "Published"), rows), prose(note))
