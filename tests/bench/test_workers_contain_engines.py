import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import toy_game

from aetherjudge import BenchPlan, EngineSpec, run_bench, write_corpus
from aetherjudge.bench.pool import Pool

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals")


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch, real_workers):
    monkeypatch.chdir(tmp_path)
    write_corpus("corpora/toy", toy_game.snapshots(2, 1), provenance="synthetic", game="toy_game:Duel")


def command(fault, *options):
    engines = (
        "--baseline",
        "toy_game:Steady",
        "--candidate",
        "unruly:Unruly",
        "--candidate-set",
        f"fault={fault}",
    )
    return [
        "bench",
        *engines,
        "--corpus",
        "toy",
        "--game",
        "toy_game:Duel",
        "--workers",
        "1",
        "--json",
        *options,
    ]


def started(fault, *options):
    """The command in a process group of its own, once its engine is at play."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    process = subprocess.Popen(
        [sys.executable, "-m", "aetherjudge", *command(fault, *options)],
        env=environment,
        stdout=subprocess.PIPE,
        process_group=0,
    )
    wait_for(lambda: Path("pids").exists() and Path("pids").read_text())
    return process


def wait_for(condition):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.05)


def all_ended():
    def runs(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(runs(int(pid)) for pid in Path("pids").read_text().split())


@pytest.mark.parametrize(
    ("fault", "causes"), [("prints", {}), ("exits", {"died": 1}), ("never_built", {"overran": 1})]
)
def test_a_constructor_harms_neither_the_parent_nor_its_json(cli, fault, causes):
    seconds = 1 if fault == "never_built" else 60
    found = cli(*command(fault, "--limit", 1, "--trial-seconds", seconds)).json
    assert found["failures"] == {"baseline": {}, "candidate": causes}


@pytest.mark.slow
def test_no_child_outlives_an_overrun(cli):
    found = cli(*command("waits_for_children", "--limit", 1, "--trial-seconds", 2)).json
    assert found["failures"]["candidate"] == {"overran": 1}
    wait_for(all_ended)


@posix
@pytest.mark.parametrize("fault", ["holds_the_interpreter", "waits_for_children"])
@pytest.mark.slow
def test_nothing_outlives_a_killed_parent(fault):
    with started(fault) as process:
        process.kill()
        wait_for(all_ended)


@posix
@pytest.mark.slow
def test_a_pause_is_no_overrun():
    with started("waits_for_a_sign", "--limit", "1", "--trial-seconds", "3") as process:
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(3.5)
        os.killpg(process.pid, signal.SIGCONT)
        time.sleep(0.3)
        Path("sign").touch()
        assert b"overran" not in process.stdout.read()
    assert process.returncode == 0


@posix
def test_a_leaking_candidate_does_not_make_the_baseline_fail():
    plan = BenchPlan(
        *(EngineSpec("unruly:Unruly", {"fault": each}) for each in ("needs_a_file", "leaks")), toy_game.GAME
    )
    with Pool(1) as pool:
        failures = run_bench(plan, toy_game.corpus(combats=3, rounds=1), executor=pool).summary.failures
    assert failures.baseline == {}
