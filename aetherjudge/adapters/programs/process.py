"""A running program, spoken to in lines. No wait on it is endless, and it never outlives its `Process`."""

import contextlib
import os
import queue
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import IO

import psutil

from aetherjudge.bench.clock import awake_seconds

_LONGEST_LINE = 2**22
_LAST_WORDS = 160
"""Characters. A trial's error has room for little more."""
_POLL_SECONDS = 0.2
_PARTING_SECONDS = 1.0


class Process:
    """Starts a program, without a shell.

    Args:
        words: The program's path, and its arguments.
        folder: Where it runs.
        name: What errors call it.
    """

    def __init__(self, words: Sequence[str], folder: str, name: str) -> None:
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(words, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe)
        self._name, self._family = name, [psutil.Process(self._popen.pid)]
        self._requests: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._errors: deque[bytes] = deque(maxlen=_LAST_WORDS)
        # A thread for each pipe, as any of the three can fill.
        _in_thread(_write, self._popen.stdin, self._requests)
        _in_thread(_read, self._popen.stdout, self._lines)
        self._draining = _in_thread(_drain, self._popen.stderr, self._errors)
        self.close = weakref.finalize(self, _end, self._popen, self._family, self._requests)
        """Close its input, and kill whatever of it still runs a second later."""

    def ask(self, request: str, seconds: float, awaited: str) -> Iterator[str]:
        """Send lines, and yield those that come back, until the caller has what it wants.

        Args:
            request: The lines, without the last newline.
            seconds: The wall time after which the program is killed, and TimeoutError raised.
            awaited: What the caller waits for, for that error.
        """
        self._requests.put(request + "\n")
        due = awake_seconds() + seconds
        while (left := due - awake_seconds()) > 0:
            try:
                line = self._lines.get(timeout=min(left, _POLL_SECONDS))
            except queue.Empty:
                if self._popen.poll() is None:
                    continue
                # It has ended, and a child of its own keeps the pipe open.
                line = None
            if line is None:
                self.close()
                code = self._popen.returncode
                ending = f"was ended by signal {-code}" if code < 0 else f"exited with code {code}"
                raise ChildProcessError(f"{self._name} {ending}{self._last_words()}")
            if line:
                yield line
        self.note_children()
        _each(self._family, psutil.Process.kill)
        self.close()
        raise TimeoutError(f"{self._name} gave no {awaited} in {seconds:g} s{self._last_words()}")

    def tell(self, request: str) -> None:
        """Send the line `request`, which has no answer."""
        self._requests.put(request + "\n")

    def note_children(self) -> None:
        """Count the processes that it has started by now as part of it: it may be only a launcher."""
        _note_children(self._family)

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        """Let it run, and pause it afterwards, so that it does no work on its opponent's time."""
        _each(self._family, psutil.Process.resume)
        yield
        _each(self._family, psutil.Process.suspend)

    def _last_words(self) -> str:
        self._draining.join(_PARTING_SECONDS)
        text = b"".join(self._errors.copy()).decode(errors="replace")
        words = "".join(filter(str.isprintable, " ".join(text.split())[-_LAST_WORDS:]))
        return f"; its last words: {words}" if words else ""


def _in_thread(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _write(pipe: IO[bytes], requests: queue.SimpleQueue[str | None]) -> None:
    # If the program has ended, the reader says so.
    with contextlib.suppress(OSError), pipe:
        for request in iter(requests.get, None):
            pipe.write(request.encode())
            pipe.flush()


def _read(pipe: IO[bytes], lines: queue.SimpleQueue[str | None]) -> None:
    with pipe:
        while line := pipe.readline(_LONGEST_LINE):
            lines.put(line.decode(errors="replace").removeprefix("\ufeff").strip())
    lines.put(None)


def _drain(pipe: IO[bytes], kept: deque[bytes]) -> None:
    with pipe:
        while chunk := os.read(pipe.fileno(), 2**16):
            kept.append(chunk[-4 * _LAST_WORDS :])


def _note_children(family: list[psutil.Process]) -> None:
    with contextlib.suppress(psutil.Error):
        family += [each for each in family[0].children(recursive=True) if each not in family]


def _each(family: list[psutil.Process], act: Callable[[psutil.Process], None]) -> None:
    for member in family:
        with contextlib.suppress(psutil.Error):
            act(member)


def _end(
    popen: subprocess.Popen[bytes], family: list[psutil.Process], requests: queue.SimpleQueue[str | None]
) -> None:
    _note_children(family)
    _each(family, psutil.Process.resume)
    requests.put(None)
    with contextlib.suppress(subprocess.TimeoutExpired):
        popen.wait(_PARTING_SECONDS)
    _each(family, psutil.Process.kill)
    popen.wait()
