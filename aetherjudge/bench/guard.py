"""Catching an engine that changes the state, the game or the world that it was given.

It guards against honest bugs and casual cheating. It is no sandbox: the engine runs in the same process.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from aetherjudge.core.mutation import Seal
from aetherjudge.core.protocol import AnyGame

_HEAD_START = 10**9
"""Added to the step counter, so that setting it to zero always shows as a fall."""
_MOVES_PROBED = 3
_MOST_SHARED = 128


class ChangedError(Exception):
    """An engine changed something that is not its own."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the engine changed {what}; leave it as it is, and let game.apply make new states")


class Guard:
    """Watches one game object from before any engine has met it. `sample` is any state of that game."""

    def __init__(self, game: AnyGame, sample: Any) -> None:
        self.game = game
        self._fingerprints = dict(game.fingerprints())
        with contextlib.suppress(AttributeError):
            game.steps += _HEAD_START
        self._whole, self._surface = Seal(game, "game"), Seal(game, "game", deep=False)
        self._state = self._world = Seal(None, "nothing")
        self._shared: dict[int, tuple[object, Seal]] = {}
        self._sealed_world: object = None
        self.spoiled = False
        # Whatever the game changes in itself while it plays is its working memory.
        for move in list(game.legal_moves(sample))[:_MOVES_PROBED]:
            after = game.apply(sample, move)
            for ask in (game.legal_moves, game.outcome, game.evaluate, game.key, game.encode):
                ask(after)
        self._whole.excuse()
        self._surface.excuse()

    @contextlib.contextmanager
    def trial(self, start: Any) -> Iterator[None]:
        """Raises ChangedError in place of any other ending. The game is then `spoiled`: load another."""
        self._state = self._shared_by(start)
        # An engine may have reached it from an earlier trial, for which this one is not to blame.
        self._state.restore()
        try:
            yield
        finally:
            changed = self._whole.broken() or self._state.broken()
            if not changed and not self.spoiled and self.game.fingerprints() != self._fingerprints:
                changed = "the game's rules or content"
            if changed or self.spoiled:
                for seal in (self._world, self._state, self._surface, self._whole):
                    seal.restore()
            if changed and not self.spoiled:
                self.spoiled = True
                raise ChangedError(changed)

    @contextlib.contextmanager
    def turn(self, state: Any, world: object) -> Iterator[None]:
        """Around any time that an engine runs, within a `trial`."""
        marks, steps = self._marks(state), getattr(self.game, "steps", 0)
        if world is not self._sealed_world:
            self._sealed_world, self._world = world, Seal(world, "world", deep=False)
        # Only the world itself has run since the last turn.
        self._world.excuse()
        try:
            yield
        finally:
            changed = self._surface.broken() or self._world.broken() or self._state.broken()
            if changed := changed or self._moved(state, marks, steps):
                self.spoiled = True
                raise ChangedError(changed)

    def _shared_by(self, state: Any) -> Seal:
        """Over the part of a state that the game keeps in a cache, for other trials to use."""
        if not hasattr(self.game, "guard_shared"):
            return self._state
        name, part = self.game.guard_shared(state)
        if id(part) not in self._shared:
            if len(self._shared) >= _MOST_SHARED:
                self._shared.clear()
            self._shared[id(part)] = part, Seal(part, f"state.{name}")
        return self._shared[id(part)][1]

    def _moved(self, state: Any, marks: dict[str, object], steps: int) -> str | None:
        try:
            if getattr(self.game, "steps", 0) < steps:
                return "game.steps"
            return next((what for what, now in self._marks(state).items() if now != marks[what]), None)
        except Exception:
            return "the state or the game, which can no longer be read"

    def _marks(self, state: Any) -> dict[str, object]:
        if hasattr(self.game, "guard_marks"):
            return dict(self.game.guard_marks(state))
        # As text, because the encoding may share its lists with the state.
        return {"the state that it was given": repr(self.game.encode(state))}
