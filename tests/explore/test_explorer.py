import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from arena import enemy, monster
from toy_slices import run_kind

import aetherjudge as aj
import aetherjudge.aethermancer.explore.drawing
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.explore.analysis import legal_moves
from aetherjudge.aethermancer.explore.fights import Duel, Setting
from aetherjudge.aethermancer.fidelity.capture import Capture, Transition, write_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import advise
from aetherjudge.aethermancer.mod.reader import read_state
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.playout import play_out
from aetherjudge.io.errors import InputError
from aetherjudge.study.explore.drawing import as_html
from aetherjudge.study.spending import check_held_out, check_seen


@pytest.fixture(scope="module")
def reported(home, tmp_path_factory):
    """The slice's verdict.json and trials, as its own run writes them."""
    folder = shutil.copytree(home, tmp_path_factory.mktemp("reported"), dirs_exist_ok=True)
    (report := folder / "reports/slice-1").mkdir(parents=True)
    outcome = run_kind(folder, "1", report, workers=1)
    (report / "verdict.json").write_text(json.dumps({"format": 1, "slice": "1", **outcome.record}))
    return folder


@pytest.fixture(scope="module")
def lost(home):
    game = Aethermancer()
    state = game.decode(find_corpus("few", home).snapshots[0].state)
    return Setting(game, EngineSpec("beam")).play("beam", state)


def test_missing_trials_are_replayed_as_reported_and_nothing_is_recorded(reported, tmp_path):
    stored = aj.open_slice("1", reported).frame()
    clone = shutil.copytree(reported, tmp_path / "clone")
    (clone / "reports/slice-1/trials.parquet").unlink()
    kept = sorted(clone.glob("[rs]*/**/*"))
    pairs = aj.open_slice("1", clone).pairs()
    assert pairs.caveat == ""
    assert pairs.frame["candidate_moves"].equals(stored["candidate_moves"])
    assert sorted(clone.glob("[rs]*/**/*")) == kept

    report = clone / "reports/slice-1/verdict.json"
    record = json.loads(report.read_text())
    record["results"][0]["trials_digest"] = "another"
    report.write_text(json.dumps(record))
    with pytest.warns(UserWarning, match="not those of slice 1's report"):
        aj.open_slice("1", clone).frame()
    shutil.copy(reported / "reports/slice-1/trials.parquet", report.parent)
    with pytest.warns(UserWarning, match="not those of slice 1's report"):
        again = aj.open_slice("1", clone).frame("trials")
    assert again.columns == aj.open_slice("1", reported).frame("trials").columns


def test_a_slice_gives_a_figure_and_draws_itself(reported):
    study = aj.open_slice("1", reported)
    assert study.figure("chain-steps").name == "chain-steps"
    assert "&lt;i&gt;Dither" in study._repr_html_()
    with pytest.raises(InputError, match="unknown figure"):
        study.figure("pie")


def test_held_out_data_opens_only_to_configurations_that_have_seen_it(home, tmp_path):
    snapshots, game = find_corpus("few", home).snapshots, GameSpec()
    held = write_corpus(tmp_path / "corpora/held", snapshots, provenance="synthetic", held_out=True)
    seen, other = EngineSpec("beam", {"lookahead": 1}), EngineSpec("beam", {"lookahead": 2})
    with pytest.raises(InputError, match="no look"):
        aj.open_bench("beam", seen, "held", workspace=tmp_path)
    check_held_out(tmp_path, held, game, {"shallow": seen}, True, "a bench")()
    check_seen(tmp_path, held, game, {"shallow": seen, "beam": EngineSpec("beam")})
    with pytest.raises(InputError, match="no look"):
        aj.open_combats("held", other, workspace=tmp_path)


def test_forcing_the_move_that_was_played_marks_no_parting_there(lost):
    played = lost.moments[0].played[0]
    other = next(move for move in legal_moves(lost, 0) if move != played)
    assert Duel("", (lost, aj.what_if(lost, 0, other))).parting() == (1, 1)
    assert Duel("", (lost, aj.what_if(lost, 0, played))).parting() != (1, 1)
    assert Duel("", (lost, lost)).parting() is None


def test_a_saved_position_reads_back_whole_and_overwrites_nothing(lost, tmp_path):
    game, at = lost.setting.game, lost.find(2, 2)
    path = aj.save_position(lost, at, tmp_path / "state.json")
    assert read_state(path, game.content).combat == lost.moments[at].state.view()
    with pytest.raises(InputError, match="already holds"):
        aj.save_position(lost, 0, path)


