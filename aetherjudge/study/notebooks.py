"""Finding a notebook, and running it so that only a whole run counts and equal runs give equal bytes.

Jupyter takes seconds to import, so functions import it: a slice without notebooks never does.
"""

from __future__ import annotations

import copy
import itertools
import logging
import os
import symtable
import sys
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aetherjudge.bench.clock import end_children
from aetherjudge.core.copies import is_unedited
from aetherjudge.core.workspace import shipped_notebooks
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import check_nesting, read_text, write_atomically
from aetherjudge.study.audits.cells import drop_absent_audits
from aetherjudge.study.running import Running

if TYPE_CHECKING:
    from subprocess import Popen

    from jupyter_client.manager import AsyncKernelManager
    from nbformat import NotebookNode

CELL_SECONDS = 600
PARTS = {
    "oracle": "regret", "mechanics": "regret", "outcome-telemetry": "damage-debt",
    "perfect-forecast": "forecast-drift", "stability": "tail", "simulator-forecast": "tail",
}  # fmt: skip
"""A slice may list a shipped notebook by the name of one of its parts."""
SIDE_BY_SIDE = ("bench", "sweep", "replay", "forensic", "regret", "tail", "forecast-drift", "damage-debt")
"""Shipped notebooks that need no other. Named, as a checkout keeps a user's own in the same folder."""
_KERNEL = "python3"
_KERNEL_ARGUMENTS = (
    # Shutting a kernel down interrupts it, which it sometimes logs as an error.
    "--log-level=CRITICAL",
    # It ends sooner without a last collection of garbage.
    "--IPKernelApp.exec_lines=__import__('atexit').register(__import__('gc').freeze);",
)
# A socket's whole path may have about 100 bytes. This leaves room for the names that go below the folder.
_LONGEST_TEMP_FOLDER = 70

# papermill's own reading of parameters misses any line with two `=`, and would warn of those as unknown.
logging.getLogger("papermill").addFilter(lambda record: "unknown parameter" not in record.getMessage())
# It also logs a kernel that was stopped as it started.
logging.getLogger("papermill").addFilter(
    lambda record: "while starting new kernel" not in record.getMessage()
)
logging.getLogger("papermill.translators").setLevel(logging.ERROR)


def find_notebook(workspace: Path, name: str) -> Path:
    """The workspace's own, or else the shipped one. A copy that nobody edited is not the workspace's own."""
    shipped = shipped_notebooks()
    shipped |= {part: shipped[whole] for part, whole in PARTS.items() if whole in shipped}
    own = {path.stem: path for path in sorted(workspace.glob("notebooks/*.ipynb"))}
    if name not in own or (name in shipped and is_unedited(own[name])):
        if name not in shipped:
            raise InputError(unknown("notebook", name, sorted(shipped | own)))
        return shipped[name]
    from aetherjudge.study.notebook_imports import outdated_imports

    if outdated := outdated_imports(load_notebook(own[name]), replaces_shipped=name in shipped):
        raise InputError(
            f"{own[name]}: imports {outdated[0]}, which is internal to an earlier release; "
            "run `aetherjudge upgrade`, which says what to change"
        )
    return own[name]


def load_notebook(path: Path) -> NotebookNode:
    import nbformat

    text = read_text(path)
    check_nesting(path, text)
    try:
        notebook: NotebookNode = nbformat.reads(text, as_version=4)  # type: ignore[no-untyped-call]
        nbformat.validate(notebook)
    except (ValueError, AttributeError, TypeError, nbformat.ValidationError) as error:
        raise InputError(f"{path}: is not a valid notebook; open it in JupyterLab and save it") from error
    return notebook


def read_notebook(path: Path, parameters: Mapping[str, Any]) -> NotebookNode:
    """A notebook that declares each of these parameters. Of a misspelt one, papermill only warns."""
    notebook = load_notebook(path)
    notebook.metadata.kernelspec = {"name": _KERNEL, "display_name": "Python 3", "language": "python"}
    declared = _declared(path, notebook)
    for name in parameters:
        if name not in declared:
            raise InputError(f"{path}: {unknown('parameter', name, declared)}; see its `parameters` cell")
    return notebook


def _declared(path: Path, notebook: NotebookNode) -> list[str]:
    """The names that the first cell tagged `parameters` assigns."""
    from IPython.core.inputtransformer2 import TransformerManager

    sources = (cell.source for cell in notebook.cells if "parameters" in cell.metadata.get("tags", ()))
    python = TransformerManager().transform_cell(next(sources, ""))  # type: ignore[no-untyped-call]
    try:
        symbols = symtable.symtable(python, path.name, "exec").get_symbols()
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path}: its `parameters` cell is not valid Python ({error}); mend it") from error
    return [symbol.get_name() for symbol in symbols if symbol.is_assigned()]


def run_notebooks(
    notebooks: Mapping[Path, Mapping[str, Any]], run: Running, workers: int, say: Callable[[str], object]
) -> list[NotebookNode]:
    """Execute notebooks with their parameters, and return them in order. The first failure stops them all.

    Shipped ones run side by side. A user's own runs alone, as it may read or replace what others write.
    """
    shipped = {path.resolve() for name, path in shipped_notebooks().items() if name in SIDE_BY_SIDE}
    executed = []
    for together, paths in itertools.groupby(notebooks, lambda path: path.resolve() in shipped):
        group = {path: notebooks[path] for path in paths}
        executed += _side_by_side(group, run, workers if together else 1, say)
    return executed


