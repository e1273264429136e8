"""Compiling other entries on the spare cores, into the cache, while this process compiles its own."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

_PROGRAM = "import pkgutil, sys; sys.path[:] = sys.argv[2:]; pkgutil.resolve_name(sys.argv[1]).load()"


@contextmanager
def compiling_meanwhile(entries: Sequence[str]) -> Iterator[None]:
    """Give each spare core one of the first `entries`, as `module:name`, and wait for them at the end.

    None outlives the block, or it would disturb a timed trial. One that fails is silent: its entry is
    compiled when it is first called, and fails then.
    """
    # Unlike the count of cores, this heeds a container's quota.
    from loky import cpu_count

    with ExitStack() as stack:
        helpers = []
        for name in entries[: cpu_count() - 1]:
            with suppress(OSError):
                helpers.append(stack.enter_context(_start(name)))
                stack.callback(helpers[-1].kill)
        yield
        for helper in helpers:
            helper.wait()


def _start(entry: str) -> subprocess.Popen[bytes]:
    command, nowhere = [sys.executable, "-P", "-c", _PROGRAM, entry, *sys.path], subprocess.DEVNULL
    return subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere)
