"""Engines for the toy game that note each search, and pretend that it took a whole second."""

from pathlib import Path

import toy_game

from aetherjudge.bench.clock import charge
from aetherjudge.core.engines.spec import EngineSpec

SEARCHED = []
_BOOK = []


class Slow(toy_game.Greedy):
    repeatable = True
    seconds = 1.0

    def top_k(self, state, k):
        SEARCHED.append((self.padding, state, k))
        charge(self.seconds, self.seconds)
        return super().top_k(state, k)


class Heir(Slow):
    """Only inherits the claim to be repeatable."""


class Quick(Slow):
    repeatable = True
    seconds = -1.0


class Builder:
    def __init__(self, game):
        self.decide = EngineSpec("searchers:Slow").build(game).decide


class Reader(toy_game.Greedy):
    """Reads its book once in a process, and only when it first decides."""

    def __init__(self, game, book: str, padding: int = 0):
        super().__init__(game, None, padding)
        self.book = book

    def decide(self, state):
        if not _BOOK:
            _BOOK.append(Path(self.book).read_text())
        return super().decide(state)
