"""The `curve` kind of slice: train the students on more and more generated rows, for a learning curve."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.aethermancer.distill.metrics import metrics_of, train_cells
from aetherjudge.aethermancer.distill.slices.plan import CurvePlan
from aetherjudge.aethermancer.distill.slices.record import Curve, CurvePoint, Students, adjusted, points
from aetherjudge.aethermancer.distill.slices.stage import read_record, result_fingerprint
from aetherjudge.aethermancer.distill.slices.training import (
    TrainingData,
    evaluate_cells,
    evaluation_sets,
    graded_rows,
    independent_rows,
    picks_digest,
    read_training_data,
    register,
    result_of,
)
from aetherjudge.aethermancer.distill.slices.verdict import judge_cells, passing, training_sections
from aetherjudge.aethermancer.distill.student import FORMULATIONS, fit
from aetherjudge.aethermancer.distill.table import GradedTable, joined
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.report.markup import count
from aetherjudge.report.page import Sections
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions

Prepared = tuple[CurvePlan, TrainingData, Students]
"""With the result of the `students` slice that it follows."""


def prepare(plan: CurvePlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    data = read_training_data(plan, workspace, options)
    earlier = read_record(data.context, plan.follows[2], Students)
    data = replace(data, fingerprints=data.fingerprints | result_fingerprint(plan.follows[2], earlier))
    return register(plan, data, (plan, data, earlier))


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Curve]:
    (plan, data, earlier), work = registration.prepared, {"played": 0, "reused": 0}
    generated = {recipe.seed: graded_rows(data, recipe, work) for recipe in plan.recipes}
    independent = independent_rows(data, history, work)
    tests = {"design": data.design, "independent": independent}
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
        CurvePoint(
            rows=len(sample), combats=sample.combat_count, cells=evaluate_cells(trained, sample, tests)
        )
        for sample, trained in zip(samples, students, strict=True)
    ]
    last, exams = independent or data.design, evaluation_sets(data, whole, data.design, independent)
    hashes = [whole.digest, [e.digest for e in exams.values()], [picks_digest(p.cells) for p in points]]
    record = Curve(
        trials_digest=digest(hashes),
        fingerprints=data.fingerprints,
        rule=plan.rule,
        training_rows=len(whole),
        training_combats=whole.combat_count,
        exams=exams,
        cells=points[-1].cells,
        reference=plan.reference,
        smaller=tuple(points[:-1]),
        recipes={seed: _alone(plan, table, tests) for seed, table in sources.items() if table},
        dropped=len(tested.intersection(c for table in generated.values() for c in table.combats)),
        growth={
            cell[0]: metrics_of(last, largest.picks(last.inputs), students[0][cell].picks(last.inputs))
            for cell, largest in students[-1].items()
        },
    )
    judgement = None
    if independent:
        judged, went = judge_cells(record), bool(passing(earlier.cells, earlier.rule))
        answer = size_answer(record, plan.follows[2], went)
        judgement = replace(judged, reasons=(judged.reasons[0], answer, *judged.reasons[1:]))
    return result_of(data, record, judgement, history, work)


def sections(result: Result[Curve]) -> Sections:
    record = result.details
    design = record.exams["design"].source
    times = record.training_rows / design.rows
    learnt = (
        f"The largest students learn from {count(record.training_rows, 'synthetic row')} of "
        f"{count(record.training_combats, 'combat')}, {times:.0f} times the corpus “{design.id}”, and see no "
        "actor id. None of those combats is in a corpus that they are tested on: all were compared by "
        f"content, which dropped {record.dropped}. Labels already in .cache/distill/ are reused, and the "
        "foot of this page says how many were."
    )
    return training_sections(record, learnt, {})


KIND = Kind(CurvePlan, prepare, run, sections)


def size_answer(curve: Curve, earlier: str, earlier_went: bool) -> str:
    smallest, rule = curve.smaller[0], curve.rule
    grown = sum(p <= rule.alpha for p in adjusted(curve.growth.values()))
    if earlier_went:
        answer = f"The question does not arise here: slice {earlier} was a GO already."
    elif passing(smallest.cells, rule):
        answer = f"No: {smallest.rows:,} generated rows already earn a GO, so other data was enough."
    elif passing(curve.cells, rule):
        answer = "Yes: the same rows earn a GO only when there are more of them."
    elif grown:
        answer = "Not of size alone: more rows make better students, but none is shown to beat the beam."
    else:
        answer = "Not that this can show: more rows give neither a GO nor a student shown to be better."
    return (
        f"Was the failure one of size? {answer} From {smallest.rows:,} to {curve.training_rows:,} rows, "
        f"{grown} of {count(len(curve.growth), 'formulation')} are shown to improve; {curve.reference} "
        f"moves by {points(curve.growth[curve.reference].gain)} points."
    )


def _alone(plan: CurvePlan, table: GradedTable, tests: dict[str, GradedTable | None]) -> CurvePoint:
    """The reference formulation, trained on one recipe's rows."""
    formulation = FORMULATIONS[plan.reference]
    student = fit(formulation, table, actor_id=False, iterations=plan.iterations, ridge=plan.ridge)
    cells = evaluate_cells({(plan.reference, False): student}, table, tests)
    return CurvePoint(rows=len(table), combats=table.combat_count, cells=cells)
