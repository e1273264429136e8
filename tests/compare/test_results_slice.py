import json

import polars as pl
import pytest
from pages import unlinked

from aetherjudge.core.workspace import init_workspace
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice
from aetherjudge.study.verify import verify

PLAN = """
kind = "results"
title = "New against old"
question = "Is new better?"
notebooks = []
baseline = "old"
candidate = "new"
[tables]
design = "a.csv"
independent = "b.csv"
[scoring]
id = "id"
cluster = "group"
[criteria]
alpha = 0.05
"""


def made_up(name):
    rows = [(f"{name}{row}", f"$\\{name}$ {row // 4}", 0, -1 if row % 4 == 0 else 1, 2) for row in range(96)]
    return pl.DataFrame(rows, ["id", "group", "old", "new", "newer"], orient="row")


@pytest.fixture
def here(tmp_path):
    init_workspace(tmp_path, empty=True)
    for name in "abc":
        made_up(name).write_csv(tmp_path / f"{name}.csv")
    return tmp_path


def run(here, slice_id, *edits, **options):
    text = PLAN
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (here / "slices" / f"{slice_id}.toml").write_text(text)
    return run_slice(here, slice_id, RunOptions(**options))


def breaches(here):
    return [each for check in verify(here).checks for each in check.breaches]


@pytest.mark.slow
def test_a_slice_is_registered_judged_and_drawn(here):
    ran = run(here, "1", ("notebooks = []", ""))
    record = json.loads(ran.report.with_name("verdict.json").read_text())
    assert record["verdict"] == read_ledger(here).verdict("1").verdict == "OK"
    assert [each["raw"] for each in record["results"]] == [{"wins": 72, "losses": 24, "ties": 0}] * 2
    html = ran.report.read_text(encoding="utf-8")
    assert html.count("<img") == 3
    assert str(here) not in html + json.dumps(record) + (here / "slices/ledger.jsonl").read_text()
    assert not breaches(here)


def test_saving_the_rows_another_way_changes_nothing(here):
    run(here, "1")
    made_up("b").reverse().write_csv(here / "b.csv", separator=";", include_bom=True)
    again = run(here, "1").record
    assert (again["verdict"], again["reproduction"]["reproduced"], breaches(here)) == ("OK", True, [])


def test_deleting_the_losing_rows_is_told(here):
    run(here, "1")
    made_up("b").filter(pl.col("new") > 0).write_csv(here / "b.csv")
    assert "data in the independent table changed" in breaches(here)[0]
    again = run(here, "1")
    assert (again.record["verdict"], again.record["tags"]) == ("INCONCLUSIVE", ["CHANGED"])
    assert "Changed since registration: the data in the independent table" in unlinked(again.report)
    under_another_id = run(here, "2").record
    assert under_another_id["verdict"] == "SERIOUS_SIGNAL"
    assert "the data have changed" in under_another_id["ledger"]["notes"][0]


@pytest.mark.parametrize(
    ("edits", "verdict"),
    [
        ([('"new"', '"newer"')], "SERIOUS_SIGNAL"),
        ([("[scoring]", "[scoring]\ntie_margin = 0.5")], "SERIOUS_SIGNAL"),
        ([('"new"', '"newer"'), ('"a.csv"', '"c.csv"'), ('"b.csv"', '"a.csv"')], "SERIOUS_SIGNAL"),
        ([('"new"', '"newer"'), ('"b.csv"', '"c.csv"')], "OK"),
    ],
)
def test_items_that_were_seen_promote_nothing_later(here, edits, verdict):
    run(here, "1")
    assert run(here, "2", *edits).record["verdict"] == verdict
    assert not breaches(here)


def test_a_rejected_key_is_burned(here):
    assert run(here, "1", ("[scoring]", "[scoring]\nlower_is_better = true")).record["verdict"] == "REJECT"
    with pytest.raises(InputError, match="slice 1 rejected 'new'"):
        run(here, "2")


def test_a_draft_leaves_the_replay_and_the_ledger_alone(here):
    (here / "b.csv").unlink()
    assert run(here, "1", draft=True).record["verdict"] is None
    assert not read_ledger(here).entries


@pytest.mark.parametrize("alpha", ["", "alpha = 0", "alpha = 1.5"])
def test_a_bad_alpha_is_refused_before_anything_runs(here, alpha):
    with pytest.raises(InputError, match=r"criteria\.alpha"):
        run(here, "1", ("alpha = 0.05", alpha))
    assert not read_ledger(here).entries


def test_the_ledgers_notes_name_no_engine_and_no_surface(here):
    assert run(here, "1").record["ledger"]["notes"] == [
        "This verdict archives old.",
        "This verdict puts new in production.",
    ]
    worse = run(
        here, "2", ('candidate = "new"', 'candidate = "old"'), ('baseline = "old"', 'baseline = "newer"')
    )
    assert worse.record["ledger"]["notes"][-1] == "This verdict rejects old. Its key is burned."
