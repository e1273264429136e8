"""The same students without actor id, on more and more generated rows."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.aethermancer.distill.metrics import mark, train_cells
from aetherjudge.aethermancer.distill.slices.plan import CurvePlan
from aetherjudge.aethermancer.distill.slices.record import Curve, Point, Students
from aetherjudge.aethermancer.distill.slices.sections import curve_sections
from aetherjudge.aethermancer.distill.slices.training import TrainingStudy, marked, picks_digest
from aetherjudge.aethermancer.distill.slices.verdict import judge_cells, passing, size_answer
from aetherjudge.aethermancer.distill.student import FORMULATIONS, fit
from aetherjudge.aethermancer.distill.table import Table, joined
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.study.kind import History, Kind, Result, RunOptions


class CurveStudy(TrainingStudy):
    def __init__(self, plan: CurvePlan, workspace: Path, options: RunOptions) -> None:
        super().__init__(plan, workspace, options)
        self._plan, self._earlier = plan, self.read_record(plan.follows[2], Students)

    def run(self, history: History, folder: Path) -> Result[Curve]:
        plan = self._plan
        generated = {recipe.seed: self.gather(recipe) for recipe in plan.recipes}
        independent = self.look(history)
        tests = {"design": self.design, "independent": independent}
        tested = {combat for table in tests.values() if table for combat in table.combats}
        sources = {seed: table.without(tested) for seed, table in generated.items()}
        whole = joined(list(sources.values()))
        if len(whole) <= plan.sizes[-1]:
            raise InputError(
                f"sizes: the recipes give only {len(whole):,} rows distinct from the corpora; in a new "
                "slice, lower the sizes or generate more"
            )
        samples = [*(whole.sample(rows) for rows in plan.sizes), whole]
        students = [train_cells(sample, (False,), plan.iterations, plan.ridge) for sample in samples]
        points = [
            Point(rows=len(sample), combats=sample.combat_count, cells=marked(trained, sample, tests))
            for sample, trained in zip(samples, students, strict=True)
        ]
        last, exams = independent or self.design, self.exams(whole, self.design, independent)
        hashes = [whole.digest, [e.digest for e in exams.values()], [picks_digest(p.cells) for p in points]]
        record = Curve(
            trials_digest=digest(hashes),
            fingerprints=self.fingerprints,
            rule=plan.rule,
            training_rows=len(whole),
            training_combats=whole.combat_count,
            exams=exams,
            cells=points[-1].cells,
            reference=plan.reference,
            smaller=tuple(points[:-1]),
            recipes={seed: self._alone(table, tests) for seed, table in sources.items() if table},
            dropped=len(tested.intersection(c for table in generated.values() for c in table.combats)),
            growth={
                cell[0]: mark(last, largest.picks(last.inputs), students[0][cell].picks(last.inputs))
                for cell, largest in students[-1].items()
            },
        )
        judgement = None
        if independent:
            judged, went = judge_cells(record), bool(passing(self._earlier.cells, self._earlier.rule))
            answer = size_answer(record, plan.follows[2], went)
            judgement = replace(judged, reasons=(judged.reasons[0], answer, *judged.reasons[1:]))
        return self.result(record, judgement, history)

    def _alone(self, table: Table, tests: dict[str, Table | None]) -> Point:
        plan = self._plan
        formulation = FORMULATIONS[plan.reference]
        student = fit(formulation, table, actor_id=False, iterations=plan.iterations, ridge=plan.ridge)
        cells = marked({(plan.reference, False): student}, table, tests)
        return Point(rows=len(table), combats=table.combat_count, cells=cells)


KIND = Kind(
    CurvePlan,
    lambda plan, workspace, options: CurveStudy(plan, workspace, options).registration(),
    lambda registration, history, folder: registration.prepared.run(history, folder),
    curve_sections,
)
