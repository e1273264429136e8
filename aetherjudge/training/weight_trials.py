"""Grading variants of the weights on a dealt combat, in this process or in several."""

import contextlib
import functools
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aetherjudge.bench.executor import WorkerError
from aetherjudge.combat.position import Position
from aetherjudge.corpus.generator import STAGES
from aetherjudge.corpus.parties import Dealer, Strength
from aetherjudge.engines.beam.engine import Beam
from aetherjudge.files import digest
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.playout import play_out

# Ctrl-C reaches the whole process group, and is the parent's to handle.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)


class Heat(NamedTuple):
    """One combat, played by each of some variants with the same luck."""

    seed: str
    number: int
    variants: Sequence[Mapping[str, float]]
    beam: Mapping[str, Any]
    rules: str
    content: Path | None


class Graded(NamedTuple):
    grade: float
    won: bool


PlayHeats = Callable[[Sequence[Heat]], list[list[Graded]]]

_game = functools.lru_cache(maxsize=1)(Aethermancer)


def grade(game: Aethermancer, opening: Position, ending: Position) -> float:
    """From 0.7 to 1.4 for a victory, by what is left of the party and how soon; else up to 0.5, by damage."""
    before, after = game.facts(opening), game.facts(ending)
    if game.outcome(ending) != "victory":
        return 0.5 * max(0, 1 - after["enemy_hp"] / max(1, before["enemy_hp"]))
    hp, alive = after["ally_hp"] / before["ally_hp"], game.chain(ending)[1] / game.chain(opening)[1]
    return 1 + 0.2 * min(1, hp) + 0.2 * min(1, alive) - 0.02 * min(15, after["round"])


def play_heat(heat: Heat) -> list[Graded]:
    game = _game(heat.rules, heat.content)
    # A generated corpus's combats have names that end in a dash and a number, so none is ever dealt here.
    name = f"{heat.seed}/{heat.number}/training"
    species = sorted({form.species or form.name for form in game.content.monsters.values()})
    stage = STAGES["runs"][heat.number % len(STAGES["runs"])]
    world = game.world("sampled", int(digest(name)[:15], 16))
    rested = Dealer(game.content, name, species, Strength()).combat(*stage)
    opening = world.begin(rested, game.rules, game.content)
    rng, results = np.random.default_rng(0), []
    for weights in heat.variants:
        played = play_out(game, world, Beam(game, rng, weights=dict(weights), **heat.beam), opening)
        results.append(Graded(grade(game, opening, played.final), played.outcome == "victory"))
    return results


@contextlib.contextmanager
def players(workers: int) -> Iterator[PlayHeats]:
    """A function that plays heats, and answers in their order. The number of workers changes no result.

    Workers are fresh interpreters, as the bench's are, and end when their input does.
    """
    if workers == 1:
        yield lambda heats: [play_heat(heat) for heat in heats]
        return
    with contextlib.ExitStack() as stack:
        command = [sys.executable, "-c", _PROGRAM, *sys.path]
        crew = []
        for _ in range(workers):
            crew.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(_dismiss, crew[-1])
        yield functools.partial(_share_out, crew)


def _dismiss(worker: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), worker:
        worker.kill()


def _share_out(crew: Sequence["subprocess.Popen[bytes]"], heats: Sequence[Heat]) -> list[list[Graded]]:
    results: list[list[Graded]] = [[] for _ in heats]
    try:
        for first, worker in enumerate(crew):
            assert worker.stdin
            pickle.dump(heats[first :: len(crew)], worker.stdin)
            worker.stdin.flush()
        for first, worker in enumerate(crew):
            assert worker.stdout
            results[first :: len(crew)] = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise WorkerError("a worker of the search died; run it again, with --workers 1 to see why") from error
    return results


def serve() -> None:
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump([play_heat(heat) for heat in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
            sys.stdout.buffer.flush()
