import json
import signal
import subprocess
import sys

import mod_states as mod
import pytest
from polled_frames import harness_frames

from aetherjudge.aethermancer.fidelity.capture import Capture
from aetherjudge.aethermancer.fidelity.crosscheck import crosscheck
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.following.follower import Follower
from aetherjudge.aethermancer.live.standin.script import Script
from aetherjudge.aethermancer.live.standin.server import StandIn
from aetherjudge.core.corpus.storage import read_corpus


@pytest.fixture(autouse=True)
def empty_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines_of(*entries):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in entries)


@pytest.mark.parametrize("protocol", [pytest.param("url", marks=pytest.mark.slow), "stream_url"])
def test_a_standin_evening_feeds_crosscheck_and_bench(cli, protocol):
    script = Script(seed="evening", combats=2)
    with StandIn(Aethermancer(), script, port=0, stream_port=0, pace=0, exit_when_done=True) as server:
        source = ("--source", getattr(server, protocol), "--no-follow", "--interval", 0)
        ran = cli("live", *source, "--record", "corpora", "--record-id", "mine", "--json")
    told = [json.loads(line) for line in ran.out.splitlines()]
    recording = told[-1]["summary"]["recording"]
    assert (ran.code, server.refused, recording["provenance"], recording["combats"]) == (0, 0, "stand-in", 2)
    assert [each["saved"] for each in told if "saved" in each] == list(range(1, recording["frames"] + 1))
    assert all(each["advice"]["plans"] or each["advice"]["outcome"] for each in told if "advice" in each)

    assert cli("corpus", "reconcile", "mine", "--json").json == recording
    checked = cli("crosscheck", "mine", "--json").json
    assert (checked["verdict"], checked["judged"]) == ("EXONERATE", recording["known_steps"])
    if protocol == "url":
        engines = ("--baseline", "random", "--candidate", "heuristic-baseline", "--workers", 1)
        assert cli("bench", *engines, "--corpus", "mine", "--json").json["clusters"]["count"] == 2


def test_inferred_moves_do_not_hide_a_wrong_rule():
    truth, ours = Aethermancer({"stagger_percent": 100}), Aethermancer()
    follower = Follower(ours)
    seen = map(follower.see, harness_frames(truth, Script(seed="planted", combats=3)))
    result = crosscheck(Capture.of("planted", [each.step for each in seen if each and each.step]), ours)
    assert result.verdict == "DRIFT"
    assert "stagger" in {drift.mechanic for drift in result.drifts}


def test_the_screen_shows_all_that_a_player_needs(cli, tmp_path):
    allies = [mod.ally("Jotunn", Traits=[mod.trait("Odd Luck")]), mod.ally("Nixe")]
    (tmp_path / "log.jsonl").write_text(lines_of(mod.state(Allies=allies)))
    out = cli("live", "--source", "log.jsonl", "--no-follow").out
    for part in (
        "Naga: 30/50 HP",
        "BEST PLAN",
        "Expected reply",
        "Forecast cost: ",
        "plan 2",
        "Plan 2. ",
        "Odd Luck",
        "UNSURE who has acted",
    ):
        assert part in out


def test_bad_frames_are_skipped_and_recording_goes_on(cli, tmp_path):
    crowded = mod.state(Allies=[mod.ally(name) for name in "ABCD"])
    bad = ['{"Round": 2, "Alli', json.dumps({"Pad": "x" * 1_100_000}), "[" * 5000 + "]" * 5000, crowded]
    (tmp_path / "log.jsonl").write_text(lines_of(mod.state(), *bad, mod.state(Round=3)))
    ran = cli("live", "--source", "log.jsonl", "--no-follow", "--record", "corpora", "--record-id", "x")
    for cause in ("not valid JSON", "over 1 MB", "nested", "4 are alive"):
        assert cause in ran.err
    corpus = read_corpus(tmp_path / "corpora/x")
    assert (ran.code, corpus.manifest.provenance) == (0, "live")
    assert [(each.combat, each.tags["round"]) for each in corpus.snapshots] == [
        (corpus.snapshots[0].combat, number) for number in (2, 3)
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.slow
def test_ctrl_c_writes_the_manifest(tmp_path):
    (tmp_path / "log.jsonl").write_text(lines_of(mod.state()))
    options = ["--source", "log.jsonl", "--no-advice", "--record", "corpora", "--record-id", "x"]
    with subprocess.Popen(
        [sys.executable, "-m", "aetherjudge", "live", *options],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert process.stdout.readline() == "Saved frame 1.\n"
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert process.returncode == 0
    assert len(read_corpus(tmp_path / "corpora/x").snapshots) == 1


@pytest.mark.parametrize("options", [("--record", "corpora"), ("--record-id", "x"), ("--no-advice",)])
def test_half_a_recording_option_is_refused(cli, options):
    ran = cli("live", "--source", "none.jsonl", *options)
    assert ran.code == 2
    assert "--record-id" in ran.err
