import gc
import io
import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from forked import ForkedProcess

from aetherjudge.bench import identity, process
from aetherjudge.bench.pool import Pool
from aetherjudge.bench.process import start_process

# Numba reads this once, on import. Without it, an index out of range overwrites its neighbour in silence.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
# nbformat's validator would spend seconds building this optional grammar, which no notebook needs.
sys.modules.setdefault("rfc3987_syntax", None)
# Each full collection walks every library that the tests have imported.
gc.set_threshold(50_000)


def pytest_collection_finish():
    """Spare the collector all that is imported."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _forked_workers():
    """Most of a toy bench's time is its workers' imports, so they are forked with those already done."""
    with pytest.MonkeyPatch.context() as patch:
        if sys.platform == "linux":
            patch.setattr(process, "start_process", ForkedProcess)
        yield


@pytest.fixture
def real_workers(monkeypatch):
    """Start each worker as a fresh interpreter, as the product does."""
    monkeypatch.setattr(process, "start_process", start_process)


@pytest.fixture(scope="session")
def _kept():
    with Pool(1) as pool:
        yield pool, {}


@pytest.fixture
def warm_workers(_kept, monkeypatch):
    """For tests of what follows a bench: one worker plays the toy game, whose engines are probed once."""
    (pool, identities), probed = _kept, identity._probed

    class Lent(Pool):
        def play(self, jobs, *rest):
            toy = all(job.sources.keys() == {"aetherjudge", "toy_game"} for job in jobs)
            return (pool if toy else super()).play(jobs, *rest)

    def probed_once(probe, seconds):
        if not probe.spec.key.startswith("toy_game:"):
            return probed(probe, seconds)
        if (key := repr((probe.spec, probe.game))) not in identities:
            identities[key] = probed(probe, seconds)
        return identities[key]

    monkeypatch.setattr("aetherjudge.bench.dispatch.Pool", Lent)
    monkeypatch.setattr(identity, "_probed", probed_once)


@pytest.fixture
def one_core():
    """What the test starts sees one core, and so starts one worker for a bench. Each costs seconds."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = sorted(os.sched_getaffinity(0))
    runner = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    os.sched_setaffinity(0, {cores[runner % len(cores)]})
    yield
    os.sched_setaffinity(0, cores)


@pytest.fixture(autouse=True)
def _own_module_path(monkeypatch):
    """A command adds its folder to the module path."""
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture(autouse=True)
def _no_main_figure(request, monkeypatch):
    """It would be most of a toy slice's time, so only tests that are slow or ask for `undrawn` get one."""
    if "undrawn" not in request.fixturenames and not request.node.get_closest_marker("slow"):
        monkeypatch.setattr("aetherjudge.study.paired.sections.main_figure", lambda results, plan: None)


@pytest.fixture
def undrawn(monkeypatch):
    """Figures are built but come out as one pixel, for a test that never looks. Drawing takes seconds."""
    from PIL import Image

    Image.new("RGB", (1, 1)).save(pixel := io.BytesIO(), "png")

    def drawn(chart):
        return {"svg": b'<svg xmlns="http://www.w3.org/2000/svg"/>', "png": pixel.getvalue()}

    monkeypatch.setattr("aetherjudge.report.chart.Chart._drawn", drawn)


@pytest.fixture(scope="module")
def browser():
    """Playwright's handle on the Chromium on PATH. It closes with the module, to free the event loop."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)):
        pytest.skip("needs chromium on PATH")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with playwright.sync_playwright() as driver:
        yield (launched := driver.chromium.launch(executable_path=path, args=quiet))
        launched.close()


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material beside the checkout, which the project does not carry."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs outside material that the project does not carry")
    return folder


@dataclass(frozen=True)
class Finished:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run `aetherjudge ARGUMENTS` in this process."""
    from aetherjudge.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run
