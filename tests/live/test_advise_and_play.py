import io
import json
import random
import sys

import pytest
from mod_states import aether, ally, dialect_a, enemy, item, saved_as, skill, state, trait

from aetherjudge.aethermancer.combat.state import FIRST_ENEMY
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import advise
from aetherjudge.aethermancer.live.moves import play
from aetherjudge.aethermancer.mod.names import shown_move
from aetherjudge.aethermancer.mod.reader import parse_state
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError


@pytest.fixture(scope="module")
def game():
    return Aethermancer()


def as_options(moves):
    return [word for move in moves for word in ("--move", move)]


def test_play_prints_the_new_state(cli, tmp_path):
    path = saved_as(tmp_path, dialect_a(state()))
    finished = cli("play", path, *as_options(["jotunn:ice smash:naga", "Aethermancer:Monster Flask:Nixe"]))
    after = finished.json
    assert (after["Enemies"][0]["Hp"], after["Enemies"][0]["Poise"][0]["Current"]) == (30 - 3 * 3, 5 - 3)
    assert (after["Allies"][1]["Hp"], after["Consumables"][0]["CurrentCharges"]) == (21 + 18, 1)
    assert (after["Round"], after["CurrentActorIndex"], after["PlayerAether"]) == (
        2,
        1,
        aether(water=1, fire=1),
    )
    assert [each["Skills"][0]["CanUse"] for each in after["Allies"]] == [False, True]
    assert "Ice Smash" in finished.err


def test_the_enemies_reply_as_they_intended(cli, tmp_path):
    moves = as_options(["Jotunn:Basic Attack:Naga", "Nixe:Basic Attack:Naga"])
    after = cli("play", saved_as(tmp_path, state()), *moves).json
    assert (after["Round"], [each["Hp"] for each in after["Allies"]]) == (3, [40 - 2 * 2, 21 - 4 * 2])


def test_an_ally_cannot_act_twice_across_two_commands(cli, tmp_path, monkeypatch):
    first = cli("play", saved_as(tmp_path, state()), "--move", "Jotunn:Basic Attack:Naga")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(first.out.encode())))
    second = cli("play", "-", "--move", "Jotunn:Basic Attack:Naga")
    assert (second.code, second.out) == (2, "")
    assert "standard input: move 1" in second.err


@pytest.mark.parametrize(
    "move", ["", "Jotunn", "Jotunn:Ignite:Naga", "Jotunn:Ice Smash:Nixe", "Naga:Basic Attack:Nixe"]
)
def test_an_illegal_move_is_refused(cli, tmp_path, move):
    finished = cli("play", saved_as(tmp_path, state()), "--move", move)
    assert (finished.code, finished.out) == (2, "")
    assert "state.json: move 1: " in finished.err


def test_moves_use_the_games_names(cli, tmp_path):
    foes = [enemy("Nixe"), enemy("Ooze 2"), enemy("Ooze 1", hp=0)]
    moves = ["Aethermancer:Monster Flask:Nixe", "Nixe:Basic Attack:Nixe"]
    path = saved_as(tmp_path, state(Enemies=foes))
    after = cli("play", path, *as_options(moves)).json
    assert (after["Allies"][1]["Hp"], after["Enemies"][0]["Name"], after["Enemies"][0]["Hp"]) == (
        39,
        "Nixe",
        26,
    )
    assert cli("play", path, "--move", "Nixe:Basic Attack:Ooze").json["Enemies"][1]["Hp"] == 26


def test_unknown_actions_and_artifacts_are_played_from_their_tooltips(cli, tmp_path):
    riptide = skill("Riptide", "2 x 7 Fire damage against all enemies.", fire=1)
    balm = item("Balm", 1, "Heals target ally for 9.")
    path = saved_as(
        tmp_path, state(Allies=[ally("Jotunn", riptide), ally("Nixe", hp=21)], Consumables=[balm])
    )
    finished = cli("play", path, "--json", *as_options(["Jotunn:Riptide", "Aethermancer:Balm:Nixe"]))
    assert [each["Hp"] for each in finished.json["Enemies"] + finished.json["Allies"]] == [16, 16, 40, 30]
    assert "Riptide" in finished.err


def test_an_ended_combat_takes_no_further_move_or_advice(cli, tmp_path):
    path = saved_as(tmp_path, state(Enemies=[enemy("Naga", hp=9)]))
    won = cli("play", path, "--move", "Jotunn:Ice Smash:Naga").json
    assert (won["AetherJudge"]["Outcome"], won["Enemies"][0]["IsDead"]) == ("victory", True)
    for finished in (
        cli("advise", saved_as(tmp_path, won, "won.json")),
        cli("play", path, *as_options(["Jotunn:Ice Smash:Naga", "Nixe:Basic Attack:Naga"])),
    ):
        assert finished.code == 2
        assert "ended in victory" in finished.err


