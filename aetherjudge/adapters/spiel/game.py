"""One of OpenSpiel's games, played from one seat."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel, Field, StrictInt, ValidationError

from aetherjudge.adapters.spiel.loading import load
from aetherjudge.adapters.spiel.opponents import Opponent, Perfect, careful, mcts_bot
from aetherjudge.core.games import GameProfile
from aetherjudge.core.measures import Measures
from aetherjudge.core.protocol import Outcome, WorldName
from aetherjudge.io.errors import InputError, invalid, unknown
from aetherjudge.io.files import digest

VERSION = 1
"""Raised whenever the adapter's play changes."""

_RANKS = {"victory": 1, "draw": 0, "timeout": 0, None: 0, "defeat": -1}
_GOLDEN, _WORD = 0x9E3779B97F4A7C15, 2**64
# An opening is a seventh of the longest game, in plies: 2 in tic_tac_toe, and 6 in connect_four.
_OPENING_PART, _SHORTEST_OPENING, _LONGEST_OPENING = 7, 2, 16
_TOO_LONG_TO_PLAY_OUT, _RANDOM_OPENING = 1000, 4
"""A corpus of a game that can last so many plies, such as chess, holds openings of so many random ones."""

Luck = Callable[[Any, int], float]
"""From OpenSpiel's state and the stamp of its history, a number in [0, 1)."""


@dataclass(frozen=True, slots=True)
class Position:
    """Our turn, or the end."""

    raw: Any = field(compare=False, repr=False)
    """OpenSpiel's state. Read it, or clone it: it must never be played on."""
    stamp: int
    """A hash of every action so far."""
    seat: int
    horizon: int | None = None
    """How many moves are left to us, if the episode is cut short."""


class _Stored(BaseModel, extra="forbid"):
    history: list[StrictInt]
    seat: StrictInt = Field(ge=0, le=1)
    horizon: StrictInt | None = Field(default=None, ge=0)


@dataclass(frozen=True)
class _World:
    opponent: Opponent | None
    """With none, the turn passes to the other seat."""
    luck: Luck

    def apply(self, state: Position, move: int) -> Position:
        # OpenSpiel lets some illegal actions through.
        if state.horizon == 0 or move not in state.raw.legal_actions():
            raise InputError(f"{move!r} is not a legal move; choose one of legal_moves(state)")
        raw = state.raw.child(move)
        stamp = self.advance(raw, _stamped(state.stamp, move), state.seat)
        seat = state.seat if raw.is_terminal() else raw.current_player()
        return Position(raw, stamp, seat, None if state.horizon is None else state.horizon - 1)

    def advance(self, raw: Any, stamp: int, seat: int) -> int:
        """Play chance and the opponent on `raw`, up to our move. Returns the new stamp."""
        while raw.current_player() != seat and not raw.is_terminal():
            if (answer := _chance if raw.is_chance_node() else self.opponent) is None:
                break
            action = answer(raw, self.luck(raw, stamp))
            raw.apply_action(action)
            stamp = _stamped(stamp, action)
        return stamp


