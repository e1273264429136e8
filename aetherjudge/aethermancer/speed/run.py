"""Running the full benchmark in a folder, and writing its report if that is a workspace."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from aetherjudge.aethermancer.speed.effort import Effort
from aetherjudge.aethermancer.speed.measure import measure
from aetherjudge.aethermancer.speed.page import render_speed
from aetherjudge.aethermancer.speed.processes import timed
from aetherjudge.aethermancer.speed.results import SPEED_FILE, Rendering, Speed
from aetherjudge.core.workspace import carried_root
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.report.folder import REPORT_FILE
from aetherjudge.study.index import write_index
from aetherjudge.study.notebooks import read_notebook, run_notebook
from aetherjudge.study.staging import sole_writer, staged

FOLDER = Path("reports/speed")
NOTEBOOK = Path("notebooks/speed.ipynb")
_RESCUED = Path(".cache")
_PARAMETERS = {"folder": "."}


def run_speed(workspace: Path, effort: Effort, say: Callable[[str], object]) -> tuple[Speed, Path | None]:
    """The figures, and the report if one was written. Whatever fails, the last good report stays."""
    own = workspace / NOTEBOOK
    notebook = own if own.exists() else carried_root() / NOTEBOOK
    read_notebook(notebook, _PARAMETERS)
    if not all((workspace / name).is_dir() for name in ("notebooks", "slices")):
        return _with_rendering(measure(effort, workspace, say), notebook, say), None
    with sole_writer(workspace, FOLDER, "the benchmark"):
        speed = measure(effort, workspace, say)
        try:
            speed = _with_rendering(speed, notebook, say)
            say("Writing the report")
            with staged(workspace / FOLDER, workspace) as folder:
                _render(speed, notebook, folder)
        except InputError as error:
            speed.write(workspace / _RESCUED)
            raise InputError(f"{error}. The figures are in {workspace / _RESCUED / SPEED_FILE}") from error
        write_index(workspace)
    return speed, workspace / FOLDER / REPORT_FILE


def _with_rendering(speed: Speed, notebook: Path, say: Callable[[str], object]) -> Speed:
    """A report cannot hold its own rendering time, so a first one is timed and thrown away."""
    say("Timing a report")
    with tempfile.TemporaryDirectory() as scratch:
        return speed.model_copy(update={"rendering": _render(speed, notebook, Path(scratch))})


def _render(speed: Speed, notebook: Path, folder: Path) -> Rendering:
    speed.write(folder)
    executed, running = timed(lambda: run_notebook(notebook, _PARAMETERS, folder))
    html, converting = timed(lambda: render_speed(speed, executed))
    write_atomically(folder / REPORT_FILE, html)
    return Rendering(notebook=running, html=converting)
