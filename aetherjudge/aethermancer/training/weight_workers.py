"""Playing heats on several cores. Unlike `bench.shares`, the workers stay for a search's many short calls."""

import contextlib
import functools
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence

from aetherjudge.aethermancer.training.weight_trials import Graded, Heat, play_heat
from aetherjudge.io.errors import WorkerError

PlayHeats = Callable[[Sequence[Heat]], list[list[Graded]]]

# Ctrl-C reaches the whole process group, and is the parent's to handle.
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    f"from {__name__} import serve; serve()"
)


@contextlib.contextmanager
def players(workers: int) -> Iterator[PlayHeats]:
    """A function that plays heats, and answers in their order. The number of workers changes no result.

    Workers are fresh interpreters, as the bench's are, and end when their input does.
    """
    if workers == 1:
        yield lambda heats: [play_heat(heat) for heat in heats]
        return
    with contextlib.ExitStack() as stack:
        command = [sys.executable, "-c", _PROGRAM, *sys.path]
        crew = []
        for _ in range(workers):
            crew.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(_dismiss, crew[-1])
        yield functools.partial(_share_out, crew)


def _dismiss(worker: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(OSError), worker:
        worker.kill()


def _share_out(crew: Sequence["subprocess.Popen[bytes]"], heats: Sequence[Heat]) -> list[list[Graded]]:
    results: list[list[Graded]] = [[] for _ in heats]
    try:
        for first, worker in enumerate(crew):
            assert worker.stdin
            pickle.dump(heats[first :: len(crew)], worker.stdin)
            worker.stdin.flush()
        for first, worker in enumerate(crew):
            assert worker.stdout
            results[first :: len(crew)] = pickle.load(worker.stdout)
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise WorkerError("a worker of the search died; run it again, with --workers 1 to see why") from error
    return results


def serve() -> None:
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            pickle.dump([play_heat(heat) for heat in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
            sys.stdout.buffer.flush()
