"""The parent's handle on a worker process. Neither the worker nor its children outlive the parent.

It is a fresh interpreter, not a `multiprocessing` child: that would import the caller's main module again.
"""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from typing import Any

from aetherjudge.bench.clock import end_children
from aetherjudge.bench.worker import receive, send

LOADING_SECONDS = 900.0
"""The time allowed for a worker to start and load its game, which may have to be compiled."""

# Ctrl-C is the parent's to handle.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    "from aetherjudge.bench.worker import serve; serve()"
)
# One thread each keeps CPU times honest; a fixed hash seed keeps an engine that walks a set repeatable.
ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
# A worker that is busy in compiled code cannot notice that its parent was killed. This shell does, when its
# input closes. It gives the worker a second to tidy up, and then ends the worker's whole process group.
_GUARDIAN = ("/bin/sh", "-c", "trap '' HUP; read line; sleep 1; kill -KILL 0")

Inbox = queue.SimpleQueue[tuple["Worker", Any]]
"""A queue of (worker, report). The report is None when that worker has ended."""


def start_process() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | ENVIRONMENT,
        process_group=0 if os.name == "posix" else None,
    )


class Worker:
    def __init__(self, inbox: Inbox) -> None:
        self._process = start_process()
        self._guardian = None
        if os.name == "posix":
            self._guardian = subprocess.Popen(
                _GUARDIAN,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=self._process.pid,
            )
        threading.Thread(target=self._relay, args=(inbox,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def give(self, message: object) -> None:
        assert self._process.stdin
        # If the worker has just died, `_relay` says so.
        with contextlib.suppress(OSError):
            send(self._process.stdin, message)

    def stop(self, patience: float = 0) -> int:
        """End the process, unless it ends by itself within `patience` seconds, and give its exit code."""
        assert self._process.stdin
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(patience)
        if self.alive:
            end_children(self._process.pid)
        if self._guardian and self._guardian.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._guardian.communicate()
        self._process.kill()
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()

    def _relay(self, inbox: Inbox) -> None:
        assert self._process.stdout
        with self._process.stdout as reports:
            for report in receive(reports):
                inbox.put((self, report))
        inbox.put((self, None))


def ending(code: int) -> str:
    return f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
