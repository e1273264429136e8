import pytest
from arena import PLENTY, Fight, enemy, monster

from aetherjudge.aethermancer.combat.view import Intent, Minion
from aetherjudge.io.errors import InputError

DUMMY = enemy("Dummy", at="Bob")


def test_wild_covers_a_shortfall():
    fight = Fight(monster("Ann", "Ignite"), ally_aether={"fire": 1, "wild": 2}).play("Ann:Ignite:Foe")
    assert dict(fight.view.ally_aether) == {"wild": 1}


def test_only_wild_pays_a_wild_cost():
    with pytest.raises(InputError, match="costs 5 Wild Aether"):
        Fight(monster("Ann", "Star Beam")).play("Ann:Star Beam")


def test_a_free_action_leaves_the_turn_open_once():
    fight = Fight(monster("Ann", "Air Dart")).play("Ann:Air Dart:Foe")
    assert [move for move in fight.moves if move.startswith("Ann")] == ["Ann:Basic Attack:Foe"]


def test_purge_takes_what_the_intent_needs_and_interrupts_it():
    foe = enemy("Foe", "Wind Kick", intends="Wind Kick", statuses={"burn": 3})
    fight = Fight(monster("Ann", "Swipe"), foe, enemy_aether={"fire": 5, "wind": 2}).play("Ann:Swipe:Foe")
    assert dict(fight.view.enemy_aether) == {"fire": 5, "wind": 1}
    assert fight.view.ally_aether["wind"] == PLENTY["wind"]
    assert fight["Foe"].hp == 100 - 6 - 3
    assert fight.end_round()["Ann"].hp == 96


@pytest.mark.parametrize(("rules", "gained"), [({}, {"power": 1}), ({"kill_interrupts": False}, {})])
def test_a_kill_interrupts_a_paid_action_unless_switched_off(rules, gained):
    ann, foe = monster("Ann", "Molten Stabs"), enemy("Foe", "Wind Kick", intends="Wind Kick", hp=1)
    fight = Fight(ann, foe, others=[DUMMY], rules=rules, enemy_aether={"wind": 2})
    assert dict(fight.play("Ann:Molten Stabs:Foe")["Ann"].statuses) == gained


def test_stagger_costs_one_turn_lingers_for_the_next_and_then_resets():
    foe = enemy(poise=("fire", 2), types=("shield",))
    fight = Fight(foe=foe, others=[DUMMY]).play("Ann:Basic Attack:Foe").end_round()
    assert (fight["Ann"].hp, fight["Foe"].hp, fight["Foe"].stagger) == (100, 96, "recovering")
    fight.play("Ann:Basic Attack:Foe").end_round()
    assert (fight["Foe"].hp, fight["Foe"].stagger, fight["Foe"].poise[0].current) == (90, "none", 2)
    assert fight["Foe"].shield == 5


def test_an_enemy_never_staggered_resets_after_round_three():
    assert dict(Fight(foe=enemy(types=("power",)), round=3).end_round()["Foe"].statuses) == {"power": 1}
    assert not Fight(foe=enemy(types=("power",)), round=2).end_round()["Foe"].statuses


def test_ticks_at_the_start_of_a_turn():
    ann = monster("Ann", hp=50, shield=7, statuses={"regeneration": 2, "poison": 3, "bleed": 3})
    fight = Fight(ann, enemy(at="Bob")).end_round()
    assert (fight["Ann"].hp, fight["Ann"].shield) == (50 + 5 - 3 - 6, 0)
    assert dict(fight["Ann"].statuses) == {"regeneration": 1, "poison": 2, "bleed": 1}


def test_burn_ticks_only_for_a_paid_action():
    ann = monster("Ann", "Roar", statuses={"burn": 4})
    assert Fight(ann).play("Ann:Basic Attack:Foe")["Ann"].hp == 100
    assert Fight(ann).play("Ann:Roar")["Ann"].hp == 96


def test_temporary_power_goes_only_after_an_attack():
    ann, bob = monster("Ann", "Roar", statuses={"temp_power": 2}), monster("Bob", statuses={"temp_power": 2})
    fight = Fight(ann, bob=bob).play("Ann:Roar").end_round()
    assert (fight["Ann"].statuses.get("temp_power"), fight["Bob"].statuses.get("temp_power")) == (2, None)


def test_a_minion_acts_after_its_host_but_not_on_arrival():
    fight = Fight(monster("Ann", "Summon Wind Lance")).play("Ann:Summon Wind Lance:Ann")
    assert (fight["Foe"].hp, fight["Ann"].minions[0].essence) == (100, 4)
    fight = Fight(monster("Ann", minions=[Minion(name="fire_lance", essence=1)])).play("Ann:Basic Attack:Foe")
    assert (fight["Foe"].hp, fight["Ann"].minions) == (100 - 2 * 3 - 6, ())


def test_one_artifact_a_round():
    fight = Fight(monster("Ann", hp=50), items=["Monster Flask", "Void Crystal"]).play(
        "Aethermancer:Monster Flask:Ann"
    )
    assert (fight["Ann"].hp, fight.view.artifacts[0].charges) == (65, 1)
    assert not any(move.startswith("Aethermancer") for move in fight.moves)
    assert "Aethermancer:Void Crystal" in fight.end_round().moves


@pytest.mark.parametrize(
    ("fields", "allowed"),
    [({}, False), ({"stagger": "loses_turn"}, True), ({"stagger": "loses_turn", "champion": True}, False)],
)
def test_capture_needs_a_staggered_ordinary_enemy(fields, allowed):
    fight = Fight(foe=enemy(**fields), items=["Capture Action"])
    assert ("Aethermancer:Capture Action:Foe" in fight.moves) == allowed
    if allowed:
        assert fight.game.outcome(fight.play("Aethermancer:Capture Action:Foe").position) == "victory"


def test_a_champion_announces_and_takes_two_actions():
    twice = [Intent(action="Basic Attack", target="Ann")] * 2
    fight = Fight(foe=enemy(champion=True, turns_left=2, intents=twice)).end_round()
    assert (fight["Ann"].hp, len(fight["Foe"].intents)) == (92, 2)


def test_the_present_round_follows_the_real_intent_and_the_next_the_forecast():
    foe = enemy("Foe", "Wind Kick", at="Ann")
    fight = Fight(foe=foe, bob=monster("Bob", hp=30), enemy_aether={"wind": 4}).end_round()
    assert fight["Ann"].hp == 96
    assert fight["Foe"].intents == (Intent(action="Wind Kick", target="Bob"),)


def test_round_thirty_is_the_last():
    fight = Fight(round=29).end_round()
    assert fight.game.outcome(fight.position) is None
    assert fight.game.outcome(fight.end_round().position) == "timeout"


def test_the_log_tells_a_move_and_changes_nothing():
    fight = Fight(monster("Ann", "Ignite", traits=["Scorched Earth"]))
    move = fight.game.decode_move(fight.position, "ann : ignite : foe")
    world = fight.game.world("exact", 0)
    assert fight.game.narrate(world, fight.position, move) == [
        "Ann uses Ignite on Foe.",
        "  The allies spend 2 Fire Aether.",
        "  Foe takes 3 damage (97 HP left).",
        "  Foe takes 3 damage (94 HP left).",
        "  Foe takes 3 damage (91 HP left).",
        "  Foe gains 2 Burn.",
        "  Ann's Scorched Earth is set off.",
        "  Foe loses 1 Poise (3 left).",
    ]
    assert world.trace(fight.position, move)[0] == world.apply(fight.position, move)
