"""A user's engine before the ladder: from a cell, from an engine file, and with warnings on its cost."""

import shutil

import pytest
import toy_game
import toy_slices
from pages import unlinked

from aetherjudge import EngineSpec, judge_engine
from aetherjudge.bench.identity import identify
from aetherjudge.bench.pool import Pool
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import Look
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

CELL = """
from aetherjudge import Decision
MOVE = "strike"
class Mine:
    def decide(self, state):
        return Decision([MOVE], 3)
"""


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as workers:
        yield workers


@pytest.fixture
def home(tmp_path):
    return toy_slices.workspace(tmp_path)


@pytest.fixture
def judged(home, pool):
    def run(source=CELL, **settings):
        exec(source, names := {"__name__": "__main__"})
        given = {"game": toy_game.GAME, "seeds": 1, "workspace": home, "executor": pool}
        return judge_engine(names["Mine"], toy_game.Greedy, **given | settings)

    return run


def test_a_cell_is_judged_off_the_record_and_never_from_stale_trials(judged, home):
    first, again, edited = judged(), judged(), judged(CELL.replace("strike", "guard"))
    assert (first.verdict, again.verdict, edited.verdict) == ("SERIOUS_SIGNAL", "SERIOUS_SIGNAL", "REJECT")
    assert [each.summary.pairs.reused for each in (first, again, edited)] == [0, 72, 0]
    assert first.reasons[1].endswith("in 24 games. Luck is an unlikely cause (cluster p = 5.96e-08).")
    assert "Nothing was registered" in str(first)
    assert "Nothing was registered" in first._repr_html_()
    assert not read_ledger(home).entries


def test_an_edit_to_a_module_that_the_cell_uses_plays_again(judged, home, monkeypatch):
    monkeypatch.syspath_prepend(home)
    source = "def Mine(state):\n    import my_taste\n    return my_taste.MOVE"
    for move, reused in (("'strike'", 0), ("'strike'", 3), ("'guard'", 0)):
        (home / "my_taste.py").write_text(f"MOVE = {move}")
        summary = judged(source, limit=3, executor=None, workers=1).summary
        assert (summary.pairs.reused, summary.failures.candidate) == (reused, {})


def test_a_held_out_corpus_is_spent_only_on_request_and_promotes_nothing(judged, home):
    with pytest.raises(InputError, match=r"is held out.*spend=True"):
        judged(corpus="independent")
    assert not read_ledger(home).entries
    assert judged(corpus="independent", spend=True).verdict == "SERIOUS_SIGNAL"
    assert [type(entry.event) for entry in read_ledger(home).entries] == [Look]


def test_each_cost_warning_is_given_only_where_it_applies(judged):
    assert judged().summary.warnings == ()
    (silent,) = judged(CELL.replace(", 3)", ")")).summary.warnings
    assert silent.startswith("The candidate reports no steps")
    (mixed,) = judged(f"{CELL}    compiled = True").summary.warnings
    assert mixed.startswith("The baseline is interpreted and the candidate is compiled")


def test_a_wrapper_is_as_compiled_as_the_engine_inside_it():
    class Fast(toy_game.Greedy):
        compiled = True

    class Wrapper:
        def __init__(self, game, inner: bool):
            self.inner = (Fast if inner else toy_game.Greedy)(game, None)

        def decide(self, state): ...

    found = [identify(EngineSpec(Wrapper, {"inner": each}), toy_game.GAME) for each in (True, False)]
    assert [each.compiled for each in found] == [True, False]


def test_warnings_reach_a_slices_report_and_verdict_and_the_bench_command(home, cli, monkeypatch):
    head = toy_slices.SLICE.partition("[[cells]]")[0].replace('reference = "two"', "")
    (home / "slices/1.toml").write_text(head.replace("beam-rerank-v1", "toy_game:Dice"))
    run = run_slice(home, "1", RunOptions(workers=1))
    assert "reports no steps" in run.record["results"][0]["warnings"][0]
    assert unlinked(run.report).count("The candidate reports no steps") == 1
    monkeypatch.chdir(home)
    bench = ("bench", "--game", "toy_game:Duel", "--corpus", "design", "--baseline", "toy_game:Greedy")
    assert "WARNING: The candidate reports no steps" in cli(*bench, "--candidate", "toy_game:Dice").out
    assert cli(*bench, "--candidate", "toy_game:Dice", "--json").json["warnings"]


def test_the_beam_varies_from_toml_alone(tmp_path, cli, monkeypatch):
    shutil.copytree(toy_slices.CHECKOUT / "corpora/design", tmp_path / "corpora/design")
    shutil.copytree(toy_slices.CHECKOUT / "notebooks", tmp_path / "notebooks")
    (tmp_path / "slices").mkdir()
    monkeypatch.chdir(tmp_path)
    bench = ("bench", "--baseline", "beam", "--candidate", "my.toml", "--corpus", "design", "--limit", 2)
    file = 'engine = "beam"\n[parameters]\nwidths = [2]\nweights = { ally_hp = 2.0 }\n'
    (tmp_path / "my.toml").write_text(file)
    found = cli(*bench, "--workers", 1, "--json").json
    assert found["cost"]["per_decision"]["steps"]["value"] < 1
    assert found["warnings"] == []
    (tmp_path / "my.toml").write_text(file.replace("ally_hp", "aly_hp"))
    assert cli("slice", "new", "1", "--candidate", "my.toml").code == 0
    for refused in (cli(*bench), cli("slice", "run", "1", "--draft")):
        assert refused.code == 2
        assert "unknown weight 'aly_hp'; the nearest are: ally_hp" in refused.err
    (tmp_path / "my.toml").write_text(file.replace("[parameters]", ""))
    assert "under [parameters]" in cli(*bench).err
