"""Checking that a game keeps the Game protocol, on seeded random play."""

import json
import math
import random
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from numbers import Real
from typing import Any, get_args

from aetherjudge.core.episodes import Episodes
from aetherjudge.core.games import GameProfile
from aetherjudge.core.protocol import Game, Outcome, WorldName
from aetherjudge.core.two_player import TwoPlayerGame
from aetherjudge.io.errors import InputError

REMEDIES = {
    "members": "give the game every member of the Game protocol",
    "fingerprints": "return a dict of text that depends on the rules alone",
    "start": "let start(seed) draw from its seed alone",
    "immutability": "use a frozen state, such as a NamedTuple of tuples, and return a new one for each move",
    "purity": "let apply depend on the state and the move alone, and keep real chance in the sampled world",
    "steps": "add 1 to steps in apply",
    "codec": "let encode give the whole state as JSON data, and decode rebuild it, lists as tuples again",
    "moves": "give each legal move a text of its own, which decode_move turns back into it",
    "keys": "return a hashable value that holds all of the state and nothing else",
    "outcome": "return 'victory', 'draw', 'timeout' or 'defeat' exactly when no move is legal, and else None",
    "decisions": "let decision_ended be false before any move, and true once the game is over",
    "evaluation": "let evaluate return a finite number",
    "chain": "return one finite number for each of chain_steps",
    "worlds": "draw a world's luck from its seed and the state alone, and keep no generator between calls",
    "match": "let match_world make one move, and seat name its next mover, 0 or 1",
    "termination": "end every game, with 'timeout' at a cap on its rounds if need be",
}
"""How to mend a breach of each requirement."""

_METHODS = [name for name, member in vars(Game).items() if callable(member) and not name.startswith("_")]
_MUTABLE = (list, dict, set, bytearray)
_LONGEST_CAUSE = 200


@dataclass(frozen=True)
class Breach:
    clause: str
    finding: str
    place: str

    def __str__(self) -> str:
        return f"{self.clause}: {self.finding}{self.place and f' ({self.place})'}; {REMEDIES[self.clause]}"


@dataclass(frozen=True)
class Conformance:
    games: int
    moves: int
    breaches: tuple[Breach, ...]
    """The first breach of each requirement."""

    @property
    def holds(self) -> bool:
        return not self.breaches


def check_game(
    game: Any, states: Sequence[Any] = (), *, games: int = 8, seed: int = 0, most_moves: int = 5000
) -> Conformance:
    """Play a game at random, in each world by turns, and check that it keeps the protocol.

    Args:
        game: The game to check, or its `GameProfile`.
        states: States to play from. By default, those of the game's `start(seed)`.
        games: How many to play; at least 2.
        seed: Chooses the moves and the luck.
        most_moves: A longer game counts as endless.
    """
    if games < len(get_args(WorldName)):
        raise InputError(f"games is {games}; give at least 2, so that both worlds are played")
    game = game.make() if isinstance(game, GameProfile) else game
    if isinstance(game, Episodes):
        raise InputError("this game runs its own episodes, so it has no rules to check; bench it")
    check, dice = _Check(game), random.Random(seed)
    if missing := [name for name in (*_METHODS, "chain_steps", "steps") if not hasattr(game, name)]:
        return Conformance(0, 0, (Breach("members", f"it lacks {', '.join(missing)}", ""),))
    if not states and not hasattr(game, "start"):
        raise InputError("there is no state to play from; give the game a start(seed), or name a corpus")
    stamps = check.fingerprints()
    for number in range(games):
        check.place = f"game {number + 1}"
        state = dice.choice(states) if states else check.start(seed + number)
        if state is not None:
            check.play(state, get_args(WorldName)[number % 2], dice, most_moves)
    check.place = "after play"
    with check.clause("fingerprints"):
        _require(game.fingerprints() == stamps, "they changed")
    return Conformance(games, check.moves, tuple(check.breaches.values()))


class _BrokenError(Exception):
    pass


