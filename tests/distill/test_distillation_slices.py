"""The slices end to end, and the leakage checks. Each check is also shown to fail on a planted leak."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pages import unlinked
from toy_distillation import TOP_K, labelled, workspace
from toy_slices import run_kind

from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.distill import features, labels
from aetherjudge.aethermancer.distill.chunks import Chunk
from aetherjudge.aethermancer.distill.labels import Grade
from aetherjudge.aethermancer.distill.slices import students, training
from aetherjudge.aethermancer.distill.slices.record import Curve
from aetherjudge.aethermancer.distill.student import FORMULATIONS, Normaliser
from aetherjudge.aethermancer.distill.table import GradedTable, tabulate
from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import KindChanged, Look
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice
from aetherjudge.study.verify import verify

ALONE = RunOptions(workers=1)


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    folder = workspace(tmp_path_factory.mktemp("distillation"))
    for name in "AB":
        run_slice(folder, name, ALONE)
    return folder


@pytest.fixture
def folder(frozen, tmp_path):
    return shutil.copytree(frozen, tmp_path / "copy")


def test_the_stages_run_on_record_and_reproduce(folder, monkeypatch):
    make, looks = Chunk.make, []
    monkeypatch.setattr(
        Chunk, "make", lambda *given: looks.append(len(read_ledger(folder).events(Look))) or make(*given)
    )
    first, again = (run_slice(folder, "C", ALONE).record for _ in range(2))
    assert looks == [1]
    assert read_ledger(folder).verdict("B").tags == ("FROZEN", "BIT_STABLE")
    assert (len(first["cells"]), first["tags"][0]) == (12, "NO-GO")
    assert again["work"] == {"played": 0, "reused": first["work"]["played"]}
    assert (again["reproduction"]["digest_matches"], again["reproduction"]["reproduced"]) == (True, False)

    run = run_slice(folder, "D", ALONE)
    curve = Curve.read(run.report.parent)
    assert (curve.dropped, curve.training_combats) == (2, 2)
    for words in ("Was the failure one of size?", "before, by slice C", "rows and reused", "model-labelled"):
        assert words in unlinked(run.report)
    ledger = read_ledger(folder)
    assert [look.by for look in ledger.events(Look)] == ["slice C", "slice D"]
    assert not ledger.events(KindChanged)
    assert verify(folder).holds
    assert first["finding"].startswith("None of 12 linear students")


def test_a_draft_never_opens_the_independent_corpus(folder):
    shutil.rmtree(folder / "corpora/unseen")
    shutil.copytree(folder / "reports", folder / ".cache/drafts")
    record = run_slice(folder, "C", RunOptions(draft=True, workers=1)).record
    assert (record["verdict"], list(record["exams"])) == (None, ["design"])


@pytest.mark.parametrize(
    ("path", "old", "new", "refusal"),
    [
        ("reports/slice-A/candidates.jsonl", '"score":', '"score":1', "content hash"),
        ("reports/slice-B/labels.jsonl", "false", "true", "content hash"),
        ("reports/slice-A/verdict.json", '"trials_digest": "', '"trials_digest": "0', "ledger froze"),
        ("slices/C.toml", '"unseen"', '"design"', "not held out"),
        ("slices/C.toml", '["A", "B"]', '["B", "A"]', "no result of kind “export”"),
        ("slices/C.toml", "iterations", 'rules = "paper"\niterations', "other terms .the rules"),
        ("slices/C.toml", "iterations", "held_out_share = 0.99\niterations", "no combat to train on"),
    ],
)
def test_unsound_input_is_refused_before_registration(folder, path, old, new, refusal):
    (folder / path).write_text((folder / path).read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=refusal):
        run_slice(folder, "C", ALONE)
    assert read_ledger(folder).registration("C") is None


def test_labels_that_vary_are_not_frozen(folder, monkeypatch):
    known, calls = {found.snapshot: found for _, _, found in labelled()}, iter(range(1000))
    monkeypatch.setattr(
        labels,
        "label",
        lambda *given: known[given[-1].snapshot].model_copy(update={"oracle_top_candidate_id": next(calls)}),
    )
    shutil.copy(folder / "slices/B.toml", folder / "slices/B2.toml")
    assert run_slice(folder, "B2", ALONE).record["tags"] == ["UNSTABLE"]
    (folder / "slices/C.toml").write_text((folder / "slices/C.toml").read_text().replace('"B"', '"B2"'))
    with pytest.raises(InputError, match="no stable labels"):
        run_slice(folder, "C", ALONE)


def test_the_file_holds_the_four_labels(frozen):
    first = json.loads((frozen / "reports/slice-B/labels.jsonl").read_text().splitlines()[1])
    assert first == labelled()[0][2].model_dump(mode="json")
    assert sum(name.startswith("oracle_") for name in first) == 4


# Leakage


def rows(flipped=False):
    return [
        (state, row, [Grade.BEST - each if flipped else each for each in found.grades])
        for state, row, found in labelled()
    ]


def check_no_label_reaches_a_feature(build):
    true, false = (build(Aethermancer(), rows(flipped), TOP_K).inputs for flipped in (False, True))
    assert all(map(np.array_equal, vars(true).values(), vars(false).values())), "a label leaked"


def check_no_other_row_reaches_a_feature(build):
    among, alone = (build(Aethermancer(), each, TOP_K).inputs for each in (rows(), rows()[:1]))
    assert np.array_equal(among.features[:1], alone.features), "another row leaked"


def check_no_rollout_reaches_a_feature(monkeypatch):
    """Whatever game or engine a feature builds for itself, it has to play through these."""
    game, apply, played_from = Aethermancer(), Simulator.apply, []
    monkeypatch.setattr(Simulator, "apply", lambda *given: played_from.append(given[1]) or apply(*given))
    monkeypatch.setattr(Beam, "top_k", lambda *_: pytest.fail("a search leaked"))
    for state, row, _ in rows():
        played_from.clear()
        features.describe(game, state, row.candidates)
        assert played_from
        assert not any(game.decision_ended(state, each) for each in played_from), "a rollout leaked"


class Fitted(Exception):
    pass


def fitted(folder, monkeypatch, spoil):
    """The students that slice C trains, if `spoil` edits its design table first."""
    train = students.train_cells

    def stop(*given):
        raise Fitted(train(*given))

    with monkeypatch.context() as patch:
        patch.setattr(training, "tabulate", lambda *given: spoil(tabulate(*given)))
        patch.setattr(students, "train_cells", stop)
        with pytest.raises(Fitted) as stopped:
            run_kind(folder, "C", folder, workers=1)
    return stopped.value.args[0]


def check_no_held_out_row_reaches_a_student(folder, monkeypatch, see=lambda table: table):
    def spoil(table):
        held = np.isin(table.combats, table.split(0.25)[1].combats)
        table.inputs.features[held] = np.random.default_rng(0).integers(
            99, size=table.inputs.features[held].shape
        )
        table.inputs.actors[held], table.grades[held] = "Stranger", Grade.BEST - table.grades[held]
        return see(table)

    assert fitted(folder, monkeypatch, see) == fitted(folder, monkeypatch, spoil), "a held-out row leaked"


def check_no_label_reaches_a_normaliser(folder, monkeypatch):
    spoils = (lambda table: table, lambda table: replace(table, grades=Grade.BEST - table.grades))
    true, false = ([each.normaliser for each in fitted(folder, monkeypatch, s).values()] for s in spoils)
    assert len(true) == 2 * len(FORMULATIONS)
    assert true == false, "a label leaked"


def test_nothing_leaks(frozen, monkeypatch):
    check_no_label_reaches_a_feature(tabulate)
    check_no_other_row_reaches_a_feature(tabulate)
    check_no_label_reaches_a_normaliser(frozen, monkeypatch)
    check_no_held_out_row_reaches_a_student(frozen, monkeypatch)
    check_no_rollout_reaches_a_feature(monkeypatch)


@pytest.mark.parametrize(
    ("check", "leak"),
    [
        (check_no_label_reaches_a_feature, lambda table: table.grades),
        (check_no_other_row_reaches_a_feature, lambda table: table.inputs.features.max()),
    ],
)
def test_a_leak_planted_in_a_feature_is_caught(check, leak):
    def leaky(*given):
        table = tabulate(*given)
        table.inputs.features[:, :, 7] += leak(table)
        return table

    with pytest.raises(AssertionError, match="leaked"):
        check(leaky)


def test_a_planted_rollout_is_caught(monkeypatch):
    def ending(game, state, plan):
        return play_out(game, game, EngineSpec("heuristic-baseline").build(game), state, forced=plan).final

    monkeypatch.setattr(features, "forecast", ending)
    with pytest.raises(AssertionError, match="a rollout leaked"):
        check_no_rollout_reaches_a_feature(monkeypatch)


def test_a_normaliser_fitted_on_every_row_is_caught(frozen, monkeypatch):
    fit, seen = Normaliser.fit, []
    monkeypatch.setattr(Normaliser, "fit", lambda kind, _, **more: fit(kind, seen[-1].inputs, **more))
    with pytest.raises(AssertionError, match="a held-out row leaked"):
        check_no_held_out_row_reaches_a_student(
            frozen, monkeypatch, lambda table: seen.append(table) or table
        )


def test_a_normaliser_fitted_on_the_best_candidates_is_caught(frozen, monkeypatch):
    split = GradedTable.split

    def best_only(table, share):
        learnt, held = split(table, share)
        return replace(learnt, inputs=replace(learnt.inputs, present=learnt.grades == Grade.BEST)), held

    monkeypatch.setattr(GradedTable, "split", best_only)
    with pytest.raises(AssertionError, match="a label leaked"):
        check_no_label_reaches_a_normaliser(frozen, monkeypatch)
