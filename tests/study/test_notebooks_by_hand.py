"""Run All on every shipped notebook, in a workspace that has the committed files and no frame."""

import ast
import os
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from aetherjudge.core.workspace import copy_notebook, init_workspace, shipped_notebooks
from aetherjudge.study.notebooks import _private_kernel, find_notebook


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    init_workspace(folder := tmp_path_factory.mktemp("study"))
    assert not list(folder.rglob("*.parquet"))
    return folder


def committed(workspace):
    files = (path for path in workspace.rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in files if not {".cache", "figures"} & set(path.parts)}


@pytest.mark.parametrize("name", shipped_notebooks())
def test_no_sentence_is_lost_above_a_cells_last_line(workspace, name):
    cells = nbformat.read(find_notebook(workspace, name), as_version=4).cells
    for tree in (ast.parse(cell.source) for cell in cells if cell.cell_type == "code"):
        dropped = (
            each for each in ast.walk(tree) if isinstance(each, ast.Expr) and each is not tree.body[-1]
        )
        assert not [text for text in map(ast.unparse, dropped) if text.startswith("show(")]


@pytest.mark.slow
@pytest.mark.usefixtures("one_core")
@pytest.mark.parametrize("name", shipped_notebooks())
def test_a_notebook_runs_by_hand_and_changes_no_committed_file(workspace, name, tmp_path_factory):
    path = workspace / "notebooks" / f"{name}.ipynb"
    if not path.exists():
        copy_notebook(workspace, name)
    before, notebook = committed(workspace), nbformat.read(path, as_version=4)
    kernel = _private_kernel(tmp_path_factory.mktemp("k"), {"PYTHONPATH": os.pathsep.join(sys.path)}, None)
    NotebookClient(
        notebook, kernel_manager_class=kernel, timeout=600, resources={"metadata": {"path": path.parent}}
    ).execute()
    shown = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert len(shown) >= 3
    assert not [output.text for output in shown if "Warning" in output.get("text", "")]
    assert committed(workspace) == before
