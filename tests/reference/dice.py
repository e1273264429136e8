"""Chance: the fixed rotation of exact mode, or the rolls that the compiled simulator made."""

from collections import Counter, defaultdict, deque
from contextlib import contextmanager, nullcontext
from fractions import Fraction

PURPOSES = ("income", "aether", "crit", "evasion", "target", "status", "effect")
CERTAIN = 10_000


class DiceMismatch(AssertionError):
    pass


def odds(percents):
    """The chance, in parts of CERTAIN, that at least one of several separate rolls succeeds."""
    all_fail = CERTAIN
    for percent in percents:
        all_fail = all_fail * (100 - min(100, percent)) // 100
    return CERTAIN - all_fail


class Dice:
    def open_round(self, number):
        pass

    def following(self, tape):
        return nullcontext()

    def extent(self, percents, unit, purpose):
        """How far a crit or an evasion happens: wholly or not at all, unless chance is smoothed."""
        return int(self.succeeds(percents, unit, purpose))


class ExactDice(Dice):
    def __init__(self):
        self.open_round(0)

    def open_round(self, number):
        self.round, self.picks = number, Counter()

    def pick(self, options, unit, purpose):
        if len(options) == 1:
            return options[0]
        earlier = self.picks[unit, purpose]
        self.picks[unit, purpose] += 1
        return options[(self.round + unit.slot + earlier) % len(options)]

    def succeeds(self, percents, unit, purpose):
        chance = odds(percents)
        self.picks[unit, purpose] += 0 < chance < CERTAIN
        return 2 * chance > CERTAIN


class ExpectedDice(ExactDice):
    def extent(self, percents, unit, purpose):
        return Fraction(odds(percents), CERTAIN)


class TapedDice(Dice):
    """Reads a tape by unit and purpose, and objects to any roll that differs in kind or in number."""

    def __init__(self):
        self.rolls = defaultdict(deque)
        self.bets = []
        """Each roll against odds, as (the reference's chance, whether the product's came up)."""

    @contextmanager
    def following(self, tape):
        for faces, result, slot, purpose in tape[["faces", "result", "unit", "purpose"]].tolist():
            self.rolls[slot, PURPOSES[purpose]].append((faces, result))
        yield
        if left := {key: list(rolls) for key, rolls in self.rolls.items() if rolls}:
            raise DiceMismatch(f"the reference did not make these rolls: {left}")

    def roll(self, faces, unit, purpose):
        waiting = self.rolls[unit.slot, purpose]
        if not waiting or waiting[0][0] != faces:
            raise DiceMismatch(f"{unit.name} rolls {faces} faces for {purpose}; the tape has {list(waiting)}")
        return waiting.popleft()[1]

    def pick(self, options, unit, purpose):
        return options[self.roll(len(options), unit, purpose)] if len(options) > 1 else options[0]

    def succeeds(self, percents, unit, purpose):
        chance = odds(percents)
        if chance in (0, CERTAIN):
            return chance == CERTAIN
        success = self.roll(2, unit, purpose) == 1
        self.bets.append((chance / CERTAIN, success))
        return success
