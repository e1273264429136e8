"""Names that the mod numbers, or leaves empty."""

import pytest
from mod_states import ally, enemy, item, saved_as, skill, stacks, state, trait

from aetherjudge.aethermancer.live.following.board import read_board
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.mod.writer import write_state

DUSTS = [item("Shielding Dust 2", 1), item("Monster Flask", 2), item("Shielding Dust 1", 2)]


def charges(written):
    return [(each["Name"], each["CurrentCharges"]) for each in written["Consumables"]]


def test_numbered_copies_of_an_artifact_keep_all_their_charges(read, content):
    saved = read(state(Consumables=DUSTS))
    assert [(each.name, each.charges, each.effects) for each in saved.combat.artifacts] == [
        ("Shielding Dust", 3, None),
        ("Monster Flask", 2, None),
    ]
    assert saved.unmodelled == ()
    written = write_state(saved.combat, content, (), saved)
    assert charges(written) == charges({"Consumables": DUSTS})
    assert written["AetherJudge"]["Hidden"] == []


@pytest.mark.parametrize("name", ["Shielding Dust", "shielding dust 2"])
def test_a_copy_is_played_under_either_name(cli, tmp_path, name):
    path = saved_as(tmp_path, state(Consumables=DUSTS))
    after = cli("play", path, "--move", f"Aethermancer:{name}").json
    assert [each["Shield"] for each in after["Allies"]] == [10, 10]
    assert charges(after) == [("Shielding Dust 2", 0), ("Monster Flask", 2), ("Shielding Dust 1", 2)]


def test_a_copy_with_other_figures_stays_apart(read, content):
    flasks = [item(f"Monster Flask {n}", n, f"Heals target ally for {15 * n}.") for n in (1, 2)]
    saved = read(state(Consumables=flasks))
    assert [(each.name, each.charges, each.effects) for each in saved.combat.artifacts] == [
        ("Monster Flask", 1, None),
        ("Monster Flask 2", 2, "heal:1:30:target"),
    ]
    assert charges(write_state(saved.combat, content, (), saved)) == charges({"Consumables": flasks})


NAMELESS = {
    "trait": state(Allies=[ally("Jotunn", Traits=[trait(""), trait("")])]),
    "buff": state(Allies=[ally("Jotunn", Buffs=[stacks("", 2)])]),
    "intent": state(Enemies=[enemy("Naga", intent=("", ""))]),
    "skill": state(Allies=[ally("Jotunn", skill(""))]),
    "artifact": state(Consumables=[item("", 1)]),
}


@pytest.mark.parametrize("kind", NAMELESS)
def test_what_has_no_name_is_unknown_and_the_state_is_still_played(read, content, cli, tmp_path, kind):
    saved = read(NAMELESS[kind])
    assert any("'(nameless)'" in line for line in saved.unmodelled)
    assert read(write_state(saved.combat, content, (), saved)).combat == saved.combat
    assert cli("advise", saved_as(tmp_path, NAMELESS[kind]), "--engine", "beam").code == 0


def test_a_nameless_intent_does_not_cost_the_list_of_enemy_actions(content):
    intentions = [{"skillName": "", "targetName": ""}, {"skillName": "Swipe", "targetName": "Jotunn"}]
    listed = {"enemies": [{"name": "Naga", "intentions": intentions, "skills": [{"name": "Swipe"}]}]}
    board = read_board(Frame(provenance="live", state=NAMELESS["intent"], enemy_actions=listed), content)
    assert [each.action for each in board.combat.enemies[0].intents] == ["(nameless)", "Swipe"]
