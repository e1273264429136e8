import shlex
import shutil
from pathlib import Path

import pytest

from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.study.slices import read_slice

NEW = ("slice", "new", "mine", "--candidate", "heuristic-baseline", "--json")


@pytest.fixture
def empty(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("init", ".", "--empty")


def test_an_empty_workspace_gets_a_new_corpus_of_the_size_that_power_gives(cli, empty):
    made, combats = cli(*NEW).json, cli("power", "--json").json["combats"]
    assert made["next"] == [
        "aetherjudge slice run mine --draft",
        "aetherjudge power mine --saves 0.05",
        f"aetherjudge corpus generate replay-mine --held-out --combats {combats} --every 2",
        "aetherjudge slice run mine",
    ]
    assert "shipped slice" in made["passed_over"]["final"]
    assert (read_slice(Path(), "mine").plan.seeds, made["measure"]) == (1, "defeats_saved")


@pytest.mark.slow
def test_a_held_out_corpus_that_is_small_seen_or_shared_is_passed_over(cli, empty):
    for name, source, size in (
        ("copy", "final", 200),
        ("leak", "design", 162),
        ("replay-mine", "post-fix", 9),
    ):
        snapshots = find_corpus(source).snapshots[:size]
        write_corpus(f"corpora/{name}", snapshots, provenance="synthetic", held_out=True)
    made = cli(*NEW, "--saves", 0.9).json
    for name, why in (("copy", "has seen it"), ("leak", "shares combats"), ("replay-mine", "would need")):
        assert why in made["passed_over"][name]
    assert "generate replay-mine-2 " in made["next"][2]


@pytest.mark.slow
def test_a_held_out_corpus_that_will_do_is_not_generated(cli, empty):
    write_corpus("corpora/unseen", find_corpus("post-fix").snapshots, provenance="synthetic", held_out=True)
    assert not any("generate" in step for step in cli(*NEW, "--saves", 0.9).json["next"])
    assert read_slice(Path(), "mine").plan.corpora.independent == "unseen"


def test_where_the_baseline_hardly_ever_loses_the_measure_is_corruption(cli, empty):
    made = cli(*NEW, "--corpus", "seen-design").json
    assert read_slice(Path(), "mine").plan.criteria.measure == "corruption"
    assert made["next"][1:3] == [
        "aetherjudge power mine",
        "aetherjudge corpus generate replay-mine --held-out --combats 200 --every 2 --rules game "
        "--strength seen",
    ]
    weak = ("slice", "new", "weak", "--candidate", "beam", "--baseline", "random", "--corpus", "seen-design")
    assert cli(*weak, "--json").json["measure"] == "defeats_saved"


def test_a_corpus_with_no_recipe_is_tried_too_and_no_harder_one_replays_it(cli, empty):
    write_corpus("corpora/saved", find_corpus("seen-design").snapshots[:5], provenance="imported")
    cli("corpus", "generate", "hard", "--combats", 1, "--strength", "hard", "--held-out")
    made = cli(*NEW, "--corpus", "saved").json
    assert (made["measure"], made["next"][2].endswith("--strength seen")) == ("corruption", True)
    assert "another strength" in made["passed_over"]["hard"]


@pytest.mark.parametrize("saves", [0, 5, "nan"])
def test_a_gain_that_is_no_share_is_refused(cli, tmp_path, monkeypatch, saves):
    monkeypatch.chdir(tmp_path)
    refused = cli(*NEW, "--saves", saves)
    assert (refused.code, "give a fraction" in refused.err, list(tmp_path.iterdir())) == (2, True, [])


def test_a_new_corpus_keeps_every_second_round_and_a_stored_recipe_its_own(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate = ("corpus", "generate", "--combats", 2, "--stages", "first", "--seed", "s", "--json")
    whole = cli(*generate, "whole", "--every", 1).json
    assert "every" not in whole["recipe"]
    assert cli("corpus", "regenerate", "whole", "--json").json["content_hash"] == whole["content_hash"]
    cli(*generate, "half")
    assert find_corpus("half").snapshots == find_corpus("whole").snapshots[::2]


@pytest.mark.slow
@pytest.mark.soak
def test_the_printed_commands_reach_a_verdict_from_no_corpus_at_all(cli, empty):
    shutil.rmtree("corpora")
    for step in cli(*NEW, "--saves", 0.9).json["next"]:
        assert cli(*shlex.split(step)[1:]).code == 0, step
    assert cli("slice", "list", "--json").json["slices"][0]["verdict"]
