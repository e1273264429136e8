import json
import re
import sys

import pytest

from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.index import staleness
from aetherjudge.study.slices import read_slice

pytest.importorskip("pyspiel")

GAME = "spiel:connect_four(rows=5,columns=6)/simulations=4"
HEAD = 'title = "T"\nquestion = "Q?"\n'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_corpus_holds_middles_of_different_games_and_can_be_made_again(cli):
    made = cli("corpus", "generate", "a", "--game", GAME, "--games", 12, "--snapshots", 2, "--json").json
    # The same seed would give the same games, were they not passed over.
    other = cli("corpus", "generate", "b", "--game", GAME, "--games", 12, "--seed", "a", "--json").json
    assert (made["counts"]["combats"], other["excludes_corpus_ids"]) == (12, ["a"])
    assert cli("corpus", "distinct", "a", "b").code == 0
    game = GameSpec(GAME).load()
    states = [game.decode(each.state) for each in find_corpus("a").snapshots]
    assert len({game.combat_identity(each) for each in states}) == 12 < len(states)
    assert {each.seat for each in states} == {0, 1}
    assert not any(map(game.outcome, states))
    assert cli("corpus", "regenerate", "b", "--json").json == other


@pytest.mark.parametrize(
    ("history", "distinct"),
    [
        ((0, 1, 2, 3, 4, 5, 6, 6), False),  # The same opening
        ((0, 1, 2, 3, 6, 0, 4, 5), False),  # Another opening, and then the same position
        ((0, 1, 2, 3, 6, 0, 4, 4), True),
    ],
)
def test_a_shared_opening_or_position_is_not_distinct(history, distinct):
    def corpus(moves):
        return Corpus.of("c", [Snapshot("s", "g", {"history": moves, "seat": 0})], provenance="synthetic")

    game = GameSpec("spiel:connect_four").load()
    assert overlap(corpus((0, 1, 2, 3, 4, 5, 6, 0)), corpus(history), game).distinct == distinct


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--game", "spiel:nim(pile_sizes=1;2)"), "different games"),
        (("--game", "toy_game:Duel"), "start(seed)"),
        (("--game", "spiel:2048", "--stages", "early"), "does not apply"),
        (("--game", "spiel:2048", "--horizon", 0), "horizon"),
        (("--horizon", 3), "does not apply"),
    ],
)
def test_a_corpus_that_cannot_be_made_leaves_nothing(cli, tmp_path, arguments, cause):
    refused = cli("corpus", "generate", "a", *arguments)
    assert (refused.code, cause in refused.err, (tmp_path / "corpora").exists()) == (2, True, False)


def test_one_command_takes_the_ladder_to_another_game(cli, tmp_path, monkeypatch):
    cli("corpus", "generate", "a", "--game", GAME, "--games", 20)
    cli("corpus", "generate", "b", "--game", GAME, "--games", 20, "--held-out")
    (tmp_path / "slices").mkdir()
    (tmp_path / "slices/all.toml").write_text(f'{HEAD}kind = "transfer"\nfollows = ["four"]')
    (tmp_path / "slices/four.toml").write_text(
        f'{HEAD}game = "{GAME}"\nbaseline = "random"\ncandidate = "beam-generic"\nseeds = 2\n'
        'corpora = { design = "a", independent = "b" }\ncriteria = { measure = "strict_wins" }'
    )
    (part,) = cli("slice", "run", "all", "--workers", 1, "--json").json["parts"]
    stored = json.loads((tmp_path / "reports/slice-four/verdict.json").read_text())
    assert (part["verdict"], part["tags"]) == (stored["verdict"], stored["tags"])
    assert "NON_PROMOTABLE_COST" in part["tags"]
    assert cli("verify").code == 0
    for name in ("all", "four"):
        page = (tmp_path / f"reports/slice-{name}/report.html").read_text(encoding="utf-8")
        assert not re.search("combat|aethermancer|assumed", page, re.IGNORECASE)

    monkeypatch.setitem(sys.modules, "pyspiel", None)
    assert staleness(tmp_path, read_ledger(tmp_path), "four") == ()
    assert "extra `spiel`" in cli("slice", "run", "all").err


@pytest.mark.parametrize("slice_id", ["transfer-2048", "transfer-connect-four"])
def test_the_shipped_corpora_are_distinct_and_of_todays_game(slice_id, request):
    root = request.config.rootpath
    plan = read_slice(root, slice_id).plan
    game = GameSpec(plan.game).load()
    design, replay = (find_corpus(each, root) for each in (plan.corpora.design, plan.corpora.independent))
    assert overlap(design, replay, game).distinct
    assert (design.manifest.held_out, replay.manifest.held_out) == (False, True)
    for corpus in (design, replay):
        assert corpus.manifest.fingerprints == game.fingerprints()
        assert len({game.combat_identity(game.decode(each.state)) for each in corpus.snapshots}) >= 30
