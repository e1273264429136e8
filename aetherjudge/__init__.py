"""Is this candidate engine really better than the one I have, and can I afford it?"""

import pkgutil
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aetherjudge.engines.registry import EngineSpec
    from aetherjudge.games.protocol import Decision
    from aetherjudge.report.explore.analysis import last_rescue, save_position, top_plans, what_if
    from aetherjudge.study.explore.opening import explore, open_bench, open_combats
    from aetherjudge.study.explore.slices import open_slice
    from aetherjudge.study.judging import judge_engine
    from aetherjudge.study.results.comparison import compare

__all__ = [
    "Decision", "EngineSpec", "compare", "explore", "judge_engine", "last_rescue", "open_bench",
    "open_combats", "open_slice", "save_position", "top_plans", "what_if",
]  # fmt: skip

_HOMES = {
    "engines.registry": ("EngineSpec",),
    "games.protocol": ("Decision",),
    "study.judging": ("judge_engine",),
    "study.results.comparison": ("compare",),
    "study.explore.opening": ("explore", "open_bench", "open_combats"),
    "study.explore.slices": ("open_slice",),
    "report.explore.analysis": ("last_rescue", "save_position", "top_plans", "what_if"),
}
_DRAWN = {
    "combat.position": ("Position",),
    "combat.view": ("Combat",),
    "games.aethermancer.mod.reader": ("SavedState",),
    "games.playout": ("Playout",),
    "games.protocol": ("Ranking",),
    "bench.results": ("Summary",),
    "bench.run": ("BenchResult",),
    "judge.verdict": ("Judgement",),
    "live.advice": ("Advice", "Plan"),
    "report.paired.results": ("Results",),
    "report.explore.analysis": ("Options", "Rescue"),
    "report.explore.fights": ("Duel", "Fight"),
    "report.explore.pairs": ("Pairs",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The shortcuts load when they are first used, so that importing the package stays quick."""
        for module, names in _HOMES.items():
            if name in names:
                return pkgutil.resolve_name(f"{__name__}.{module}:{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def _draw_in(shell: Any) -> None:
    """Types are given by name, so that nothing is imported until one of them is shown."""

    def draw(thing: object) -> Any:
        return pkgutil.resolve_name(f"{__name__}.report.explore.formatters:as_html")(thing)

    for module, names in _DRAWN.items():
        for name in names:
            shell.display_formatter.formatters["text/html"].for_type_by_name(
                f"{__name__}.{module}", name, draw
            )


if _shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
    _draw_in(_shell)
