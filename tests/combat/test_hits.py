import pytest
from arena import Fight, enemy, monster

from aetherjudge.aethermancer.combat.codes import draw
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.combat.view import Perks

STAGGERED = {"stagger": "loses_turn"}


@pytest.mark.parametrize(
    ("ours", "theirs", "lost"),
    [
        ({}, {}, 9),
        ({"statuses": {"power": 1, "temp_power": 2}}, {}, 18),
        ({"statuses": {"weakness": 2}}, {}, 3),
        ({"statuses": {"force": 1}}, {}, 5 + 3 + 3),
        ({"statuses": {"force": 1, "glory": 1}, "perks": Perks(crit_damage=2)}, {}, 8 + 3 + 3),
        ({"perks": Perks(damage=2)}, {"perks": Perks(defense=1)}, 12),
        ({}, {"perks": Perks(defense=9)}, 0),
        ({}, {"statuses": {"dodge": 1}}, 6),
        ({}, {"statuses": {"terror": 5}}, 14),
        ({}, {"shield": 4}, 5),
        ({}, STAGGERED, 15),
        ({"statuses": {"force": 1}}, {"statuses": {"terror": 2}} | STAGGERED, 12 + 5 + 5),
        ({"perks": Perks(crit_chance=(50,))}, {}, 9),
        ({"perks": Perks(crit_chance=(30, 30))}, {}, 15),
        ({}, {"perks": Perks(evasion=(60,))}, 0),
    ],
)
def test_three_hits_of_three(ours, theirs, lost):
    fight = Fight(monster("Ann", "Explosion", **ours), enemy(**theirs)).play("Ann:Explosion:Foe")
    assert fight["Foe"].hp == 100 - lost


def test_stacks_are_spent_by_the_hit_or_by_the_attack():
    ann = monster("Ann", "Explosion", statuses={"force": 5, "weakness": 4})
    fight = Fight(ann, enemy(statuses={"dodge": 3, "terror": 5})).play("Ann:Explosion:Foe")
    assert dict(fight["Ann"].statuses) == {"force": 2, "weakness": 1}
    assert dict(fight["Foe"].statuses) == {"dodge": 2, "terror": 2}


def test_expected_mode_scales_damage_by_the_odds():
    fight = Fight(
        monster("Ann", "Flare Strike", perks=Perks(crit_chance=(40,))), enemy(perks=Perks(evasion=(25,)))
    )
    move = fight.game.decode_move(fight.position, "Ann:Flare Strike:Foe")
    assert Simulator("expected").apply(fight.position, move).view().enemies[0].hp == 100 - 9


def test_sampled_mode_crits_as_often_as_its_odds_and_repeats_for_a_seed():
    fight = Fight(monster("Ann", "Flare Strike", perks=Perks(crit_chance=(30,))))
    move = fight.game.decode_move(fight.position, "Ann:Flare Strike:Foe")

    def results():
        return [Simulator("sampled", seed=seed).apply(fight.position, move) for seed in range(600)]

    crits = sum(after.view().enemies[0].hp == 85 for after in results())
    assert 145 < crits < 215
    assert results() == results()


def test_one_units_luck_does_not_depend_on_anothers_draws():
    lucky = {"perks": Perks(crit_chance=(50,))}
    fight = Fight(monster("Ann", "Explosion", **lucky), bob=monster("Bob", **lucky), others=[enemy("Other")])
    ann, bob = (
        fight.game.decode_move(fight.position, text)
        for text in ("Ann:Explosion:Foe", "Bob:Basic Attack:Other")
    )
    for seed in range(20):
        world = Simulator("sampled", seed=seed)
        alone, second = world.apply(fight.position, ann), world.apply(world.apply(fight.position, bob), ann)
        assert alone.view().enemies[0].hp == second.view().enemies[0].hp


def test_a_tape_decides_the_rolls():
    fight = Fight(monster("Ann", "Explosion", perks=Perks(crit_chance=(1,))))
    simulator = Simulator()
    simulator.follow({(1, 0, draw.CRIT, 0): 1, (1, 0, draw.CRIT, 2): 1})
    after = simulator.apply(fight.position, fight.game.decode_move(fight.position, "Ann:Explosion:Foe"))
    assert after.view().enemies[0].hp == 100 - 13
    assert simulator.rolls["result"].tolist() == [1, 0, 1]


def test_redirect_draws_the_attack_and_its_effects():
    fight = Fight(monster("Ann", "Ignite"), others=[enemy("Guard", statuses={"redirect": 1})]).play(
        "Ann:Ignite:Foe"
    )
    assert (fight["Foe"].hp, fight["Guard"].hp, dict(fight["Guard"].statuses)) == (100, 91, {"burn": 2})


def test_a_sidekick_follows_up_once():
    ann, bob = (monster(name, statuses={"sidekick": 2}) for name in ("Ann", "Bob"))
    fight = Fight(ann, bob=bob).play("Ann:Basic Attack:Foe")
    assert (fight["Foe"].hp, fight["Ann"].statuses["sidekick"], fight["Bob"].statuses["sidekick"]) == (
        92,
        2,
        1,
    )


def test_retaliation_causes_no_retaliation():
    fight = Fight(monster("Ann", "Thorns"), enemy("Foe", "Thorns", retaliations=["Thorns"]))
    fight.play("Ann:Thorns", "Ann:Basic Attack:Foe")
    assert (fight["Ann"].hp, fight["Foe"].hp) == (92, 96)


@pytest.mark.parametrize(("damage", "corruption"), [(0, 1), (1, 2), (3, 3), (6, 4), (8, 5)])
def test_corruption_follows_the_hp_lost_to_one_attack(damage, corruption):
    assert Fight(foe=enemy(perks=Perks(damage=damage))).end_round()["Ann"].corruption == corruption


def test_shielded_damage_does_not_corrupt():
    assert Fight(monster("Ann", shield=3)).end_round()["Ann"].corruption == 0


@pytest.mark.parametrize(
    ("rules", "before", "after"),
    [
        ({}, 73, 75),
        ({}, 80, 80),
        ({"corruption_cap_percent": 100}, 73, 78),
        ({"corruption_cap_percent": 100}, 97, 99),
    ],
)
def test_corruption_stops_at_the_cap_of_the_difficulty(rules, before, after):
    fight = Fight(monster("Ann", corruption=before), enemy(perks=Perks(damage=8)), rules=rules)
    assert fight.end_round()["Ann"].corruption == after


def test_counts_saturate():
    ann = monster("Ann", "Ignite", "Roar", shield=29_999, statuses={"power": 30_000})
    assert Fight(ann).play("Ann:Roar")["Ann"].shield == 30_000
    assert Fight(ann).play("Ann:Ignite:Foe")["Foe"].hp == 0
