"""The time to a verdict: whole slices through the real runner, each in a new workspace and a new process.

Run as a module, it runs the slice of the workspace that it is in, and prints what it found.
"""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, generate
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.machine import run_module, timed
from aetherjudge.aethermancer.speed.results import SliceTime, Verdicts
from aetherjudge.core.corpus.model import Snapshot
from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.study.run import run_slice
from aetherjudge.study.tuning import tune_process

_SLICE = "timed"
_DESIGN_COMBATS = 10
_COMMON = {
    "title": "A timed slice",
    "question": "How long does a verdict take?",
    "corpora": {"design": "design", "independent": "independent"},
    "seeds": 1,
}
_SWEEP = {
    "baseline": "beam",
    "candidate": "beam-rerank-v1",
    "reference": "top_k=2",
    "cells": [{"name": f"top_k={k}", "parameters": {"top_k": k}} for k in (2, 3, 4)],
    "notebooks": ["bench", "sweep", "replay"],
}
# Cheap engines, far apart. The cost is beside the point, so its gate is wide open.
_CLEAR_WIN = {"baseline": "random", "candidate": "beam", "notebooks": []}
_ANY_COST = {"cost_gate": 1000, "cost_unit": "cpu"}


def measure_verdicts(game: Aethermancer, sweep: int, win: int) -> Verdicts:
    """Time a sweep that replays `sweep` combats, and a clear win on `win`, with planned looks and without."""
    recipe = CorpusRecipe(seed="speed-verdict", combats=_DESIGN_COMBATS + max(sweep, win), stages="early")
    openings = [each for each in generate(recipe, game) if each.tags["round"] == 1]
    design, replayed = openings[:_DESIGN_COMBATS], openings[_DESIGN_COMBATS:]

    def clear_win(looks: bool) -> SliceTime:
        return time_slice(_CLEAR_WIN | {"criteria": _ANY_COST | {"looks": looks}}, design, replayed[:win])

    return Verdicts(
        sweep=time_slice(_SWEEP, design, replayed[:sweep]),
        with_looks=clear_win(looks=True),
        without_looks=clear_win(looks=False),
    )


def time_slice(
    plan: Mapping[str, Any], design: Sequence[Snapshot], independent: Sequence[Snapshot]
) -> SliceTime:
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch)
        write_corpus(workspace / "corpora/design", design, provenance="synthetic")
        write_corpus(workspace / "corpora/independent", independent, provenance="synthetic", held_out=True)
        (workspace / "slices").mkdir()
        (workspace / f"slices/{_SLICE}.toml").write_text(tomlkit.dumps({**_COMMON, **plan}), encoding="utf-8")
        printed, timing = timed(lambda: run_module(__name__, folder=workspace))
    return SliceTime(wall_seconds=timing.wall_seconds, **json.loads(printed))


def _run() -> dict[str, Any]:
    tune_process()
    run = run_slice(Path(), _SLICE)
    record = run.record
    combats = record["corpora"]["independent"]["combats"]
    return {
        "baseline": record["baseline"],
        "candidate": record["candidate"],
        "cells": len(record["cells"]),
        "verdict": record["verdict"],
        "pairs": record["work"]["played"],
        "combats": combats,
        "combats_played": len(looks["combats"]) if (looks := record.get("looks")) else combats,
        "play_seconds": run.seconds["run"],
        "notebook_seconds": run.seconds["notebooks"],
    }


if __name__ == "__main__":
    print(json.dumps(_run()))
