from copy import deepcopy
from pathlib import Path

import pytest
from toy_slices import run_kind, workspace

import aetherjudge
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge import ladder
from aetherjudge.judge.ledger.events import Registered
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.calibration.record import RULES, CalibrationRecord
from aetherjudge.study.calibration.verdict import judge_calibration
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

ROOT = Path(__file__).parents[2]
SLICE = """
kind = "calibration"
title = "The judge on trial"
question = "How often is it wrong?"
notebooks = []
studies = 5
table_studies = 1

[bench]
game = "toy_game:Duel"
engine = "random"
corpus = "design"
"""


def prepared(folder, text=SLICE):
    (workspace(folder) / "slices" / "c.toml").write_text(text, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run_slice(prepared(tmp_path_factory.mktemp("calibration")), "c", RunOptions(workers=1))


@pytest.fixture
def record(finished):
    """The real A/A bench, beside made-up counts that keep to every limit."""
    real = CalibrationRecord.read(finished.report.parent)
    counts = {"studies": 2000, "verdicts": {rule: {"OK": 100, "REJECT": 20} for rule in RULES}}
    cases = [case.model_copy(update=deepcopy(counts)) for case in real.cases]
    tables = [
        case.model_copy(update={"studies": 300, "errors": 0, "verdicts": {"OK": 240}}) for case in real.tables
    ]
    return real.model_copy(update={"cases": cases, "tables": tables})


def test_few_studies_give_no_verdict_on_the_judge(finished):
    assert finished.record["verdict"] == "INCONCLUSIVE"
    assert [gate["status"] for gate in finished.record["gates"][:2]] == ["failed", "passed"]


@pytest.mark.slow
def test_few_studies_give_a_labelled_report(tmp_path):
    prepared(tmp_path, SLICE.replace("notebooks = []", 'notebooks = ["calibration"]'))
    page = run_slice(tmp_path, "c", RunOptions(workers=1)).report.read_text(encoding="utf-8")
    assert page.count("<img") == 4
    assert all(words in page for words in ("rates are simulated", "not gated", "skewed null", "A/A bench"))


def test_the_judge_is_known_by_its_version(finished):
    assert finished.record["judge"] == ladder.VERSION
    assert finished.record["fingerprints"]["judge"] == digest(ladder.VERSION)


def test_the_shipped_calibration_is_of_todays_judge():
    ledger = read_ledger(ROOT)
    calibrations = (
        each.slice for each in ledger.events(Registered) if each.plan.get("kind") == "calibration"
    )
    current = [ledger.verdict(name) for name in calibrations if not ledger.superseded(name)]
    assert {closed and closed.judge for closed in current} == {ladder.VERSION}, (
        "record a new one, and supersede"
    )


def test_the_first_releases_calibration_keeps_its_plan_and_its_figures():
    released = aetherjudge.open_slice("calibration", ROOT)
    assert digest(released.plan.meaning()) == read_ledger(ROOT).registration("calibration").plan_hash
    assert all(released.figure(name).title for name in ("false-oks", "replays", "power"))


@pytest.mark.slow
def test_a_fresh_run_reproduces_the_digest(finished, tmp_path):
    folder = prepared(tmp_path)
    again = run_kind(folder, "c", tmp_path, workers=2)
    assert all(again.record[name] == finished.record[name] for name in ("trials_digest", "fingerprints"))


@pytest.mark.parametrize(
    ("family", "rule", "counts", "verdict"),
    [
        ("equal", "standard", {"OK": 100}, "OK"),
        ("equal", "standard", {"OK": 101}, "INCONCLUSIVE"),
        ("equal", "standard", {"OK": 130}, "REJECT"),
        ("equal", "paper", {"OK": 130}, "REJECT"),
        ("gain", "standard", {"REJECT": 21}, "INCONCLUSIVE"),
        ("gain", "standard", {"REJECT": 35}, "REJECT"),
        ("gain", "paper", {"REJECT": 900}, "OK"),
        ("skewed", "standard", {"OK": 900}, "OK"),
    ],
)
def test_each_limit_can_fail(record, family, rule, counts, verdict):
    record.of(family)[-1].verdicts[rule] = counts
    assert judge_calibration(record).verdict == verdict


@pytest.mark.parametrize(("passes", "verdict"), [(110, "OK"), (123, "OK"), (124, "REJECT"), (180, "REJECT")])
def test_replays_may_total_alpha_within_sampling_error(record, passes, verdict):
    record.replayed.verdicts["standard"] = {"OK": passes}
    assert judge_calibration(record).verdict == verdict


@pytest.mark.parametrize(
    ("name", "counts", "verdict"),
    [
        ("+1, or −9 in 10% of rows", {"errors": 15}, "OK"),
        ("+1, or −9 in 10% of rows", {"errors": 16}, "INCONCLUSIVE"),
        ("+1, or −30 in 10% of rows", {"errors": 30}, "REJECT"),
        ("−1, or +30 in 10% of rows", {"errors": 3}, "OK"),
        ("−1, or +30 in 10% of rows", {"errors": 10}, "REJECT"),
        ("A true gain with 50 + 800 clusters", {"verdicts": {"OK": 239}}, "INCONCLUSIVE"),
        ("A true gain with 50 + 800 clusters", {"verdicts": {"OK": 183}}, "REJECT"),
        ("Lognormal cost", {"errors": 300}, "OK"),
        ("Lognormal cost", {"studies": 299}, "INCONCLUSIVE"),
    ],
)
def test_each_limit_on_a_table_can_fail(record, name, counts, verdict):
    tables = [case.model_copy(update=counts) if case.name == name else case for case in record.tables]
    assert judge_calibration(record.model_copy(update={"tables": tables})).verdict == verdict


@pytest.mark.parametrize("direction", ["p_value", "reverse_p_value"])
@pytest.mark.parametrize(("p_value", "verdict"), [(0.02, "OK"), (0.01, "INCONCLUSIVE"), (0.001, "REJECT")])
def test_a_difference_in_the_self_bench_fails_either_way(record, direction, p_value, verdict):
    saved = record.bench.defeats_saved.model_copy(update={direction: p_value})
    bench = record.bench.model_copy(update={"defeats_saved": saved})
    assert judge_calibration(record.model_copy(update={"bench": bench})).verdict == verdict


def test_an_engine_that_ignores_its_seed_proves_nothing(tmp_path, finished, monkeypatch):
    simulated = CalibrationRecord.read(finished.report.parent)
    parts = iter([simulated.cases, simulated.tables])
    monkeypatch.setattr("aetherjudge.study.calibration.run.parallel_map", lambda *_: next(parts))
    folder = prepared(tmp_path, SLICE.replace('"random"', '"toy_game:Greedy"'))
    outcome = run_kind(folder, "c", tmp_path, workers=1)
    assert "Sound A/A bench" in [gate.name for gate in outcome.judgement.gates if gate.failed]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"design"', '"independent"', "held out"),
        ('"random"', '"rondom"', "bench.engine: unknown engine"),
        ("[bench]", "[bench]\nengine_seeds = [3, 3]", "two different seeds"),
        ("studies = 5", "studies = 0", "studies"),
        ("table_studies = 1", "table_studies = 0", "table_studies"),
    ],
)
def test_a_mistake_is_named_before_any_trial(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        run_slice(prepared(tmp_path, SLICE.replace(old, new)), "c")
    assert not (tmp_path / ".cache" / "trials").exists()
