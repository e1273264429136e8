import subprocess
import sys
from collections import Counter

import pytest

from aetherjudge.adapters.spiel.opponents import Perfect
from aetherjudge.core.conformance import check_game
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError
from aetherjudge.search.beam import GenericBeam

pyspiel = pytest.importorskip("pyspiel")

NIM = "nim(pile_sizes=3;4;5,is_misere=False)"
# Nim gives a search no hint, so these budgets are far above the defaults.
ENGINES = {
    "beam": EngineSpec("beam-generic", {"rollouts": 200}),
    "deep beam": EngineSpec("beam-generic", {"width": 512, "depth": 9, "rollouts": 0}),
    "rerank": EngineSpec("beam-rerank-v1", {"base": f"{__name__}:fallible", "top_k": 16}),
    "mcts": EngineSpec(
        "mcts-archive", {"simulations": 4096, "score_unit": 0.02, "temperature": 0, "gumbel_scale": 0}
    ),
}


def fallible(game, rng):
    return GenericBeam(game, rng, rollouts=24)


def load(name):
    return GameSpec(f"spiel:{name}").load()


def at(game, *history, seat=0, horizon=None):
    return game.decode({"history": history, "seat": seat, "horizon": horizon})


@pytest.mark.parametrize(
    "name",
    [
        "2048",
        "connect_four/simulations=10",
        "tic_tac_toe",
        "nim/opponent=perfect",
        "pig(winscore=10)",
        "catch",
    ],
)
def test_the_adapter_conforms(name):
    assert check_game(load(name), games=4).breaches == ()


def test_it_conforms_with_a_horizon_and_lasting_is_a_victory():
    game = load("2048")
    state = game.with_horizon(game.start(0), 3)
    assert check_game(game, [state]).holds
    played = play_out(game, game.world("sampled", 0), EngineSpec("random").build(game), state)
    assert (len(played.turns), played.outcome) == (3, "victory")


@pytest.mark.parametrize(
    ("name", "value"),
    [("tic_tac_toe", 0), ("nim", -1), ("nim(is_misere=False)", -1), (NIM, 1), ("hex(board_size=3)", 1)],
)
def test_the_perfect_opponent_knows_the_games_values(name, value):
    rules = pyspiel.load_game(name)
    assert Perfect(rules).value(rules.new_initial_state()) == value


def outcomes(name, spec, seat):
    game = load(f"{name}/opponent=perfect")
    return {
        play_out(game, game.world("sampled", n), spec.build(game, n), game.start(2 * n + seat)).outcome
        for n in range(3)
    }


@pytest.mark.parametrize("engine", ENGINES)
def test_the_engines_find_the_known_answers(engine):
    spec, game = ENGINES[engine], load(f"{NIM}/opponent=perfect")
    (move,) = spec.build(game).decide(game.start(0)).plan
    assert game.encode_move(game.start(0), move) == "pile:1, take:2;"
    assert outcomes(NIM, spec, seat=0) == outcomes("nim", spec, seat=1) == {"victory"}
    assert outcomes("tic_tac_toe", spec, seat=0) == outcomes("tic_tac_toe", spec, seat=1) == {"draw"}


def test_neither_random_play_nor_the_rerankers_base_finds_them():
    assert "defeat" in outcomes(NIM, EngineSpec(f"{__name__}:fallible"), 0)
    assert (
        outcomes(NIM, EngineSpec("random"), 0)
        == outcomes("tic_tac_toe", EngineSpec("random"), 1)
        == {"defeat"}
    )


@pytest.mark.parametrize("name", ["2048", "connect_four"])
def test_the_seed_moves_the_world_and_never_the_forecast(name):
    game = load(name)
    state = game.start(0)
    move = game.legal_moves(state)[0]
    real, forecast = set(), set()
    for seed in range(12):
        real.add(game.world("sampled", seed).apply(state, move))
        forecast.add(game.apply(state, move))
    assert (len(real) > 2, len(forecast)) == (True, 1)


def test_chance_keeps_its_probabilities():
    game = load("2048")
    tiles = Counter(tile for seed in range(1000) for tile in str(game.start(seed).raw).split())
    assert tiles["4"] / (tiles["2"] + tiles["4"]) == pytest.approx(0.1, abs=0.025)


def test_the_real_opponent_depends_on_the_position_alone():
    game = load("connect_four")
    one, other = at(game, 0, 3, 6, 4), at(game, 6, 4, 0, 3)
    assert game.state_identity(one) == game.state_identity(other)
    for seed in range(5):
        world = game.world("sampled", seed)
        assert str(world.apply(one, 2).raw) == str(world.apply(other, 2).raw)


def test_the_forecast_opponent_takes_a_win_and_blocks_one():
    game = load("connect_four")
    assert game.outcome(game.apply(at(game, 0, 6, 1, 6, 0, 6), 1)) == "defeat"
    assert game.apply(at(game, 0, 6, 0, 5), 0).raw.history()[-1] == 0


def test_an_illegal_move_or_history_is_refused():
    game = load("2048")
    with pytest.raises(InputError, match="not a legal move"):
        game.apply(at(game, 0, 2), 0)
    for history, cause in (((0, 2, 0), "illegal"), ((0,), "does not end at a move")):
        with pytest.raises(InputError, match=cause):
            at(game, *history)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("conect_four", "connect_four"),
        ("kuhn_poker", "hides information"),
        ("matrix_rps", "in turn"),
        ("stones_and_gems", "its own chance"),
        ("morpion_solitaire", "freed memory"),
        ("pig(players=3)", "3 players"),
        ("efg_game(filename=x)", "from a file"),
        ("nim(piles=3)", "cannot load"),
        ("nim/simulation=3", "no such setting"),
        ("2048/simulations=5", "one player"),
        ("pig/opponent=perfect", "opponent=mcts"),
    ],
)
def test_a_game_that_cannot_be_served_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        load(name)


def test_without_the_extra_the_command_says_how_to_get_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    refused = cli("game", "check", "spiel:2048")
    assert (refused.code, "extra `spiel`" in refused.err) == (2, True)


@pytest.mark.slow
def test_another_game_needs_no_numba():
    modules = ("study.run", "study.paired.run", "study.transfer", "core.corpus.midgame", "search.rerank")
    code = "".join(f"import aetherjudge.{name};" for name in (*modules, "adapters.spiel.game", "search.beam"))
    subprocess.run(
        [sys.executable, "-c", f"{code} import sys; assert 'numba' not in sys.modules"], check=True
    )
