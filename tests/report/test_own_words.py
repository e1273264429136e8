"""Matches, episodes and other games are told in their own words, and a long trial briefly."""

import json
import re

import pytest
import two_players
from test_paired_notebooks import execute

from aetherjudge import GameSpec, judge_engine, open_slice
from aetherjudge.bench.replay import replay
from aetherjudge.core.corpus.midgame import MidgameRecipe, write_midgames
from aetherjudge.io.errors import InputError
from aetherjudge.report.terms import terms_of
from aetherjudge.study.explore.drawing import pair_view
from aetherjudge.study.explore.pairs import pair_label
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.paired.story import told_decisions
from aetherjudge.study.run import run_slice

pytestmark = pytest.mark.usefixtures("warm_workers", "undrawn")
OF_AETHERMANCER = r"\b(fights?|combats?|dice|nan|(?-i:RAW|STRICT|None))\b"
OF_TRIALS = rf"{OF_AETHERMANCER}|\b(defeat\w*|world|trigger subset|simulator|snapshots?)\b"
SLICE = """
title = "A test"
question = "Is it better?"
notebooks = []
game = "two_players:{}"
baseline = "two_players:{}"
candidate = "two_players:{}"
{}
[corpora]
design = "design"
independent = "independent"
"""


def corpora(folder, game):
    for name, moves in (("design", 2), ("independent", 3)):
        recipe = MidgameRecipe(seed=name, combats=8, openings=moves * game[0].isupper())
        write_midgames(folder / "corpora" / name, recipe, GameSpec(f"two_players:{game}"))


def run(folder, game, baseline, candidate, more=""):
    """The finished slice, and all that its report, front page, notebooks and explorer say."""
    corpora(folder, game)
    (folder / "slices").mkdir()
    (folder / "slices/1.toml").write_text(SLICE.format(game, baseline, candidate, more), encoding="utf-8")
    finished = run_slice(folder, "1", RunOptions(workers=1))
    pairs = open_slice("1", folder).pairs()
    parts = [finished.report.read_text(encoding="utf-8"), *finished.record["headlines"], pairs.title]
    parts += [label for label, _ in pairs.filters]
    parts += [execute(name, finished)[1] for name in ("bench", "replay", "sweep")]
    parts += [pair_view(pairs, row) + pair_label(row) for row in pairs.frame.iter_rows(named=True)]
    return finished, " ".join(re.sub(r"</?\w[^>]*>", "", each) for each in map(str, parts))


def foreign(pattern, said):
    return [said[max(0, each.start() - 40) : each.end() + 20] for each in re.finditer(pattern, said, re.I)]


def test_a_match_is_told_in_points_and_elo(tmp_path):
    finished, said = run(tmp_path, "Nim", "last", "perfect", "match = true")
    match = finished.record["results"][-1]["match"]
    assert not foreign(OF_TRIALS, said)
    assert f"scores {match['score']['value']:.1%}" in finished.record["finding"]
    assert f"took {match['wins'] - match['losses']} more points than the baseline" in said
    assert f"2 points){', '.join(map(str, finished.record['results'][0]['match']['pentanomial']))}" in said
    assert f"Scored {100 * match['score']['value']:.3g}%, {match['elo']:+.0f} Elo" in (
        tmp_path / "reports/index.html"
    ).read_text(encoding="utf-8")

    games = json.loads((finished.report.parent / "story.json").read_bytes())["fights"]
    assert [each["mover"] for each in games["baseline"]["turns"][:2]] == ["baseline", "candidate"]
    assert (games["baseline"]["outcome"], games["candidate"]["outcome"]) == ("defeat", "victory")

    pairs = open_slice("1", tmp_path).pairs()
    row = pairs.frame.row(0, named=True)
    with pytest.raises(InputError, match="no longer plays as recorded"):
        replay(pairs.bench.game, pairs.bench.corpus, row | {"candidate_games": ["draw", "draw"]}, "candidate")


def test_episodes_are_told_in_returns_and_briefly(tmp_path):
    finished, said = run(tmp_path, "guessing", "biased", "sure")
    assert not foreign(OF_TRIALS, said)
    assert "two_players:sure ends with a return of 40 after 40 decisions" in said
    assert "guarded by failures" in said
    story = json.loads((finished.report.parent / "story.json").read_bytes())
    assert len(story["fights"]["candidate"]["turns"]) <= 6


def test_a_game_of_one_step_has_no_strict(tmp_path):
    _, said = run(tmp_path, "Nim", "last", "perfect", "seeds = 2")
    assert not foreign(OF_AETHERMANCER, said)
    assert "in the sampled world" in said


@pytest.mark.parametrize(
    ("game", "engines", "told"),
    [
        ("Nim", (two_players.broken, two_players.first), "Forfeits by the candidate16 (16 raised)"),
        ("guessing", (two_players.broken, two_players.sure), "Failure rate0% → 100%"),
    ],
)
def test_a_notebook_shows_faults_in_the_games_words(tmp_path, game, engines, told):
    corpora(tmp_path, game)
    result = judge_engine(
        *engines, game=f"two_players:{game}", match=game == "Nim", workers=1, workspace=tmp_path
    )
    said = re.sub(r"<style.*?</style>|<[^>]*>|\n", "", result._repr_html_(), flags=re.DOTALL)
    assert told in said
    assert not foreign(OF_TRIALS, said)


@pytest.mark.parametrize(
    ("length", "parting", "told"), [(12, 9, range(12)), (500, 0, range(4)), (500, 100, range(98, 104))]
)
def test_a_long_trial_is_told_round_the_decision_where_they_part(length, parting, told):
    ours = [["right" if at == parting else "left"] for at in range(length)]
    assert (
        range(length)[told_decisions({"baseline_moves": [["left"]] * length, "candidate_moves": ours})]
        == told
    )


def test_aethermancer_keeps_its_words():
    terms = terms_of("aethermancer", "trials", 5)
    assert (terms.cluster, terms.chance, terms.gain("strict_wins")) == ("combat", "dice", "net STRICT wins")
