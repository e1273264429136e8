import os
import signal
import threading
import time
from pathlib import Path

import nbformat
import psutil
import pytest
import toy_game
from nbformat.v4 import new_code_cell, new_notebook

from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.core.workspace import shipped_notebooks
from aetherjudge.io.errors import InputError
from aetherjudge.study import notebooks
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.notebooks import run_notebooks
from aetherjudge.study.run import run_slice
from aetherjudge.study.running import Running

PATIENCE = 120
SLICE = """
kind = "audit"
title = "Count"
question = "How many?"
game = "toy_game:Duel"
corpus = "design"
notebooks = ["first", "second", "third"]
audits = [{ audit = "%s:count" }]
"""


def count(game, corpus):
    return [{"snapshots": len(corpus.snapshots)}]


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the named notebooks with a function of the name in place of a kernel."""

    def run(names, workers, execute):
        monkeypatch.setattr(notebooks, "run_notebook", lambda path, *rest: execute(path.stem, rest[-1]))
        paths = (shipped_notebooks().get(name, Path(name)) for name in names)
        return run_notebooks({path: {} for path in paths}, Running(tmp_path, "1", tmp_path), workers, len)

    return run


def test_a_free_worker_takes_the_next_notebook_and_the_order_is_kept(run):
    last_ran = threading.Event()

    def execute(name, stop):
        if name == "replay":
            last_ran.set()
        assert name != "bench" or last_ran.wait(PATIENCE)
        return name

    assert run(["bench", "sweep", "replay"], 2, execute) == ["bench", "sweep", "replay"]


@pytest.mark.parametrize(("names", "workers"), [("bench mine yours sweep", 4), ("bench sweep replay", 1)])
def test_a_users_notebook_runs_alone_as_all_do_on_one_worker(run, names, workers):
    events = []

    def execute(name, stop):
        events.append(name)
        time.sleep(0.02)
        events.append(name)

    run(names.split(), workers, execute)
    assert events == [name for name in names.split() for _ in range(2)]


def test_in_a_checkout_ours_run_together_and_a_users_own_beside_them_alone(tmp_path, monkeypatch):
    paths = {name: tmp_path / f"notebooks/{name}.ipynb" for name in ("bench", "sweep", "mine")}
    (tmp_path / "notebooks").mkdir()
    for path in paths.values():
        nbformat.write(new_notebook(), path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(notebooks, "shipped_notebooks", lambda: paths)
    monkeypatch.setattr(notebooks, "_side_by_side", lambda group, _, workers, say: [(len(group), workers)])
    found = {notebooks.find_notebook(Path(), name): {} for name in paths}
    assert run_notebooks(found, Running(tmp_path, "1", tmp_path), 3, len) == [(2, 3), (1, 1)]


def test_those_named_to_run_side_by_side_are_shipped():
    assert set(notebooks.SIDE_BY_SIDE) <= shipped_notebooks().keys()


def test_a_failure_stops_an_earlier_notebook_and_starts_no_later_one(run):
    ended = []

    def execute(name, stop):
        if name != "sweep":
            stop.result(PATIENCE)
        ended.append(name)
        raise InputError(name)

    with pytest.raises(InputError, match="sweep"):
        run(["bench", "sweep", "replay"], 2, execute)
    assert ended == ["sweep", "bench"]


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """Make `tmp_path` a workspace whose slice has three notebooks, which count as shipped."""
    write_corpus(tmp_path / "corpora/design", toy_game.snapshots(2, 1, 0), provenance="synthetic")
    (tmp_path / "slices").mkdir()
    (tmp_path / "slices/1.toml").write_text(SLICE % __name__)
    paths = {name: tmp_path / f"{name}.ipynb" for name in ("first", "second", "third")}
    monkeypatch.setattr(notebooks, "shipped_notebooks", lambda: paths)
    monkeypatch.setattr(notebooks, "SIDE_BY_SIDE", tuple(paths))

    def ship(*sources):
        for path, source in zip(paths.values(), sources, strict=True):
            cells = [new_code_cell('folder = ""', metadata={"tags": ["parameters"]}), new_code_cell(source)]
            nbformat.write(new_notebook(cells=cells), path)

    return ship


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def kernels():
    children = psutil.Process().children(recursive=True)
    return [each for each in children if each.status() != "zombie" and "ipykernel_launcher" in each.cmdline()]


@pytest.mark.slow
def test_the_report_has_the_same_bytes_on_any_number_of_workers(ship, tmp_path):
    ship("import time; time.sleep(1); 'one'", "'two'", "'three'")
    alone = files(run_slice(tmp_path, "1", RunOptions(draft=True, workers=1)).report.parent)
    assert files(run_slice(tmp_path, "1", RunOptions(draft=True, workers=3)).report.parent) == alone


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "raised"),
    [("1 / 0", InputError), (f"import os; os.kill({os.getpid()}, {signal.SIGINT:d})", KeyboardInterrupt)],
    ids=["failure", "ctrl-c"],
)
def test_a_stopped_run_leaves_no_kernel_and_the_last_report(ship, tmp_path, request, source, raised):
    # A shell may start the tests with Ctrl-C ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
    options = RunOptions(draft=True, workers=3)
    ship("1", "2", "3")
    folder = run_slice(tmp_path, "1", options).report.parent.parent
    before = files(folder)
    ship("while True: pass", source, "import time; time.sleep(500)")
    with pytest.raises(raised):
        run_slice(tmp_path, "1", options)
    assert not kernels()
    assert files(folder) == before