def test_a_capture_parts_from_the_engine_where_its_moves_do(lost, tmp_path):
    other = next(move for move in legal_moves(lost, 0) if move != lost.moments[0].played[0])
    state, after = (each.state.view() for each in aj.what_if(lost, 0, other).moments[:2])
    frame = Transition(provenance="stand-in", combat="one", state=state, moves=(other,), next=after)
    write_capture(tmp_path / "run.jsonl", Capture.of("run", [frame]))
    duel = aj.open_combats("run.jsonl", workspace=tmp_path).duel("one")
    assert duel.parting() == (1, 1)
    assert "stand-in" in as_html(duel)
    assert "which takes over here" in as_html(aj.what_if(duel.fights[0], 0, other))


def test_a_draft_opens_by_its_folder_or_its_slice_and_plays_nothing(reported, tmp_path):
    clone = shutil.copytree(reported, tmp_path / "clone", ignore=shutil.ignore_patterns(".cache"))
    draft = shutil.move(clone / "reports", clone / ".cache/drafts") / "slice-1"
    for source in ("1", draft, ".cache/drafts/slice-1", aj.open_report(draft)):
        explorer = aj.explore(source, workspace=clone)
        assert explorer.source.value == "Slice 1 (draft): default on few, sampled world"
        assert "They part at move" in explorer.boards.value
    assert not (clone / ".cache/trials").exists()


def test_names_are_escaped(lost):
    name = "<img src=x>"
    combat = Combat(allies=[monster(name, shield=7, statuses={"burn": 2})], enemies=[enemy(at=name)])
    drawn = as_html(combat) + as_html(Duel(name, (replace(lost, name=name), lost)))
    assert "<img" not in drawn
    for shown in ("Shield 7", "Burn 2", "Poise Wind 4/4", "Intends Basic Attack → &lt;img"):
        assert shown in drawn


def test_playouts_plans_and_advice_draw_themselves(lost, tmp_path):
    game, beam, start = Aethermancer(), EngineSpec("beam"), lost.moments[0].state
    playout = play_out(game, game.world("exact", 0), beam.build(game), start)
    assert f"Round {start.view().round}" in as_html(playout)

    ranking = beam.build(game).top_k(start, 2)
    assert all(f"{plan.score:.1f}" in as_html(ranking) for plan in ranking.plans)

    aj.save_position(lost, 0, tmp_path / "state.json")
    saved = read_state(tmp_path / "state.json", game.content)
    advice = advise(game, saved, beam)
    assert f"Round {start.view().round}" in as_html(saved)
    assert "Plans of beam, best first" in as_html(advice)
    assert f"{advice.plans[0].score:.1f}" in as_html(advice.plans[0])


def test_the_controls_filter_force_jump_and_save(reported):
    explorer = aj.explore(workspace=reported)
    explorer.source.value = "Slice 1: default on few, sampled world"
    assert "They part at move" in explorer.boards.value
    explorer.show.value = "defeat saved"
    assert "No pair passes" in explorer.status.value

    explorer.source.value = "Corpus few: its combats"
    explorer.side.value, explorer.round.value = 1, 3
    explorer.forced.index = 1
    assert f"If {explorer.forced.value[0]}" in explorer.outcome.value
    explorer.jump.click()
    assert f"Round {explorer.round.value} is the last" in explorer.note.value
    explorer.save.click()
    assert json.loads((reported / explorer.file.value).read_text())["Round"] == explorer.round.value


@pytest.mark.slow
def test_a_notebook_draws_our_types_without_importing_them_first():
    program = """
import pkgutil, sys
from IPython import InteractiveShell
shell = InteractiveShell.instance(config=__import__("traitlets.config").config.Config(
    {"HistoryManager": {"enabled": False}}))
import aetherjudge
assert not {"numba", "polars"} & set(sys.modules)
print(shell.display_formatter.format(aetherjudge.Judgement("REJECT", (), ("Worse.",)))[0]["text/html"])
for name in (f"aetherjudge.{name}" for names in aetherjudge._DRAWN.values() for name in names):
    assert pkgutil.resolve_name(name).__module__ == name.rpartition(".")[0]
from aetherjudge.aethermancer.combat.view import Combat
print(shell.display_formatter.format(Combat.model_construct(round=7, allies=(), enemies=()))[0]["text/html"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "<p>Worse.</p>" in done.stdout, done.stderr
    assert "Round 7" in done.stdout, done.stderr
