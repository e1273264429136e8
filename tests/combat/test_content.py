import re

import pytest
from arena import Fight, monster

from aetherjudge.aethermancer.combat.content import SHIPPED, load_content
from aetherjudge.aethermancer.combat.rules import Ruleset, load_rules
from aetherjudge.aethermancer.combat.setup import Rules
from aetherjudge.aethermancer.combat.view import Skill
from aetherjudge.io.errors import InputError
from aetherjudge.jit.records import dtype_of

ACTIONS = "name,kind,target,cost_fire,elements,effects\n"


def tables(folder, **files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def test_every_row_is_loaded():
    content = load_content()
    tables = (content.actions, content.traits, content.minions, content.artifacts, content.monsters)
    assert [len(table) for table in tables] == [256, 217, 14, 12, 58]
    assert sum(trait.captured == "full" for trait in content.traits.values()) >= 200


def test_the_tables_are_the_published_ones(shared):
    for path in SHIPPED.glob("*.csv"):
        assert path.read_text() == (shared / "game" / "tables" / path.name).read_text()


def test_a_new_action_and_trait_are_one_row_each(tmp_path):
    folder = tables(
        tmp_path,
        actions=ACTIONS + "Flick,attack,enemy,1,fire,dmg:2:3+self.power:target;apply:bleed:2:target\n",
        traits="name,rules\nLeech,enemy_bleed=>heal:1:2*amount:self\n",
    )
    fight = Fight(monster("Ann", "Flick", hp=50, traits=["Leech"]), content=folder).play("Ann:Flick:Foe")
    assert (fight["Foe"].hp, fight["Ann"].hp, fight.view.ally_aether["fire"]) == (94, 54, 8)


def test_an_override_replaces_only_its_filled_cells(tmp_path):
    content = load_content(tables(tmp_path, actions="name,cost_fire,effects\nignite,3,\n"))
    assert (content.actions["Ignite"].cost, content.actions["Ignite"].effects) == (
        {"fire": 3},
        load_content().actions["Ignite"].effects,
    )
    assert content.fingerprint != load_content().fingerprint


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbfName;Enemy HP\r\nOoze;38\r\n;\r\n",
        "My figures\n\n NAME \tenemy_hp\nooze \t 38\n".encode("utf-16"),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, saved):
    assert load_content(tables(tmp_path, monsters=saved)).monsters["Ooze"].enemy_hp == 38


@pytest.mark.parametrize(
    ("table", "row", "cause"),
    [
        ("actions", "X,attack,enemy,1,fire,dmg:2:target", "write dmg:times:amount:who"),
        ("actions", "X,attack,enemy,1,fire,dmg:2:3:targte", "unknown recipient 'targte'"),
        ("actions", "X,attack,enemy,1,fire,dmg:2:3//0:target", "divides by zero"),
        ("actions", "X,attack,enemy,1,fire,dmg:2:2.5:target", "is not allowed"),
        ("actions", "X,attack,enemy,1,fire,dmg:2:99999:target", "too large"),
        ("actions", "X,attack,enemy,1,fire,heal:1:1:self", "an attack needs a `dmg`"),
        ("actions", "X,support,none,1,fire,apply:bleed:1:struck", "only after a crit"),
        ("actions", "X,support,none,1,fire,gen:same:1:self", "unknown kind of Aether 'same'"),
        ("traits", "X,own_aether_made=>repeat(2)?gen:same:1:self&cleanse:1:self", "Aether 'same'"),
        ("traits", "X,own_summon=>for(allies)?summon:same:1:self&cleanse:1:self", "minion 'same'"),
        ("actions", "X,support,none,1,fire,else?purge:1", "follows no `if`"),
        ("actions", "X,support,none,1,fire,summon:imp:4:self", "unknown minion 'imp'"),
        ("actions", "X,support,none,-1,fire,purge:1", "cost_fire"),
        ("actions", "X,support,none,1,fire,purge:min(1,2)", "put quotes round"),
        ("traits", "X,own_atack=>purge:1", "the nearest are: own_attack"),
        ("traits", "X,own_attack@1/day=>purge:1", "unknown period 'day'"),
        ("traits", "X,mod:luck:1", "unknown stat 'luck'"),
        ("traits", "X,", "`rules` is empty"),
    ],
)
def test_a_bad_row_is_refused_with_its_file_line_and_cause(tmp_path, table, row, cause):
    header = ACTIONS if table == "actions" else "name,rules\n"
    with pytest.raises(InputError, match=rf"{table}\.csv: line 3: .*{re.escape(cause)}"):
        load_content(tables(tmp_path, **{table: f"{header}\n{row}\n"}))


def test_a_misnamed_table_is_refused(tmp_path):
    with pytest.raises(InputError, match="unknown table 'action'"):
        load_content(tables(tmp_path, action=ACTIONS))


@pytest.mark.parametrize("answer", ["purge:1", "repeat(30000)?heal:30000:1:self", "dmg:1:1:foe"])
def test_an_endless_chain_of_events_raises(tmp_path, answer):
    flood = f"own_attack=>repeat(30000)?shield:1:1:self || own_shield=>{answer}"
    folder = tables(tmp_path, traits=f"name,rules\nFlood,{flood}\n")
    with pytest.raises(OverflowError, match="queue"):
        Fight(monster("Ann", traits=["Flood"]), content=folder).play("Ann:Basic Attack:Foe")


def test_an_unknown_skill_is_listed_and_never_offered():
    fight = Fight(
        monster("Ann", "Moon Beam", Skill(name="Hex", effects="apply:burn:3:target"), traits=["Odd"])
    )
    assert [move for move in fight.moves if "Basic" not in move] == ["Ann:Hex:Foe"]
    assert [gap.split(" (")[0] for gap in fight.game.unmodelled(fight.position)] == [
        "Ann: action Moon Beam",
        "Ann: action Hex",
        "Ann: trait Odd",
    ]


def test_the_kernels_have_every_switch():
    assert dtype_of(Rules).names == tuple(Ruleset.model_fields)


def test_a_new_switch_moves_no_presets_fingerprint():
    assert [load_rules(name).fingerprint[:12] for name in ("game", "paper")] == [
        "2430f1a2ad29",
        "d94e0e693f49",
    ]


def test_a_rules_file_changes_a_preset(tmp_path):
    path = tmp_path / "rules.toml"
    path.write_text('preset = "paper"\nminion_limit = 2\n')
    rules = load_rules(path)
    assert (rules.initiative, rules.minion_limit) == (True, 2)
    assert len({rules.fingerprint, load_rules("paper").fingerprint, load_rules().fingerprint}) == 3
    path.write_text("minion_limt = 2\n")
    with pytest.raises(InputError, match=r"rules\.toml: minion_limt: no such setting"):
        load_rules(path)


def test_a_misspelt_override_is_told_the_nearest_name(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*did you mean 'Ooze'"):
        load_content(tables(tmp_path, monsters="name,enemy_hp\nOose,38\n"))
