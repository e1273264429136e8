"""Searches shared among the trials of one combat. Each trial is charged as if it had searched itself."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

from aetherjudge.bench.clock import Clock, charge, off_the_clock
from aetherjudge.core.engines.outside import is_repeatable
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyEngine, AnyGame

_QUICK_SECONDS = 0.0002
"""An engine whose searches take less is left alone, as keeping them would take longer than it saves."""
_SEARCHES_TO_TELL = 16
_MOST_KEPT = 50_000


class _Search(NamedTuple):
    answer: Any
    cpu_seconds: float
    wall_seconds: float
    game_steps: int


class SharedSearches:
    """The searches that `repeatable` engines have made in one worker, on the combat that it is playing.

    They are not kept for longer, so that a charged time is only seconds old and combats stay independent.
    """

    def __init__(self) -> None:
        self.reused = 0
        self._kept: dict[Hashable, _Search] = {}
        self._made: Counter[str] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def clear(self) -> None:
        self._kept.clear()

    def wrap(self, spec: EngineSpec, engine: AnyEngine, game: AnyGame) -> AnyEngine:
        """The engine with its searches shared, if they can be and are worth it."""
        if not is_repeatable(engine):
            return engine
        name = repr((spec.key, spec.packed and spec.packed.digest, spec.parameters))
        made = self._made[name]
        if made >= _SEARCHES_TO_TELL and self._seconds[name] < made * _QUICK_SECONDS:
            return engine
        # A shipped engine may have one `search` behind both its answers, which is then all that is shared.
        methods = ["search"] if hasattr(type(engine), "search") else ["decide", "top_k"]
        shared = copy.copy(engine)
        for method in (each for each in methods if hasattr(engine, each)):
            setattr(shared, method, partial(self._search, name, game, getattr(engine, method)))
        return shared

    def _search(self, name: str, game: AnyGame, method: Callable[..., Any], state: Any, *k: int) -> Any:
        with off_the_clock():
            key = name, _whole(game, state), k
            kept = self._kept.get(key)
            clock = None if kept else Clock()
        if kept:
            self.reused += 1
            charge(kept.cpu_seconds, kept.wall_seconds)
            if kept.game_steps:
                # A wrapper may count its own steps from the game's counter.
                game.steps += kept.game_steps
            return kept.answer
        assert clock
        steps = getattr(game, "steps", 0)
        with clock.decision():
            answer = method(state, *k)
        with off_the_clock():
            clock.stop()
            self._made[name] += 1
            self._seconds[name] += clock.latencies[0]
            if len(self._kept) < _MOST_KEPT:
                steps = getattr(game, "steps", 0) - steps
                self._kept[key] = _Search(answer, clock.latencies[0], clock.wall_seconds, steps)
        return answer


def _whole(game: AnyGame, state: Any) -> Hashable:
    """What tells a state from every other. A game's `key` need not: it may leave out what seems idle."""
    return state if game.key(state) is state else repr(game.encode(state))
