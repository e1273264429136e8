from copy import deepcopy

import pytest
from toy_slices import workspace

from aetherjudge.errors import InputError
from aetherjudge.report.calibration.results import RULES, Record
from aetherjudge.study.calibration.verdict import judge_calibration
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import Options, read_slice

SLICE = """
kind = "calibration"
title = "The judge on trial"
question = "How often is it wrong?"
notebooks = ["calibration"]
studies = 5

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
    return run_slice(prepared(tmp_path_factory.mktemp("calibration")), "c", Options(workers=1))


@pytest.fixture
def record(finished):
    """The real A/A bench, beside made-up counts that keep to every limit."""
    real = Record.read(finished.report.parent)
    counts = {"studies": 2000, "verdicts": {rule: {"OK": 100, "REJECT": 20} for rule in RULES}}
    return real.model_copy(
        update={"cases": [case.model_copy(update=deepcopy(counts)) for case in real.cases]}
    )


def test_few_studies_give_a_labelled_report_and_no_verdict_on_the_judge(finished):
    assert finished.record["verdict"] == "INCONCLUSIVE"
    assert [gate["status"] for gate in finished.record["gates"][:2]] == ["failed", "passed"]
    page = finished.report.read_text(encoding="utf-8")
    assert page.count("<img") == 3
    assert all(words in page for words in ("rates are simulated", "twice alpha", "skewed null", "A/A bench"))


def test_a_fresh_run_reproduces_the_digest(finished, tmp_path):
    folder = prepared(tmp_path)
    again = read_slice(folder, "c").plan.prepare(folder, Options(draft=True, workers=2)).run(tmp_path)
    assert again.findings.judgement is None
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


@pytest.mark.parametrize("direction", ["p_value", "reverse_p_value"])
@pytest.mark.parametrize(("p_value", "verdict"), [(0.02, "OK"), (0.01, "INCONCLUSIVE"), (0.001, "REJECT")])
def test_a_difference_in_the_self_bench_fails_either_way(record, direction, p_value, verdict):
    saved = record.bench.defeats_saved.model_copy(update={direction: p_value})
    bench = record.bench.model_copy(update={"defeats_saved": saved})
    assert judge_calibration(record.model_copy(update={"bench": bench})).verdict == verdict


def test_an_engine_that_ignores_its_seed_proves_nothing(tmp_path):
    folder = prepared(tmp_path, SLICE.replace('"random"', '"toy_game:Greedy"'))
    outcome = read_slice(folder, "c").plan.prepare(folder, Options(workers=1)).run(tmp_path)
    assert "Sound A/A bench" in [gate.name for gate in outcome.findings.judgement.gates if gate.failed]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"design"', '"independent"', "held out"),
        ('"random"', '"rondom"', "bench.engine: unknown engine"),
        ("[bench]", "[bench]\nengine_seeds = [3, 3]", "two different seeds"),
        ("studies = 5", "studies = 0", "studies"),
    ],
)
def test_a_mistake_is_named_before_any_trial(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        run_slice(prepared(tmp_path, SLICE.replace(old, new)), "c")
    assert not (tmp_path / ".cache" / "trials").exists()
