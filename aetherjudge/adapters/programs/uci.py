"""A chess engine that speaks the Universal Chess Interface, in `spiel:chess`."""

import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt

from aetherjudge.adapters.programs.program import MOVE_SECONDS, START_SECONDS, Program
from aetherjudge.adapters.spiel.game import Spiel
from aetherjudge.bench.clock import off_the_clock
from aetherjudge.core.engines.command import Command
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError, unknown

# A line break would let a value pass for a command.
Value = bool | int | Annotated[str, Field(pattern=r"^[^\r\n]*$")]

_CHESS = ("chess()", "chess(chess960=False)")
_OPTION = re.compile(r"option\s+name\s+(.+?)\s+type\s+(\w+)(.*)")
_RANGE = re.compile(r"min\s+(-?\d+)\s+max\s+(-?\d+)")
_NODES = re.compile(r"\snodes\s+(\d+)")


class Uci(Program):
    """An engine that is a UCI program. It needs a budget: `nodes`, `depth`, `movetime`, or several.

    Args:
        game: `spiel:chess`.
        command: The program and its arguments.
        nodes: The nodes to search for a move.
        depth: The plies to search.
        movetime: The milliseconds to search.
        folder: Where it runs, and where its relative paths start.
        options: Its UCI options, such as Hash.
        files: Files that it reads and that no argument or option names, for its fingerprint.
        move_seconds: The wall time allowed for a move, beyond any `movetime`.
        start_seconds: The wall time allowed for `uciok`, and again for `readyok`.
    """

    compiled = True

    def __init__(
        self,
        game: Any,
        command: Command,
        nodes: PositiveInt | None = None,
        depth: PositiveInt | None = None,
        movetime: PositiveInt | None = None,
        folder: str = ".",
        options: dict[str, Value] = {},  # noqa: B006
        files: tuple[str, ...] = (),
        move_seconds: PositiveFloat = MOVE_SECONDS,
        start_seconds: PositiveFloat = START_SECONDS,
    ) -> None:
        if not (isinstance(game, Spiel) and str(game._rules) in _CHESS):
            raise InputError("engine uci: plays only spiel:chess; for another game, speak JSON lines")
        budget = {"nodes": nodes, "depth": depth, "movetime": movetime}
        if not any(budget.values()):
            raise InputError("engine uci: has no budget; set nodes, depth or movetime")
        from pyspiel import chess

        self._as_move = chess.action_to_move
        self._go = " ".join(["go", *(f"{name} {most}" for name, most in budget.items() if most)])
        self._seconds = move_seconds + (movetime or 0) / 1000
        self._counts_nodes = False
        with self._starting(command, folder, files, options.values()):
            said = self._until("uci", "uciok", start_seconds)
            offered = {found[1]: (found[2], found[3]) for found in map(_OPTION.match, said) if found}
            request = "\n".join([*_settings(options, offered), "ucinewgame", "isready"])
            self._until(request, "readyok", start_seconds)

    def decide(self, state: Any) -> Decision[Any]:
        with off_the_clock():
            raw, board = state.raw, state.raw.board()
            legal = {self._as_move(action, board).to_lan(): action for action in raw.legal_actions()}
            # The moves, and not the position alone, so that it sees repetitions.
            played = [move.to_lan() for move in raw.moves_history()]
            position = " ".join(["position", "startpos", *(["moves", *played] if played else [])])
        with self._thinking():
            *said, last = self._until(f"{position}\n{self._go}", "bestmove", self._seconds)
            searched = (_NODES.search(line.partition(" string ")[0]) for line in reversed(said))
            nodes = next((int(found[1]) for found in searched if found), None)
        # Some say nothing of a forced move.
        self._counts_nodes |= nodes is not None
        text = "".join(last.split()[1:2])
        return Decision((legal.get(text.lower(), text),), (nodes or 0) if self._counts_nodes else None)

    def close(self) -> None:
        self._process.tell("quit")
        super().close()

    def _until(self, request: str, word: str, seconds: float) -> list[str]:
        """The lines that answer `request`, up to the one that starts with `word`."""
        said = []
        for line in self._process.ask(request, seconds, word):
            said.append(line)
            if line.split()[0] == word:
                break
        return said


def _settings(options: Mapping[str, Value], offered: Mapping[str, tuple[str, str]]) -> Iterator[str]:
    """The `setoption` lines. A program would ignore a wrong name or value, and play on with its default."""
    names = {name.casefold(): name for name in offered}
    for given, value in options.items():
        if (name := names.get(given.casefold())) is None:
            raise InputError(f"options: {unknown('UCI option', given, offered)}")
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if wanted := _wanted(text, *offered[name]):
            raise InputError(f"options: {name} is {text}; give {wanted}")
        yield f"setoption name {name} value {text}"


def _wanted(text: str, kind: str, declared: str) -> str | None:
    """What an option takes, if `text` is not that."""
    if kind == "spin" and (limits := _RANGE.search(declared)):
        fits = re.fullmatch(r"-?\d+", text) and int(limits[1]) <= int(text) <= int(limits[2])
        return None if fits else f"a whole number from {limits[1]} to {limits[2]}"
    if kind == "check" and text not in ("true", "false"):
        return "true or false"
    choices = [each.strip() for each in itertools.islice(re.split(r"\svar\s", declared), 1, None)]
    if kind == "combo" and text.casefold() not in map(str.casefold, choices):
        return f"one of {', '.join(choices)}"
    return None
