"""Twelve students of one labelled export, marked on its held-out combats and on an independent corpus."""

from pathlib import Path

from aetherjudge.aethermancer.distill.metrics import train_cells
from aetherjudge.aethermancer.distill.slices.plan import StudentsPlan
from aetherjudge.aethermancer.distill.slices.record import Students
from aetherjudge.aethermancer.distill.slices.sections import students_sections
from aetherjudge.aethermancer.distill.slices.training import TrainingStudy, marked, picks_digest
from aetherjudge.aethermancer.distill.slices.verdict import judge_cells
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.study.kind import History, Kind, Result, RunOptions


class StudentsStudy(TrainingStudy):
    def __init__(self, plan: StudentsPlan, workspace: Path, options: RunOptions) -> None:
        super().__init__(plan, workspace, options)
        self._plan = plan
        self._training, self._held_out = self.design.split(plan.held_out_share)
        if not self._training:
            raise InputError("held_out_share: leaves no combat to train on; lower it, or export more")

    def run(self, history: History, folder: Path) -> Result[Students]:
        plan, training = self._plan, self._training
        students = train_cells(training, (False, True), plan.iterations, plan.ridge)
        independent = self.look(history)
        cells = marked(students, training, {"design": self._held_out, "independent": independent})
        exams = self.exams(training, self._held_out, independent)
        record = Students(
            trials_digest=digest([training.digest, [e.digest for e in exams.values()], picks_digest(cells)]),
            fingerprints=self.fingerprints,
            rule=plan.rule,
            training_rows=len(training),
            training_combats=training.combat_count,
            exams=exams,
            cells=cells,
            published=plan.published,
        )
        judgement = judge_cells(record) if independent else None
        return self.result(record, judgement, history)


KIND = Kind(
    StudentsPlan,
    lambda plan, workspace, options: StudentsStudy(plan, workspace, options).registration(),
    lambda registration, history, folder: registration.prepared.run(history, folder),
    students_sections,
)
