from pathlib import Path

import pytest
from mod_states import aether, ally, dialect_a, dialect_b, enemy, item, skill, stacks, state, trait

from aetherjudge import find_corpus, parse_state
from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.mod.writer import write_state

CHECKOUT = Path(__file__).parents[2]
USABLE = {
    ("Jotunn", "Basic Attack"),
    ("Jotunn", "Ice Smash"),
    ("Nixe", "Basic Attack"),
    ("Aethermancer", "Monster Flask"),
}


def with_hidden_fields(combat):
    data = combat.model_dump()
    data |= {"artifact_used": True, "tide": "wind"}
    data["allies"][0].update(turns_left=0, level=4, perks={"crit_chance": [10]}, counters={"Rime Wind": 3})
    data["allies"][0]["skills"][1].update(effects="dmg:3:4:target", used=True)
    data["allies"][1].update(minions=[{"name": "wisp", "essence": 2}], statuses={"temp_power": 1, "burn": 2})
    data["enemies"][0].update(stagger="recovering", was_staggered=True)
    data["enemies"][1]["intents"] = [{"action": "Stone Punch", "purged": True}, {"action": "Basic Attack"}]
    return Combat.model_validate(data)


@pytest.mark.parametrize("respell", [dialect_a, dialect_b, dict])
def test_any_dialect_is_written_as_the_newest(read, content, respell):
    newest = state()
    for each in newest["Allies"] + newest["Enemies"]:
        row = content.monsters[each["Name"]]
        each |= {
            "Elements": [word.title() for word in row.elements],
            "Types": [word.title() for word in row.types],
        }
    saved = read(respell(newest))
    written = write_state(saved.combat, content, USABLE, saved)
    assert list(written)[-1] == "Phase"
    assert written.pop("AetherJudge") == {"Format": 1, "Hidden": []}
    assert written == newest


@pytest.mark.parametrize("keep_source", [True, False])
def test_hidden_fields_read_back(read, content, keep_source):
    saved = read(state())
    combat = with_hidden_fields(saved.combat)
    assert read(write_state(combat, content, (), saved if keep_source else None)).combat == combat


def test_an_edit_of_a_visible_field_wins_and_the_rest_stays_hidden(read, content):
    saved = read(state())
    written = write_state(with_hidden_fields(saved.combat), content, (), saved)
    written["PlayerAether"]["Wild"] = 3
    written["Allies"][0]["Hp"] = 7
    written["Allies"][0]["Skills"][1]["Description"] = "3 x 9 Water damage against target enemy."
    written["Enemies"][0]["Staggered"] = False
    written["Enemies"][1]["IntendedAction"] = {"Skill": "Basic Attack", "Target": "Jotunn"}
    written["Allies"].reverse()
    combat = read(written).combat
    nixe, jotunn = combat.allies
    assert (combat.ally_aether["wild"], jotunn.hp, jotunn.skills[1].effects) == (3, 7, "dmg:3:9:target")
    assert combat.enemies[0].stagger == "none"
    assert [(each.action, each.target) for each in combat.enemies[1].intents] == [("Basic Attack", "Jotunn")]
    assert (jotunn.turns_left, jotunn.skills[1].used, nixe.minions[0].essence) == (0, True, 2)


def test_what_we_do_not_model_is_kept(read, content):
    odd = ally(
        "Jotunn",
        skill("Undertow", "Drags the target under.", usable=False),
        Traits=[trait("Slippery", "Hard to hold.")],
        Debuffs=[stacks("Frozen", 2)],
        Elements=["Water", "Ice"],
        Types=["Tank"],
        Mood="calm",
    )
    foes = [enemy("Ooze", hp=0), enemy("Jotunn", Poise=[{"Element": "Void", "Current": 1, "Max": 2}])]
    foes += [enemy("Naga"), enemy("Serket")]
    coin = item("Lucky Coin", 1, "Flips.", usable=False)
    data = state(
        Allies=[odd], Enemies=foes, Consumables=[coin], EnemyAether=aether() | {"Neutral": 2}, Zone=3
    )
    saved = read(data)
    written = write_state(saved.combat, content, USABLE, saved)
    for key in ("Allies", "Consumables", "Artifacts", "EnemyAether", "Gold", "Zone"):
        assert written[key] == data[key]
    assert [(each["Name"], each["Poise"]) for each in written["Enemies"]] == [
        (each["Name"], each["Poise"]) for each in foes
    ]
    assert read(written).unmodelled == saved.unmodelled


def test_a_generated_enemy_named_apart_from_an_ally_is_read_as_its_species():
    content = load_content()
    combats = (Combat.model_validate(each.state) for each in find_corpus("design", CHECKOUT).snapshots)
    combat = next(each for each in combats if any(foe.name.startswith("Enemy ") for foe in each.enemies))
    written = write_state(combat, content, set())
    read = parse_state(written, content)
    assert not [line for line in read.unmodelled if "unknown species" in line]
    assert [foe.form for foe in read.combat.enemies] == [foe.form for foe in combat.enemies]
