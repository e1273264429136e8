"""A program for any game. Each line of JSON that it reads, it answers with one."""

import json
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, JsonValue, NonNegativeInt, PositiveFloat, StrictInt, ValidationError
from pydantic_core import to_jsonable_python

from aetherjudge.adapters.programs.program import MOVE_SECONDS, START_SECONDS, Program
from aetherjudge.bench.clock import off_the_clock
from aetherjudge.core.engines.command import Command
from aetherjudge.core.episodes import Episodes
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError

PROTOCOL = 1
_QUOTED = 60


class _Ready(BaseModel):
    compiled: bool = False


class _Cost(BaseModel):
    steps: NonNegativeInt | None = None
    counts: dict[str, float] = {}


class _Move(_Cost):
    move: str | StrictInt


class _Action(_Cost):
    action: JsonValue


AnswerT = TypeVar("AnswerT", bound=BaseModel)


class JsonLines(Program):
    """An engine that is a program, and speaks JSON lines.

    Args:
        game: The game to play.
        rng: Gives the seed that the program is sent.
        command: The program and its arguments.
        folder: Where it runs, and where its relative paths start.
        options: Its own settings, which it is sent at the start.
        files: Files that it reads and that no argument or option names, for its fingerprint.
        move_seconds: The wall time allowed for a move.
        start_seconds: The wall time allowed for its first answer.
    """

    def __init__(
        self,
        game: Any,
        rng: np.random.Generator,
        command: Command,
        folder: str = ".",
        options: dict[str, JsonValue] = {},  # noqa: B006
        files: tuple[str, ...] = (),
        move_seconds: PositiveFloat = MOVE_SECONDS,
        start_seconds: PositiveFloat = START_SECONDS,
    ) -> None:
        self._game, self._seconds = game, move_seconds
        start = _line(type="start", protocol=PROTOCOL, seed=int(rng.integers(2**31)), options=options)
        with self._starting(command, folder, files, options.values()):
            line = next(self._process.ask(start, start_seconds, 'flushed line in answer to "start"'))
            try:
                self.compiled = self._read(line, _Ready).compiled
            except ValueError as error:
                raise InputError(f'{error}. If it speaks UCI, set engine = "uci"') from error

    def decide(self, state: Any) -> Decision[Any]:
        game = self._game
        if isinstance(game, Episodes):
            with off_the_clock():
                request = _line(type="decide", observation=state)
            acted = self._ask(request, _Action)
            return Decision((acted.action,), acted.steps, acted.counts)
        with off_the_clock():
            moves = {game.encode_move(state, move): move for move in game.legal_moves(state)}
            text = {"text": game.describe(state)} if hasattr(game, "describe") else {}
            request = _line(type="decide", state=game.encode(state), moves=list(moves), **text)
        moved = self._ask(request, _Move)
        # One that is not on the list stays text, and the bench finds it illegal.
        return Decision((moves.get(str(moved.move), str(moved.move)),), moved.steps, moved.counts)

    def _ask(self, request: str, form: type[AnswerT]) -> AnswerT:
        with self._thinking():
            return self._read(next(self._process.ask(request, self._seconds, "move")), form)

    def _read(self, line: str, form: type[AnswerT]) -> AnswerT:
        try:
            return form.model_validate_json(line)
        except ValidationError as error:
            fault = error.errors()[0]
            cause = (
                f"{fault['loc'][0]}: {fault['msg']}"
                if fault["loc"]
                else "it is no JSON object; print all else to standard error"
            )
            raise ValueError(f"{self._name} answered {line[:_QUOTED]!r}: {cause}") from error


def _line(**message: object) -> str:
    # JSON has no infinity, and many parsers refuse Python's spelling of it.
    return json.dumps(to_jsonable_python(message, fallback=_listed, inf_nan_mode="null"))


def _listed(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"a {type(value).__name__} cannot be sent as JSON; give plain data or arrays")
    return value.tolist()