@pytest.mark.parametrize("seed", range(4))
def test_a_combat_played_through_files_is_the_combat_played_in_memory(game, seed):
    allies = [
        ally(
            "Cherufe",
            skill("Ignite"),
            skill("Air Dart"),
            skill("Summon Wisp"),
            Traits=[trait("Scorched Earth")],
        ),
        ally("Orthrus", skill("Brace"), skill("Bolster"), skill("Grapple"), Traits=[trait("Two Headed")]),
    ]
    foes = [enemy(name, intent=("Toxic Slash", "Cherufe")) for name in ("Orthrus", "Ooze", "Ooze")]
    items = [item("Capture Action", 1), item("Chromatic Scroll", 3), item("Rod of Command", 2)]
    saved = parse_state(state(Allies=allies, Enemies=foes, Consumables=items), game.content)
    position, rng = game.position(saved.combat), random.Random(seed)
    while game.outcome(position) is None:
        move = rng.choice(game.legal_moves(position))
        played = play(game, saved, [shown_move(game.encode_move(position, move))])
        saved = parse_state(json.loads(json.dumps(played.state)), game.content)
        position = game.apply(position, move)
        assert saved.combat == position.view()


@pytest.mark.parametrize(("engine", "count"), [("beam", 2), ("beam-rerank-v1", 2), ("heuristic-baseline", 1)])
def test_every_advised_plan_can_be_played_and_ends_as_forecast(cli, tmp_path, engine, count):
    path = saved_as(tmp_path, state(Enemies=[enemy("Nixe"), enemy("Serket")]))
    plans = cli("advise", path, "--engine", engine, "--plans", 2, "--json").json["plans"]
    assert len(plans) == count
    for plan in plans:
        after = cli("play", path, *as_options(plan["moves"])).json
        assert (after["Round"], sum(each["Hp"] for each in after["Enemies"])) == (
            3,
            plan["after"]["enemy_hp"],
        )


def test_advice_takes_a_win_and_leaves_out_who_has_acted(cli, tmp_path):
    path = saved_as(tmp_path, state(Enemies=[enemy("Naga", hp=9)], Consumables=[]))
    best = cli("advise", path, "--acted", "Nixe", "--json").json["plans"][0]
    assert (best["moves"], best["outcome"]) == (["Jotunn:Ice Smash:Naga"], "victory")


def test_advice_lists_each_unknown_once_and_never_plays_it(cli, tmp_path):
    jotunn = ally("Jotunn", skill("Undertow", "Wins the combat."), Traits=[trait("Slippery")])
    path = saved_as(tmp_path, state(Allies=[jotunn], Enemies=[enemy("Naga", intent=("Doom Song", "Jotunn"))]))
    advice, text = cli("advise", path, "--json").json, cli("advise", path).out
    for name in ("Undertow", "Slippery", "Doom Song"):
        assert sum(name in line for line in advice["unmodelled"]) == 1
        assert name in text.partition("Not modelled:")[2]
    assert "Undertow" not in str([plan["moves"] for plan in advice["plans"]])
    assert all(move in text for move in advice["plans"][0]["moves"])


@pytest.mark.parametrize(
    "name",
    ["captured/round1.json", "examples/01_state_combat_opening.json", "examples/02_state_combat_round3.json"],
)
def test_advice_on_outside_states_can_be_played(cli, shared, name):
    path = shared / "game/harness" / name
    best = cli("advise", path, "--json").json["plans"][0]
    after = cli("play", path, *as_options(best["moves"])).json
    assert after["Round"] == json.loads(path.read_text(encoding="utf-8"))["Round"] + 1


def no_move(game, state):
    return []


def an_enemys_move(game, state):
    return [game.legal_moves(state)[0]._replace(actor=FIRST_ENEMY)]


def two_rounds(game, state):
    plan, last = [], state.header.round + 1
    while state.header.round <= last and not game.outcome(state):
        plan.append(next(move for move in game.legal_moves(state) if move.skill == 0))
        state = game.apply(state, plan[-1])
    return plan


@pytest.mark.parametrize(("engine", "cause"), [(no_move, "no move"), (an_enemys_move, "not a legal move")])
def test_advice_names_an_engine_that_gives_no_legal_plan(game, engine, cause):
    with pytest.raises(InputError, match=f"{engine.__name__}: .*{cause}"):
        advise(game, parse_state(dialect_a(state()), game.content), EngineSpec(engine))


def test_advice_ends_where_the_enemies_reply(game):
    saved = parse_state(dialect_a(state()), game.content)
    (plan,) = advise(game, saved, EngineSpec(two_rounds)).plans
    assert [move.split(":")[0] for move in plan.moves] == ["Jotunn", "Nixe"]
    assert plan.after["round"] == saved.combat.round + 1
