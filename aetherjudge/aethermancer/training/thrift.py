"""The goal `thrift` of the weight search: what a combat costs the run, at any strength of enemies."""

import random
from dataclasses import astuple

import numpy as np

from aetherjudge.aethermancer.combat.content import Content
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.corpora.parties import SEEN, Dealer, Strength, all_species, stage_of
from aetherjudge.aethermancer.game import Aethermancer

PRICES = {"ally_corruption": -20.0, "artifact_charge": 40.0, "capture": 60.0, "ally_alive": 1200.0}
"""In points; they are chosen, not searched. The score forgets the Corruption of the fallen, so a life must be
worth more than all that one monster can hold."""
START = {"threat": -2.5, "threat_lethal": -300.0, "ally_shield": 0.6}

# In Corruption. A death counts for less than its price, as a few would drown every other difference.
_CHARGE, _CAPTURE, _DEATH, _DEFEAT = 2, 4, 8, 10
_COST_A_GRADE = 20


def deal(content: Content, seed: str, index: int) -> Combat:
    """A combat between the `seen` strength and the `hard` one. Half are in the easiest eighth."""
    share = random.Random(f"{seed}/strength").random() ** 3
    ends = zip(astuple(SEEN), astuple(Strength()), strict=True)
    between = (
        np.rint(np.add(low, share * np.subtract(high, low))).astype(int).tolist() for low, high in ends
    )
    return Dealer(content, seed, all_species(content), Strength(*between)).combat(*stage_of(index))


def grade(game: Aethermancer, opening: Position, ending: Position) -> float:
    """0 for a victory that cost nothing, and less by what it cost."""
    before, after = game.facts(opening), game.facts(ending)
    corruption, deaths = (game.measures.lower[name](opening, ending) for name in ("corruption", "deaths"))
    cost = corruption + _DEATH * deaths + _DEFEAT * (game.outcome(ending) != "victory")
    cost += _CHARGE * (before["artifact_charges"] - after["artifact_charges"]) - _CAPTURE * after["captures"]
    return -cost / _COST_A_GRADE
