import copy
import csv
from pathlib import Path

import pytest

from aetherjudge.aethermancer.combat import formulas
from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.corpora.parties import Dealer, Strength
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following.board import read_board
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.standin.screen import ModScreen
from aetherjudge.io.errors import InputError

OBSERVED = Path("corpora/mine/observed")
SPECIES = sorted({row.species for row in load_content().monsters.values()})


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def deal(content, champion):
    return Dealer(content, "seen", SPECIES, Strength()).combat(2, champion)


def opening(game, combat):
    return game.world("exact", 0).begin(combat, game.rules, game.content)


def figures(position):
    combat = position.view()
    return [
        (each.form, each.level, each.max_hp, [(bar.element, bar.max) for bar in each.poise])
        for each in combat.allies + combat.enemies
    ]


def unlike_ours(monster):
    hp = monster.max_hp // 2 + 17
    poise = [bar.model_copy(update={"element": "wind", "max": 11, "current": 11}) for bar in monster.poise]
    return monster.model_copy(update={"hp": hp, "max_hp": hp, "poise": tuple(poise)})


@pytest.mark.parametrize("champion", [False, True])
def test_the_generator_deals_the_hp_and_poise_that_were_seen(record, champion):
    game = Aethermancer()
    ours = deal(game.content, champion)
    sides = {side: tuple(map(unlike_ours, getattr(ours, side))) for side in ("allies", "enemies")}
    seen = opening(game, ours.model_copy(update=sides))
    state, actions = ModScreen(game).combat(seen)
    levels = {ally.name: ally.level for ally in ours.allies}
    record([Frame(provenance="stand-in", state=state, enemy_actions=actions, levels=levels)])
    patched = Aethermancer(content=OBSERVED)
    dealt = opening(patched, deal(patched.content, champion))
    assert figures(dealt) == figures(seen) != figures(opening(game, ours))
    assert {row["source"] for row in rows(OBSERVED / "monsters.csv")} == {"stand-in recording"}


def test_enemies_get_the_kits_seen_and_no_assumed_damage_on_top(record, fights):
    record(fights[0][:2])
    content, seen = load_content(OBSERVED), read_board(fights[0][1], load_content()).combat.enemies[0]
    assert any(skill.effects for skill in seen.skills)
    dealer = Dealer(content, "kit", SPECIES, Strength())
    enemies = (enemy for _ in range(500) for enemy in dealer.combat(1, False).enemies)
    dealt = next(enemy for enemy in enemies if enemy.form == seen.form)
    assert (dealt.skills, dealt.perks.damage) == (seen.skills, 0)
    assert all(content.actions[name].effects == row.effects for name, row in load_content().actions.items())


def test_new_actions_are_added_and_names_stay_text(record, fights):
    frame = fights[0][1]
    state, actions = copy.deepcopy((frame.state, frame.enemy_actions))
    state["Allies"][0]["Name"] = "=1+1"
    for enemy in actions["enemies"]:
        enemy["skills"] += [
            enemy["skills"][0] | {"name": name, "description": "3 x 4 damage against target enemy."}
            for name in ("Sleet, Hail", "@SUM(A1)", "../up|down")
        ]
    record([frame.model_copy(update={"state": state, "enemy_actions": actions})])
    content = load_content(OBSERVED)
    assert set(content.actions) - set(load_content().actions) == {"Sleet, Hail"}
    assert content.actions["Sleet, Hail"].effects.startswith("dmg:3:4:target")
    assert any("Sleet, Hail" in row.enemy_actions for row in content.monsters.values())
    tables = [rows(path) for path in OBSERVED.parent.rglob("*.csv")]
    cells = [cell for table in tables for row in table for cell in row.values()]
    assert "'=1+1" in cells
    assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_a_recording_can_be_read_with_its_own_tables(record, fights, cli):
    record(fights[0][:2])
    record(fights[1][:2], content=OBSERVED)
    manifest = (OBSERVED.parent / "manifest.json").read_text()
    assert load_content(OBSERVED).fingerprint in manifest
    assert cli("corpus", "reconcile", "mine").code == 0
    assert (OBSERVED.parent / "manifest.json").read_text() == manifest


def patched(folder, column, cell):
    (folder / "monsters.csv").write_text(f"name,{column}\nOoze,{cell}\n")
    return load_content(folder).monsters["Ooze"]


@pytest.mark.parametrize(
    ("column", "cell", "by_level"),
    [
        ("enemy_hp_at", "32@3|100@9", {1: 20, 3: 32, 4: 38, 9: 100}),
        ("enemy_hp_at", "77", {1: 77, 9: 77}),
        ("enemy_hp", "20", {1: 20, 3: 32}),
    ],
)
def test_a_given_figure_is_carried_to_other_levels_with_no_multiplier(tmp_path, column, cell, by_level):
    form = patched(tmp_path, column, cell)
    assert {level: formulas.enemy_hp(form, level, percent=300) for level in by_level} == by_level


@pytest.mark.parametrize(
    ("column", "cell"),
    [("own_hp_at", "0@1"), ("enemy_hp_at", "9@"), ("poise_at", "5@2"), ("poise_at", "5 ice")],
)
def test_a_bad_figure_is_refused_with_its_place(tmp_path, column, cell):
    with pytest.raises(InputError, match=f"line 2: {column}: .* write them as in"):
        patched(tmp_path, column, cell)
