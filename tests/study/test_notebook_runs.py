import json
import sys
import tempfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from aetherjudge.io.errors import InputError
from aetherjudge.study import notebooks
from aetherjudge.study.notebooks import read_notebook, run_notebook


@pytest.fixture
def notebook(tmp_path):
    def write(*sources):
        cells = [new_code_cell('label = ""', metadata={"tags": ["parameters"]}), *map(new_code_cell, sources)]
        (tmp_path / "source").mkdir()
        nbformat.write(new_notebook(cells=cells), tmp_path / "source" / "trial.ipynb")
        return tmp_path / "source" / "trial.ipynb"

    return write


def test_a_run_uses_this_interpreter_keeps_text_and_repeats_byte_for_byte(notebook, tmp_path, monkeypatch):
    shadow = tmp_path / "jupyter" / "kernels" / "python3"
    shadow.mkdir(parents=True)
    (shadow / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "", "language": ""}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    path = notebook(
        "import sys, warnings\nwarnings.warn(sys.prefix)\nopen('prefix', 'w').write(sys.prefix)\nlabel"
    )
    folders = [tmp_path / "{first}", tmp_path / "second"]
    for folder in folders:
        folder.mkdir()
        executed = run_notebook(path, {"label": "4.10"}, folder)
    assert executed.cells[-1].outputs[0].data["text/plain"] == "'4.10'"
    assert (folders[0] / "prefix").read_text() == sys.prefix
    first, second = ((folder / "trial.ipynb").read_text() for folder in folders)
    assert first == second
    assert sys.prefix not in first
    assert str(tmp_path) not in first


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "stopped before its end"),
        ("import os; os._exit(0)", "kernel died"),
    ],
)
@pytest.mark.slow
def test_a_run_that_ends_early_fails_and_saves_nothing(notebook, tmp_path, source, cause):
    with pytest.raises(InputError, match=cause):
        run_notebook(notebook(source, "label"), {}, tmp_path)
    assert not (tmp_path / "trial.ipynb").exists()


@pytest.mark.slow
def test_a_cell_that_hangs_is_cut_off(notebook, tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "CELL_SECONDS", 1)
    with pytest.raises(InputError, match="ran for over"):
        run_notebook(notebook("import time; time.sleep(600)"), {}, tmp_path)


def test_a_misspelt_parameter_is_refused(notebook):
    with pytest.raises(InputError, match="unknown parameter 'lable'; choose from: label"):
        read_notebook(notebook(), {"lable": "x"})


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"nbformat": 4, "nbformat_minor": 5, "cells": 3}'])
def test_a_file_that_is_no_notebook_is_refused(tmp_path, text):
    (tmp_path / "bad.ipynb").write_text(text)
    with pytest.raises(InputError, match="not a valid notebook"):
        read_notebook(tmp_path / "bad.ipynb", {})


def with_parameters(folder, source, *more):
    cells = [new_code_cell(source, metadata={"tags": ["parameters"]}), *map(new_code_cell, more)]
    nbformat.write(new_notebook(cells=cells), folder / "given.ipynb")
    return folder / "given.ipynb"


def test_every_assignment_declares_a_parameter(tmp_path):
    source = '%time pass\ncell = "top_k=5"  # k=5\nn: int = 3\na, b = 1, 2\nmore = dict(\n    inner=1,\n)'
    path = with_parameters(tmp_path, source)
    read_notebook(path, dict.fromkeys(["cell", "n", "a", "b", "more"], 0))
    with pytest.raises(InputError, match="unknown parameter 'inner'"):
        read_notebook(path, {"inner": 0})
    with pytest.raises(InputError, match="`parameters` cell is not valid Python"):
        read_notebook(with_parameters(tmp_path, "cell = = 1"), {})


@pytest.mark.parametrize("length", [70, 200])
def test_a_value_with_an_equals_sign_runs_quietly_in_a_long_tmpdir(tmp_path, monkeypatch, caplog, length):
    with tempfile.TemporaryDirectory() as short:
        long = Path(short, "t" * max(1, length - len(short) - 1))
        long.mkdir()
        monkeypatch.setenv("TMPDIR", str(long))
        monkeypatch.setattr(tempfile, "tempdir", None)
        path = with_parameters(tmp_path, 'cell = "top_k=5"', "cell")
        executed = run_notebook(path, {"cell": "top_k=3"}, tmp_path)
    assert executed.cells[-1].outputs[0].data["text/plain"] == "'top_k=3'"
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
