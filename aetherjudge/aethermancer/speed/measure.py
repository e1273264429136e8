"""The whole benchmark, one measurement after another."""

from collections.abc import Callable, Iterator
from pathlib import Path

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.compiling import measure_compiling
from aetherjudge.aethermancer.speed.effort import Effort
from aetherjudge.aethermancer.speed.latency import measure_latency
from aetherjudge.aethermancer.speed.machine import describe_machine
from aetherjudge.aethermancer.speed.rates import measure_rates
from aetherjudge.aethermancer.speed.results import Rates, Speed, Workers
from aetherjudge.aethermancer.speed.scaling import measure_scaling
from aetherjudge.aethermancer.speed.start_up import measure_start_up
from aetherjudge.aethermancer.speed.workers import measure_workers
from aetherjudge.aethermancer.speed.workload import evenly, makeup, speed_corpus
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec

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
    scaling = compiling = None
    if effort.scales:
        say("Timing larger corpora")
        scaling = measure_scaling(evenly(corpus.snapshots, effort.scale_snapshots), effort.scales)
    if not effort.quick:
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
        notes=tuple(notes(effort, rates, workers)),
    )


def notes(effort: Effort, rates: Rates, workers: Workers) -> Iterator[str]:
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
            "leaves out the larger corpora, compiling and rendering."
        )
