import json
import shutil

import nbformat
import pytest
import toy_game
from filelock import FileLock
from toy_slices import read_results, workspace, write_slice

from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice


@pytest.fixture
def folder(tmp_path, warm_workers):
    write_slice(workspace(tmp_path))
    return tmp_path


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".parquet")
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def test_the_command_benches_every_cell_and_corpus_and_files_what_it_prints(folder, cli, monkeypatch):
    monkeypatch.chdir(folder)
    record = cli("slice", "run", "1", "--json").json
    assert record.pop("report") == "reports/slice-1/report.html"
    assert record == json.loads((folder / "reports/slice-1/verdict.json").read_text())
    assert [
        (each["cell"], each["corpus"], each["world"], each["pairs"]["played"]) for each in record["results"]
    ] == [
        ("two", "design", "exact", 72),
        ("three", "design", "exact", 72),
        ("two", "independent", "exact", 72),
        ("three", "independent", "exact", 72),
        ("two", "independent", "sampled", 144),
    ]
    assert read_results(folder / "reports/slice-1").trials.height == record["work"]["played"] == 432
    assert record["results"][2]["cost"]["per_decision"]["steps"]["low"] > 4
    assert record["tags"] == ["SERIOUS_SIGNAL_CONFIRMED", "NON_PROMOTABLE_COST"]
    assert "SERIOUS_SIGNAL + SERIOUS_SIGNAL_CONFIRMED" in cli("slice", "list").out


@pytest.mark.parametrize("notebooks", [[], pytest.param(["sweep"], marks=pytest.mark.slow)], ids=str)
def test_a_second_run_reuses_every_pair_and_rewrites_nothing(folder, notebooks):
    write_slice(folder, "1", ("notebooks = []", f"notebooks = {notebooks}"))
    first = run_slice(folder, "1")
    before = files(folder / "reports")
    assert run_slice(folder, "1").record["work"] == {"played": 0, "reused": 432}
    assert files(folder / "reports") == before

    write_slice(folder)
    fresh = run_slice(folder, "1", RunOptions(fresh=True, workers=1)).record
    assert fresh["work"] == {"played": 432, "reused": 0}
    assert fresh["trials_digest"] == first.record["trials_digest"]


@pytest.mark.slow
def test_a_failing_notebook_leaves_the_last_good_report(folder):
    run_slice(folder, "1")
    before = files(folder / "reports")
    notebook = nbformat.read(folder / "notebooks/bench.ipynb", 4)
    notebook.cells[2:] = [nbformat.v4.new_code_cell("1 / 0")]
    nbformat.write(notebook, folder / "notebooks/bench.ipynb")
    write_slice(folder, "1", ("notebooks = []", 'notebooks = ["bench"]'), ("Rerank against", "Changed"))
    with pytest.raises(InputError, match=r"bench\.ipynb.*ZeroDivisionError"):
        run_slice(folder, "1")
    assert files(folder / "reports") == before


def test_a_draft_never_opens_the_independent_corpus_and_gives_no_verdict(folder):
    shutil.rmtree(folder / "corpora/independent")
    run = run_slice(folder, "1", RunOptions(draft=True))
    assert (run.record["verdict"], run.record["gates"]) == (None, [])
    assert {each["corpus"] for each in run.record["results"]} == {"design"}
    assert "PROMOTION-GATE" not in run.report.read_text(encoding="utf-8")
    assert not (folder / "reports").exists()


def test_a_combat_in_both_corpora_makes_it_inconclusive(folder):
    shared = toy_game.snapshots(24, 3, first_arena=23)
    write_corpus(folder / "corpora/independent", shared, provenance="synthetic", replace=True)
    record = run_slice(folder, "1").record
    assert record["verdict"] == "INCONCLUSIVE"
    assert "from a game of the design corpus: 3." in record["reasons"][1]


@pytest.mark.parametrize(
    ("named", "measure", "verdict", "failed"),
    [
        # The cell "three" ends with a lower score than the baseline.
        ("", "score", "INCONCLUSIVE", ["Other cells"]),
        ('measure = "defeats_saved"', "defeats_saved", "OK", []),
    ],
)
def test_the_standard_rule_judges_its_measure_and_total_cost_in_the_sampled_world(
    folder, named, measure, verdict, failed
):
    write_slice(folder, "1", ('rule = "paper"', f"cost_gate = 20\n{named}"))
    record = run_slice(folder, "1").record
    assert {
        (each["world"], each["clusters"]["measure"], each["cost"]["basis"]) for each in record["results"]
    } == {("sampled", measure, "total")}
    assert record["verdict"] == verdict
    assert [each["name"] for each in record["gates"] if each["status"] == "failed"] == failed


def test_all_runs_each_slice_in_order_and_they_share_their_trials(folder, cli, monkeypatch):
    write_slice(folder, "1.10")
    write_slice(folder, "1.9")
    monkeypatch.chdir(folder)
    records = cli("slice", "run", "--all", "--json").json["slices"]
    assert [(each["slice"], each["work"]["played"]) for each in records] == [
        ("1", 432),
        ("1.9", 0),
        ("1.10", 0),
    ]


def test_a_slice_does_not_run_twice_at_once(folder):
    with FileLock(folder / ".cache/locks/slice-1.lock"), pytest.raises(InputError, match="already running"):
        run_slice(folder, "1")
