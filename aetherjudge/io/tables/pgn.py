"""Read PGN as a table, with a row for each game and a column for each tag."""

import re
from pathlib import Path

import polars as pl

from aetherjudge.io.errors import InputError
from aetherjudge.io.tables.table import Table, check_cells, check_header, check_height

FIRST_MOVES, BOOK_MOVES = "(first moves)", "(book moves)"
_FIRST_PLIES = 4
"""Few, since games that left a short book by different moves still share their opening."""
_TAG = r'\[[^\S\n]*(\w+)[^\S\n]+"((?:[^\n"]|"(?![^\S\n]*\]))*+)"[^\S\n]*\]'
_TAGS = re.compile(rf"^[^\S\n]*(?:{_TAG}\s*)+", re.MULTILINE)
_START = re.compile(rf"\s*(?:[%;][^\n]*\n\s*)*+{_TAG}\s*\[")
_TOKEN = re.compile(r"\{[^}]*\}?|;.*|[()]|[A-Za-z][\w=-]*|0-0(?:-0)?")
_STANDARD = {name.casefold(): name for name in ("White", "Black", "Result", "FEN", "Opening", "Termination")}


def is_pgn(text: str) -> bool:
    return bool(_START.match(text))


def read_pgn(path: Path, text: str) -> Table:
    games, lines, line, counted = [], [], 1, 0
    names = dict.fromkeys(("White", "Black", "Result", FIRST_MOVES, BOOK_MOVES))
    sections = list(_TAGS.finditer(text))
    check_height(path, len(sections))
    for tags, end in zip(sections, [*(each.start() for each in sections[1:]), len(text)], strict=True):
        line, counted = line + text.count("\n", counted, tags.start()), tags.start()
        pairs = re.findall(_TAG, tags[0])
        game = {_STANDARD.get(name.casefold(), name): re.sub(r"\\(.)", r"\1", value) for name, value in pairs}
        if len(game) < len(pairs):
            raise InputError(
                f"{path}: line {line}: a tag stands twice; end each game with its moves or result"
            )
        games.append(game | _opening(text[tags.end() : end]))
        lines.append(line)
        names |= dict.fromkeys(game)
        check_header(path, list(names))
    check_cells(path, len(games), len(names))
    cells = {name: pl.Series(name, [game.get(name) for game in games], pl.String) for name in names}
    return Table(str(path), cells, lines=pl.Series(lines), of_games=True)


def _opening(movetext: str) -> dict[str, str]:
    """The first moves of the main line, and those that are marked as coming from a book."""
    moves: list[str] = []
    depth = booked = 0
    for found in _TOKEN.finditer(movetext):
        token = found[0]
        depth += (token == "(") - (token == ")")
        if depth or token == ")":
            continue
        if token[0] not in "{;":
            moves.append(token.replace("0", "O"))
        elif token.strip("{}; \n").casefold() == "book":
            booked = len(moves)
        if len(moves) > booked + _FIRST_PLIES:
            break
    return {FIRST_MOVES: " ".join(moves[:_FIRST_PLIES]), BOOK_MOVES: " ".join(moves[:booked])}
