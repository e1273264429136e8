"""Chance, read from the rolls that the compiled simulator made for the same move."""

from collections import defaultdict, deque
from fractions import Fraction

PURPOSES = ("income", "aether", "crit", "evasion", "target", "status", "effect")


class DiceMismatch(Exception):
    pass


def combined(percents):
    """The chance that at least one of several separate rolls succeeds."""
    all_fail = Fraction(1)
    for percent in percents:
        all_fail *= 1 - Fraction(min(100, max(0, percent)), 100)
    return 1 - all_fail


class Dice:
    def __init__(self):
        self.rolls = defaultdict(deque)

    def load(self, rolls):
        self.rolls.clear()
        for faces, result, slot, purpose in rolls:
            self.rolls[slot, PURPOSES[purpose]].append((faces, result))

    def roll(self, faces, unit, purpose):
        waiting = self.rolls[unit.slot, purpose]
        if not waiting or waiting[0][0] != faces:
            raise DiceMismatch(f"{unit.name} rolls {faces} faces for {purpose}; on the tape: {list(waiting)}")
        return waiting.popleft()[1]

    def pick(self, options, unit, purpose):
        return options[self.roll(len(options), unit, purpose)] if len(options) > 1 else options[0]

    def succeeds(self, percents, unit, purpose):
        chance = combined(percents)
        return bool(chance) if chance in (0, 1) else self.roll(100, unit, purpose) < 100 * chance
