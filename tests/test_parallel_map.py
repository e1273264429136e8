"""The parallel map: its order, its errors, and workers that never outlive their parent."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from aetherjudge.io.errors import InputError, WorkerError
from aetherjudge.io.parallel import WorkerPool, parallel_map

UNGUARDED = """
from aetherjudge.io.parallel import parallel_map
with open("runs", "a") as runs:
    runs.write("run ")
print(list(parallel_map(lambda n: print("noise") or -n, [1, 2, 3], 2)))
"""
WITH_BARS = """
from tqdm import tqdm
from aetherjudge.io.parallel import parallel_map
print(list(parallel_map(lambda n: sum(tqdm(range(n), disable=True)), [1, 2, 3], 2)))
"""
ENDLESS = """
import os, sys, time
from aetherjudge.io.parallel import parallel_map
def job(n):
    os.write(2, b"started\\n")
    time.sleep(600)
try:
    list(parallel_map(job, range(50), 2))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("workers", [1, 3])
def test_results_keep_the_order_of_the_jobs(workers, capsys):
    def slow_at_first(n):
        time.sleep(0.2 * (n == 0))
        return n * n

    assert list(parallel_map(slow_at_first, range(9), workers, "Squaring")) == [n * n for n in range(9)]
    assert "Squaring: 100%" in capsys.readouterr().err


def test_a_pool_keeps_its_workers_between_maps():
    with WorkerPool(2) as pool:
        pids = {pid for _ in range(4) for pid in pool.map(lambda _: os.getpid(), range(4))}
    assert len(pids) <= 2
    assert os.getpid() not in pids


def test_a_jobs_error_is_raised_without_waiting_for_the_rest():
    def job(n):
        if n == 0:
            raise InputError("job 0: is bad")
        time.sleep(600)

    with pytest.raises(InputError, match="job 0: is bad"):
        list(parallel_map(job, range(50), 2))


def test_a_worker_that_dies_is_an_error():
    with pytest.raises(WorkerError, match="a worker died"):
        list(parallel_map(os._exit, [1, 1], 2))


def test_a_script_with_no_main_guard_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, (tmp_path / "runs").read_text()) == ("[-1, -2, -3]\n", "run ")


@pytest.mark.skipif(os.name != "posix", reason="signals a process group")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
@pytest.mark.slow
def test_busy_workers_end_with_their_parent(stop):
    command = [sys.executable, "-c", ENDLESS]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        try:
            assert [run.stderr.readline() for _ in range(2)] == ["started\n"] * 2
            (os.killpg if stop == "SIGINT" else os.kill)(run.pid, getattr(signal, stop))
            # The workers share this pipe, so its end shows that they have gone too.
            said = run.communicate(timeout=60)[1]
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGKILL)
    if stop == "SIGINT":
        assert (run.returncode, said) == (130, "")
    else:
        assert run.returncode == -signal.SIGKILL


@pytest.mark.skipif(os.name != "posix", reason="needs signal masks")
def test_ctrl_c_is_quiet_while_the_workers_start(tmp_path):
    # Only a worker has this option, and it gets Ctrl-C before any of our code has run there.
    press = "import os, sys\nif '--process-name' in sys.orig_argv:\n    os.kill(os.getpid(), 2)\n"
    (tmp_path / "sitecustomize.py").write_text(press)
    paths = os.pathsep.join([str(tmp_path), *sys.path])
    command, environment = [sys.executable, "-c", UNGUARDED], os.environ | {"PYTHONPATH": paths}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (done.stdout, "Traceback" in done.stderr) == ("[-1, -2, -3]\n", False)


@pytest.mark.slow
def test_a_job_with_a_bar_leaks_no_semaphore():
    ended = subprocess.run([sys.executable, "-c", WITH_BARS], capture_output=True, text=True, check=True)
    assert (ended.stdout, ended.stderr) == ("[0, 1, 3]\n", "")
