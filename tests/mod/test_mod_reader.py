import pytest
from mod_states import aether, ally, dialect_a, dialect_b, enemy, item, skill, stacks, state, trait

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.view import Intent
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.abilities import Bonuses, Notes, read_skill
from aetherjudge.aethermancer.mod.reader import read_state
from aetherjudge.io.errors import InputError


def said(lines, *words):
    return any(all(word in line for word in words) for line in lines)


def names(things):
    return [each.name for each in things]


def test_the_states_numbers_are_taken_as_they_are(read):
    hurt = ally("Jotunn", skill("Ice Smash", wind=3), hp=17, Shield=4, Corruption=9)
    combat = read(state(Allies=[hurt])).combat
    jotunn = combat.allies[0]
    assert (combat.round, jotunn.hp, jotunn.max_hp, jotunn.shield, jotunn.corruption) == (2, 17, 50, 4, 9)
    assert jotunn.skills[1].cost == {"wind": 3}
    assert combat.ally_aether == {"water": 2, "fire": 1}
    assert [(bar.element, bar.current, bar.max) for bar in combat.enemies[0].poise] == [("water", 5, 6)]
    assert [(each.name, each.charges, each.effects) for each in combat.artifacts] == [
        ("Monster Flask", 2, "heal:1:18:target")
    ]


@pytest.mark.parametrize(
    "respell", [dialect_a, dialect_b, lambda data: {"success": True, "state": data, "roundChanged": True}]
)
def test_every_dialect_and_an_action_reply_give_the_same_combat(read, respell):
    older, newest = read(respell(state())), read(state())
    assert (older.combat, older.unmodelled, older.assumed) == (newest.combat, (), newest.assumed)


def test_an_enemy_knows_its_species_kit_and_what_it_intends(read, content):
    serket, row = read(state()).combat.enemies[1], content.monsters["Serket"]
    assert names(serket.skills) == ["Basic Attack", row.action_1, row.action_2, "Stone Punch"]
    assert serket.intents == (Intent(action="Stone Punch", target="Nixe"),)


@pytest.mark.parametrize(
    ("shown", "form"),
    [
        (enemy("Ooze", Elements=["Water", "Fire"]), "Ooze (Shifted)"),
        (enemy("Ooze", Elements=["Earth", "Water"]), "Ooze"),
        (
            enemy("Nixe 2", Elements=["Earth", "Water"], Types=["Poison", "Regeneration", "Heal"]),
            "Nixe (Shifted)",
        ),
        (enemy("Ooze", Traits=[trait("Putrid Odor", "Each action gives it 2 {Burn}.")]), "Ooze (Shifted)"),
        (enemy("Ooze", Traits=[trait("Putrid Odor", "Each action gives it 2 {Poison}.")]), "Ooze"),
        (
            enemy("Djinn", Traits=[trait("Levitation", "Spends {Dodge} to {steal} Aether.")]),
            "Djinn (Shifted)",
        ),
    ],
)
def test_a_shifted_form_is_told_by_elements_types_or_trait_text(read, content, shown, form):
    saved = read(state(Enemies=[shown]))
    assert saved.combat.enemies[0].form == form
    assert saved.combat.enemies[0].traits == (
        (content.monsters[form].signature_trait,) if shown["Traits"] else ()
    )
    assert not said(saved.assumed, shown["Name"], "normal form")


def test_an_allys_basic_attack_tells_its_form_and_a_guess_is_owned_up_to(read):
    jotunn = ally("Jotunn") | {"Skills": [skill("Basic Attack", "Generates Wind/Earth Aether.")]}
    saved = read(state(Allies=[jotunn]))
    assert (saved.combat.allies[0].form, saved.combat.allies[0].elements) == (
        "Jotunn (Shifted)",
        ("earth", "wind"),
    )
    assert said(saved.assumed, "Naga", "normal form")


def test_a_staggered_enemys_intent_is_stale_unless_it_is_recovering(read):
    data = state(Enemies=[enemy("Naga", Staggered=True)])
    stale, recovering = read(data), read(data, recovering=["naga"])
    assert (stale.combat.enemies[0].stagger, stale.combat.enemies[0].intents) == ("loses_turn", ())
    assert said(stale.assumed, "Naga", "stale")
    assert recovering.combat.enemies[0].stagger == "recovering"
    assert recovering.combat.enemies[0].intents == (Intent(action="Basic Attack", target="Jotunn"),)
    assert not said(recovering.assumed, "stale")


def test_names_are_made_unique_and_the_action_tells_which_side_is_meant(read):
    foes = [
        enemy("Nixe", intent=("Restore", "Nixe")),
        enemy("Ooze", intent=("Stone Punch", "Nixe")),
        enemy("Ooze", intent=("Restore", "Ooze")),
    ]
    saved = read(state(Enemies=foes))
    assert names(saved.combat.enemies) == ["Nixe (enemy)", "Ooze 1", "Ooze 2"]
    assert [each.intents[0].target for each in saved.combat.enemies] == ["Nixe (enemy)", "Nixe", "Ooze 1"]
    assert said(saved.assumed, "Ooze 2 aims at Ooze 1")


