import pytest

from aetherjudge.io.errors import InputError
from aetherjudge.study.calibration.looks import judge_looks
from aetherjudge.study.calibration.record import Design, LooksCaseResult, LooksRecord
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

SLICE = 'kind = "calibration"\ntitle = "Looks"\nquestion = "Do they hold?"\ncases = "looks"\nstudies = 1\n'


def run(folder, text):
    (folder / "slices").mkdir()
    (folder / "slices" / "c.toml").write_text(text, encoding="utf-8")
    return run_slice(folder, "c", RunOptions(workers=1))


@pytest.mark.slow
def test_few_studies_give_a_labelled_report_and_no_verdict(tmp_path):
    done = run(tmp_path, SLICE)
    assert done.record["verdict"] == "INCONCLUSIVE"
    assert "rates are simulated" in done.report.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SLICE + "table_studies = 3", "table_studies: has no part"),
        (SLICE.replace("looks", "fixed"), "bench: is missing"),
    ],
)
def test_a_key_must_suit_the_cases(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, text)


@pytest.mark.parametrize(
    ("claim", "good", "bad"),
    [
        ("null", {"verdicts": {"OK": 100}}, {"verdicts": {"OK": 130}}),
        ("skewed", {"verdicts": {"OK": 410}}, {"verdicts": {"OK": 460}}),
        ("mirrored", {"verdicts": {"REJECT": 20}}, {"verdicts": {"REJECT": 40}}),
        ("power", {"verdicts": {"OK": 380}}, {"verdicts": {"OK": 280}}),
        ("guard", {"verdicts": {"OK": 420}}, {"verdicts": {"OK": 520}}),
        ("half", {"clusters": 55}, {"clusters": 70}),
        ("clear", {"within_half": 1950}, {"within_half": 1800}),
        ("power", {"overstated": 100}, {"overstated": 130}),
    ],
)
def test_each_limit_can_reject_the_judge(claim, good, bad):
    fixed = Design(verdicts={"OK": 400}, clusters=100, within_half=0, overstated=0)

    def verdict(changes):
        looks = fixed.model_copy(update={"verdicts": {"OK": 2000}} | changes)
        case = LooksCaseResult(name="A case", studies=2000, claim=claim, looks=looks, fixed=fixed)
        sound = case.model_copy(update={"claim": "null", "looks": fixed.model_copy(update={"verdicts": {}})})
        return judge_looks(LooksRecord.model_construct(alpha=0.05, looks_cases=[case, sound])).verdict

    assert (verdict(good), verdict(bad)) == ("OK", "REJECT")
