"""Is this candidate engine really better than the one I have, and can I afford it?"""

import importlib
import sys
from functools import partial
from typing import Any

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# By the module that draws them, the types that a notebook shows as HTML.
_DRAWN = {
    "study.explore.drawing": (
        "bench.results.Summary",
        "bench.collect.BenchResult",
        "core.protocol.Ranking",
        "judge.verdict.Judgement",
        "study.explore.pairs.Pairs",
    ),
    "aethermancer.explore.drawing": (
        "aethermancer.combat.position.Position",
        "aethermancer.combat.view.Combat",
        "aethermancer.explore.analysis.Options",
        "aethermancer.explore.analysis.Rescue",
        "aethermancer.explore.fights.Duel",
        "aethermancer.explore.fights.Fight",
        "aethermancer.live.advice.Advice",
        "aethermancer.live.advice.Plan",
        "aethermancer.mod.reader.SavedState",
        "core.playout.Playout",
    ),
}


def _draw(drawer: str, thing: object) -> Any:
    importlib.import_module(f"{__name__}.{drawer}")
    return importlib.import_module(f"{__name__}.study.explore.drawing").as_html(thing)


def _draw_in(shell: Any) -> None:
    """Types are given by name, so that nothing is imported until one of them is shown."""
    html = shell.display_formatter.formatters["text/html"]
    for drawer, types in _DRAWN.items():
        for each in types:
            html.for_type_by_name(*f"{__name__}.{each}".rsplit(".", 1), partial(_draw, drawer))


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    _draw_in(_shell)
