import pytest
import two_players

from aetherjudge import EngineSpec, GameSpec, InputError, find_corpus, judge_engine
from aetherjudge.core.corpus.midgame import MidgameRecipe, write_midgames
from aetherjudge.io.errors import WorkerError

GUESSING = GameSpec("two_players:guessing")


def policy(name, **parameters):
    return EngineSpec(name if name == "random" else f"two_players:{name}", parameters)


@pytest.fixture
def seeds(tmp_path):
    def generate(game, count=12):
        return write_midgames(
            tmp_path / "corpora/seeds", MidgameRecipe(seed="s", combats=count, openings=0), game
        )

    return generate


@pytest.fixture
def episodes(bench, seeds):
    def play(candidate, baseline, game=GUESSING, count=12):
        return bench(candidate, baseline, corpus=seeds(game, count), game=game, world="sampled")

    return play


@pytest.mark.parametrize("function", ["guessing", "seed_first"])
def test_both_policies_meet_each_seed_once_and_the_score_is_the_return(episodes, function):
    result = episodes(policy("sure"), policy("biased", bar=0.7), GameSpec(f"two_players:{function}"))
    by_hand = [
        two_players.guessing(lambda hint: hint > 0.7, each.state["seed"]) for each in result.corpus.snapshots
    ]
    assert result.pairs["baseline_measure_score"].to_list() == by_hand
    assert result.pairs["candidate_measure_score"].to_list() == [40] * 12
    assert (result.summary.defeats.baseline, result.summary.clusters.measure) == (0, "score")


def test_a_policy_is_not_too_dear_for_lasting_longer(seeds, pool, tmp_path):
    seeds(GUESSING)
    result = judge_engine(
        two_players.sure, two_players.biased, "seeds",
        game=GUESSING, criteria={"cost_unit": "steps"}, executor=pool, workspace=tmp_path,
    )  # fmt: skip
    assert result.summary.cost.total.steps.value > 4
    assert (result.summary.cost.ratio, result.judgement.tags) == (1, ("FEW_CLUSTERS",))
    assert result.verdict == "SERIOUS_SIGNAL"


def test_a_policys_error_is_its_failure_even_if_the_game_catches_errors(episodes):
    summary = episodes(policy("broken"), policy("sure"), GameSpec("two_players:forgiving"), 2).summary
    assert summary.failures.candidate == {"raised": 2}
    assert "RuntimeError: no idea" in summary.errors[0]
    assert summary.measures["score"].candidate <= 40


def test_a_function_that_returns_no_score_is_the_games_fault(episodes):
    with pytest.raises(WorkerError, match="returned None; return its score"):
        episodes(policy("sure"), policy("sure"), GameSpec("two_players:scoreless"), 1)


def test_a_parameter_is_new_in_every_episode(episodes):
    pairs = episodes(policy("remembers", seen=[]), policy("sure")).pairs
    assert pairs["candidate_measure_score"].min() >= 3


def test_a_policy_is_closed_after_every_episode(episodes, tmp_path):
    episodes(policy("Closing", log=str(log := tmp_path / "log")), policy("sure"), count=3)
    words = log.read_text().split()
    assert words.count("opened") == words.count("closed") > 3


def test_cartpole_gives_the_returns_of_gymnasium_itself(cli, tmp_path, monkeypatch):
    gymnasium = pytest.importorskip("gymnasium")
    monkeypatch.chdir(tmp_path)
    cli("corpus", "generate", "poles", "--game", "gym:CartPole-v1", "--games", 4)
    env, returns = gymnasium.make("CartPole-v1"), []
    for snapshot in find_corpus("poles").snapshots:
        (observation, _), is_over = env.reset(seed=snapshot.state["seed"]), False
        returns.append(0)
        while not is_over:
            observation, reward, *ended, _ = env.step(int(two_players.balance(observation)))
            returns[-1], is_over = returns[-1] + reward, any(ended)
    engines = ("--baseline", "random", "--candidate", "two_players:balance", "--workers", 1)
    first, again = (cli("bench", "--corpus", "poles", *engines, "--fresh", "--json").json for _ in range(2))
    assert (
        first["measures"]["score"]["candidate"] == sum(returns) / 4 > first["measures"]["score"]["baseline"]
    )
    assert (first["cost"]["basis"], first["trials_digest"]) == ("per_decision", again["trials_digest"])


@pytest.mark.parametrize(
    ("name", "legal", "illegal"),
    [
        ("CartPole-v1", 1, 2),
        ("CartPole-v1", [0], 0.5),
        ("Pendulum-v1", 5.0, [1.0, 1.0]),
        ("FrozenLake-v1", 3, "up"),
    ],
)
def test_an_action_outside_the_space_is_illegal_but_a_box_clips(episodes, name, legal, illegal):
    pytest.importorskip("gymnasium")
    result = episodes(
        policy("push", action=illegal), policy("push", action=legal), GameSpec(f"gym:{name}"), 1
    )
    assert dict(result.summary.failures) == {"baseline": {}, "candidate": {"illegal_move": 1}}


@pytest.mark.parametrize(
    ("name", "cause"), [("CartPol-v1", "CartPole"), ("this:CartPole-v1", "names a module")]
)
def test_an_id_that_is_unknown_or_would_import_is_refused(name, cause):
    pytest.importorskip("gymnasium")
    with pytest.raises(InputError, match=cause):
        GameSpec(f"gym:{name}").load()
