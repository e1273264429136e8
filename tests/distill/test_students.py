import functools

import numpy as np
import pytest

from aetherjudge.aethermancer.distill import student
from aetherjudge.aethermancer.distill.features import FEATURES
from aetherjudge.aethermancer.distill.labels import Grade
from aetherjudge.aethermancer.distill.metrics import beam_metrics, metrics_of, unseen
from aetherjudge.aethermancer.distill.slices.curve import size_answer
from aetherjudge.aethermancer.distill.slices.record import (
    Curve,
    CurvePoint,
    EvaluationSet,
    GoRule,
    RowSource,
    StudentCell,
    Students,
)
from aetherjudge.aethermancer.distill.slices.verdict import judge_cells, passing
from aetherjudge.aethermancer.distill.student import FORMULATIONS, fit
from aetherjudge.aethermancer.distill.table import GradedTable, StudentInputs

RULE = GoRule(alpha=0.05, least_gain=0)


def invented(seed, rows=120, by_actor=False):
    """The best of three candidates has the greatest `term_party`, or else the actor that the seed names."""
    rng = np.random.default_rng(seed)
    features = rng.integers(-100, 100, (rows, 4, len(FEATURES)))
    present = np.tile([True, True, True, False], (rows, 1))
    best = rng.integers(3, size=rows) if by_actor else features[:, :3, FEATURES.index("term_party")].argmax(1)
    is_best = np.arange(4) == best[:, None]
    actors = np.where(is_best & by_actor, f"star {seed}", f"extra {seed}").astype(object)
    combats = np.array([f"{seed}-{row // 4}" for row in range(rows)], object)
    return GradedTable(StudentInputs(features, actors, present), is_best * Grade.BEST, combats)


def trained(table, name="pairwise-relative", actor_id=False):
    return fit(FORMULATIONS[name], table, actor_id=actor_id, iterations=60, ridge=10)


def accuracy(pupil, table):
    return metrics_of(table, pupil.picks(table.inputs)).accuracy.value


def test_there_are_fifty_features():
    assert len(set(FEATURES)) == len(FEATURES) == 50


@pytest.mark.parametrize("name", FORMULATIONS)
def test_a_student_learns_a_planted_rule(name):
    assert accuracy(trained(invented(1, 400), name), invented(2)) > 0.75


def test_an_actor_id_helps_only_while_it_is_in_the_vocabulary():
    (training, held_out), strange = invented(1, 400, True).split(0.25), invented(2, by_actor=True)
    knowing = trained(training, actor_id=True)
    assert accuracy(knowing, held_out) > 0.9
    assert max(accuracy(knowing, strange), accuracy(trained(training), held_out)) < 0.5
    found = unseen(training, strange)
    assert (found.ids, found.of_ids, found.candidates.value) == (2, 2, 1)
    assert unseen(training, held_out).candidates.value == 0


def test_noise_in_the_last_bits_reaches_no_weight(monkeypatch):
    table, exact, rng = invented(1), student.expit, np.random.default_rng(0)
    clean = trained(table)
    monkeypatch.setattr(student, "expit", lambda x: exact(x) * (1 + 1e-13 * rng.standard_normal(x.shape)))
    assert trained(table) == clean


def test_splits_and_samples_keep_combats_whole():
    table = invented(1)
    training, held_out = table.split(0.2)
    assert (len(training), len(held_out), held_out.combat_count) == (96, 24, 6)
    assert not set(training.combats) & set(held_out.combats)
    assert (len(table.sample(8)), len(table.sample(9))) == (8, 12)
    assert set(table.sample(8).combats) < set(table.sample(40).combats)


@functools.cache
def cell(wins=0, losses=0, design_wins=1):
    """Of 30 combats of one row, it alone is right in `wins`, and the beam alone in `losses`."""

    def marks(won, lost):
        table = invented(1, 30)
        grades = np.tile([2, 2, 0, 0], (30, 1))
        grades[:won, 0], grades[won : won + lost, 1] = 0, 0
        return metrics_of(
            GradedTable(table.inputs, grades, np.arange(30).astype(str).astype(object)), np.ones(30, int)
        )

    found = {"design": marks(design_wins, 0), "independent": marks(wins, losses)}
    return StudentCell(formulation="pairwise-relative", actor_id=False, marks=found)


@functools.cache
def exam():
    table = invented(1)
    source = RowSource(id="invented", provenance="synthetic", rows=30, combats=30)
    return EvaluationSet(
        source=source, digest="", beam=beam_metrics(table), chance=0, unseen=unseen(table, table)
    )


def record(kind, cells, **more):
    exams = {"design": exam(), "independent": exam()}
    return kind.model_construct(rule=RULE, cells=cells, exams=exams, training_rows=1000, **more)


@pytest.mark.parametrize(
    ("first", "others", "found"),
    [
        ({"wins": 8}, {}, ("SERIOUS_SIGNAL", "GO")),
        ({"wins": 7}, {}, ("INCONCLUSIVE", "NO-GO")),
        ({"wins": 20, "design_wins": 0}, {}, ("INCONCLUSIVE", "NO-GO")),
        ({"losses": 8}, {}, ("INCONCLUSIVE", "NO-GO")),
        ({"losses": 8}, {"losses": 8}, ("REJECT", "NO-GO")),
    ],
)
def test_the_rule_allows_for_twelve_cells(first, others, found):
    judgement = judge_cells(record(Students, [cell(**first), *[cell(**others)] * 11]))
    assert (judgement.verdict, *judgement.tags) == found


def test_a_gain_must_be_as_large_as_the_rule_asks():
    assert passing([cell(wins=7)], RULE)
    assert not passing([cell(wins=7)], GoRule(alpha=0.05, least_gain=0.25))


@pytest.mark.parametrize(
    ("went", "few", "many", "growth", "answer"),
    [
        (True, 0, 9, 9, "The question does not arise"),
        (False, 9, 9, 0, "No: 10 generated rows"),
        (False, 0, 9, 9, "Yes"),
        (False, 0, 0, 9, "Not of size alone"),
        (False, 0, 0, 0, "Not that this can show"),
    ],
)
def test_the_answer_on_size_follows_the_curve(went, few, many, growth, answer):
    curve = record(
        Curve,
        [cell(many)],
        smaller=[CurvePoint(rows=10, combats=2, cells=(cell(few),))],
        reference="pairwise-relative",
        growth={"pairwise-relative": cell(growth).marks["independent"]},
    )
    assert f"? {answer}" in size_answer(curve, "C", went)
