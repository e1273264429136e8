import json
from itertools import groupby, pairwise

import pytest
from polled_frames import harness_frames

from aetherjudge.aethermancer.combat.view import Perks
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.standin import wording
from aetherjudge.aethermancer.live.standin.script import Script, moments, stream_frames
from aetherjudge.aethermancer.mod import wire
from aetherjudge.aethermancer.mod.abilities import Bonuses, Notes, bonuses, read_skill
from aetherjudge.aethermancer.mod.names import readings, species_of
from aetherjudge.aethermancer.mod.reader import parse_state

SCRIPT = Script(combats=8)
SHORT = Script(combats=2)


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


@pytest.fixture(scope="module")
def fought(game):
    return [(moment, moment.position.view()) for moment in moments(game, SCRIPT) if moment.position]


def visible(monster):
    alive = monster.hp > 0 and not monster.captured
    figures = monster.model_dump(include={"name", "max_hp", "shield", "corruption", "statuses", "poise"})
    return figures | {"hp": monster.hp * alive, "staggered": alive and monster.stagger != "none"}


def test_the_reader_gets_the_visible_truth_back(game, fought):
    for moment, truth in fought:
        read = parse_state(moment.state, game.content).combat
        for field in ("round", "ally_aether", "enemy_aether", "artifacts"):
            assert getattr(read, field) == getattr(truth, field)
        assert list(map(visible, read.allies + read.enemies)) == list(
            map(visible, truth.allies + truth.enemies)
        )
        for ours, true in zip(read.allies, truth.allies, strict=True):
            assert (ours.form, ours.traits) == (true.form, true.traits)
            assert [(s.name, s.cost, s.effects) for s in ours.skills] == [
                (s.name, None, None) for s in true.skills
            ]


def test_enemy_tooltips_read_back_as_their_true_effects(game, fought):
    folded = 0
    for moment, truth in fought:
        team = [trait for each in truth.enemies if visible(each)["hp"] for trait in each.traits]
        for enemy, listed in zip(truth.enemies, moment.enemy_actions["enemies"], strict=True):
            bonus = bonuses(enemy.statuses, enemy.traits, team, game.content)
            for skill, shown in zip(enemy.skills, listed["skills"], strict=True):
                raw = wire.Skill.model_validate({"Name": shown["name"], "Description": shown["description"]})
                assert read_skill(raw, enemy.name, bonus, game.content, Notes()).effects == skill.effects
                folded += skill.effects is not None
    assert folded > 100


def test_every_action_of_the_tables_reads_back_from_its_tooltip(game):
    bonus = Bonuses({"dmg": 2, "heal": 1})
    for row in game.content.actions.values():
        for effects in (None, wording.with_more_damage(row.effects, 7)):
            raw = wording.tooltip(effects or row.effects, row, bonus, ["fire"])
            shown = wire.Skill.model_validate({"Name": row.name, "Description": raw})
            assert read_skill(shown, "Ooze", bonus, game.content, Notes()).effects == effects, row.name


def test_a_tooltip_follows_the_formula(game):
    row = game.content.actions["Char"]
    raw = wording.tooltip(row.effects, row, Bonuses({"dmg": 1}))
    assert "<color=" in raw
    assert "\n" in raw
    assert (
        wording.cleaned(raw) == "2 x 4 Fire damage against target enemy. Applies 2 {Terror} to target enemy."
    )


def test_a_state_shows_only_what_the_mod_shows(fought):
    acted = 0
    for moment, truth in fought:
        assert list(moment.state) == [
            "Round", "CurrentActorIndex", "PlayerAether", "EnemyAether", "Allies", "Enemies", "Consumables",
            "Artifacts", "Gold", "StandIn", "Phase",
        ]  # fmt: skip
        text = json.dumps([moment.state, moment.enemy_actions])
        assert ": null" not in text
        assert "(enemy)" not in text
        assert '"Enemy ' not in text
        assert {each.perks for each in truth.allies + truth.enemies} == {Perks()}
        for ally, shown in zip(truth.allies, moment.state["Allies"], strict=True):
            assert shown["Skills"][0]["CanUse"] == (ally.hp > 0)
            acted += ally.hp and not ally.turns_left
    assert acted > 50


def test_the_mods_traps_are_there(game, fought):
    stale = [
        shown
        for moment, truth in fought
        for enemy, shown in zip(truth.enemies, moment.state["Enemies"], strict=True)
        if enemy.stagger == "loses_turn" and not shown["IsDead"]
    ]
    assert stale
    assert all(shown["Staggered"] and "IntendedAction" in shown for shown in stale)
    enemies = [enemy for moment, _ in fought for enemy in moment.state["Enemies"]]
    assert any(enemy["IsDead"] for enemy in enemies)
    targets = {enemy["IntendedAction"]["Target"] for enemy in enemies if "IntendedAction" in enemy}
    assert targets == set(map(species_of, targets))


def test_duplicates_are_numbered_out_of_order_and_a_namesake_is_unmarked(game):
    openings = (
        list(zip(range(2), moments(game, Script(seed=str(seed))), strict=False))[1][1] for seed in range(30)
    )
    sides = [
        [[each["Name"] for each in opening.state[key]] for key in ("Allies", "Enemies")]
        for opening in openings
    ]
    assert any(enemies[0].endswith(" 2") for _, enemies in sides)
    assert any(set(allies) & set(enemies) for allies, enemies in sides)


def test_each_moment_follows_from_a_legal_move_and_each_combat_ends(game, fought):
    for _, group in groupby(fought, key=lambda each: each[0].combat):
        combat = list(group)
        assert combat[0][0].moves == ()
        assert [moment.final for moment, _ in combat] == [False] * (len(combat) - 1) + [True]
        for (before, view), (after, _) in pairwise(combat):
            legal = {game.encode_move(before.position, move) for move in game.legal_moves(before.position)}
            (move,) = after.moves
            assert legal & set(readings(move, view))


def test_the_script_decides_everything(game):
    def played(**changes):
        return list(moments(game, SHORT.model_copy(update=changes)))

    assert played() == played()
    assert played() != played(seed="other")
    assert played(stray=0) != played(stray=1)
    assert played(perks=True)[1].position.view().enemies[0].perks.damage > 0


def test_a_poller_learns_levels_but_nothing_that_only_a_hook_knows(game):
    frames = list(harness_frames(game, SHORT))
    assert [frame.after_gap for frame in frames] == [True] + [False] * (len(frames) - 1)
    assert [fighting for fighting, _ in groupby(bool(f.state) for f in frames)] == [False, True] * 2 + [False]
    assert {(f.provenance, f.combat, f.acted, f.moves) for f in frames} == {("stand-in", None, None, None)}
    assert all(set(f.levels) == {ally["Name"] for ally in f.state["Allies"]} for f in frames if f.state)


def test_a_hook_sends_each_round_once_with_every_move(game):
    frames, played = list(stream_frames(game, SHORT)), list(moments(game, SHORT))
    assert [move for f in frames for move in f.moves] == [move for moment in played for move in moment.moves]
    for _, group in groupby(frames, key=lambda frame: frame.combat):
        *rounds, _ = group
        assert [frame.state["Round"] for frame in rounds] == list(range(1, len(rounds) + 1))
        assert {frame.acted for frame in rounds} == {()}