class Spiel:
    """`name` is OpenSpiel's own, then any settings of the opponent: `connect_four/simulations=50`.

    The forecast reads its luck off the history, and so knows nothing of any world's seed.
    """

    def __init__(self, name: str, **options: object) -> None:
        if options:
            raise InputError(
                f"game spiel:{name}: has no {min(options)}; give its parameters in the name, "
                "as in spiel:connect_four(rows=5)/simulations=50"
            )
        self._rules, self._opposition = load(name)
        kind = self._rules.get_type()
        self._alone = self._rules.num_players() == 1
        self.chain_steps: tuple[str, ...] = (
            ("outcome", "score", "length") if self._alone else ("outcome", "length")
        )
        self.running_score = kind.reward_model.name == "REWARDS"
        self.steps = 0
        self._winning_tile = self._rules.get_parameters()["max_tile"] if kind.short_name == "2048" else None
        # In 2048 the better player lasts longer.
        self.measures = Measures(cost_basis="per_decision" if self._winning_tile else "total")
        forecast: Opponent = careful
        self._opponent = mcts_bot(self._rules, self._opposition.simulations)
        if self._opposition.opponent == "perfect":
            forecast = self._opponent = Perfect(self._rules)
        self._forecast = _World(forecast, lambda _, stamp: _fraction(stamp))
        if not self._alone:
            self.match_world = lambda name, seed: replace(self.world(name, seed), opponent=None)
            if self._rules.max_game_length() > _TOO_LONG_TO_PLAY_OUT:
                self.opening_moves = _RANDOM_OPENING

    def start(self, seed: int) -> Position:
        """An opening. In a game for two, an even seed moves first."""
        raw, seat = self._rules.new_initial_state(), seed % self._rules.num_players()
        return Position(raw, self.world("sampled", seed).advance(raw, 0, seat), seat)

    def first_state(self, seed: int) -> Position:
        """A start at which no bot has moved."""
        # In chess the first to move is player 1.
        first = max(self._rules.new_initial_state().current_player(), 0)
        return self.start(seed * self._rules.num_players() + first)

    def seat(self, state: Position) -> int:
        return state.seat

    def with_horizon(self, state: Position, moves: int) -> Position:
        return replace(state, horizon=moves)

    def legal_moves(self, state: Position) -> list[int]:
        return [] if state.horizon == 0 else list(state.raw.legal_actions())

    def apply(self, state: Position, move: int) -> Position:
        self.steps += 1
        return self._forecast.apply(state, move)

    def decision_ended(self, before: Position, after: Position) -> bool:
        """Every move is a decision, as chance may follow it."""
        return before.stamp != after.stamp

    def outcome(self, state: Position) -> Outcome | None:
        """Alone, a victory is lasting to the horizon or reaching the goal."""
        if not state.raw.is_terminal():
            return None if state.horizon != 0 else "victory" if self._alone else "timeout"
        score = self.evaluate(state)
        if not self._alone:
            return "victory" if score > 0 else "defeat" if score < 0 else "draw"
        if self._winning_tile:
            return "victory" if str(self._winning_tile) in str(state.raw).split() else "defeat"
        return "victory" if score >= self._rules.max_utility() else "defeat"

    def key(self, state: Position) -> Position:
        return state

    def evaluate(self, state: Position) -> float:
        return float(state.raw.player_return(state.seat))

    def chain(self, state: Position) -> tuple[float, ...]:
        rank = _RANKS[self.outcome(state)]
        length = -rank * state.raw.move_number()
        return (rank, self.evaluate(state), length) if self._alone else (rank, length)

    def encode(self, state: Position) -> dict[str, Any]:
        return {"history": state.raw.history(), "seat": state.seat, "horizon": state.horizon}

    def decode(self, data: Mapping[str, Any]) -> Position:
        try:
            stored = _Stored.model_validate(data)
        except ValidationError as error:
            raise invalid("state", error) from error
        raw, stamp = self._rules.new_initial_state(), 0
        for number, action in enumerate(stored.history, 1):
            if action not in raw.legal_actions():
                raise InputError(f"action {number} of its history, {action}, is illegal in {self._rules}")
            raw.apply_action(action)
            stamp = _stamped(stamp, action)
        if stored.seat >= self._rules.num_players() or not (
            raw.is_terminal() or raw.current_player() == stored.seat
        ):
            raise InputError(f"its history does not end at a move of seat {stored.seat}")
        return Position(raw, stamp, stored.seat, stored.horizon)

    def encode_move(self, state: Position, move: int) -> str:
        return self._move_texts(state)[move]

    def decode_move(self, state: Position, text: str) -> int:
        moves = {name: move for move, name in self._move_texts(state).items()}
        if text not in moves:
            raise InputError(unknown("move", text, moves))
        return moves[text]

    def world(self, name: WorldName, seed: int) -> _World:
        """`exact` is the forecast. `sampled` has real chance and the real opponent."""
        if name not in ("exact", "sampled"):
            raise InputError(unknown("world", name, ("exact", "sampled")))

        def luck(raw: Any, _stamp: int) -> float:
            # Chance goes by the ply and the opponent by the position, so that both engines meet the same.
            place = raw.move_number() if raw.is_chance_node() else raw
            return _fraction(int.from_bytes(hashlib.sha256(f"{seed}/{place}".encode()).digest()[:8]))

        return _World(self._opponent, luck) if name == "sampled" else self._forecast

    def fingerprints(self) -> dict[str, str]:
        rules = [
            VERSION,
            self._rules.get_type().short_name,
            repr(sorted(self._rules.get_parameters().items())),
        ]
        opponent = {} if self._alone else {"opponent": digest(self._opposition.model_dump())}
        return {"rules": digest(rules), **opponent}

    def state_identity(self, state: Position) -> str:
        """The same for one position, by whatever moves it was reached."""
        return digest([str(state.raw), state.seat])

    def combat_identity(self, state: Position) -> str:
        """The position after the opening: games that share it are one unit of evidence."""
        plies = min(max(self._rules.max_game_length() // _OPENING_PART, _SHORTEST_OPENING), _LONGEST_OPENING)
        raw = self._rules.new_initial_state()
        for action in state.raw.history()[:plies]:
            raw.apply_action(action)
        return digest(str(raw))

    def describe(self, state: Position) -> str:
        board = str(state.raw).rstrip()
        return f"{board}\nScore: {self.evaluate(state):g}" if self._alone else board

    def world_notes(self) -> dict[str, str]:
        if self._alone:
            return {"exact": "Chance goes as forecast", "sampled": "Real chance, alike for both engines"}
        bot = f"OpenSpiel's MCTSBot with {self._opposition.simulations} simulations a move"
        opponent = "perfect" if self._opposition.opponent == "perfect" else bot
        return {
            "exact": "The opponent does as forecast",
            "sampled": f"The opponent is {opponent}, seeded alike for both engines",
        }

    def _move_texts(self, state: Position) -> dict[int, str]:
        texts = {move: str(state.raw.action_to_string(move)) for move in self.legal_moves(state)}
        if len(set(texts.values())) < len(texts):
            return {move: f"{text} #{move}" for move, text in texts.items()}
        return texts


def _chance(raw: Any, draw: float) -> int:
    outcomes: list[tuple[int, float]] = raw.chance_outcomes()
    for action, probability in outcomes:
        if (draw := draw - probability) < 0:
            return action
    return outcomes[-1][0]


def _stamped(stamp: int, action: int) -> int:
    return ((stamp ^ stamp >> 29) + action + 1) * _GOLDEN % _WORD


def _fraction(word: int) -> float:
    return (word >> 11) / 2**53


PROFILE = GameProfile(Spiel, libraries=("open_spiel",))
