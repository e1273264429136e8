import json

import pytest

from aetherjudge.core.corpus.storage import find_corpus


@pytest.fixture
def harness(shared, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shared / "game/harness"


def later_round(cli, source, path):
    """Save the state that the best plan leads to."""
    moves = cli("advise", source, "--json").json["plans"][0]["moves"]
    path.write_text(json.dumps(cli("play", source, *(f"--move={move}" for move in moves), "--json").json))
    return path


def test_rounds_of_one_combat_become_one_cluster(cli, harness, tmp_path):
    first, other = harness / "captured/round1.json", harness / "examples/02_state_combat_round3.json"
    second = later_round(cli, first, tmp_path / "round2.json")
    made = cli("corpus", "import", "mine", second, other, first, first, "--json").json
    assert (made["provenance"], made["counts"]) == ("imported", {"snapshots": 3, "combats": 2})
    assert made["repeats"] == [str(first)]
    assert [(each.combat, each.tags["file"]) for each in find_corpus("mine").snapshots] == [
        ("combat-001", first.name),
        ("combat-001", second.name),
        ("combat-002", other.name),
    ]


def test_a_file_that_is_no_combat_stops_the_whole_import(cli, harness, tmp_path):
    stray = harness / "examples/03_state_exploration.json"
    finished = cli("corpus", "import", "mine", harness / "captured", stray)
    assert finished.code == 2
    assert stray.name in finished.err
    assert not (tmp_path / "corpora").exists()