def _side_by_side(
    notebooks: Mapping[Path, Mapping[str, Any]], run: Running, workers: int, say: Callable[[str], object]
) -> list[NotebookNode]:
    # Threads suffice, since kernels do the work. Two that import papermill at once can see it half made.
    import papermill  # noqa: F401

    stop, started, running = Future[None](), [], set[Future[Any]]()
    with ThreadPoolExecutor(workers) as pool:
        try:
            for path, parameters in notebooks.items():
                if len(running) == workers:
                    running.remove(done := next(as_completed(running)))
                    done.result()
                say(f"Running {path.name}")
                started.append(pool.submit(run_notebook, path, parameters, run.folder, run, stop))
                running.add(started[-1])
            for done in as_completed(running):
                done.result()
        finally:
            stop.set_result(None)
    return [each.result() for each in started]


def run_notebook(
    path: Path,
    parameters: Mapping[str, Any],
    folder: Path,
    run: Running | None = None,
    stop: Future[None] | None = None,
) -> NotebookNode:
    """Execute a notebook with `folder` as its working folder, and save it there under its own name.

    Its kernel is killed as soon as `stop` is done.
    """
    import nbformat
    import papermill
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    notebook = read_notebook(path, parameters)
    drop_absent_audits(notebook, folder)
    with tempfile.TemporaryDirectory(dir=_socket_folder()) as scratch:
        try:
            executed: NotebookNode = papermill.execute_notebook(
                notebook,
                None,
                parameters=dict(parameters),
                kernel_name=_KERNEL,
                kernel_manager_class=_private_kernel(Path(scratch), run.environment() if run else {}, stop),
                resources={"metadata": {"path": str(folder)}},
                extra_arguments=[*_KERNEL_ARGUMENTS],
                execution_timeout=CELL_SECONDS,
                progress_bar=False,
            )
        except papermill.PapermillExecutionError as error:
            raise _failed(
                path, f"code cell {error.exec_count} raised {error.ename}: {error.evalue}"
            ) from error
        except DeadKernelError as error:
            raise _failed(path, "its kernel died") from error
        except CellTimeoutError as error:
            raise _failed(path, f"a cell ran for over {CELL_SECONDS} seconds") from error
    # papermill takes sys.exit(0) for success.
    for cell in executed.cells:
        errors = [output for output in cell.get("outputs", ()) if output.output_type == "error"]
        if errors or cell.metadata.papermill.status != "completed":
            raise _failed(path, "it stopped before its end")
    _drop_what_varies(executed)
    write_atomically(folder / path.name, nbformat.writes(_without_svgs(executed)) + "\n")  # type: ignore[no-untyped-call]
    return executed


def _failed(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: {cause}. Mend it and run again: the trials and the last report are kept")


def _socket_folder() -> str:
    usual = tempfile.gettempdir()
    return usual if sys.platform == "win32" or len(os.fsencode(usual)) <= _LONGEST_TEMP_FOLDER else "/tmp"


def _private_kernel(
    scratch: Path, variables: Mapping[str, str], stop: Future[None] | None
) -> type[AsyncKernelManager]:
    """A kernel of this very interpreter, off the network and blind to the user's IPython settings."""
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class PrivateKernel(AsyncKernelManager):
        def __init__(self, **settings: Any) -> None:
            if sys.platform != "win32":
                settings |= {"transport": "ipc", "ip": str(scratch / "kernel")}
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **settings)

        async def start_kernel(self, **settings: Any) -> None:  # type: ignore[override]
            environment = {**os.environ, **variables, "IPYTHONDIR": str(scratch), "TQDM_DISABLE": "1"}
            await super().start_kernel(env=environment, **settings)
            if stop:
                process = self.provisioner.process  # type: ignore[union-attr]
                stop.add_done_callback(lambda _: _kill(process))

    return PrivateKernel


def _kill(kernel: Popen[bytes]) -> None:
    if kernel.poll() is None:
        end_children(kernel.pid)
        kernel.kill()


def _without_svgs(notebook: NotebookNode) -> NotebookNode:
    """A copy that holds each figure once. The report has the SVG."""
    notebook = copy.deepcopy(notebook)
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if "image/png" in output.get("data", {}):
            output.data.pop("image/svg+xml", None)
    return notebook


def _drop_what_varies(notebook: NotebookNode) -> None:
    """Remove clocks, random ids, versions, and warnings, which name this machine's paths."""
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    notebook.nbformat_minor = max(notebook.nbformat_minor, 5)
    for number, cell in enumerate(notebook.cells, 1):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata.tags} if cell.metadata.get("tags") else {}
        if cell.cell_type == "code":
            warnings = [output for output in cell.outputs if output.get("name") == "stderr"]
            sys.stderr.writelines(output.text for output in warnings)
            cell.outputs = [output for output in cell.outputs if output not in warnings]
