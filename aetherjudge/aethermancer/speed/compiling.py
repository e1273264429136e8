"""The time to compile from nothing. Run as a module, it compiles into the cache that it is given."""

import functools
import json
import tempfile

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.processes import run_module, timed
from aetherjudge.aethermancer.speed.results import Timing
from aetherjudge.core.engines.spec import EngineSpec

_SEARCHES = {"beam": "beam", "MCTS tree": "mcts-archive"}


def measure_compiling() -> dict[str, Timing]:
    """In the order that a user meets them: a later part reuses some of the work of those before it."""
    with tempfile.TemporaryDirectory() as empty:
        printed = run_module(__name__, environment={"AETHERJUDGE_CACHE": empty})
    return {part: Timing(**timing) for part, timing in json.loads(printed).items()}


def _compile() -> dict[str, Timing]:
    game, simulator = timed(Aethermancer)
    searches = {
        part: timed(functools.partial(EngineSpec(key).build, game))[1] for part, key in _SEARCHES.items()
    }
    return {"simulator": simulator, **searches}


if __name__ == "__main__":
    print(json.dumps({part: timing.model_dump() for part, timing in _compile().items()}))
