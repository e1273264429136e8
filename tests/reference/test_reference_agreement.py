"""The compiled simulator and the reference play the same combats, and must agree after every move."""

from collections import Counter
from dataclasses import replace
from math import sqrt

import pytest

from aetherjudge.aethermancer.combat.rules import PRESETS, Ruleset, load_rules

from . import census, compare, deal, invariants, steering


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("policy", ["scripted", "predicted"])
@pytest.mark.parametrize("mode", ["exact", "expected", "sampled"])
def test_random_combats_agree_and_keep_the_invariants(preset, policy, mode):
    for seed in deal.seeds(f"{preset} {policy} {mode}", 4):
        for pair in compare.pairs(replace(deal.case(seed, PRESETS[preset]), mode=mode, policy=policy)):
            invariants.check(pair)
            invariants.check_untouched(pair)
            if len(pair.played) % 4 == 0 or not pair.moves:
                invariants.check_resuming(pair)
        assert pair.position.header.outcome


def test_no_aether_is_made_for_an_ally_who_died_while_its_trigger_waited():
    pair = compare.play_out(deal.case(405790))
    assert len(pair.played) >= 11
    assert "trait Forceful Generation" not in census.never_fired(pair.fight.fired)


def test_sampled_rolls_come_up_as_often_as_the_reference_reckons():
    cases = [replace(deal.case(seed), mode="sampled") for seed in deal.seeds("odds", 16)]
    bets = [bet for case in cases for bet in compare.play_out(case).fight.dice.bets]
    for favoured in (False, True):
        group = [(chance, success) for chance, success in bets if (chance > 0.5) == favoured]
        surplus = sum(success - chance for chance, success in group)
        assert len(group) > 100
        assert abs(surplus) < 4 * sqrt(sum(chance * (1 - chance) for chance, _ in group))


def test_every_switch_has_a_flip():
    game = PRESETS["game"]
    assert {name for name, value in deal.FLIPS.items() if getattr(game, name) != value} == set(
        Ruleset.model_fields
    )


def notices(case, reference_rules):
    """Whether the comparison fails when the reference alone plays by other rules."""
    try:
        compare.play_out(replace(case, reference_rules=reference_rules))
    except compare.Disagreement:
        return True
    return False


@pytest.mark.parametrize("switch", deal.FLIPS)
def test_a_flipped_switch_agrees_where_it_matters(switch):
    flipped = load_rules({switch: deal.FLIPS[switch]})
    for case in steering.cases_for_switch(switch, flipped):
        compare.play_out(case)
        if notices(case, PRESETS["game"]):
            return
    pytest.fail("the switch changed none of these combats")


@pytest.mark.slow
def test_every_action_trait_minion_reset_and_artifact_takes_effect():
    fired = Counter()
    for key, (kind, name) in census.everything().items():
        for attempt in range(40):
            if fired[key]:
                break
            for pair in compare.pairs(steering.case_for(kind, name, attempt)):
                if pair.fight.fired[key] and len(pair.played) > 2:
                    break
            fired += pair.fight.fired
    assert census.never_fired(fired) == []
