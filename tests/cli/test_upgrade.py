import json
import shutil
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from toy_slices import CHECKOUT

from aetherjudge.core import workspace as workspaces
from aetherjudge.study.notebook_imports import code_cells, internal_imports
from aetherjudge.study.notebooks import find_notebook, load_notebook
from aetherjudge.study.upgrade import workspace as upgrading
from aetherjudge.study.upgrade.changes import changes

SLICE = """title = "t"
question = "q"
baseline = "random"
candidate = "heuristic-baseline"
corpora = { design = "design" }
notebooks = ["bench"]
"""
BENCH = Path("notebooks/bench.ipynb")


@pytest.fixture
def old(tmp_path, monkeypatch):
    """Some of what the first release's `init` wrote, and a slice."""
    shutil.copytree(CHECKOUT / "tests/formats/v1-workspace", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("slices").mkdir()
    Path("slices/1.toml").write_text(SLICE)
    return Path()


def contents():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def add_cell(path, source):
    notebook = nbformat.read(path, 4)
    notebook.cells.append(new_code_cell(source))
    nbformat.write(notebook, path)


def as_jupyterlab_saves(path):
    notebook = nbformat.read(path, 4)
    notebook.metadata.language_info = {"name": "python", "version": "3.12.1"}
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata.trusted = f"new-{number}", True
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = number, [new_output("stream", text="shown")]
    notebook.cells.append(new_code_cell(""))
    nbformat.write(notebook, path)


def as_git_checks_out_on_windows(path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


def test_shipped_notebooks_import_only_public_names():
    def imports(folder):
        cells = (cell for path in folder.glob("*.ipynb") for cell in code_cells(load_notebook(path)))
        return {name for cell in cells for _, names in internal_imports(cell.tree) for name in names.values()}

    assert imports(CHECKOUT / "notebooks") == set()
    assert "aetherjudge.report.banners" in imports(CHECKOUT / "tests/formats/v1-workspace/notebooks")


@pytest.mark.parametrize("touch", [Path.touch, as_jupyterlab_saves, as_git_checks_out_on_windows])
def test_an_unedited_old_copy_is_not_the_workspaces_own(old, touch):
    touch(BENCH)
    assert find_notebook(old, "bench") == CHECKOUT / BENCH


def test_an_upgrade_keeps_what_it_replaces_and_a_second_changes_nothing(old, cli):
    as_jupyterlab_saves(BENCH)
    as_git_checks_out_on_windows(Path("docs/install.md"))
    Path("docs/api.md").write_text("My notes")
    before = contents()
    done = cli("upgrade", "--json").json
    assert done["removed"] == [f"notebooks/{name}.ipynb" for name in ("bench", "damage-debt", "sweep")]
    assert (done["edited"], done["to_change"]) == (["docs/api.md"], {})
    after = contents()
    assert after["docs/install.md"] == (CHECKOUT / "docs/install.md").read_bytes()
    assert {path.stem for path in old.glob("notebooks/*.ipynb")} == {"explore", "tour"}
    for name, data in before.items():
        assert (
            data == after[f"{done['backup']}/{name}" if name in done["removed"] + done["replaced"] else name]
        )
    assert cli("upgrade").out.endswith("The workspace is up to date.\n")
    assert contents() == after


def test_a_docs_folder_of_ones_own_gets_no_manual(old, cli):
    Path("docs/install.md").write_text("How to install my engine")
    cli("upgrade")
    assert [path.name for path in old.glob("docs/*")] == ["install.md"]


def test_an_edited_old_copy_stops_a_slice_until_it_is_changed_as_upgrade_says(old, cli):
    add_cell(BENCH, "results.trials.height")
    edited, refused = BENCH.read_bytes(), cli("slice", "run", "1")
    assert (refused.code, "aetherjudge upgrade" in refused.err) == (2, True)
    assert not Path("slices/ledger.jsonl").exists()

    assert 'replace `results.trials` with `results.frame("trials")`' in cli("upgrade").out
    assert BENCH.read_bytes() == edited
    notebook = nbformat.read(BENCH, 4)
    for change in cli("upgrade", "--json").json["to_change"][BENCH.as_posix()]:
        cell = notebook.cells[change["cell"] - 1]
        cell.source = cell.source.replace(change["old"], change["new"])
    nbformat.write(notebook, BENCH)
    assert find_notebook(old, "bench") == BENCH
    assert [cell.source for cell in notebook.cells[3:-1] if cell.cell_type == "code"] == [
        'banner("diagnostics")',
        "",
        'results.figure("chain_steps", cell=cell).save(figure_folder)',
        'results.figure("latency", cell=cell).save(figure_folder)',
        'results.table("one_pair")',
        'banner("gate")',
        'results.figure("outcomes", cell=cell).save(figure_folder)',
        'results.table("bench", cell=cell)',
    ]


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (
            "from aetherjudge.games.playout import play_out\nplay_out()",
            "with `from aetherjudge import play_out`",
        ),
        (
            "%time pass\nfrom aetherjudge.audits.estimates import rate_of as r\nr()",
            "with `from aetherjudge.study.audits.estimates import rate_of as r` (internal",
        ),
        ("from aetherjudge.study.docket import Docket\nDocket()", "rewrite `Docket` (Docket is gone"),
        (
            "from aetherjudge.report.audits.results import AuditResult\nAuditResult.read(folder, 'tail')",
            "with `open_report(folder).audit('tail')`",
        ),
    ],
)
def test_a_moved_name_is_traced(source, told):
    assert told in "\n".join(map(str, changes(new_notebook(cells=[new_code_cell(source)]))))


def test_ones_own_notebook_may_import_an_internal_that_exists(old, cli):
    cells = [new_code_cell("from aetherjudge.stats import exact")]
    nbformat.write(new_notebook(cells=cells), mine := Path("notebooks/mine.ipynb"))
    Path("notebooks/broken.ipynb").write_text("{")
    assert find_notebook(old, "mine") == mine
    done = cli("upgrade", "--json").json
    assert (done["to_change"], len(done["unreadable"])) == ({}, 1)


def test_todays_copies_give_way_to_a_later_releases_unless_edited(cli, tmp_path, monkeypatch):
    cli("init", tmp_path / "mine", "--empty")
    monkeypatch.chdir(tmp_path / "mine")
    assert {path.stem for path in Path().glob("notebooks/*.ipynb")} == {"explore", "tour"}
    assert [cli("notebook", name).code for name in ("bench", "sweep", "sweep", "bnech")] == [0, 0, 2, 2]
    add_cell(Path("notebooks/sweep.ipynb"), "report.frame()")

    later = tmp_path / "later"
    for folder in ("docs", "notebooks"):
        shutil.copytree(CHECKOUT / folder, later / folder)
    for name in ("bench", "sweep", "explore"):
        add_cell(later / "notebooks" / f"{name}.ipynb", "'new'")
    (later / "docs/api.md").write_text("New")
    for module in (workspaces, upgrading):
        monkeypatch.setattr(module, "carried_root", lambda: later)
    assert find_notebook(Path(), "bench") == later / BENCH
    assert find_notebook(Path(), "sweep") == Path("notebooks/sweep.ipynb")
    done = json.loads(cli("upgrade", "--json").out)
    assert (done["removed"], done["replaced"], done["edited"]) == (
        ["notebooks/bench.ipynb"],
        ["docs/api.md", "notebooks/explore.ipynb"],
        ["notebooks/sweep.ipynb"],
    )


def test_outside_a_workspace_nothing_is_written(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (cli("upgrade").code, cli("notebook", "bench").code, contents()) == (2, 2, {})
