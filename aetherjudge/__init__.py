"""Is this candidate engine really better than the one I have, and can I afford it?"""

import pkgutil
import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aetherjudge.audits.registry import audit_finding, run_audit
    from aetherjudge.bench.dispatch import open_executor
    from aetherjudge.bench.plan import BenchPlan
    from aetherjudge.bench.run import run_bench
    from aetherjudge.corpus.model import Snapshot
    from aetherjudge.corpus.storage import find_corpus, write_corpus
    from aetherjudge.engines.registry import EngineSpec
    from aetherjudge.errors import InputError
    from aetherjudge.fidelity.capture import write_capture
    from aetherjudge.fidelity.standin import standin_capture
    from aetherjudge.games.aethermancer.game import Aethermancer
    from aetherjudge.games.aethermancer.mod import parse_state, read_state
    from aetherjudge.games.conformance import check_game
    from aetherjudge.games.measures import Measures
    from aetherjudge.games.playout import play_out
    from aetherjudge.games.protocol import Decision, Game
    from aetherjudge.games.registry import GameSpec
    from aetherjudge.live.advice import advise
    from aetherjudge.live.moves import play
    from aetherjudge.live.recording import Recorder
    from aetherjudge.live.sources import open_source
    from aetherjudge.live.standin import Script, StandIn
    from aetherjudge.report.explore.analysis import last_rescue, save_position, top_plans, what_if
    from aetherjudge.study.explore.opening import explore, open_bench, open_combats
    from aetherjudge.study.explore.slices import open_slice
    from aetherjudge.study.judging import judge_engine
    from aetherjudge.study.results.comparison import compare

# docs/api.md lists these. A name, once released, stays.
__all__ = [
    "Aethermancer", "BenchPlan", "Decision", "EngineSpec", "Game", "GameSpec", "InputError", "Measures",
    "Recorder", "Script", "Snapshot", "StandIn", "advise", "audit_finding", "check_game", "compare",
    "explore", "find_corpus", "judge_engine", "last_rescue", "open_bench", "open_combats",
    "open_executor", "open_slice", "open_source", "parse_state", "play", "play_out", "read_state",
    "run_audit", "run_bench", "save_position", "standin_capture", "top_plans", "what_if", "write_capture",
    "write_corpus",
]  # fmt: skip

_HOMES = {
    "audits.registry": ("audit_finding", "run_audit"),
    "bench.dispatch": ("open_executor",),
    "bench.plan": ("BenchPlan",),
    "bench.run": ("run_bench",),
    "corpus.model": ("Snapshot",),
    "corpus.storage": ("find_corpus", "write_corpus"),
    "engines.registry": ("EngineSpec",),
    "errors": ("InputError",),
    "fidelity.capture": ("write_capture",),
    "fidelity.standin": ("standin_capture",),
    "games.aethermancer.game": ("Aethermancer",),
    "games.aethermancer.mod": ("parse_state", "read_state"),
    "games.conformance": ("check_game",),
    "games.measures": ("Measures",),
    "games.playout": ("play_out",),
    "games.protocol": ("Decision", "Game"),
    "games.registry": ("GameSpec",),
    "live.advice": ("advise",),
    "live.moves": ("play",),
    "live.recording": ("Recorder",),
    "live.sources": ("open_source",),
    "live.standin": ("Script", "StandIn"),
    "report.explore.analysis": ("last_rescue", "save_position", "top_plans", "what_if"),
    "study.explore.opening": ("explore", "open_bench", "open_combats"),
    "study.explore.slices": ("open_slice",),
    "study.judging": ("judge_engine",),
    "study.results.comparison": ("compare",),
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
        """A name loads when it is first used, so that importing the package stays quick."""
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