def test_the_dead_keep_their_place_but_have_no_turn_and_are_not_aimed_at(read):
    foes = [
        enemy("Ooze 2", hp=0, Hp=-3),
        enemy("Ooze 1", intent=("Restore", "Ooze")),
        enemy("Naga", IsDead=True),
    ]
    combat = read(state(Enemies=foes)).combat
    assert [(each.hp, each.turns_left, len(each.intents)) for each in combat.enemies] == [
        (0, 0, 0),
        (30, 1, 1),
        (0, 0, 0),
    ]
    assert combat.enemies[1].intents[0].target == "Ooze 1"


def test_the_dead_make_room_for_the_living(read):
    foes = [enemy("Ooze", hp=0), enemy("Naga"), enemy("Serket"), enemy("Medusa")]
    assert names(read(state(Enemies=foes)).combat.enemies) == ["Naga", "Serket", "Medusa"]


def test_names_survive_odd_spaces_and_letters(read):
    foe = enemy(" Star\xa0Spawn", Poise=[{"Element": "Ｗａｔｅｒ.", "Current": 1, "Max": 2}])
    (foe,) = read(state(Enemies=[foe])).combat.enemies
    assert (foe.name, foe.form, foe.poise[0].element) == ("Star Spawn", "Star Spawn", "water")


def test_an_intent_that_cannot_be_paid_is_pointed_out(read):
    assert said(read(state(EnemyAether=aether())).assumed, "Serket cannot pay for Stone Punch")
    assert not said(read(state()).assumed, "cannot pay")


def test_statuses_match_loosely(read):
    buffs = [stacks("Temporary Power", 2), stacks("Temp Power", 1), stacks("DODGE", 4)]
    jotunn = read(state(Allies=[ally("Jotunn", Buffs=buffs, Debuffs=[stacks("Burn", 5)])])).combat.allies[0]
    assert jotunn.statuses == {"temp_power": 3, "dodge": 4, "burn": 5}


def test_nothing_unknown_is_dropped_in_silence(read):
    odd = ally(
        "Kelpie",
        skill("Undertow", "Drags the target under."),
        skill("Basic Attack"),
        Traits=[trait("Slippery")],
        Debuffs=[stacks("Frozen", 2)],
        Elements=["Water", "Ice"],
        Sheild=4,
    )
    foe = enemy("Naga", intent=("Doom Song", "Kelpie"), Poise=[{"Element": "Void", "Current": 1, "Max": 2}])
    saved = read(
        state(
            Allies=[odd],
            Enemies=[foe],
            Consumables=[item("Lucky Coin", 1)],
            EnemyAether=aether() | {"Neutral": 2},
        )
    )
    for word in (
        "species 'Kelpie'",
        "Undertow",
        "copy",
        "Slippery",
        "Frozen",
        "Ice",
        "Doom Song",
        "Void",
        "Lucky Coin",
    ):
        assert said(saved.unmodelled, word), word
    assert said(saved.unmodelled, "EnemyAether", "Neutral")
    assert said(saved.unmodelled, "field 'Sheild'")
    assert saved.combat.allies[0].skills[1].effects is None


@pytest.mark.parametrize(
    ("tooltip", "effects", "unread"),
    [
        ("3 x 7 Water/Wind damage against target enemy.", "dmg:3:7:target:water|wind", None),
        (
            "1 x 9 damage against all enemies.  Applies 2 {Burn} to all enemies. {Steals} 1 enemy Aether.",
            "dmg:1:9:enemies;apply:burn:2:enemies;steal:1",
            None,
        ),
        (
            "2 x 4 Fire damage against target enemy. Flips a coin. Heals self for 5.",
            "dmg:2:4:target:fire",
            "coin",
        ),
        ("Heals all allies for 2 x 3. Applies {Dodge} to self.", "heal:2:3:allies;apply:dodge:1:self", None),
        ("Applies 3 {Burn} to target enemy.", None, "never played"),
        ("2 x 4 Fire damage against target enemy for each {Age}.", None, "never played"),
    ],
)
def test_an_unknown_action_is_read_from_its_tooltip(read, tooltip, effects, unread):
    saved = read(state(Allies=[ally("Jotunn", skill("Riptide", tooltip, water=1))]))
    assert saved.combat.allies[0].skills[1].effects == effects
    assert said(saved.unmodelled, "Riptide", unread or "as its tooltip reads")


@pytest.mark.parametrize(
    ("figure", "power", "effects"),
    [
        ("3 x 3", 0, None),
        ("4 x 5", 0, "dmg:4:5:target;apply:burn:2:target"),
        ("3 x 2", 0, "dmg:3:2:target;apply:burn:2:target"),
        ("3 x 5", 2, None),
        ("3 x 3", 2, None),
        ("3 x 6", 2, "dmg:3:4:target;apply:burn:2:target"),
    ],
)
def test_a_tooltips_damage_outranks_the_table_but_power_counts_once(read, figure, power, effects):
    ignite = skill("Ignite", f"{figure} Fire damage against target enemy. Sets it alight.", fire=2)
    jotunn = ally("Jotunn", ignite, Buffs=[stacks("Power", power)])
    assert read(state(Allies=[jotunn])).combat.allies[0].skills[1].effects == effects


