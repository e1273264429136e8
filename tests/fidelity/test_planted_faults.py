"""Captures are played under the right rules; the simulator that checks them has one rule wrong."""

import pytest

from aetherjudge.aethermancer.fidelity.capture import Capture
from aetherjudge.aethermancer.fidelity.crosscheck import crosscheck
from aetherjudge.aethermancer.fidelity.standin import standin_capture
from aetherjudge.aethermancer.game import Aethermancer

FAULTS = {
    ("shield_absorbs_burn", False): "burn against shield",
    ("shielded_damage_corrupts", True): "corruption",
    ("shields_expire", False): "shield expiry",
    ("crit_percent", 75): "crit",
    ("stagger_percent", 25): "stagger",
    ("weakness_reduction", 2): "weakness",
    ("regeneration_heal", 4): "regeneration",
    ("sidekick_damage", 5): "sidekick",
    ("poison_decay", 2): "poison",
    ("burn_decay", 1): "burn",
    ("bleed_damage", 3): "bleed",
    ("terror_kept_percent", 0): "terror",
    ("dodge_every", 3): "dodge",
    ("power_damage", 2): "power",
    ("reset_round", 4): "reset",
    ("minion_essence_cost", 2): "minions",
    ("aging_rate", 2): "age",
}


@pytest.fixture(scope="module")
def capture():
    return standin_capture(Aethermancer(), "planted", 1000)


@pytest.mark.slow
@pytest.mark.soak
def test_a_thousand_clean_rounds_raise_no_alarm(capture):
    result = crosscheck(capture, Aethermancer())
    print(f"judged {result.judged} of {result.frames}")
    assert (result.verdict, result.drifts, result.tier_1_accuracy) == ("EXONERATE", (), 1)
    assert result.judged >= 980


@pytest.mark.slow
@pytest.mark.soak
def test_every_planted_fault_is_found_and_most_are_named_first(capture):
    some = Capture.of("planted", capture.frames[::5])
    named = {}
    for (switch, value), mechanic in FAULTS.items():
        result = crosscheck(some, Aethermancer({switch: value}), budget=100)
        assert result.severity in ("P0", "P1"), switch
        named[mechanic] = result.mechanics[0].mechanic
    missed = {mechanic: first for mechanic, first in named.items() if first != mechanic}
    print(f"named first: {len(FAULTS) - len(missed)} of {len(FAULTS)}; missed: {missed}")
    assert len(missed) <= 2
