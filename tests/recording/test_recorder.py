import errno
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.recording.recorder import Recorder, reconcile
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Registered
from aetherjudge.study.identity import identify_corpus

MINE = Path("corpora/mine")
FRAMES = MINE / "frames.jsonl"
OUTSIDE = Frame(provenance="stand-in")


def saved():
    return [Frame.model_validate_json(line) for line in FRAMES.read_bytes().splitlines()]


def files():
    return {path: path.read_bytes() for path in MINE.rglob("*.*")}


def as_live(frame):
    state = frame.state and {key: value for key, value in frame.state.items() if key != "StandIn"}
    return frame.model_copy(update={"provenance": "live", "state": state})


def test_sittings_add_up_to_one_corpus_that_crosscheck_and_bench_take(record, fights, cli):
    record(fights[0])
    summary = record(fights[1])
    assert [frame.state for frame in saved()] == [frame.state for fight in fights for frame in fight]
    assert [at for at, frame in enumerate(saved()) if frame.after_gap] == [0, len(fights[0])]
    corpus = find_corpus("mine")
    rounds = [
        (f"combat-{number:03}", shown)
        for number, fight in enumerate(fights, 1)
        for shown in sorted({frame.state["Round"] for frame in fight[1:-1]})
    ]
    assert [(each.combat, each.tags["round"]) for each in corpus.snapshots] == rounds
    assert (corpus.manifest.provenance, summary.combats, summary.frames) == ("stand-in", 2, len(saved()))
    checks = [cli("crosscheck", name, "--json").json for name in ("mine", MINE, MINE / "capture.jsonl")]
    assert checks[0] == checks[1] == checks[2]
    assert checks[0]["frames"] == summary.known_steps + summary.unknown_steps >= checks[0]["judged"] > 0


def test_reconciling_needs_only_the_frames_and_changes_nothing_twice(record, fights, cli):
    record(fights[0])
    before = files()
    shutil.rmtree(MINE / "observed")
    for name in ("manifest.json", "snapshots.jsonl", "capture.jsonl", "sightings.csv"):
        (MINE / name).unlink()
    for reader in (("crosscheck", "mine"), ("corpus", "list"), ("corpus", "distinct", "mine", "mine")):
        assert "corpus reconcile" in cli(*reader).err
    for name in ("mine", MINE):
        assert cli("corpus", "reconcile", name, "--json").json["combats"] == 1
        assert files() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks its children")
@pytest.mark.slow
def test_twenty_kills_lose_no_frame_that_was_reported_saved(home, fights):
    frames = fights[0] + fights[1]
    Path("source").write_text("\n".join(frame.model_dump_json() for frame in frames), encoding="utf-8")
    command = [sys.executable, Path(__file__).with_name("killed_sittings.py"), "corpora", "source"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=300).stdout)
    assert [status for status, _, _ in found["kills"]] == [-signal.SIGKILL] * 20
    assert all(reported <= on_disk <= reported + 1 for _, reported, on_disk in found["kills"])
    assert not found["loaded_a_kernel"]
    with pytest.raises(InputError, match="corpus reconcile"):
        find_corpus("mine")
    summary = reconcile(MINE)
    assert summary.frames >= found["kills"][-1][1]
    assert not summary.damaged_lines
    assert all(kept.state == sent.state for kept, sent in zip(saved(), frames, strict=False))
    assert len(find_corpus("mine").snapshots) == summary.snapshots > 0


@pytest.mark.parametrize("by_recorder", [True, False])
def test_a_torn_last_line_is_set_aside(record, fights, by_recorder):
    record(fights[0][:2])
    whole, torn = FRAMES.read_bytes(), b'{"format_version":1,"prov'
    FRAMES.write_bytes(whole + torn)
    with pytest.raises(InputError, match="corpus reconcile"):
        find_corpus("mine")
    summary = record([OUTSIDE]) if by_recorder else reconcile(MINE, say=record.said.append)
    (aside,) = MINE.glob("torn-*")
    assert aside.read_bytes() == torn
    assert aside.name in " ".join(record.said)
    assert (summary.frames, summary.damaged_lines) == (2 + by_recorder, ())
    assert FRAMES.read_bytes().startswith(whole)
    assert find_corpus("mine")


def test_a_whole_last_line_that_lacks_its_end_is_kept(record, fights):
    record(fights[0][:2])
    FRAMES.write_bytes(FRAMES.read_bytes().rstrip())
    assert record([OUTSIDE]).frames == 3


