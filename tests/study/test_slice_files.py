import pytest
from toy_slices import CHECKOUT, workspace, write_slice

from aetherjudge.io.errors import InputError
from aetherjudge.study.notebooks import read_notebook
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice, slice_ids


def test_ids_stay_text_and_run_in_their_natural_order(tmp_path, cli, monkeypatch):
    ordered = ["4", "4.1", "4.2", "4.2bis", "4.2ter", "4.10", "16a", "28", "A", "ceiling"]
    workspace(tmp_path)
    for name in reversed(ordered):
        write_slice(tmp_path, name, ("Rerank against greed", f"Title of {name}"))
    monkeypatch.chdir(tmp_path)
    listed = cli("slice", "list", "--json").json["slices"]
    assert [(each["slice"], each["title"]) for each in listed] == [(n, f"Title of {n}") for n in ordered]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("seeds = 2", "seeds = "), "not valid TOML"),
        (("seeds = 2", "sedes = 2"), "sedes: no such setting"),
        (("seeds = 2", "seeds = true"), "seeds: "),
        (("seeds = 2", "format = 2"), "a later release"),
        (("seeds = 2", 'kind = "poll"'), "unknown kind 'poll'"),
        (("seeds = 2", 'world = "sampled"'), "the paper rule judges the exact world"),
        (('rule = "paper"', 'rule = "paper"\nalpha = nan'), "criteria.alpha"),
        (('reference = "two"', ""), "name the cell that the verdict rests on"),
        (('reference = "two"', 'reference = "four"'), "unknown cell 'four'"),
        (('name = "three"', 'name = "two"'), "the same name"),
        (("top_k = 3", "topk = 3"), "cell three: .*topk: no such setting"),
        (("top_k = 3", "top_k = 0"), "cell three: .*top_k"),
        (('"beam-rerank-v1"', '"beam-rerank"'), "unknown engine"),
        (("toy_game:Duel", "no_such_module:Duel"), "cannot be imported"),
        (('independent = "independent"', 'independent = "other"'), "unknown corpus 'other'"),
        (('design = "design"', 'design = "independent"'), "is held out"),
        (("notebooks = []", 'notebooks = ["../bench"]'), "unknown notebook"),
        (("notebooks = []", 'notebooks = ["bench", "bench"]'), "listed twice"),
        (("notebooks = []", 'notebooks = ["bench"]\nparameters.bench.sell = "two"'), "unknown parameter"),
        (("notebooks = []", 'notebooks = ["bench"]\nparameters.bench.cell = "four"'), "unknown cell"),
        (("raw_losses", "raw_loses"), "unknown figure 'raw_loses'"),
        (("raw_losses = 3", 'raw_losses = "few"'), "raw_losses"),
    ],
)
def test_a_mistake_is_named_before_any_trial_runs(tmp_path, edit, message):
    write_slice(workspace(tmp_path), "1", edit)
    with pytest.raises(InputError, match=message) as refusal:
        run_slice(tmp_path, "1")
    assert str(tmp_path) in str(refusal.value)
    assert not (tmp_path / ".cache").exists()
    assert not (tmp_path / "reports").exists()


@pytest.mark.parametrize(
    "arguments", [("run", "4.10"), ("run", "../slices/4.1"), ("run",), ("run", "4.1", "--all")]
)
def test_a_slice_that_is_not_named_rightly_exits_2(tmp_path, cli, monkeypatch, arguments):
    write_slice(workspace(tmp_path), "4.1")
    monkeypatch.chdir(tmp_path)
    finished = cli("slice", *arguments)
    assert (finished.code, finished.out) == (2, "")


def test_outside_a_workspace_it_says_where_to_run(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "run this in a workspace" in cli("slice", "list").err


@pytest.mark.parametrize("slice_id", slice_ids(CHECKOUT))
def test_a_shipped_slice_is_valid_and_its_notebooks_exist(slice_id):
    plan = read_slice(CHECKOUT, slice_id).plan
    for name in plan.notebooks:
        assert read_notebook(CHECKOUT / "notebooks" / f"{name}.ipynb", {"folder": "."}).cells


def test_only_the_replay_of_the_first_four_slices_sees_the_independent_corpus():
    plans = {each: read_slice(CHECKOUT, each).plan for each in ("4", "4.1", "4.2", "4.2ter")}
    assert [each for each, plan in plans.items() if plan.corpora.independent] == ["4.2ter"]
    assert plans["4.2ter"].cells == plans["4.2"].cells
    assert plans["4.2ter"].reference == plans["4.2"].reference == "top_k=2/none"
