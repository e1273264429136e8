"""Run every measurement in turn, and write the report if the folder is a workspace."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from nbformat import NotebookNode

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.machine import describe_machine, timed
from aetherjudge.aethermancer.speed.rates import measure_latency, measure_rates
from aetherjudge.aethermancer.speed.results import SPEED_FILE, Rendering, Speed, SpeedRates, Workers
from aetherjudge.aethermancer.speed.scaling import measure_scaling, measure_workers
from aetherjudge.aethermancer.speed.sharing import measure_sharing
from aetherjudge.aethermancer.speed.start_up import measure_compiling, measure_start_up
from aetherjudge.aethermancer.speed.tables import finding
from aetherjudge.aethermancer.speed.verdicts import measure_verdicts
from aetherjudge.aethermancer.speed.workload import Effort, makeup, speed_corpus
from aetherjudge.core.catalogue import DEFAULT_GAME, ENGINES
from aetherjudge.core.corpus.model import Corpus, evenly
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.report.folder import REPORT_FILE
from aetherjudge.report.markup import PARTS
from aetherjudge.report.page import Links, Page, file_figures, render
from aetherjudge.study.index import write_index
from aetherjudge.study.notebooks import find_notebook, read_notebook, run_notebook
from aetherjudge.study.staging import sole_writer, staged

FOLDER = Path("reports/speed")
_RESCUED = Path(".cache")
_PARAMETERS = {"folder": "."}


def run_speed(workspace: Path, effort: Effort, say: Callable[[str], object]) -> tuple[Speed, Path | None]:
    """The figures, and the report if one was written. Whatever fails, the last good report stays."""
    notebook = find_notebook(workspace, "speed")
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
    page = _page(speed, executed)
    html, converting = timed(lambda: render(page))
    file_figures(page, folder)
    write_atomically(folder / REPORT_FILE, html)
    return Rendering(notebook=running, html=converting)


_ABOUT_TWO_CORES = 1.75


def measure(effort: Effort, folder: Path, say: Callable[[str], object]) -> Speed:
    """All but the rendering time. Commands are timed in `folder`; `say` is told each stage as it begins."""
    say("Generating the corpus")
    game = Aethermancer()
    corpus = speed_corpus(game, effort.combats)
    positions = [game.decode(each.state) for each in corpus.snapshots]
    # First, since a workspace can make it fail.
    say("Timing start-up")
    start_up = measure_start_up(game, positions[0], effort.starts, folder)
    say("Timing playouts and the beam, beside the yardstick")
    rates = measure_rates(game, positions, effort)
    say("Timing each engine")
    engines = {key: EngineSpec(key) for key in effort.engines}
    latency = measure_latency(game, engines, evenly(positions, effort.latency_snapshots))
    say("Timing one worker and two")
    sample = Corpus.of(corpus.id, evenly(corpus.snapshots, effort.worker_snapshots), provenance="synthetic")
    workers = measure_workers(sample, effort.worker_rounds)
    scaling = sharing = verdicts = compiling = None
    if effort.scales:
        say("Timing larger corpora")
        scaling = measure_scaling(evenly(corpus.snapshots, effort.scale_snapshots), effort.scales)
    if effort.verdict_combats:
        say("Timing whole slices")
        verdicts = measure_verdicts(game, *effort.verdict_combats)
    if not effort.quick:
        say("Timing a sweep, with shared searches and without")
        sharing = measure_sharing(corpus)
        say("Timing a compile from nothing")
        compiling = measure_compiling()
    return Speed(
        quick=effort.quick,
        machine=describe_machine(),
        corpus=makeup(corpus),
        rates=rates,
        latency={key: latency.get(key) for key in ENGINES},
        workers=workers,
        scaling=scaling,
        compiling=compiling,
        start_up=start_up,
        sharing=sharing,
        verdicts=verdicts,
        notes=tuple(notes(effort, rates, workers)),
    )


def notes(effort: Effort, rates: SpeedRates, workers: Workers) -> Iterator[str]:
    """What was left out, and what spoils a figure."""
    if rates.yardstick is None:
        yield (
            "OpenSpiel is not installed, so there is no yardstick, and no ratio to it. Use `make speed` in a "
            "checkout, or else run `pip install open_spiel`."
        )
    if workers.free_cores < _ABOUT_TWO_CORES:
        yield (
            f"Fewer than two cores were free ({workers.free_cores:.1f}), so two workers over one says "
            "little, and wall times are too long. Measure again on two idle cores."
        )
    if effort.quick:
        yield (
            f"A quick run takes fewer snapshots and rounds, and only {len(effort.engines)} cheap engines. It "
            "leaves out the larger corpora, sharing, whole slices, compiling and rendering."
        )


def _page(speed: Speed, notebook: NotebookNode) -> Page:
    return Page(
        "Speed",
        "What a second buys",
        "How much evidence can this machine afford?",
        caveats=speed.notes,
        notebooks=[notebook],
        opening=PARTS.lead(finding(speed)),
        links=Links("../index.html", notebooks=["speed.ipynb"]),
        game=DEFAULT_GAME,
        footer="To measure it all again: aetherjudge speed",
    )