@pytest.mark.parametrize("damage", [b"\xff\x00garbage", b"[" * 5000, b'{"provenance":"stand-in","state":{}}'])
def test_a_damaged_line_is_reported_and_kept(record, fights, damage):
    record(fights[0][:4])
    lines = FRAMES.read_bytes().splitlines(keepends=True)
    FRAMES.write_bytes(damaged := b"".join([*lines[:2], damage + b"\n", *lines[3:]]))
    assert reconcile(MINE, say=record.said.append).damaged_lines == (3,)
    assert "line 3" in record.said[-1]
    assert FRAMES.read_bytes() == damaged


def test_a_recording_with_no_combat_says_so(record, cli):
    assert record([], "empty").frames == 0
    record([OUTSIDE])
    finished = cli("corpus", "reconcile", "mine")
    assert finished.code == 0
    assert "no frame shows a combat" in finished.out


def test_a_full_disk_leaves_no_half_line(home, fights, monkeypatch):
    def full(descriptor):
        os.ftruncate(descriptor, os.fstat(descriptor).st_size - 9)
        raise OSError(errno.ENOSPC, "No space left on device")

    with Recorder(home / "corpora", "mine") as recorder:
        recorder.append(OUTSIDE)
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            with pytest.raises(InputError, match="No space left"):
                recorder.append(fights[0][1])
        assert recorder.append(fights[0][2]) == 2
    assert [(frame.state, frame.after_gap) for frame in saved()] == [(None, True), (fights[0][2].state, True)]


def test_ctrl_c_still_writes_the_manifest(home, fights):
    with suppress(KeyboardInterrupt), Recorder(home / "corpora", "mine") as recorder:
        recorder.append(fights[0][1])
        raise KeyboardInterrupt
    assert len(find_corpus("mine").snapshots) == recorder.summary.snapshots == 1


def test_only_one_command_writes_at_a_time(record, home):
    with Recorder(home / "corpora", "mine") as recorder:
        recorder.append(OUTSIDE)
        for second in (lambda: record([]), lambda: reconcile(MINE)):
            with pytest.raises(InputError, match="another command is recording"):
                second()


def test_other_corpora_are_compared_by_content_and_never_recorded_over(record, fights, cli):
    record(fights[0], "first")
    write_corpus(Path("corpora/copy"), find_corpus("first").snapshots[-1:], provenance="imported")
    record(fights[1][:2], "other")
    summary = record(fights[0][:2])
    assert find_corpus("mine").manifest.excludes_corpus_ids == summary.distinct_from == ("other",)
    assert summary.overlaps == ("copy", "first")
    assert "NOT distinct from copy" in " ".join(record.said)
    with pytest.raises(InputError, match="no recording"):
        record([OUTSIDE], "copy")
    assert "no recording" in cli("corpus", "reconcile", "copy").err
    assert "no recording" in cli("crosscheck", "copy").err
    with pytest.raises(InputError, match="corpus id"):
        record([], "../up")


def test_stand_in_frames_never_pass_for_live(record, fights):
    assert record([as_live(fights[0][1])]).provenance == "live"
    before, mislabelled = files(), fights[0][2].model_copy(update={"provenance": "live"})
    with pytest.raises(InputError, match="another id"):
        record([mislabelled])
    assert files() == before
    FRAMES.write_text(mislabelled.model_dump_json() + "\n" + FRAMES.read_text(), encoding="utf-8")
    reconcile(MINE)
    assert find_corpus("mine").manifest.provenance == "stand-in"


def test_a_registered_recording_cannot_change(record, fights, home):
    record(fights[0][:2])
    plan, marks = {"corpora": {"design": "mine"}}, {"design": identify_corpus(find_corpus("mine"))}
    with writing(home) as append:
        append([Registered(slice="7", plan_hash="", plan=plan, corpora=marks)])
    Path("tough.toml").write_text("enemy_hp_percent = 150")
    before = files()
    for change in (lambda: record(fights[1]), lambda: reconcile(MINE, rules="tough.toml")):
        with pytest.raises(InputError, match="slice 7 has registered"):
            change()
    reconcile(MINE)
    assert files() == before


def test_settings_outlive_later_sittings_and_a_move(record, fights, home):
    Path("tough.toml").write_text("enemy_hp_percent = 150")
    Path("patch").mkdir()
    Path("patch/monsters.csv").write_text("name,speed\nOoze,3\n")
    record(fights[0][:2], rules="tough.toml", content=Path("patch"), held_out=True)
    first = find_corpus("mine").manifest
    (MINE / "manifest.json").unlink()
    record(fights[1][:2])
    moved = shutil.copytree(home, home.with_name(f"{home.name}-moved"))
    shutil.rmtree("patch")
    reconcile(moved / MINE)
    later = find_corpus("mine", moved).manifest
    assert (later.rules, later.held_out, later.fingerprints) == ("tough.toml", True, first.fingerprints)
    with pytest.raises(InputError, match="--content again"):
        record([OUTSIDE])
