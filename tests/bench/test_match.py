import math

import polars as pl
import pytest
import two_players

from aetherjudge import BenchPlan, EngineSpec, GameSpec, InputError, check_game, judge_engine, run_bench
from aetherjudge.bench.match_summary import match_of
from aetherjudge.core.corpus.midgame import MidgameRecipe, write_midgames
from aetherjudge.judge.ledger.events import terms_of

NIM, GRAB = GameSpec("two_players:Nim"), GameSpec("two_players:Grab")


def engine(name, **parameters):
    return EngineSpec(name if name == "random" else f"two_players:{name}", parameters)


@pytest.fixture
def openings(tmp_path):
    def generate(game=NIM, count=12, moves=2, name="openings"):
        recipe = MidgameRecipe(seed=name, combats=count, openings=moves)
        return write_midgames(tmp_path / "corpora" / name, recipe, game)

    return generate


@pytest.fixture
def match(bench, openings):
    def play(candidate, baseline, game=NIM, count=12, corpus=None, **settings):
        corpus = corpus or openings(game, count)
        return bench(candidate, baseline, corpus=corpus, game=game, match=True, **settings)

    return play


def points_by_hand(game, state, sides):
    """The points of the engine that moves first."""
    seat = game.player(state)
    while game.winner(state) is None and game.moves(state):
        answer = sides[game.player(state) != seat](game, state)
        state = game.play(state, getattr(answer, "plan", [answer])[0])
    return {seat: 1, None: 0.5, 1 - seat: 0}[game.winner(state)]


@pytest.mark.parametrize(("game", "names"), [(NIM, ("perfect", "last")), (GRAB, ("first", "last"))])
def test_each_engine_opens_once_and_the_counts_are_those_of_play_by_hand(match, game, names):
    result, rules = match(*map(engine, names), game), game.load()
    ours, theirs = (getattr(two_players, name) for name in names)
    states = [rules.decode(each.state) for each in result.corpus.snapshots]
    pairs = [
        (points_by_hand(rules, each, (ours, theirs)), 1 - points_by_hand(rules, each, (theirs, ours)))
        for each in states
    ]
    games, found = [points for pair in pairs for points in pair], result.summary.match
    assert (found.wins, found.draws, found.losses) == tuple(map(games.count, (1, 0.5, 0)))
    assert found.pentanomial == [[sum(pair) for pair in pairs].count(half / 2) for half in range(5)]
    assert result.pairs["candidate_measure_score"].to_list() == [sum(pair) / 2 for pair in pairs]
    assert result.summary.clusters.total == sum(games) - len(pairs)
    assert result.summary.clusters.count == 12


def test_an_engine_ties_every_pair_against_itself_and_a_draw_is_no_defeat(match):
    summary = match(engine("first"), engine("first"), GRAB).summary
    assert summary.match.draws > 0
    assert (summary.match.pentanomial, summary.match.elo) == ([0, 0, 12, 0, 0], 0)
    assert (summary.defeats.baseline, summary.defeats.candidate) == (0, 0)


def test_each_engine_pays_for_its_own_moves_in_both_games(match):
    result = match(engine("perfect"), engine("first"))
    pairs = result.pairs
    assert result.summary.cost.per_decision.steps.value == pytest.approx(3)
    moves = pairs["baseline_moves"].list.len() + pairs["candidate_moves"].list.len()
    assert (pairs["baseline_decisions"] + pairs["candidate_decisions"]).to_list() == moves.to_list()


def test_elo_is_logistic_and_its_interval_is_by_opening():
    points = [1, 1, 1, 0.5, 0.5, 0.5, 1, 0, 1, 0.5]
    games = pl.DataFrame(
        {"cluster": list("aabbccddee"), "pair": list("aabbccddee"), "points": points}, strict=False
    )
    found = match_of(games)
    assert (found.score.value, found.pentanomial) == (0.7, [0, 0, 2, 2, 1])
    assert found.elo == pytest.approx(400 * math.log10(7 / 3))
    # Student's t for five pairs, whose scores have a standard deviation of 0.2092.
    low = 0.7 - 2.7764 * 0.20917 / math.sqrt(5)
    assert found.elo_interval[0] == pytest.approx(400 * math.log10(low / (1 - low)), abs=0.1)
    repeated = match_of(pl.concat([games, games.with_columns(pl.col("pair") + "2")]))
    assert repeated.elo_interval == pytest.approx(found.elo_interval)
    swept = match_of(games.with_columns(points=1.0))
    assert (swept.elo, swept.elo_interval[1]) == (None, None)
    assert swept.elo_interval[0] < 0


@pytest.mark.parametrize("side", ["baseline", "candidate"])
@pytest.mark.parametrize("fault", ["raised", "illegal_move", "changed_state", "died", "overran"])
def test_a_fault_forfeits_the_game_of_whoever_was_to_move(match, side, fault):
    engines = [engine("faulty", fault=fault), engine("first")][:: 1 if side == "candidate" else -1]
    summary = match(*engines, count=1, trial_seconds=0.5 if fault == "overran" else 60).summary
    assert dict(summary.match.forfeits) == {"baseline": {}, "candidate": {}, side: {fault: 2}}
    assert (summary.match.wins, summary.match.losses) == ((0, 2) if side == "candidate" else (2, 0))


