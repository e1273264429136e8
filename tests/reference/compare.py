"""Plays one combat on both simulators, and objects at the first difference."""

import random
from dataclasses import dataclass
from functools import cache

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.narration import narrate
from aetherjudge.aethermancer.combat.rules import Ruleset
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import Combat

from . import actions, rounds, views
from .dice import DiceMismatch, ExactDice, ExpectedDice, TapedDice

content = cache(load_content)
MOOT_AT_THE_END = {"turns_left", "has_attacked", "intents", "initiative", "to move"}
"""A combat can end in the middle of an action, where these have no agreed value."""


class Disagreement(AssertionError):
    pass


@dataclass(frozen=True)
class Case:
    combat: Combat
    rules: Ruleset
    mode: str
    policy: str
    seed: int
    reference_rules: Ruleset | None = None
    """Set only to show that the comparison can fail."""


class Pair:
    """The same combat on both simulators. Each keeps its own state from the opening on."""

    def __init__(self, case):
        self.case = case
        self.simulator = Simulator(case.mode, case.policy, case.seed)
        self.simulator.follow([])
        dice = {"exact": ExactDice, "expected": ExpectedDice, "sampled": TapedDice}[case.mode]()
        self.fight = views.fight_of(case.combat, case.reference_rules or case.rules, case.policy, dice)
        self.played = []
        self.position = self.simulator.begin(case.combat, case.rules, content())
        self.follow(rounds.begin)

    def play(self, move):
        self.played.append((self.position, move))
        self.view_before = self.view
        self.position = self.simulator.apply(self.position, move)
        self.follow(rounds.play, move)

    def follow(self, advance, *move):
        """Has the reference do what the product just did."""
        fight = self.fight
        try:
            with fight.dice.following(self.simulator.rolls):
                advance(fight, *move)
        except DiceMismatch as mismatch:
            raise Disagreement(self.story([str(mismatch)])) from None
        self.view, self.moves = self.position.view(), self.simulator.legal_moves(self.position)
        theirs = views.facts_of_view(self.view)
        theirs |= {"outcome": self.position.header.outcome, "moves": sorted(map(tuple, self.moves))}
        ours = views.facts_of_fight(fight) | {"outcome": fight.outcome, "moves": actions.legal_moves(fight)}
        moot = MOOT_AT_THE_END if fight.outcome else set()
        differing = [fact for fact in ours if ours[fact] != theirs[fact] and not moot & {fact, fact[-1]}]
        if differing:
            raise Disagreement(
                self.story(f"{f}: product {theirs[f]}, reference {ours[f]}" for f in differing)
            )

    def story(self, differences):
        lines = [*differences, f"after {len(self.played)} moves of {self.case.mode} seed {self.case.seed}"]
        for position, move in self.played[-1:]:
            lines += narrate(self.simulator.trace(position, move)[1], position.linked)
        return "\n".join(lines)


def pairs(case):
    """Plays random legal moves to the end, giving the pair at the opening and after each move."""
    rng = random.Random(case.seed)
    pair = Pair(case)
    yield pair
    while pair.moves:
        # Favour learnt actions, which the always-legal basic ones would crowd out.
        weights = [1 if move.skill == 0 else 4 for move in pair.moves]
        pair.play(rng.choices(pair.moves, weights)[0])
        yield pair


def play_out(case):
    *_, pair = pairs(case)
    return pair
