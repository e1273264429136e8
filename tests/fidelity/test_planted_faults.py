"""Captures are played under the right rules; the simulator that checks them has one rule wrong."""

import pytest
from polled_frames import harness_frames

from aetherjudge.aethermancer.fidelity.capture import Capture
from aetherjudge.aethermancer.fidelity.crosscheck import crosscheck
from aetherjudge.aethermancer.fidelity.standin import standin_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following.follower import Follower
from aetherjudge.aethermancer.live.standin.script import Script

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


def recorded(game, combats):
    """A stand-in plays by the right rules with hidden perks, and is followed under those of `game`."""
    script = Script(seed="held-out-perks", combats=combats, perks=True)
    followed = map(Follower(game).see, harness_frames(Aethermancer(), script))
    return [each.step for each in followed if each and each.step]


def round_of(step):
    return step.combat, step.state.round


def named_first(steps, fault, lengths):
    """The mechanic blamed first, if any. More rounds are checked until it is the right one."""
    for length in lengths:
        kept = set(list(dict.fromkeys(map(round_of, steps)))[:length])
        capture = Capture.of("hidden", [each for each in steps if round_of(each) in kept])
        result = crosscheck(capture, Aethermancer(dict([fault])), budget=100)
        first = result.mechanics[0].mechanic if result.severity in ("P0", "P1") else None
        print(f"{FAULTS[fault]}, on {len(kept)} rounds: {first or 'missed'}")
        if first == FAULTS[fault]:
            break
    return first


@pytest.fixture(scope="module")
def hidden():
    return recorded(Aethermancer(), 157)


@pytest.mark.slow
@pytest.mark.soak
def test_with_hidden_perks_a_thousand_clean_rounds_raise_no_alarm(hidden):
    result = crosscheck(Capture.of("hidden", hidden), Aethermancer())
    rounds = len(set(map(round_of, hidden)))
    inferred = sum(each.moves is not None for each in hidden)
    print(f"{rounds} rounds; moves inferred for {inferred} of {len(hidden)} steps; {result.judged} judged")
    assert (result.verdict, result.drifts) == ("INCONCLUSIVE", ())
    assert rounds >= 1000
    assert inferred >= 0.85 * len(hidden)


@pytest.mark.slow
@pytest.mark.soak
def test_with_hidden_perks_every_planted_fault_is_found(hidden):
    named = {mechanic: named_first(hidden, fault, (100, 300, 1000)) for fault, mechanic in FAULTS.items()}
    assert all(named.values())
    assert sum(first != mechanic for mechanic, first in named.items()) <= 2


@pytest.mark.slow
@pytest.mark.soak
@pytest.mark.parametrize(
    "fault", [("dodge_every", 3), ("crit_percent", 75), ("poison_decay", 2)], ids=FAULTS.get
)
def test_with_hidden_perks_a_fault_that_misleads_the_follower_too_is_named(fault):
    steps = recorded(Aethermancer(dict([fault])), 50)
    assert named_first(steps, fault, (200, 400)) == FAULTS[fault]
