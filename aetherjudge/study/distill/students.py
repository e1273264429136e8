"""Twelve students of one labelled export, marked on its held-out combats and on an independent corpus."""

from pathlib import Path

from aetherjudge.distill.marks import train_cells
from aetherjudge.errors import InputError
from aetherjudge.files import digest
from aetherjudge.report.distill.findings import students_findings
from aetherjudge.report.distill.results import Students
from aetherjudge.study.distill.plan import StudentsPlan
from aetherjudge.study.distill.training import TrainingStudy, marked, picks_digest
from aetherjudge.study.distill.verdict import judge_cells
from aetherjudge.study.slices import Options, Outcome


class StudentsStudy(TrainingStudy):
    def __init__(self, plan: StudentsPlan, workspace: Path, options: Options) -> None:
        super().__init__(plan, workspace, options)
        self._plan = plan
        self._training, self._held_out = self.design.split(plan.held_out_share)
        if not self._training:
            raise InputError("held_out_share: leaves no combat to train on; lower it, or export more")

    def run(self, folder: Path) -> Outcome:
        plan, training = self._plan, self._training
        students = train_cells(training, (False, True), plan.iterations, plan.ridge)
        independent = self.look()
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
        return self.outcome(record, students_findings(record, judgement, self.earlier_looks()), judgement)
