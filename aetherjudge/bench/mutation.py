"""Catching an engine that changes the state, the game or the world that it was given.

A change to the state's encoding, or to the game's fingerprints, methods or step counter, loses the trial. Any
other may be the game's own bookkeeping, so it only makes the trial suspect: the worker loads the game again,
and the trial stands if its moves reach the same ending there.

This guards against honest bugs and casual cheating. It is no sandbox: the engine runs in the same process.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from aetherjudge.bench.attributes import SavedAttributes
from aetherjudge.core.protocol import AnyGame

_HEAD_START = 10**9
"""Added to the step counter, so that setting it to zero always shows as a fall."""
_MOVES_PROBED = 3
_MOST_SHARED = 128


class MutationError(Exception):
    """An engine changed something that is not its own."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the engine changed {what}; leave it as it is, and let game.apply make new states")


class MutationCheck:
    """Watches one game object, trial after trial, until something in it is `changed`.

    Args:
        game: A game that was just loaded.
        sample: Makes any state of it, from which a few moves are tried.
    """

    def __init__(self, game: AnyGame, sample: Callable[[AnyGame], Any]) -> None:
        self.game = game
        self.changed: str | None = None
        """What was found changed. Once it is set, play no further trial in this game object."""
        self._fingerprints = dict(game.fingerprints())
        with contextlib.suppress(AttributeError):
            game.steps += _HEAD_START
        # The whole is compared after a trial, and the near part, which is quicker, after every decision.
        self._whole, self._near = SavedAttributes(game, "game"), SavedAttributes(game, "game", deep=False)
        self._world = self._shared = SavedAttributes(None, "nothing")
        self._shared_by_id: dict[int, tuple[object, SavedAttributes]] = {}
        state = sample(game)
        for move in list(game.legal_moves(state))[:_MOVES_PROBED]:
            after = game.apply(state, move)
            for ask in (game.legal_moves, game.outcome, game.evaluate, game.key, game.encode):
                ask(after)
        self.accept_bookkeeping()

    def accept_bookkeeping(self) -> None:
        """Stop watching what the game has changed in itself. Call it only before any engine has run."""
        self._whole.accept()
        self._near.accept()

    @contextlib.contextmanager
    def trial(self, start: Any, world: object) -> Iterator[None]:
        """Watch one trial, and afterwards undo whatever changed.

        Args:
            start: Its first state.
            world: Where it is played.

        Raises:
            MutationError: If the fingerprints moved, or if the game broke after a change.
        """
        # An exact world is often the game itself, or a part of it, whose bookkeeping is known already.
        self._world = SavedAttributes(None if world in self._near else world, "world", deep=False)
        self._shared = self._shared_part(start)
        # An engine may have reached it from an earlier trial, for which this one is not to blame.
        self._shared.restore()
        try:
            yield
            if self.game.fingerprints() != self._fingerprints:
                self._refuse(self.changed or self._whole.changed() or "the game's rules or content")
        except MutationError:
            raise
        except Exception as error:
            if changed := self.changed or self._whole.changed():
                self._refuse(f"{changed}, and the game then raised {error!r}")
            raise
        finally:
            self.changed = self.changed or self._whole.changed()
            if self.changed:
                for saved in (self._world, self._shared, self._near, self._whole):
                    saved.restore()

    @contextlib.contextmanager
    def turn(self, state: Any) -> Iterator[None]:
        """Watch an engine while it runs, within a `trial`.

        Args:
            state: The state that the engine is given.

        Raises:
            MutationError: If it changed that state, replaced a method, or set the step counter back.
        """
        encoded, steps = self._encoded(state), getattr(self.game, "steps", 0)
        if not self.changed:
            # Only the world itself has run since the last turn.
            self._world.accept()
        try:
            yield
        finally:
            self.changed = (
                self.changed or self._near.changed() or self._world.changed() or self._shared.changed()
            )
            # With a method replaced, the trial might never end, and so never be replayed.
            method = self.changed and (self._near.replaced_method() or self._world.replaced_method())
            if difference := method or self._difference(state, encoded, steps):
                self._refuse(difference)

    def _refuse(self, what: str) -> None:
        self.changed = what
        raise MutationError(what)

    def _shared_part(self, state: Any) -> SavedAttributes:
        """The part of a state that the game keeps in a cache, for other trials to use."""
        if not hasattr(self.game, "guard_shared"):
            return self._shared
        name, part = self.game.guard_shared(state)
        if id(part) not in self._shared_by_id:
            if len(self._shared_by_id) >= _MOST_SHARED:
                self._shared_by_id.clear()
            self._shared_by_id[id(part)] = part, SavedAttributes(part, f"state.{name}")
        return self._shared_by_id[id(part)][1]

    def _difference(self, state: Any, encoded: dict[str, object], steps: int) -> str | None:
        try:
            if getattr(self.game, "steps", 0) < steps:
                return "game.steps"
            return next((what for what, now in self._encoded(state).items() if now != encoded[what]), None)
        except Exception:
            return self.changed or "the state or the game, which can no longer be read"

    def _encoded(self, state: Any) -> dict[str, object]:
        if hasattr(self.game, "guard_marks"):
            return dict(self.game.guard_marks(state))
        # As text, because the encoding may share its lists with the state.
        return {"the state that it was given": repr(self.game.encode(state))}
