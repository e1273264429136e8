import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mod_states import aether, ally, enemy, saved_as, state

from aetherjudge.aethermancer.mod.reader import parse_state, read_state
from aetherjudge.aethermancer.mod.writer import write_state
from aetherjudge.io.errors import InputError

CONDENSED = {"PlayerAether": aether(), "CurrentActorIndex": 1, "MonstersCanAct": [], "Phase": "Combat"}
REFUSED = {
    "is empty": " \n",
    "line 2, column 1: is not valid JSON": '{"Round": 1,\n',
    "keep one state a file": f"{json.dumps(state())}\n{json.dumps(state())}\n",
    "one JSON object": [state()],
    "its phase is 'Exploration'": {"Party": [], "Phase": "Exploration"},
    "its phase is 'SkillSelection'": {"success": True, "state": {"Phase": "SkillSelection"}},
    "error reply of the mod ('Not in combat')": {"success": False, "error": "Not in combat"},
    "error reply of the mod ('Not found')": {"error": "Not found", "endpoints": []},
    "is a condensed state": {"success": True, "state": CONDENSED, "condensed": True},
    "the reply of /ready": {"Ready": True, "Phase": "Combat"},
    "it has no Allies": {"success": True, "enemies": []},
    "over 1 MB": state(Padding="x" * 1_000_000),
    "nested over 32 levels": state(Nest=json.loads("[" * 40 + "]" * 40)),
    "levels deep": "[" * 100_000,
    "NaN is not a usable number": '{"Round": NaN}',
    "1e999 is not a usable number": '{"Round": 1e999}',
    "'round' occurs twice": '{"Round": 1, "round": 2}',
    "Allies.0.Hp: Input should be a valid integer": state(Allies=[ally("Jotunn", Hp="lots")]),
    "Allies.0.Shield: true or false": state(Allies=[ally("Jotunn", Shield=True)]),
    "PlayerAether.Fire: Input should be greater": state(PlayerAether=aether(fire=-1)),
    "Enemies.0.MaxHp: Input should be less": state(Enemies=[enemy("Naga", MaxHp=2**40)]),
    "Enemies: Tuple should have at least 1": state(Enemies=[]),
    "EnemyAether: Field required": state(EnemyAether=None),
    "Jotunn has 51 HP of at most 50": state(Allies=[ally("Jotunn", hp=51)]),
    "4 are alive": state(Enemies=[enemy("Naga")] * 4),
    "remove the colon": state(Enemies=[enemy("Naga: Queen")]),
    "is no name": state(Enemies=[enemy("Naga\x1b[2J")]),
    "AetherJudge.Format is 9": state(AetherJudge={"Format": 9}),
    "does not fit the state": state(AetherJudge={"Format": 1, "Hidden": [{"At": ["round"], "Shown": 2}]}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_no_combat_state_is_refused_with_its_cause(tmp_path, content, message):
    path = saved_as(tmp_path, REFUSED[message])
    with pytest.raises(InputError) as refusal:
        read_state(path, content)
    assert str(refusal.value).startswith(str(path))
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", ["missing.json", "."])
def test_a_path_that_is_no_file_is_refused(tmp_path, content, name):
    with pytest.raises(InputError, match="cannot be read"):
        read_state(tmp_path / name, content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_state_saved_on_windows_reads_the_same(tmp_path, content, encoding):
    data = state(Enemies=[enemy("Naga’s Twin")])
    path = tmp_path / "state.json"
    path.write_text(json.dumps(data, indent=1, ensure_ascii=False), encoding=encoding, newline="\r\n")
    assert read_state(path, content).combat == parse_state(data, content).combat


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.integers(0, len(list(places(state()))) - 1),
    st.sampled_from(
        [None, True, -1, 0, 101, 10**30, 1.5, "", "Nixe", "?", "Aethermancer", [], [{}], {}, {"a": 1}]
    ),
)
def test_any_one_bad_value_is_refused_or_survives_a_round_trip(content, place, value):
    data = state()
    holder, key = list(places(data))[place]
    holder[key] = value
    try:
        saved = parse_state(data, content)
    except InputError:
        return
    assert parse_state(write_state(saved.combat, content, (), saved), content).combat == saved.combat