def test_a_baseline_that_forfeits_earns_the_candidate_nothing(openings, pool, tmp_path):
    openings()
    result = judge_engine(
        engine("first"), engine("faulty", fault="raised"), "openings",
        game=NIM, match=True, executor=pool, workspace=tmp_path,
    )  # fmt: skip
    assert result.verdict == "INCONCLUSIVE"
    assert "Games forfeited: none by it, and 24 (24 raised)" in result.finding


def test_a_stored_match_is_reused_but_never_for_a_plain_bench(match, bench, openings):
    corpus, engines = openings(), (engine("perfect"), engine("random"))
    played, again = (match(*engines, corpus=corpus).summary for _ in range(2))
    assert (again.pairs.reused, again.match, again.trials_digest) == (12, played.match, played.trials_digest)
    plain = bench(*engines, corpus=corpus, game=NIM).summary
    assert (plain.pairs.reused, plain.match) == (0, None)
    assert "match" not in plain.model_dump()


def test_a_file_counts_for_the_engine_that_read_it(match, tmp_path):
    (path := tmp_path / "book.txt").write_text("e4")
    engines = match(engine("first"), engine("reads", path=str(path)), count=2).engines
    assert "book.txt" in engines["baseline"].inputs
    assert "book.txt" not in engines["candidate"].inputs


@pytest.mark.parametrize("is_match", [True, False])
def test_every_engine_that_is_built_is_closed(bench, openings, tmp_path, is_match):
    log = tmp_path / "log"
    closing, faulty = engine("Closing", log=str(log)), engine("faulty", fault="raised")
    bench(faulty, closing, corpus=openings(count=2), game=NIM, match=is_match)
    words = log.read_text().split()
    assert words.count("opened") == words.count("closed") > 2


def test_a_game_with_one_seat_has_no_match(bench):
    with pytest.raises(InputError, match=r"toy_game:Duel has no second seat.*TwoPlayerGame"):
        bench(match=True)


@pytest.mark.parametrize("game", ["Nim", "Grab", "GrabFromAJar"])
def test_five_methods_make_a_game_that_conforms(game):
    assert check_game(getattr(two_players, game)()).breaches == ()


@pytest.mark.parametrize(
    ("game", "remedy"),
    [
        ("NamedWinner", "return 0 or 1"),
        ("OneAndTwo", "number the players 0 and 1"),
        ("Listed", "make it of numbers"),
    ],
)
def test_a_slip_in_the_rules_is_refused_with_its_remedy(game, remedy):
    with pytest.raises(InputError, match=remedy):
        check_game(getattr(two_players, game)())


def test_players_with_other_numbers_get_no_corpus(openings):
    with pytest.raises(InputError, match="number the players 0 and 1"):
        openings(GameSpec("two_players:OneAndTwo"))


def test_the_rules_cover_their_helpers_and_not_the_bots_beside_them(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    source = (
        "from two_players import Nim\nMOST = {}\ndef few(moves): return moves[:MOST]\n"
        "class Mine(Nim):\n    def moves(self, state): return few(super().moves(state))\n"
        "def bot(state): return {}\n"
    )
    stamps = []
    for number, figures in enumerate([(2, 0), (2, 1), (3, 0)]):
        (tmp_path / f"rules{number}.py").write_text(source.format(*figures))
        stamps.append(GameSpec(f"rules{number}:Mine").load().fingerprints())
    assert stamps[0] == stamps[1] != stamps[2]


def test_a_bot_that_draws_from_random_repeats(match, openings):
    corpus, engines = openings(), (engine("careless"), engine("careless"))
    assert len({match(*engines, corpus=corpus, fresh=True).summary.trials_digest for _ in range(2)}) == 1


def test_a_candidate_gets_no_second_try_for_having_moved_second(match, tmp_path):
    summary = match(engine("fails_once", mark=str(tmp_path / "mark")), engine("first"), count=1).summary
    assert summary.match.forfeits.candidate == {"raised": 1}


def test_a_match_is_another_experiment_than_a_plain_bench():
    assert terms_of({"baseline": "random", "match": True}, {}) != terms_of({"baseline": "random"}, {})


def test_openings_differ_within_and_between_corpora(openings):
    corpora = [openings(count=60, moves=1, name=name) for name in ("a", "b")]
    assert len({str(each.state) for corpus in corpora for each in corpus.snapshots}) == 120


def test_openspiels_draws_are_draws(tmp_path, monkeypatch, cli):
    pytest.importorskip("pyspiel")
    monkeypatch.chdir(tmp_path)
    cli("corpus", "generate", "starts", "--game", "spiel:tic_tac_toe", "--games", 8, "--openings", 1)
    engines = ("--baseline", "two_players:first", "--candidate", "mcts-archive", "--workers", 1)
    said = cli("bench", "--corpus", "starts", "--match", *engines, "--json").json
    found = said["match"]
    assert said["world"] == "sampled"
    assert found["wins"] + found["draws"] + found["losses"] == 16 == 2 * sum(found["pentanomial"])
    assert found["wins"] > found["losses"]
    game = GameSpec("spiel:tic_tac_toe/opponent=perfect")
    corpus = write_midgames(tmp_path / "corpora/empty", MidgameRecipe(seed="s", combats=1, openings=0), game)
    deep = EngineSpec("beam-generic", {"depth": 5, "width": 1000, "rollouts": 0})
    pairs = run_bench(BenchPlan(deep, deep, game), corpus, workspace=tmp_path, progress=False).pairs
    assert pairs.select("candidate_outcome", "candidate_defeated").rows() == [("draw", False)]
