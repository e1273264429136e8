"""A worker forked from a server that has imported the worker and the game, and nothing of a test's."""

import gc
import multiprocessing.forkserver
import os
import signal
import subprocess
import sys
from multiprocessing.connection import Connection
from unittest import mock

from aetherjudge.bench.process import ENVIRONMENT
from aetherjudge.bench.worker import serve

_MODULE_PATH = os.pathsep.join(sys.path)


class ForkedProcess:
    """Stands in for what `start_process` returns. It gets the caller's folder, path and environment."""

    def __init__(self):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            [__name__, "aetherjudge.core.corpus.model", "aetherjudge.aethermancer.game"]
        )
        with mock.patch.dict(os.environ, ENVIRONMENT, PYTHONPATH=_MODULE_PATH):
            multiprocessing.forkserver.ensure_running()
        (its_input, tasks), (reports, its_output) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(tasks, "wb"), os.fdopen(reports, "rb")
        streams = [Connection(each) for each in (its_input, its_output, os.dup(2))]
        self._process = context.Process(target=_serve, args=(streams, os.environ | ENVIRONMENT))
        self._process.start()
        for stream in streams:
            stream.close()
        self.pid = int(self.stdout.readline())

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired("worker", timeout)
        return self.poll()

    def kill(self):
        self._process.kill()


def _serve(streams, environment):
    # A collection would touch, and so copy, all that the server had loaded.
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.setpgid(0, 0)
    os.environ.clear()
    os.environ.update(environment)
    for number, stream in enumerate(streams):
        os.dup2(stream.fileno(), number)
        stream.close()
    # The caller waits for this, since the guardian can join the process group only once it exists.
    os.write(1, b"%d\n" % os.getpid())
    serve()
