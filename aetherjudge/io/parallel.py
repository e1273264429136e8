"""Mapping a function over jobs on several cores.

Workers are fresh interpreters, as the pool's are: `multiprocessing` would import the caller's main module
again. Each is handed its whole share, so none outlives a killed parent by more than one job.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from typing import TypeVar

from aetherjudge.io.errors import InputError, WorkerError

Job = TypeVar("Job")
Result = TypeVar("Result")

# Ctrl-C reaches the whole process group, and is the parent's to handle.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)


def in_shares(
    function: Callable[[Job], Result], jobs: Sequence[Job], workers: int
) -> Generator[Result, None, None]:
    """In the order given. The number of workers changes no result."""
    if (workers := min(workers, len(jobs))) <= 1:
        yield from map(function, jobs)
        return
    with ExitStack() as stack:
        answers = []
        for first in range(workers):
            command = [sys.executable, "-c", _PROGRAM, *sys.path]
            worker = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            stack.callback(worker.kill)
            assert worker.stdin
            assert worker.stdout
            with worker.stdin:
                pickle.dump((function, jobs[first::workers]), worker.stdin)
            answers.append(worker.stdout)
        for index in range(len(jobs)):
            try:
                answer = pickle.load(answers[index % workers])
            except (EOFError, pickle.UnpicklingError) as error:
                raise WorkerError(
                    f"the worker died on job {index + 1} of {len(jobs)}; run the slice again"
                ) from error
            if isinstance(answer, InputError):
                raise answer
            yield answer


def serve() -> None:
    function, jobs = pickle.load(sys.stdin.buffer)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    for job in jobs:
        try:
            answer = function(job)
        except InputError as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