def _require(holds: object, finding: str) -> None:
    if not holds:
        raise _BrokenError(finding)


class _Check:
    def __init__(self, game: Any) -> None:
        self._game = game
        self._behaviours: dict[Hashable, object] = {}
        self.breaches: dict[str, Breach] = {}
        self.place, self.moves = "", 0

    @contextmanager
    def clause(self, name: str) -> Iterator[None]:
        """Record any exception in the block as a breach of the named requirement, and carry on."""
        try:
            yield
        except Exception as error:
            # Its own message has the remedy. Ours would name methods that its author never wrote.
            if isinstance(error, InputError) and isinstance(self._game, TwoPlayerGame):
                raise
            cause = str(error) if isinstance(error, _BrokenError) else f"raised {error!r}"[:_LONGEST_CAUSE]
            self.breaches.setdefault(name, Breach(name, cause, self.place))

    def fingerprints(self) -> object:
        with self.clause("fingerprints"):
            stamps = self._game.fingerprints()
            texts = isinstance(stamps, dict) and all(isinstance(t, str) for t in (*stamps, *stamps.values()))
            _require(stamps and texts, "they are empty, or not text")
            return dict(stamps)
        return None

    def start(self, seed: int) -> Any:
        state = None
        with self.clause("start"):
            state = self._game.start(seed)
            _require(self._text(state) == self._text(self._game.start(seed)), "one seed gave two states")
        return state

    def play(self, state: Any, world_name: WorldName, dice: random.Random, most_moves: int) -> None:
        game, label, world_seed = self._game, self.place, dice.getrandbits(60)
        path: list[tuple[Any, Any, str]] = []
        with self.clause("worlds"):
            world = game.world(world_name, world_seed)
            for number in range(1, most_moves + 1):
                self.place = f"{label}, move {number}, {world_name} world"
                if not (moves := self._inspect(state)):
                    break
                move, before = dice.choice(moves), self._text(state)
                if not self._forecast(state, move):
                    return
                if hasattr(game, "match_world"):
                    self._hand_over(state, move, world_name, world_seed)
                after = world.apply(state, move)
                with self.clause("immutability"):
                    _require(self._text(state) == before, "the world changed the state that it was given")
                path.append((state, move, self._text(after)))
                state, self.moves = after, self.moves + 1
            else:
                with self.clause("termination"):
                    _require(False, f"it had not ended after {most_moves:,} moves")
            self.place = f"{label}, {world_name} world"
            if "immutability" not in self.breaches:
                # Backwards, in a new world and in the used one: neither may remember its earlier calls.
                for again in (game.world(world_name, world_seed), world):
                    same = all(self._text(again.apply(s, m)) == text for s, m, text in reversed(path))
                    _require(same, "one seed, state and move gave two results")

    def _inspect(self, state: Any) -> list[Any]:
        """Run the checks on one state. Return its legal moves, or none if the game has ended."""
        game, moves, outcome = self._game, [], None
        with self.clause("outcome"):
            moves, outcome = list(game.legal_moves(state)), game.outcome(state)
            _require(outcome in (None, *get_args(Outcome)), f"{outcome!r} is no outcome")
            _require(bool(moves) != bool(outcome), f"the outcome is {outcome}, with {len(moves)} legal moves")
        with self.clause("immutability"):
            _require(not (part := _mutable_part(state)), f"the state is, or holds, a mutable {part}")
        with self.clause("evaluation"):
            _require(_is_finite(value := game.evaluate(state)), f"it gave {value!r}")
        with self.clause("chain"):
            steps = game.chain_steps
            _require(steps and len(set(steps)) == len(steps), "chain_steps is empty, or repeats a name")
            if outcome:
                chain = game.chain(state)
                _require(len(chain) == len(steps), f"it has {len(chain)} figures for {len(steps)} steps")
                _require(all(map(_is_finite, chain)), f"it gave {chain!r}")
        with self.clause("decisions"):
            _require(outcome or not game.decision_ended(state, state), "one ended before any move")
        with self.clause("moves"):
            texts = [game.encode_move(state, move) for move in moves]
            _require(all(isinstance(text, str) for text in texts), "encode_move gave no text")
            _require([game.decode_move(state, text) for text in texts] == moves, "one came back as another")
        twin = state
        with self.clause("codec"):
            twin = self._copy(state)
            _require(self._text(twin) == self._text(state), "a state came back as another")
            _require(self._behaviour(twin) == self._behaviour(state), "a state lost something on the way")
            _require(not (part := _mutable_part(twin)) or _mutable_part(state), f"decode left a {part} in it")
            whole = not isinstance(state, tuple) or game.key(twin) == game.key(state) or twin == state
            _require(whole, "a state lost a field on the way")
        with self.clause("keys"):
            key, behaviour = game.key(state), self._behaviour(state)
            _require(self._behaviours.setdefault(key, behaviour) == behaviour, "two states share a key")
            _require("codec" in self.breaches or game.key(twin) == key, "a state and its copy differ in key")
        return [] if outcome else moves

    def _hand_over(self, state: Any, move: Any, world_name: WorldName, seed: int) -> None:
        """Check one move of a match, and the state that the other seat would then be given."""
        game = self._game
        with self.clause("match"):
            after, again = (game.match_world(world_name, seed).apply(state, move) for _ in range(2))
            _require(self._text(after) == self._text(again), "one seed, state and move gave two results")
            _require((seats := {game.seat(state), game.seat(after)}) <= {0, 1}, f"the seats are {seats}")
            self._inspect(after)

    def _forecast(self, state: Any, move: Any) -> bool:
        """Check one `apply`. Returns whether play can go on."""
        game, before, after = self._game, self._text(state), None
        with self.clause("purity"):
            steps = game.steps
            after = game.apply(state, move)
            with self.clause("steps"):
                _require(game.steps == steps + 1, f"one apply took it from {steps} to {game.steps}")
            with self.clause("immutability"):
                _require(self._text(state) == before, "apply changed the state that it was given")
            if self._text(state) != before:
                return False
            reached = self._text(after)
            # The forecast must not follow whichever world was made last.
            game.world("sampled", self.moves)
            _require(self._text(game.apply(state, move)) == reached, "one state and move gave two results")
            with self.clause("codec"):
                copied = self._text(game.apply(self._copy(state), move))
                _require(copied == reached or "purity" in self.breaches, "a copy plays on differently")
        with self.clause("decisions"):
            over = after is not None and game.outcome(after)
            _require(not over or game.decision_ended(state, after), "one goes on after the game's end")
        return after is not None

    def _text(self, state: Any) -> str:
        with self.clause("codec"):
            data = self._game.encode(state)
            _require(isinstance(data, dict), f"encode gave a {type(data).__name__}, not a dict")
            return json.dumps(data, sort_keys=True, allow_nan=False)
        return ""

    def _copy(self, state: Any) -> Any:
        return self._game.decode(json.loads(self._text(state)))

    def _behaviour(self, state: Any) -> object:
        game = self._game
        # A figure that is not finite is the evaluation's fault alone, and NaN equals nothing.
        value = game.evaluate(state)
        return list(game.legal_moves(state)), game.outcome(state), value if _is_finite(value) else None


def _is_finite(figure: object) -> bool:
    return isinstance(figure, Real) and math.isfinite(figure)


def _mutable_part(value: Any) -> str | None:
    """The type name of a plainly mutable part of `value`, or None. Other classes are checked by behaviour."""
    parts: Any = value if isinstance(value, tuple) else ()
    if is_dataclass(value):
        declared = value.__dataclass_params__  # type: ignore[union-attr]
        if not declared.frozen:
            return "dataclass"
        # A dataclass compared by identity is a table shared between states, so its fields are skipped.
        parts = [getattr(value, name) for name in value.__dataclass_fields__ if declared.eq]
    if isinstance(value, _MUTABLE):
        return type(value).__name__
    return next(filter(None, map(_mutable_part, parts)), None)
