import json
import re
import shutil
from pathlib import Path

import pytest

from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report import banners
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.record import AuditResult
from aetherjudge.study.ceiling import run as kind
from aetherjudge.study.ceiling.record import Ceiling, QuotedFigure
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice

CHECKOUT = Path(__file__).resolve().parents[2]
HEAD = 'title = "T"\nquestion = "Q?"\n'
PAIRED = f"""{HEAD}
baseline = "heuristic-baseline"
candidate = "random"
key = "mine"
seeds = 2
corpora.design = "small"
"""
DIAGNOSTICS = 'diagnostics = [{ audit = "damage-debt", settings = { engine = "random", seeds = 2 } }]\n'
CEILING = f"""{HEAD}
kind = "ceiling"
untried = ["Self-play"]

[[axes]]
name = "Debt"
slices = ["1"]
published = "Two in three."
figures = [
    {{ label = "Debt", slice = "1", audit = "damage-debt", figure = "defeats_in_debt", published = 0.667 }},
    {{ label = "Saved", slice = "1", cell = "default" }},
]
"""
BOUNDED = """
bounds = [{ label = "an oracle", slice = "1", audit = "damage-debt", figure = "defeats_in_debt" }]
attempts = [{ label = "dice", slice = "1", cell = "default" }]
"""


def run(workspace, name, text):
    (workspace / "slices" / f"{name}.toml").write_text(text)
    return run_slice(workspace, name, RunOptions(workers=1))


@pytest.fixture(scope="module")
def benched(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("ceiling")
    (workspace / "slices").mkdir()
    firsts = [each for each in find_corpus("design", CHECKOUT).snapshots if each.tags["round"] == 1]
    write_corpus(workspace / "corpora" / "small", firsts[:8], provenance="synthetic")
    return workspace, run(workspace, "1", PAIRED + DIAGNOSTICS).record


def test_diagnostics_are_stored_apart_and_move_no_gate(benched):
    workspace, record = benched
    plain = run(workspace, "2", PAIRED.replace("mine", "other")).record
    assert "diagnostics" not in plain
    for part in ("verdict", "reasons", "trials_digest"):
        assert record[part] == plain[part]
    result = AuditResult.read(workspace / "reports" / "slice-1", "damage-debt")
    assert result.frame["combat"].n_unique() == 8
    assert "HYPOTHESIS-GENERATING ONLY" in result.provenance


def test_a_ceiling_repeats_stored_figures_from_verdict_json_alone(benched, tmp_path):
    workspace, record = benched
    (tmp_path / "slices").mkdir()
    (tmp_path / "reports" / "slice-1").mkdir(parents=True)
    shutil.copy(workspace / "reports/slice-1/verdict.json", tmp_path / "reports" / "slice-1")
    done = run(tmp_path, "ceiling", CEILING)
    ceiling = Ceiling.read(done.report.parent)
    debt, saved = ceiling.axes[0].readings
    assert debt.measured.value == record["diagnostics"]["audits"]["damage-debt"]["figures"]["defeats_in_debt"]
    assert saved.measured.value == record["results"][0]["clusters"]["mean_difference"]["value"]
    assert (done.record["verdict"], done.record["tags"], done.record["gates"]) == ("NO_VERDICT", ["MAP"], [])
    page = done.report.read_text()
    assert all(text in page for text in (banners.AUDIT, "66.7%", "Self-play", f"{debt.measured.value:.1%}"))
    assert "PROMOTION-GATE" not in page
    assert not {"bounds", "attempts"} & done.record.keys()
    assert done.record["finding"] == ""

    stored = tmp_path / "reports/slice-1/verdict.json"
    stored.write_text(json.dumps({"format": 1, "title": "T"}))
    with pytest.raises(InputError, match="damaged; run slice 1 again"):
        run_slice(tmp_path, "ceiling")


def test_a_ceiling_opens_with_its_bound_and_the_best_attempt(benched):
    workspace, record = benched
    done = run(workspace, "bounded", CEILING.replace("[[axes]]", BOUNDED + "[[axes]]"))
    (bound,), (attempt,) = done.record["bounds"], done.record["attempts"]
    defeats = record["results"][0]["defeats"]
    assert attempt["share"]["value"] == pytest.approx(1 - defeats["candidate"] / defeats["baseline"])
    assert attempt["share"]["low"] < attempt["share"]["value"] < attempt["share"]["high"]
    assert done.record["finding"].startswith(f"The measured ceiling is {bound['share']['value']:.1%} (95%")
    assert "The best of 1 attempt, dice, saves " in done.record["finding"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('["1"]', '["1", "9"]', "no result of slice 9; first: aetherjudge slice run 9"),
        ('"defeats_in_debt"', '"debts"', "figure 'debts'"),
        ('"default"', '"other"', "cell 'other'"),
        (', cell = "default"', "", "either audit and figure, or cell"),
    ],
)
def test_a_ceiling_says_what_it_cannot_find(benched, old, new, message):
    with pytest.raises(InputError, match=re.escape(message)):
        run(benched[0], "ceiling", CEILING.replace(old, new))


@pytest.mark.parametrize(("published", "relation"), [(0.1, "higher"), (0.3, "compatible"), (0.5, "lower")])
def test_a_figure_differs_from_the_published_only_outside_its_interval(published, relation):
    about = {"label": "L", "slice": "1", "unit": "share", "combats": 9}
    assert QuotedFigure(**about, measured=Estimate(0.25, 0.2, 0.4), published=published).relation == relation


@pytest.mark.parametrize("name", ["ceiling", "ceiling-2"])
def test_a_shipped_ceiling_reads_what_the_shipped_slices_store_and_keeps_its_digest(name, tmp_path):
    registration = kind.prepare(read_slice(CHECKOUT, name).plan, CHECKOUT, RunOptions())
    result = kind.run(registration, None, tmp_path)
    assert all(reading.measured for axis in result.details.axes for reading in axis.readings)
    for attempt in result.details.attempts[:1]:
        stored = json.loads((CHECKOUT / f"reports/slice-{attempt.slice}/verdict.json").read_bytes())
        (defeats,) = (each["defeats"] for each in stored["results"] if each["role"] == "independent")
        assert attempt.share.value == pytest.approx(1 - defeats["candidate"] / defeats["baseline"])
    if closed := read_ledger(CHECKOUT).verdict(name):
        assert result.digest == closed.trials_digest
