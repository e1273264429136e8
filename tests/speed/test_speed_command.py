"""`aetherjudge speed` and its report."""

import json
import platform
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock

from aetherjudge.aethermancer.speed import figures, workload
from aetherjudge.aethermancer.speed import run as study
from aetherjudge.aethermancer.speed.results import Rendering, Size, Speed, Timing
from aetherjudge.aethermancer.speed.run import measure
from aetherjudge.aethermancer.speed.targets import Target, targets
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.io.errors import InputError

STORED = Speed.read(Path(__file__).parents[1] / "formats/v1/reports/speed")
MOMENT = Timing(wall_seconds=7.25, cpu_seconds=None)
TINY = replace(
    workload.QUICK,
    combats=1,
    rate_rounds=2,
    playouts=2,
    engines=("beam", "random"),
    latency_snapshots=2,
    worker_rounds=1,
    worker_snapshots=3,
    scales=(2,),
    scale_snapshots=2,
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty folder, where a full run finds the stored figures."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(study, "measure", lambda *_: STORED)
    return tmp_path


@pytest.fixture
def workspace(folder):
    for name in ("notebooks", "slices", "reports/speed"):
        (folder / name).mkdir(parents=True)
    (folder / "reports/speed/report.html").write_text("the last one")
    return folder


def without_yardstick(speed):
    absent = dict.fromkeys(("yardstick", "moves_vs_yardstick", "beam_nodes_vs_yardstick"))
    return speed.model_copy(update={"rates": speed.rates.model_copy(update=absent)})


@pytest.mark.slow
def test_a_quick_run_measures_and_writes_nothing(cli, workspace, monkeypatch):
    pytest.importorskip("pyspiel")
    monkeypatch.setattr(workload, "QUICK", TINY)
    monkeypatch.setattr(study, "measure", measure)
    before = sorted(workspace.rglob("*"))
    finished = cli("speed", "--quick", "--json")
    found = finished.json
    assert found["ratios"] == {
        "moves_vs_yardstick": found["rates"]["moves_vs_yardstick"]["median"],
        "beam_nodes_vs_yardstick": found["rates"]["beam_nodes_vs_yardstick"]["median"],
        "two_workers_vs_one": found["workers"]["two_vs_one"]["median"],
    }
    assert all(ratio > 0 for ratio in found["ratios"].values())
    assert len(found["rates"]["yardstick"]["rounds"]) == 2
    assert list(found["latency"]) == list(ENGINES)
    assert {key: cost["decisions"] for key, cost in found["latency"].items() if cost} == {
        "beam": 2,
        "random": 2,
    }
    assert found["workers"]["pairs"] == 3
    (size,) = found["scaling"]["sizes"]
    assert (size["times"], size["pairs"]) == (2, 4)
    assert min(size["parent_megabytes"], size["workers_megabytes"]) > 20
    assert found["start_up"]["advisor"] == "beam-thrifty-v1"
    assert found["verdicts"] is found["compiling"] is found["rendering"] is found["report"] is None
    assert "No report was written" in found["notes"][-1]
    assert sorted(workspace.rglob("*")) == before
    assert not [text for text in (str(workspace), sys.prefix, f'"{platform.node()}"') if text in finished.out]


@pytest.mark.slow
def test_a_full_run_writes_the_report_and_links_it(cli, workspace, monkeypatch):
    rendering = Rendering(notebook=MOMENT, html=MOMENT)
    monkeypatch.setattr(
        study, "_with_rendering", lambda *_: STORED.model_copy(update={"rendering": rendering})
    )
    assert cli("speed", "--json").json["report"] == "reports/speed/report.html"
    folder = workspace / "reports/speed"
    assert Speed.read(folder).rendering == rendering
    names = {f"{name}.{kind}" for name in ("beside-the-peers", "latency") for kind in ("png", "svg")}
    assert {path.name for path in (folder / "figures").iterdir()} == names
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert html.count("<img") == 2
    for text in (
        "under partly assumed rules",
        "moves a second",
        "Quoted, not measured",
        "at least 20.0×",
        "7.25",
        "beam-value-averaged-v1",
    ):
        assert text in html
    assert not [text for text in ("<script", "http://", "https://", str(workspace)) if text in html]
    assert 'href="speed/report.html"' in (workspace / "reports/index.html").read_text(encoding="utf-8")


def test_outside_a_workspace_rendering_is_timed_and_no_report_is_kept(cli, folder, monkeypatch):
    monkeypatch.setattr(study, "_render", lambda *_: Rendering(notebook=MOMENT, html=MOMENT))
    finished = cli("speed")
    assert finished.code == 0
    assert "no workspace" in finished.out
    assert ["Turning", "it", "into", "HTML", "7.25", "n/a"] in map(str.split, finished.out.splitlines())
    assert not any(folder.iterdir())


def test_a_failing_notebook_loses_neither_the_figures_nor_the_last_report(cli, workspace, monkeypatch):
    def fail(*_):
        raise InputError("its kernel died")

    monkeypatch.setattr(study, "run_notebook", fail)
    refused = cli("speed")
    assert (refused.code, "speed.json" in refused.err) == (2, True)
    assert Speed.read(workspace / ".cache") == STORED
    assert (workspace / "reports/speed/report.html").read_text() == "the last one"


def test_a_broken_notebook_and_a_second_run_are_refused_before_measuring(cli, workspace, monkeypatch):
    monkeypatch.setattr(study, "measure", lambda *_: pytest.fail("it measured"))
    with FileLock(workspace / ".cache/locks/speed.lock"):
        refused = cli("speed")
    assert (refused.code, "already running" in refused.err) == (2, True)
    (workspace / "notebooks/speed.ipynb").write_text("{")
    refused = cli("speed")
    assert (refused.code, "not a valid notebook" in refused.err) == (2, True)


def test_notes_say_what_is_missing_and_what_spoils_a_figure():
    def notes(speed, free):
        return list(
            study.notes(workload.FULL, speed.rates, speed.workers.model_copy(update={"free_cores": free}))
        )

    assert notes(STORED, 1.9) == []
    missing, busy = notes(without_yardstick(STORED), 1)
    assert "pip install open_spiel" in missing
    assert "Fewer than two cores" in busy


def test_what_was_not_measured_is_null_and_meets_no_target(cli, monkeypatch):
    speed = without_yardstick(STORED).model_copy(update={"scaling": None})
    monkeypatch.setattr(study, "measure", lambda *_: speed)
    assert cli("speed", "--quick").out.count("not measured") == 5
    ratios = cli("speed", "--quick", "--json").json["ratios"]
    assert ratios["moves_vs_yardstick"] is ratios["beam_nodes_vs_yardstick"] is None
    assert [at for at, each in enumerate(targets(speed)) if each.status == "not measured"] == [0, 1, 3, 4, 7]
    labels = [text.get_text() for axes in figures.beside_the_peers(speed).panel.axes for text in axes.texts]
    assert labels.count("not measured") == 2


@pytest.mark.parametrize(
    ("sense", "statuses"),
    [("at least", "short met met"), ("at most", "met met short"), ("under", "met short short")],
)
def test_a_target_is_met_only_on_its_side_of_the_bound(sense, statuses):
    assert [Target("", figure, sense, 2, "").status for figure in (1.99, 2, 2.01)] == statuses.split()


def test_growth_leaves_out_starting_and_memory_is_summed():
    def size(times, wall, parent):
        memory = {"parent_megabytes": parent, "workers_megabytes": 400}
        return Size(times=times, pairs=5 * times, wall_seconds=wall, starting_seconds=4, **memory)

    sizes = (size(1, 5, 300), size(10, 5, 350), size(100, 19, 700))
    speed = STORED.model_copy(update={"scaling": STORED.scaling.model_copy(update={"sizes": sizes})})
    assert [each.ms_per_pair for each in sizes] == [200, 20, 30]
    assert [(each.measured, each.status) for each in targets(speed)[3:5]] == [(1.5, "short"), (1100, "short")]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda data: json.dumps(data | {"format_version": 2}), "a later release"),
        (lambda data: json.dumps(data | {"rates": None}), "rates"),
        (lambda data: json.dumps(data)[:100], "measure again"),
        (lambda data: "[" * 10_000, "measure again"),
    ],
)
def test_a_damaged_or_later_file_is_refused(tmp_path, change, said):
    with pytest.raises(InputError, match="run `aetherjudge speed`"):
        Speed.read(tmp_path)
    (tmp_path / "speed.json").write_text(change(STORED.model_dump(mode="json")))
    with pytest.raises(InputError, match=said):
        Speed.read(tmp_path)
