"""A game for two, from the five methods that say its rules."""

import functools
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from aetherjudge.core.engines.code import definition_digest
from aetherjudge.core.protocol import Outcome, WorldName
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import digest

_SCORES = {"victory": 1.0, "draw": 0.0, "defeat": -1.0}


@dataclass(frozen=True)
class Ending:
    """A finished game, as one player sees it. Any other state is seen by the player to move."""

    state: Any
    seat: int


class TwoPlayerGame(ABC):
    """Subclass it, and write `start`, `player`, `moves`, `play` and `winner`. It supplies the rest of `Game`.

    A state is immutable: a tuple, a `NamedTuple` or a frozen dataclass, of numbers, text and tuples. The
    players are 0 and 1, and there is no chance but in `start`.
    """

    chain_steps = ("outcome",)
    opening_moves = 2
    """The random moves that `corpus generate` makes, for an opening."""
    steps = 0

    @abstractmethod
    def start(self, seed: int) -> Any:
        """The first state. `seed` may choose among several."""

    @abstractmethod
    def player(self, state: Any) -> int:
        """Who is to move in `state`: 0 or 1."""

    @abstractmethod
    def moves(self, state: Any) -> Sequence[Any]:
        """The moves that can be made in `state`. With none, and no winner, the game is drawn."""

    @abstractmethod
    def play(self, state: Any, move: Any) -> Any:
        """The new state that `move` leads to from `state`."""

    @abstractmethod
    def winner(self, state: Any) -> int | None:
        """Who has won in `state`: 0 or 1, or None if nobody has."""

    def value(self, state: Any) -> float:
        """For the shipped searches: how good `state` is for the player to move, between -1 and 1."""
        return 0.0

    @property
    def running_score(self) -> bool:
        return type(self).value is not TwoPlayerGame.value

    def seat(self, state: Any) -> int:
        return state.seat if isinstance(state, Ending) else _mover(self, state)

    def legal_moves(self, state: Any) -> Sequence[Any]:
        return () if isinstance(state, Ending) or self.winner(state) is not None else list(self.moves(state))

    def apply(self, state: Any, move: Any) -> Any:
        self.steps += 1
        return _Answered(self, 0).apply(state, move)

    def world(self, name: WorldName, seed: int) -> "_Answered":
        return _Answered(self, seed if name == "sampled" else 0)

    def match_world(self, name: WorldName, seed: int) -> "_Alternating":
        return _Alternating(self)

    def decision_ended(self, before: Any, after: Any) -> bool:
        return after is not before

    def outcome(self, state: Any) -> Outcome | None:
        if not isinstance(state, Ending):
            return None
        if (winner := self.winner(state.state)) not in (0, 1, None):
            raise InputError(f"winner gave {winner!r}; return 0 or 1, or None for a draw or an open game")
        return "draw" if winner is None else "victory" if winner == state.seat else "defeat"

    def key(self, state: Hashable) -> Hashable:
        return state

    def evaluate(self, state: Any) -> float:
        return _SCORES[outcome] if (outcome := self.outcome(state)) else self.value(state)

    def chain(self, state: Any) -> tuple[float, ...]:
        return (self.evaluate(state),)

    def encode(self, state: Any) -> dict[str, Any]:
        return dict(to_jsonable_python(vars(state) if isinstance(state, Ending) else {"state": state}))

    def decode(self, data: Mapping[str, Any]) -> Any:
        read = _adapter(type(start := self.start(0))).validate_python
        if repr(again := read(_frozen(to_jsonable_python(start)))) != repr(start):
            raise InputError(
                f"the state {start!r:.80} would be read back as {again!r:.80}; make it of numbers, text and "
                "tuples, or a NamedTuple or frozen dataclass whose fields are annotated"
            )
        state = read(_frozen(data["state"]))
        return Ending(state, data["seat"]) if "seat" in data else state

    def encode_move(self, state: Any, move: Any) -> str:
        return str(move)

    def decode_move(self, state: Any, text: str) -> Any:
        moves = {self.encode_move(state, move): move for move in self.legal_moves(state)}
        if text not in moves:
            raise InputError(unknown("move", text, moves))
        return moves[text]

    def describe(self, state: Any) -> str:
        return str(state.state if isinstance(state, Ending) else state)

    def fingerprints(self) -> dict[str, str]:
        return {"rules": _rules_digest(type(self))}

    def world_notes(self) -> dict[str, str]:
        opponent = "The opponent wins at once if it can, and else moves at random"
        return {"exact": f"{opponent}, as forecast", "sampled": f"{opponent}, alike for both engines"}


@dataclass(frozen=True)
class _Alternating:
    """Makes one move, and leaves the answer to the other engine."""

    game: TwoPlayerGame

    def apply(self, state: Any, move: Any) -> Any:
        game = self.game
        seat, after = game.seat(state), game.play(state, move)
        return after if game.legal_moves(after) else Ending(after, seat)


@dataclass(frozen=True)
class _Answered:
    """Makes a move and the opponent's answer, which is a win at once if there is one, and else any move."""

    game: TwoPlayerGame
    seed: int

    def apply(self, state: Any, move: Any) -> Any:
        game, turns, seat = self.game, _Alternating(self.game), self.game.seat(state)
        state = turns.apply(state, move)
        while not isinstance(state, Ending) and game.seat(state) != seat:
            moves = list(game.moves(state))
            wins = (each for each in moves if game.winner(game.play(state, each)) == 1 - seat)
            luck = zlib.crc32(f"{self.seed}/{state!r}".encode())
            state = turns.apply(state, next(wins, moves[luck % len(moves)]))
        return Ending(state.state, seat) if isinstance(state, Ending) else state


def _mover(game: TwoPlayerGame, state: Any) -> int:
    if (player := game.player(state)) not in (0, 1):
        raise InputError(f"player gave {player!r}; number the players 0 and 1, in winner too")
    return player


_adapter: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def _frozen(data: Any) -> Any:
    """JSON data with its lists as tuples again."""
    if isinstance(data, dict):
        return {name: _frozen(each) for name, each in data.items()}
    return tuple(map(_frozen, data)) if isinstance(data, list) else data


@functools.cache
def _rules_digest(kind: type) -> str:
    """Of the user's classes and what they use, so that an engine may be edited in the same file."""
    return digest([definition_digest(each) for each in kind.__mro__ if each not in TwoPlayerGame.__mro__])
