from pathlib import Path

import pytest
from pages import unlinked

CHECKOUT = Path(__file__).parents[2]


def test_a_new_workspace_holds_the_study_and_verifies(cli, tmp_path, monkeypatch):
    assert cli("init", tmp_path / "new folder", "--json").json["files"] > 100
    monkeypatch.chdir(tmp_path / "new folder")
    assert Path("slices/ledger.jsonl").read_bytes() == (CHECKOUT / "slices/ledger.jsonl").read_bytes()
    assert not list(Path().glob("reports/*/trials.parquet"))
    assert cli("verify").code == 0
    again = cli("init", ".")
    assert (again.code, "workspace already" in again.err) == (2, True)


def test_an_empty_workspace_has_a_ledger_of_its_own(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".", "--empty")
    assert cli("slice", "list", "--json").json == {"slices": []}
    assert cli("verify", "--json").json["entries"] == 0
    assert cli("slice", "new", "mine", "--candidate", "beam-rerank-v1").code == 0


@pytest.mark.parametrize("name", ["notebooks/explore.ipynb", "notebooks"])
def test_a_file_in_the_way_is_kept_and_nothing_is_written(cli, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    refused = cli("init", tmp_path)
    assert (refused.code, "notebooks" in refused.err) == (2, True)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_a_limit_makes_a_draft_of_a_few_snapshots(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".", "--empty")
    plan = 'title = "t"\nquestion = "q"\nbaseline = "random"\ncandidate = "heuristic-baseline"\n'
    corpora = 'world = "exact"\n[corpora]\ndesign = "design"\nindependent = "independent"\n'
    Path("slices/few.toml").write_text(plan + corpora)
    record = cli("slice", "run", "few", "--limit", 3, "--workers", 1, "--json").json
    assert (record["draft"], record["verdict"], record["work"]["played"]) == (True, None, 3)
    assert "first 3 snapshots" in unlinked(Path(record["report"]))
    assert not Path("slices/ledger.jsonl").exists()


def test_an_empty_workspace_survives_git_which_keeps_no_empty_folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".", "--empty")
    Path("reports").rmdir()
    # The first release left no file in slices/ either.
    Path("slices/.gitkeep").unlink()
    Path("slices").rmdir()
    assert cli("verify").code == 0
    assert cli("slice", "new", "mine", "--candidate", "random").code == 0
