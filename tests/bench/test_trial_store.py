import os
import signal
import subprocess
import sys
import time

import pytest
import toy_game
from toy_game import engine

from aetherjudge.bench.store import TrialStore
from aetherjudge.bench.trial import Trial
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec


def store_files(workspace):
    return sorted(workspace.glob(".cache/trials/*/*.jsonl"))


def work(result):
    return result.summary.pairs.played, result.summary.pairs.reused


def test_a_second_run_reuses_each_pair_with_the_cost_that_it_had(bench):
    first, second = bench(), bench()
    assert (work(first), work(second)) == ((16, 0), (0, 16))
    assert second.pairs.drop("reused").equals(first.pairs.drop("reused"))
    fresh = bench(fresh=True)
    assert work(fresh) == (16, 0)
    assert bench().summary.cost == fresh.summary.cost


def test_trials_hold_the_text_of_a_move_once(tmp_path):
    trial = Trial(outcome="victory", moves=[["strike hard"], [], ["strike hard"]], facts={"last round": 3})
    with TrialStore(tmp_path) as store:
        store.add("pair", {"baseline": trial, "candidate": trial})
    baseline, candidate = TrialStore(tmp_path).load({"pair"})["pair"].values()
    assert baseline == candidate == trial
    assert baseline.moves[0][0] is candidate.moves[2][0]


def test_more_snapshots_or_seeds_play_only_what_is_new(bench):
    bench(world="sampled", seeds=2, limit=4)
    assert work(bench(world="sampled", seeds=3, measure="defeats_saved")) == (40, 8)


def test_whatever_decides_play_is_in_the_key(bench):
    bench()
    bench(world="sampled", seeds=1)
    other_states = Corpus.of("toy", toy_game.snapshots(first_arena=8), provenance="synthetic")
    for change in (
        {"candidate": engine("Solver", steps=7)},
        {"baseline": engine("Dice")},
        {"game": GameSpec(toy_game.GAME.name, {"rules": "paper"})},
        {"corpus": other_states},
        {"engine_seeds": (0, 1)},
        {"world": "sampled", "seeds": 1, "seed": 1},
    ):
        assert work(bench(**change)) == (16, 0), change


def test_an_edit_to_code_that_an_outside_engine_imports_is_played_afresh(bench, pool, tmp_path, monkeypatch):
    (tmp_path / "habit.py").write_text("MOVE = 'strike'\n")
    (tmp_path / "creature.py").write_text(
        "from habit import MOVE\nfrom toy_game import Decision, Dice\n"
        "class Creature(Dice):\n    def decide(self, state): return Decision((MOVE,))\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    pool.close()
    creature = EngineSpec("creature:Creature")
    assert bench(creature).pairs["candidate_moves"][0][0][0] == "strike"
    assert work(bench(creature)) == (0, 16)
    (tmp_path / "habit.py").write_text("MOVE = 'guard'\n")
    assert bench(creature).pairs["candidate_moves"][0][0][0] == "guard"


def pairs_in(path):
    return path.read_text().count('"key"')


def test_torn_edited_and_deleted_lines_are_played_again(bench, tmp_path):
    first = bench()
    (path,) = store_files(tmp_path)
    lines = path.read_bytes().splitlines(keepends=True)
    _, edited, *kept, torn = (line for line in lines if b'"key"' in line)
    inputs = [line for line in lines if b'"key"' not in line]
    edited = edited.replace(b'"steps":', b'"steps":1')
    path.write_bytes(b"".join([*inputs, edited, b"\xff\x00\n", b"[]\n", *kept, kept[0], torn[:50]]))
    second = bench()
    assert (work(second), second.summary.trials_digest) == ((3, 13), first.summary.trials_digest)
    assert work(bench()) == (0, 16)


def test_two_runs_can_write_at_once(tmp_path):
    pair = {"baseline": Trial("defeat"), "candidate": Trial("victory")}
    with TrialStore(tmp_path) as one, TrialStore(tmp_path) as other:
        for store, key in ((one, "a"), (other, "a"), (other, "b"), (one, "c")):
            store.add(key, pair)
        assert TrialStore(tmp_path).load("abc") == dict.fromkeys("abc", pair)


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
@pytest.mark.slow
def test_a_stopped_bench_resumes_and_counts_no_pair_twice(bench, tmp_path, stop):
    write_corpus(tmp_path / "corpora/toy", toy_game.snapshots(), provenance="synthetic")
    # The candidate hangs once, so the run cannot end by itself, and stops between a pair's two trials.
    marker = tmp_path / "hung"
    command = [sys.executable, "-m", "aetherjudge", "bench", "--corpus", "toy", "--game", toy_game.GAME.name]
    command += ["--baseline", "toy_game:Greedy", "--candidate", "toy_game:Faulty", "--workers", "1"]
    command += [f"--candidate-set={each}" for each in ("fault=hang", "arena=5", f"marker={marker}")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        while not marker.exists() or sum(map(pairs_in, store_files(tmp_path))) < 10:
            assert run.poll() is None, run.stderr.read()
            time.sleep(0.02)
        (os.killpg if stop == "SIGINT" else os.kill)(run.pid, getattr(signal, stop))
        # The worker shares this pipe, so its end shows that the worker has gone too.
        said = run.communicate(timeout=120)[1]
    assert "Traceback" not in said
    assert ("to resume" in said) == (run.returncode == 130) == (stop == "SIGINT")
    resumed = bench(engine("Faulty", fault="hang", arena=5, marker=str(marker)))
    assert work(resumed) == (6, 10)
    assert resumed.summary.trials_digest == bench(engine("Greedy")).summary.trials_digest
