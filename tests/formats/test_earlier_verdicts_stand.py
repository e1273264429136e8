"""A workspace in which the first release gave verdicts that today's judge would not."""

import shutil
from pathlib import Path

import pytest

LEDGER = Path("slices/ledger.jsonl")


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name("v1-judge"), tmp_path / "old"))


def test_every_slice_keeps_its_verdict_and_the_ledger_verifies(cli):
    before = LEDGER.read_bytes()
    assert cli("verify").code == 0
    runs = cli("slice", "run", "--all", "--workers", 1, "--json").json["slices"]
    assert {each["slice"]: (each["verdict"], each.get("today", {}).get("tags")) for each in runs} == {
        "duel": ("OK", []),
        "falls": ("OK", ["TRADE_OFF"]),
        "untidy": ("SERIOUS_SIGNAL", ["FEW_CLUSTERS"]),
    }
    assert all(each["reproduction"]["reproduced"] for each in runs)
    assert "'All' looks like a summary" in " ".join(runs[2]["reasons"])
    assert LEDGER.read_bytes() == before
    assert cli("verify").code == 0


def test_a_measure_that_was_left_out_keeps_the_meaning_that_was_registered(cli):
    runs = (cli("slice", "run", name, "--workers", 1, "--json").json for name in ("duel", "falls"))
    assert [each["results"][0]["clusters"]["measure"] for each in runs] == ["defeats_saved", "strict_wins"]


def test_todays_verdict_stands_beside_the_recorded_one(cli):
    told = cli("slice", "run", "falls").out
    assert "Slice falls: OK\n" in told
    for text in (
        told,
        *(Path(f"reports/{page}.html").read_text() for page in ("index", "slice-falls/report")),
    ):
        assert "INCONCLUSIVE + TRADE_OFF" in text


def test_a_repeat_is_judged_on_todays_default_and_can_supersede_the_old_verdict(cli):
    again = cli("slice", "rerun", "falls", "--as", "again", "--json").json
    assert (again["verdict"], again["criteria"]["measure"]) == ("REJECT", "score")
    assert cli("slice", "supersede", "falls", "--by", "again", "--reason", "Its mean fell.").code == 0
    ran = cli("slice", "run", "--all", "--workers", 1, "--json")
    assert [each["slice"] for each in ran.json["slices"]] == ["again", "duel", "untidy"]
    assert "Slice falls is skipped" in ran.err
    assert cli("verify").code == 0
