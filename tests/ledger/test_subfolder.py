"""Commands find the workspace from below its top."""

import sys
from pathlib import Path

import pytest

from aetherjudge.core.workspace import find_workspace
from aetherjudge.judge.ledger.chain import LEDGER


@pytest.fixture
def below(lab, monkeypatch):
    (lab.folder / "deep/er").mkdir(parents=True)
    monkeypatch.chdir(lab.folder / "deep/er")
    monkeypatch.setattr(sys, "path", sys.path.copy())


@pytest.mark.parametrize(("corpus", "home"), [("first", "deep/er"), ("../../corpora/first", ".")])
def test_a_look_goes_to_the_workspaces_ledger(lab, below, cli, corpus, home):
    module = f"mine{len(home)}"
    (lab.folder / home / f"{module}.py").write_text("from toy_game import Steady\nclass E(Steady): pass\n")
    engines = ("--game", "toy_game:Duel", "--baseline", "toy_game:Greedy", "--candidate", f"{module}:E")
    assert cli("bench", *engines, "--corpus", corpus, "--spend", "--workers", 1).code == 0
    assert lab.types == ["look"]
    assert {path.name for path in Path().iterdir()} <= {f"{module}.py", "__pycache__"}


def test_slices_run_as_from_the_top(lab, below, cli):
    lab.write("a", None)
    assert Path(cli("slice", "run", "a", "--workers", 1, "--json").json["report"]).is_file()
    assert cli("verify", "--json").json["entries"] == 2
    assert len(cli("corpus", "list", "--json").json["corpora"]) == 3
    assert str(lab.folder) not in (lab.folder / LEDGER).read_text()
    Path("mine.toml").write_text('engine = "beam"\n[parameters]\nlookahead = 2\n')
    assert Path(cli("slice", "new", "b", "--candidate", "mine.toml", "--json").json["path"]).is_file()


def test_a_folder_of_other_corpora_above_is_no_workspace(tmp_path, monkeypatch):
    for name in ("corpora/brown", "slices", "project"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    assert find_workspace() == tmp_path / "project"
