"""How long a user waits: for `--help`, for advice, and for the first compile.

Run as a module, it compiles into the cache that it is given and prints the times.
"""

import json
import tempfile
from pathlib import Path

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.mod.writer import write_state
from aetherjudge.aethermancer.speed.machine import run_module, timed
from aetherjudge.aethermancer.speed.results import StartUp, Timing
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.jit.kernels import cache_folder


def measure_start_up(game: Aethermancer, position: Position, starts: int, folder: Path) -> StartUp:
    """The commands run in `folder`, so the advisor is the one that its ledger names, if it has one."""
    state = write_state(position.view(), game.content, game.usable_actions(position))
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch) / "state.json"
        saved.write_text(json.dumps(state), encoding="utf-8")
        advice, advising = _middle_run(["advise", str(saved), "--json"], starts, folder)
    _, helping = _middle_run(["--help"], starts, folder)
    return StartUp(help=helping, advise=advising, advisor=json.loads(advice)["engine"])


def _middle_run(arguments: list[str], starts: int, folder: Path) -> tuple[str, Timing]:
    def run() -> tuple[str, Timing]:
        return timed(lambda: run_module("aetherjudge", *arguments, folder=folder))

    compiled = set(cache_folder().rglob("*"))
    first = run()
    # A run that had something to compile was not warm.
    runs = [first] if set(cache_folder().rglob("*")) == compiled else []
    runs += [run() for _ in range(starts - len(runs))]
    return sorted(runs, key=lambda each: each[1].wall_seconds)[starts // 2]


def measure_compiling() -> dict[str, Timing]:
    """In the order that a user meets them: a later part reuses some of the work of those before it."""
    with tempfile.TemporaryDirectory() as empty:
        printed = run_module(__name__, environment={"AETHERJUDGE_CACHE": empty})
    return {part: Timing(**timing) for part, timing in json.loads(printed).items()}


def _compile() -> dict[str, Timing]:
    def build(key: str) -> Timing:
        return timed(lambda: EngineSpec(key).build(Aethermancer()))[1]

    return {"simulator and beam": build("beam"), "MCTS tree": build("mcts-archive")}


if __name__ == "__main__":
    print(json.dumps({part: timing.model_dump() for part, timing in _compile().items()}))
