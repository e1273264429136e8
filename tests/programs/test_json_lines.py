import shutil
import sys
import time
from pathlib import Path

import psutil
import pytest
from toy_game import GAME, Duel, State

from aetherjudge.bench.episode import play_episode
from aetherjudge.bench.mutation import MutationCheck
from aetherjudge.bench.trial import play_trial
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.study.lookup import find_engine, identity_of, read_engine_file

START = State(0, 30, 9)


def play(path, **overrides):
    game = Duel()
    check = MutationCheck(game, lambda _: START)
    return play_trial(check, game.world("exact", 0), find_engine(path, Path(), overrides), 0, START)


def started():
    return [int(pid) for pid in Path("bots/pids").read_text().split()]


def comes_to(pid, status):
    """Wait for a signal to take effect. A process that has gone counts as a zombie."""
    try:
        for _ in range(200):
            if psutil.Process(pid).status() == status:
                return True
            time.sleep(0.05)
    except psutil.NoSuchProcess:
        return status == psutil.STATUS_ZOMBIE
    return False


def is_gone(pid):
    return comes_to(pid, psutil.STATUS_ZOMBIE)


def test_one_process_plays_the_trial_and_reports_its_cost(engine_file):
    trial = play(engine_file(options={"log": "pids", "pick": 0}), **{"options.pick": 1})
    assert (trial.outcome, trial.moves) == ("victory", [["strike"]] * 3)
    assert (trial.steps, trial.counts) == (6, {"tokens": 15})
    (pid,) = started()
    assert is_gone(pid)


@pytest.mark.parametrize(
    ("fault", "failure", "words"),
    [
        ("chatters", None, ()),
        ("stays", None, ()),
        ("dies", "died", ("exited with code 3", "out of cheese")),
        ("hangs", "overran", ("no move in 1 s", "out of cheese")),
        ("cheats", "illegal_move", ("fly",)),
        ("prints", "raised", ("thinking...", "standard error")),
        ("forgets", "raised", ("move: Field required",)),
    ],
)
def test_a_fault_has_its_cause_and_leaves_no_process(engine_file, fault, failure, words):
    seconds = 1 if fault == "hangs" else 30
    trial = play(engine_file(options={"fault": fault, "log": "pids"}, move_seconds=seconds))
    assert trial.failure == failure
    assert all(each in trial.error for each in words)
    assert all(map(is_gone, started()))


def test_it_is_charged_its_thinking_and_not_its_start(engine_file):
    # The program burns these amounts by its own CPU clock, so no load can move them.
    trial = play(engine_file(options={"start": 0.4, "think": 0.003}))
    assert trial.latencies == pytest.approx([0.003] * 2, abs=0.002 if psutil.LINUX else 0.02)


def test_it_is_paused_between_moves_and_closed_when_dropped(engine_file):
    engine = find_engine(engine_file(options={"log": "pids"}), Path()).build(Duel())
    engine.decide(START)
    program = psutil.Process(*started())
    assert comes_to(program.pid, psutil.STATUS_STOPPED)
    del engine
    assert is_gone(program.pid)


def test_it_plays_episodes(engine_file):
    pytest.importorskip("gymnasium")
    trial = play_episode(GameSpec("gym:CartPole-v1").load(), find_engine(engine_file(), Path()), 0, 1)
    assert trial.measures["score"] == trial.steps > 200


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("no-such-bot", "neither in .*bots nor on the PATH"),
        ("./bot.py", "not executable"),
        ("python bot.py 2>log", "no shell runs it"),
        ("python 'bot.py", "No closing quotation"),
        ("", "command"),
        ([sys.executable, "-c", "print('Fish 1.0'); input()"], 'set engine = "uci"'),
    ],
)
def test_a_bad_command_is_explained(engine_file, command, message):
    with pytest.raises(InputError, match=message):
        find_engine(engine_file(command), Path()).build(Duel())


def test_text_is_split_and_no_shell_reads_it(engine_file):
    _, parameters = read_engine_file(engine_file("bot 'two words' $HOME *.py"), {})
    assert parameters == {"command": ["bot", "two words", "$HOME", "*.py"], "folder": "bots"}


def test_its_fingerprint_covers_its_binary_and_its_files(engine_file):
    shutil.copy("bots/bot.py", "bots/script.py")
    launcher = Path("bots/launch")
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$1"\n')
    launcher.chmod(0o755)
    for name in ("book", "weights"):
        Path("bots", name).write_text("1")
    spec = find_engine(engine_file("launch script.py", options={"book": "book"}, files=["weights"]), Path())
    before = identity_of(spec, GAME, Path(), "bot")
    assert set(before.inputs) == {f"bots/{name}" for name in ("launch", "script.py", "book", "weights")}
    launcher.write_text(launcher.read_text() + "\n")
    assert identity_of(spec, GAME, Path(), "bot").core != before.core
