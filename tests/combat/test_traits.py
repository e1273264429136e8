from arena import Fight, enemy, monster


def test_wholesome_passes_each_tick_to_the_weakest_other_ally():
    ann = monster("Ann", hp=50, traits=["Wholesome"], statuses={"regeneration": 1})
    fight = Fight(ann, bob=monster("Bob", hp=60)).end_round()
    assert (fight["Ann"].hp, fight["Bob"].hp, dict(fight["Bob"].statuses)) == (50 - 4 + 5, 65, {})


def test_concealed_answers_a_dedicated_support():
    fight = Fight(monster("Ann", "Hardening", traits=["Concealed"])).play("Ann:Hardening")
    assert (fight["Ann"].statuses["dodge"], fight["Ann"].shield, fight["Bob"].shield) == (1, 3, 3)


def test_aether_shield_counts_income_after_shields_expire():
    fight = Fight(monster("Ann", "Ignite", traits=["Aether Shield"]), enemy(at="Bob")).play("Ann:Ignite:Foe")
    assert fight["Ann"].shield == 2
    assert fight.end_round()["Ann"].shield == 1


def test_rime_wind_returns_what_the_shield_took_as_one_hit():
    fight = Fight(foe=enemy(shield=3, traits=["Rime Wind"])).play("Ann:Basic Attack:Foe")
    assert fight["Ann"].hp == 97


def test_shining_spark_adds_half_its_buffs_to_the_first_hit_and_to_its_shield():
    fight = Fight(monster("Ann", traits=["Shining Spark"], statuses={"dodge": 5})).play(
        "Ann:Basic Attack:Foe"
    )
    assert (fight["Foe"].hp, fight["Ann"].shield) == (94, 2)


def test_toxic_tides_poisons_for_each_heal():
    fight = Fight(monster("Ann", "Restore", traits=["Toxic Tides"]), others=[enemy("Other")]).play(
        "Ann:Restore:Bob"
    )
    assert (fight["Foe"].statuses["poison"], fight["Other"].statuses["poison"]) == (2, 1)


def test_monster_chef_cooks_unless_the_action_spent_cooking():
    ann = monster("Ann", "Boiling Soup", traits=["Monster Chef"], statuses={"cooking": 2})
    assert dict(Fight(ann).play("Ann:Basic Attack:Foe")["Ann"].statuses) == {"cooking": 3, "regeneration": 1}
    fight = Fight(ann).play("Ann:Boiling Soup:Foe")
    assert (dict(fight["Ann"].statuses), fight["Foe"].statuses["burn"]) == ({}, 8)


def test_two_headed_heals_on_the_first_attack_and_gains_power_on_the_second():
    fight = Fight(monster("Ann", "Air Dart", traits=["Two Headed"]), bob=monster("Bob", hp=50))
    assert (fight.play("Ann:Air Dart:Foe")["Bob"].hp, dict(fight["Ann"].statuses)) == (55, {})
    assert (fight.play("Ann:Basic Attack:Foe")["Bob"].hp, dict(fight["Ann"].statuses)) == (55, {"power": 1})


def test_primeval_blight_rolls_once_for_each_stack_of_poison():
    ann = monster("Ann", traits=["Primeval Blight"])
    # 1 - 0.96^n first passes one half at n = 17.
    assert Fight(ann, enemy(statuses={"poison": 16})).play("Ann:Basic Attack:Foe")["Foe"].hp == 96
    foe = Fight(ann, enemy(statuses={"poison": 17})).play("Ann:Basic Attack:Foe")["Foe"]
    assert (foe.hp, foe.statuses["poison"]) == (94, 19)


def test_putrid_odor_shares_its_poison_ticks():
    fight = Fight(foe=enemy(traits=["Putrid Odor"], statuses={"poison": 3})).end_round()
    assert (fight["Bob"].hp, fight["Foe"].statuses["poison"]) == (97, 4)


def test_a_trait_does_not_answer_its_own_effects():
    fight = Fight(monster("Ann", "Boil", traits=["Long-Lived"])).play("Ann:Boil")
    assert fight["Ann"].statuses["regeneration"] == 2
