"""Searches shared among the trials of one combat. Each trial is charged as if it had searched itself."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NamedTuple

from aetherjudge.bench.clock import Clock, charge, off_the_clock
from aetherjudge.core.engines.outside import is_repeatable
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyEngine, AnyGame

_SEARCHES = ("decide", "top_k")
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
        shared: Any = _Shared(engine, partial(self._search, name, game))
        return shared  # type: ignore[no-any-return]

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


class _Shared:
    """An engine whose `decide` and `top_k` go through `search`. Other attributes pass through."""

    def __init__(self, engine: AnyEngine, search: Callable[..., Any]) -> None:
        self._engine = engine
        vars(self).update(
            {name: partial(search, getattr(engine, name)) for name in _SEARCHES if hasattr(engine, name)}
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)
