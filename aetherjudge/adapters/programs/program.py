"""What every engine that is a program does: it is found, started, timed, fingerprinted and closed."""

import contextlib
import hashlib
import os
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from aetherjudge.adapters.programs.process import Process
from aetherjudge.bench.clock import charge
from aetherjudge.io.errors import InputError

MOVE_SECONDS = 30.0
START_SECONDS = 30.0


class Program:
    """The base of an engine that is a program. Its subclass speaks the protocol."""

    _process: Process

    @property
    def details(self) -> dict[str, Any]:
        """The binary's digest, wherever it is installed. Our own Python is no part of an engine."""
        if os.path.samefile(self._binary, sys.executable):
            return {}
        with open(self._binary, "rb") as file:
            return {"binary": hashlib.file_digest(file, "sha256").hexdigest()}

    def close(self) -> None:
        self._process.close()

    @contextlib.contextmanager
    def _starting(
        self, command: Sequence[str], folder: str, files: Sequence[str], options: Iterable[object]
    ) -> Iterator[None]:
        """Start the program, for the block to greet it. It is closed if that fails."""
        if not os.path.isdir(folder):
            raise InputError(f"folder: {os.path.abspath(folder)} is no folder; name the one to run it in")
        program, *arguments = (os.path.expanduser(word) for word in command)
        self._name, self._binary = Path(program).name, _found(program, folder)
        named = [each for each in options if isinstance(each, str) and os.path.isfile(Path(folder, each))]
        for name in (*files, *named):
            try:
                # The bench hears this, and so the file counts in the fingerprint.
                Path(folder, os.path.expanduser(name)).open("rb").close()
            except OSError as error:
                raise InputError(f"files: {name} cannot be read ({error.strerror})") from error
        try:
            self._process = Process([self._binary, *arguments], folder, self._name)
        except OSError as error:
            raise InputError(
                f"command: {program} cannot be run ({error.strerror}); if it is a script, put its "
                "interpreter first"
            ) from error
        try:
            with self._process.turn():
                yield
                self._process.note_children()
        except BaseException:
            self.close()
            raise

    @contextlib.contextmanager
    def _thinking(self) -> Iterator[None]:
        """The program's turn. Its CPU time is charged, and ours for the pipes is not."""
        began = time.process_time()
        with self._process.turn():
            yield
        charge(began - time.process_time(), 0)


def _found(program: str, folder: str) -> str:
    """The program's absolute path: in `folder` or else, for a bare name, on the PATH."""
    here, is_bare = os.path.abspath(os.path.join(folder, program)), not os.path.dirname(program)
    if found := shutil.which(here) or (is_bare and shutil.which(program)):
        return os.path.abspath(found)
    if os.path.isfile(here):
        raise InputError(
            f"command: {here} is not executable; make it so, or put its interpreter first, such as python"
        )
    where = f"is neither in {os.path.abspath(folder)} nor on the PATH" if is_bare else f"is not at {here}"
    raise InputError(f"command: {program} {where}; give its path, in quotes if it has spaces")
