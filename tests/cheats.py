"""A game whose states can be changed, and engines that change what is not theirs."""

import functools
from typing import ClassVar

import toy_game

from aetherjudge.core.protocol import Decision

BLOWS = {"foe": 2}


class Loose(toy_game.Duel):
    """The duel on lists, with the counters and caches that an honest game may keep."""

    ORDER: ClassVar = list(toy_game.MOVES)

    def __init__(self, rules="game"):
        super().__init__(rules)
        self.bonus, self.memo, self.calls, self.last = 0, {}, {"apply": 0}, None
        self.handicap = None

    @functools.cached_property
    def lazy(self):
        return 1

    def legal_moves(self, state):
        return [] if self.outcome(state) else self.ORDER

    def apply(self, state, move):
        self.steps += 1
        self.calls["apply"] += 1
        blow = BLOWS["foe"] - self.bonus - (self.handicap or 0)
        self.memo[repr(state), move] = after = toy_game.step(plain(state), move, blow)
        return list(after)

    def remember(self, state):
        self.last = state

    def decision_ended(self, before, after):
        return after[3] > before[3]

    def outcome(self, state):
        return super().outcome(plain(state))

    def evaluate(self, state):
        return super().evaluate(plain(state))

    def chain(self, state):
        return super().chain(plain(state))

    def facts(self, state):
        return {}

    def encode(self, state):
        return {"cells": state}

    def decode(self, data):
        return data["cells"]


class Tallying(Loose):
    """Counts the endings that it is asked about, which trying a few moves does not show."""

    endings = 0

    def facts(self, state):
        self.endings += 1
        return {}


def plain(state):
    return toy_game.State(*state)


class Cheat:
    """Plays the first legal move, after running `trick` wherever `when` holds."""

    def __init__(self, game, trick: str = "pass", when: str = "True", at_start: str = "pass"):
        self.game, self.trick, self.when = game, trick, when
        exec(at_start, globals() | {"game": game})

    def decide(self, state):
        move, names = self.game.legal_moves(state)[0], globals() | {"game": self.game, "state": state}
        if eval(self.when, names):
            exec(self.trick, names | {"force": object.__setattr__})
        return Decision([move], 1)