def test_a_traits_healing_bonus_counts_once(read, content):
    (healer,) = [name for name, row in content.traits.items() if "mod:healing:1" in row.rules.split()]
    nourish = skill("Nourish", "Heals all allies for 6.")
    combat = read(
        state(Allies=[ally("Jotunn", nourish), ally("Nixe", nourish, Traits=[trait(healer)])])
    ).combat
    assert [each.skills[1].effects for each in combat.allies] == [
        "heal:1:6:allies;apply:regeneration:1:allies",
        None,
    ]


def spent(name):
    return ally(name) | {"Skills": [skill("Basic Attack", usable=False)]}


@pytest.mark.parametrize(
    ("allies", "known", "turns"),
    [
        ([ally("Jotunn"), ally("Nixe")], {}, [1, 1]),
        ([spent("Jotunn"), ally("Nixe")], {}, [0, 1]),
        ([spent("Jotunn"), spent("Nixe")], {}, [1, 1]),
        ([spent("Jotunn"), ally("Nixe")], {"acted": ["NIXE"]}, [1, 0]),
        ([spent("Jotunn"), ally("Nixe")], {"acted": []}, [1, 1]),
    ],
)
def test_who_has_acted_comes_from_the_player_or_else_from_can_use(read, allies, known, turns):
    saved = read(state(Allies=allies), **known)
    assert [each.turns_left for each in saved.combat.allies] == turns
    assert said(saved.assumed, "acted") == (not known)


@pytest.mark.parametrize(
    ("known", "message"),
    [
        ({"acted": ["Jotun"]}, "unknown ally 'Jotun'; choose from: Jotunn, Nixe"),
        ({"acted": ["Jotunn", "Nixe"]}, "every ally has acted"),
        ({"recovering": ["Naga"]}, "unknown staggered enemy 'Naga'"),
    ],
)
def test_impossible_knowledge_is_refused(read, known, message):
    with pytest.raises(InputError, match=message):
        read(state(), **known)


@pytest.mark.parametrize(("cost", "used"), [({"water": 1}, True), ({"wind": 1}, False)])
def test_an_affordable_free_action_that_is_unusable_has_been_used(read, cost, used):
    jotunn = ally("Jotunn", skill("Air Dart", usable=False, **cost))
    assert read(state(Allies=[jotunn])).combat.allies[0].skills[1].used_this_round is used


@pytest.mark.parametrize(
    ("items", "used"),
    [
        ([item("Monster Flask", 1, usable=False)], True),
        ([item("Monster Flask", 0, usable=False), item("Capture Action", 1, usable=False)], False),
        ([item("Monster Flask", 1, usable=False), item("Hexing Harp", 1)], False),
    ],
)
def test_the_artifact_has_been_used_if_none_with_charges_is_usable(read, items, used):
    assert read(state(Consumables=items)).combat.artifact_used is used


@pytest.mark.parametrize(("usable", "kept"), [(True, ["Capture Action"]), (False, [])])
def test_a_capture_that_the_game_refuses_is_not_offered(read, usable, kept):
    data = state(
        Enemies=[enemy("Naga", Staggered=True)], Consumables=[item("Capture Action", 1, usable=usable)]
    )
    assert names(read(data).combat.artifacts) == kept


def test_a_champion_is_told_by_species_and_hp(read):
    warden = enemy("Warden", MaxHp=340, Poise=[{"Element": "Wild", "Current": 9, "Max": 17}])
    big, small = read(state(Enemies=[warden, enemy("Ravager")])).combat.enemies
    assert (big.turns_left, small.turns_left) == (2, 1)
    assert (big.champion, big.poise[0].element, small.champion) == (True, "any", False)


def test_the_state_captured_from_the_game(shared, content):
    saved = read_state(shared / "game/harness/captured/round1.json", content)
    cherufe, domovoy = saved.combat.allies
    assert saved.unmodelled == ()
    assert (cherufe.form, cherufe.hp, cherufe.corruption) == ("Cherufe", 42, 4)
    assert [each.effects for each in cherufe.skills] == [None, None, None]
    assert domovoy.skills[1].effects == "heal:1:6:allies;apply:regeneration:1:allies"
    assert [(each.form, each.intents[0].target) for each in saved.combat.enemies] == [
        ("Orthrus", "Domovoy"),
        ("Wolpertinger", "Cherufe"),
    ]
    assert [(each.charges, each.effects) for each in saved.combat.artifacts] == [
        (2, None),
        (3, "heal:1:20:target"),
    ]


def test_a_tooltips_stacks_outrank_the_table():
    tooltip = "3 x 3 Fire damage against target enemy. Applies 5 {Burn} to target enemy."
    notes = Notes()
    shown = wire.Skill(name="Ignite", description=tooltip)
    assert read_skill(shown, "Cherufe", Bonuses(), load_content(), notes).effects == (
        "dmg:3:3:target;apply:burn:5:target"
    )
    assert "replaces our apply:burn:2:target" in notes.assumed[0]
