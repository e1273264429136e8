"""Simulating cases on several cores.

Workers are fresh interpreters, as the bench's are: `multiprocessing` would import the caller's main module
again. Each is handed its whole share, so none outlives a killed parent by more than one case.
"""

import pickle
import subprocess
import sys
from collections.abc import Generator, Sequence
from contextlib import ExitStack

from aetherjudge.bench.executor import WorkerError
from aetherjudge.report.calibration.results import CaseResult
from aetherjudge.study.calibration.simulate import Case, simulate

# Ctrl-C reaches the whole process group, and is the parent's to handle.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)


def simulate_all(
    cases: Sequence[Case], studies: int, seed: int, alpha: float, workers: int
) -> Generator[CaseResult, None, None]:
    """In the order given. The number of workers changes no result."""
    if (workers := min(workers, len(cases))) == 1:
        yield from (simulate(case, studies, seed, alpha) for case in cases)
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
                pickle.dump((cases[first::workers], studies, seed, alpha), worker.stdin)
            answers.append(worker.stdout)
        for index, case in enumerate(cases):
            if not (line := answers[index % workers].readline()):
                raise WorkerError(f"the worker that simulated “{case.name}” died; run the slice again")
            yield CaseResult.model_validate_json(line)


def serve() -> None:
    cases, *settings = pickle.load(sys.stdin.buffer)
    for case in cases:
        sys.stdout.buffer.write(simulate(case, *settings).model_dump_json().encode() + b"\n")
        sys.stdout.buffer.flush()
