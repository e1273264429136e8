"""The controls, driven without a browser."""

import html
import re
import shlex
import sys

import pytest
import toy_game

import aetherjudge as aj
from aetherjudge.aethermancer.explore.widgets import Explorer


def text(widget):
    return " ".join(
        html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", widget.value, flags=re.S)).split()
    )


class Picky:
    """Fails in any trial but one that starts in round 1."""

    def __init__(self, game):
        self.beam, self.started = aj.EngineSpec("beam").build(game), False

    def decide(self, state):
        if not self.started and state.view().round > 1:
            raise KeyError("<late>")
        self.started = True
        return self.beam.decide(state)


@pytest.fixture(scope="module")
def judged(home):
    return aj.judge_engine("beam-dither", "beam", "few", world="exact", workers=1, workspace=home)


def test_any_result_opens_with_the_fights_that_were_judged(judged, home):
    pair = judged.bench.pairs.row(0, named=True)
    pairs = aj.open_bench("beam", "beam-dither", "few", workspace=home)
    duel = pairs.duel(pair["snapshot"])
    for source in (judged, judged.bench, pairs, duel):
        fights = aj.explore(source)._duel.fights
        for fight, side in zip(fights, ("baseline", "candidate"), strict=True):
            assert list(fight.moves_from(0)) == [move for plan in pair[f"{side}_moves"] for move in plan]
    assert "beam (baseline): defeat" in text(aj.explore(duel.fights[0]).boards)
    with pytest.raises(aj.InputError, match="a DataFrame does not hold fights"):
        aj.explore(pairs.frame)


def test_a_pair_shows_the_figure_that_decided_it(home):
    pairs = aj.open_bench("beam", "beam-rerank-v1", "few", limit=1, workspace=home)
    pair = pairs.frame.row(0, named=True)
    theirs, ours = pair["baseline_final_enemy_hp"], pair["candidate_final_enemy_hp"]
    shown = text(aj.explore(pairs.duel(pair["snapshot"])).boards)
    assert f"beam-rerank-v1 (candidate) wins on enemy HP: {ours} against {theirs}." in shown


def test_another_games_pair_is_shown_in_words(tmp_path, warm_workers):
    plan = aj.BenchPlan(toy_game.engine("Greedy"), toy_game.engine("Solver"), aj.GameSpec("toy_game:Duel"))
    with aj.open_executor(1) as pool:
        result = aj.run_bench(plan, toy_game.corpus(), workspace=tmp_path, executor=pool, progress=False)
    explorer = aj.explore(result)
    explorer.show.value = "candidate wins"
    pair = result.pairs.filter(raw=1).row(0, named=True)
    assert f"(candidate) wins on {pair['decided_by'].replace('_', ' ')}" in text(explorer.status)
    assert " · ".join(move for plan in pair["candidate_moves"] for move in plan) in text(explorer.status)


def test_the_rescue_is_forced_and_a_plan_can_be_built_move_by_move(judged):
    explorer = aj.explore(judged)
    explorer.side.value = 0
    explorer.jump.click()
    promised = re.search(r"gives (victory.*HP)\.", text(explorer.note))[1]
    assert promised in text(explorer.outcome)

    first, *rest = explorer.forced.value
    explorer.forced.value = (first,)
    for move in rest:
        explorer.then.value = (move,)
    assert promised in text(explorer.outcome)
    assert explorer.then.layout.display == "none"

    explorer.move.value = 2
    explorer.forced.label = next(label for label, _ in explorer.forced.options[::-1] if "(played)" in label)
    assert "the fight repeats" in text(explorer.outcome)


def test_a_failed_trial_shows_its_cause_and_so_does_an_error_while_exploring(home, monkeypatch):
    explorer = aj.explore(aj.open_bench("beam", Picky, "few", workspace=home))
    assert "failed in 1 of 2 trials" in text(explorer.status)
    explorer.show.value = "an engine failed"
    assert "It raised an error: KeyError: '<late>'" in text(explorer.boards)
    assert "Ranked by beam" in text(explorer.options)

    explorer.show.value = "ties"
    monkeypatch.setattr(Picky, "decide", lambda self, state: 1 / 0)
    explorer.side.value = 1
    assert "ZeroDivisionError: division by zero" in text(explorer.options)
    assert "test_controls.py" in text(explorer.options)
    explorer.side.value = 0
    assert "Ranked by beam" in text(explorer.options)


def test_progress_is_shown_and_an_interrupted_source_can_be_chosen_again(judged, home):
    duel, seen = aj.explore(judged)._duel, []

    def slow():
        sys.stderr.write("\r1/2 pairs")
        seen.append(text(explorer.status))
        if len(seen) == 1:
            raise KeyboardInterrupt
        return duel

    explorer = Explorer({"slow": slow}, home, None)
    explorer.source.value = "slow"
    assert "1/2 pairs" in seen[0]
    assert "was interrupted" in text(explorer.status)
    explorer.source.value = "slow"
    assert duel.title in text(explorer.boards)


def test_the_suggested_command_runs_from_any_folder_under_the_fights_rules(home, cli, tmp_path, monkeypatch):
    combats = aj.open_combats("few", rules="paper", workspace=home)
    explorer = aj.explore(combats, workspace=home)
    explorer.save.click()
    monkeypatch.chdir(tmp_path)
    _, *arguments = shlex.split(text(explorer.note).partition("run ")[2])
    assert (
        cli(*arguments, "--json").json["fingerprints"]["rules"]
        == combats.setting.game.fingerprints()["rules"]
    )
