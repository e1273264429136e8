"""`slice new`, `power`, `corpus check` and `league`, beyond Aethermancer."""

import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.stats.exact import cluster_test
from aetherjudge.study.slices import read_slice

OWN = """
import functools, operator, random
from aetherjudge import TwoPlayerGame

class Nim(TwoPlayerGame):
    def start(self, seed): return tuple(random.Random(seed).choices(range(3, 10), k=3)), 0
    def player(self, state): return state[1]
    def moves(self, state): return [(h, n) for h, size in enumerate(state[0]) for n in range(1, size + 1)]
    def play(self, state, move):
        return tuple(s - move[1] * (h == move[0]) for h, s in enumerate(state[0])), 1 - state[1]
    def winner(self, state): return None if any(state[0]) else 1 - state[1]

class Small(Nim):
    def start(self, seed): return (4, 4, 4), 0

def guess(policy, seed):
    target = random.Random(seed).random()
    return -abs(policy(target) - target)

def exact(target): return target
def half(target): return target / 2
def zero(target): return 0.0
"""
NIM, GUESS = ("--game", "any_game:Nim"), ("--game", "any_game:guess")
ENGINES = ("--candidate", "beam-generic", "--baseline", "random")
ONE = ("--workers", 1, "--json")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("slices").mkdir()
    Path("any_game.py").write_text(OWN)
    yield
    sys.modules.pop("any_game", None)


def generate_all(cli, made):
    for step in made["next"]:
        if "generate" in step:
            assert cli(*shlex.split(step)[1:]).code == 0, step


@pytest.mark.slow
def test_the_printed_commands_take_a_match_to_its_verdict(cli):
    made = cli("slice", "new", "m", *NIM, "--match", *ENGINES, "--json").json
    assert not any(word in " ".join(made["next"]) for word in ("--every", "--saves", "--combats"))
    path = Path(made["path"])
    path.write_text(path.read_text().replace('["bench", "replay"]', "[]"))
    said = [cli(*shlex.split(step)[1:]) for step in made["next"]]
    assert [each.code for each in said] == [0] * 5
    assert "openings, for a true +" in said[2].out
    assert "combat" not in said[2].out
    assert cli("slice", "list", "--json").json["slices"][0]["verdict"] == "SERIOUS_SIGNAL"
    # The draft is lopsided and so varies little, but a close match varies as one that is assumed.
    seen, assumed = (cli("power", *named, "--elo", 20, "--json").json["combats"] for named in (["m"], []))
    assert seen == pytest.approx(assumed, rel=0.2)


@pytest.mark.parametrize("game", ["any_game:Small", "spiel:tic_tac_toe"])
def test_a_small_game_is_asked_for_no_more_openings_than_it_has(cli, game):
    if game.startswith("spiel:"):
        pytest.importorskip("pyspiel")
    made = cli("slice", "new", "m", "--game", game, "--match", *ENGINES, "--json").json
    generate_all(cli, made)
    assert 40 < made["combats"] == find_corpus("replay-m").manifest.counts.combats < 200


def test_a_shipped_game_is_taken_from_the_corpus_and_its_recipe_is_kept(cli):
    pytest.importorskip("pyspiel")
    cli("corpus", "generate", "d", "--game", "spiel:connect_four", "--games", 3, "--openings", 7)
    made = cli("slice", "new", "m", "--corpus", "d", *ENGINES, "--json").json
    plan = read_slice(Path(), "m").plan
    assert (plan.game, plan.criteria.measure, plan.corpora.design) == ("spiel:connect_four", "score", "d")
    assert made["next"][2].endswith("--held-out --game spiel:connect_four --games 200 --openings 7")


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        ((*NIM, "--candidate", "random"), "--baseline"),
        ((*NIM, *ENGINES, "--saves", 0.1), "does not apply"),
        ((*GUESS, *ENGINES, "--match"), "no second seat"),
        ((*GUESS, "--candidate", "beam-generic", "--baseline", "any_game:zero"), "cannot play"),
        (("--corpus", "d", *ENGINES), "--game"),
        (("--corpus", "d", *GUESS, *ENGINES), "is for any_game:Nim"),
        (("--corpus", "h", *NIM, *ENGINES), "held out"),
    ],
)
def test_a_slice_that_could_not_run_is_not_written(cli, arguments, told):
    cli("corpus", "generate", "d", *NIM, "--games", 2)
    cli("corpus", "generate", "h", *NIM, "--games", 2, "--held-out")
    refused = cli("slice", "new", "m", *arguments)
    assert (refused.code, told in refused.err, list(Path("slices").iterdir())) == (2, True, [])


def test_the_openings_for_an_elo_pass_four_times_in_five(cli):
    planned, rng = cli("power", "--elo", 100, "--json").json, np.random.default_rng(0)
    score = 1 / (1 + 10 ** (-100 / 400))
    matches = rng.binomial(2, score, (1000, planned["combats"])) - 1
    assert 0.76 < np.mean([cluster_test(each) <= planned["level"] for each in matches]) < 0.88
    assert (planned["cluster"], planned["elo"]) == ("opening", pytest.approx(100))


def test_a_score_is_not_sized_from_the_model_of_combats(cli):
    cli("slice", "new", "g", *GUESS, "--candidate", "any_game:half", "--baseline", "any_game:zero")
    assert "run a draft first" in cli("power", "g").err
    assert "is no match" in cli("power", "g", "--elo", 20).err


def test_episodes_are_ranked_and_checked_by_their_score(cli):
    cli("corpus", "generate", "d", *GUESS, "--games", 20)
    league = cli("league", *GUESS, "--champion", "any_game:half", "--engine", "any_game:zero", *ONE).json
    (zero,) = league["entrants"]
    assert zero["record"]["score"] == pytest.approx(2 * league["record"]["score"])
    assert zero["gain"]["value"] == pytest.approx(league["record"]["score"])
    assert (league["setting"]["seeds"], league["cost_basis"]) == (1, "per_decision")
    assert "efeat" not in Path(league["report"]).read_text().partition("</style>")[2].partition("<footer")[0]

    check = ("corpus", "check", "d", *GUESS, "--champion", "any_game:exact")
    assert "--engine" in cli(*check).err
    found = cli(*check, "--engine", "any_game:half", *ONE).json
    assert (list(found["warnings"]), found["headroom"]["gain"]["worse"]) == (["TOO_EASY"], 20)
    assert "combat" not in str([found["findings"], found["warnings"]])


@pytest.mark.slow
def test_a_league_and_a_check_of_matches_give_the_elo_of_the_bench(cli):
    cli("corpus", "generate", "d", *NIM, "--games", 20)
    engines = ("--baseline", "beam-generic", "--candidate", "random", "--world", "sampled")
    match = cli("bench", *NIM, "--match", "--corpus", "d", *engines, *ONE).json["match"]
    league = cli("league", *NIM, "--match", "--champion", "beam-generic", *ONE).json
    assert {each["key"]: each["match"] for each in league["entrants"]}["random"] == match
    assert (league["exemplar"], league["steady"], league["cluster"]) == (None, True, "opening")
    assert f"{match['elo']:.0f}".replace("-", "−") in Path(league["report"]).read_text()
    assert cli("corpus", "check", "d", *NIM, "--match", *ONE).json["floor"]["match"] == match
