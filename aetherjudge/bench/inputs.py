"""What an engine runs and reads: the user's modules, data files and programs, each with a digest."""

import contextlib
import functools
import hashlib
import importlib.util
import itertools
import os
import shlex
import shutil
import sys
import sysconfig
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from aetherjudge.core.engines.code import code_digest

Inputs = dict[str, str]
"""Maps a file's name, machine-independent if possible, to its digest or one of the next three values."""
ABSENT = "absent"
WRITTEN = "written"
"""The engine writes it too, as a log or a cache, so it is no input."""
_UNSTEADY = "unsteady"
"""The file had different contents on two reads."""

_NOT_THE_USERS = (
    Path(__file__).parents[1],
    Path(sysconfig.get_path("stdlib")).parent,
    *map(Path, ("/dev", "/etc", "/proc", "/run", "/sys")),
)
_INSTALLED = ("site-packages", "dist-packages", ".dist-info", ".egg-info", "__pycache__", ".nbi", ".nbc")
_WRITING = os.O_WRONLY | os.O_RDWR
_LARGE_BYTES = 10_000_000


def merged(*parts: Mapping[str, str]) -> Inputs:
    found: Inputs = {}
    for name, hashed in (item for part in parts for item in part.items()):
        seen = found.setdefault(name, hashed)
        if seen != hashed:
            found[name] = WRITTEN if WRITTEN in (seen, hashed) else _UNSTEADY
    return found


def as_now(inputs: Mapping[str, str], workspace: Path) -> Inputs:
    return {
        name: hashed if hashed == WRITTEN else _digest(_place(name, workspace))
        for name, hashed in inputs.items()
    }


def stale(inputs: Mapping[str, str], workspace: Path) -> list[str]:
    """The names of the inputs that have changed since they were read."""
    return [name for name, hashed in as_now(inputs, workspace).items() if hashed != inputs[name]]


class Watch:
    """Records the files and programs that this process opens, by an audit hook, which cannot be removed."""

    def __init__(self) -> None:
        self._heard: dict[str, bool] | None = None
        """By path, whether it was opened for writing."""
        sys.addaudithook(self._hear)

    @contextlib.contextmanager
    def listening(self, seen: Inputs, workspace: Path) -> Iterator[Inputs]:
        """Yield a dict that, when the block ends, holds the inputs not yet in `seen`. They are added there
        too.
        """
        heard, news, began = dict[str, bool](), Inputs(), time.time_ns()
        self._heard = heard
        try:
            yield news
        finally:
            self._heard = None
            for path, written in {_source(Path(each)): written for each, written in heard.items()}.items():
                name = _name(path, workspace) if _is_the_users(path) else None
                if name and seen.get(name) != WRITTEN and (written or name not in seen):
                    # A program that the engine starts can write a file unheard.
                    news[name] = WRITTEN if written or _changed_since(path, began) else _digest(path)
            seen.update(news)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if (heard := self._heard) is not None and event in _EVENTS:
            # A fault here would be raised inside the engine.
            with contextlib.suppress(Exception):
                for path, written in _EVENTS[event](*arguments):
                    path = os.path.abspath(os.fsdecode(path))
                    heard[path] = heard.get(path, False) or written


def _started(program: Any, words: Any, folder: Any = None) -> Iterator[tuple[str, bool]]:
    """Yield the program that a subprocess runs, and any script or program that its arguments name."""
    given = [os.fsdecode(each) for each in ([words] if isinstance(words, str | bytes) else words)]
    commands = [word for flag, line in itertools.pairwise(given) if flag == "-c" for word in _words(line)]
    for word in (os.fsdecode(program or given[0]), *commands[:1]):
        if found := shutil.which(os.path.join(folder or "", word) if os.sep in word else word):
            yield found, False
    for word in (*given[1:], *commands):
        if os.path.isfile(path := os.path.join(folder or "", word.rpartition("=")[2])):
            yield path, False


def _words(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        return []


_EVENTS: dict[str, Any] = {
    "open": lambda path, _, flags: [(path, bool(flags & _WRITING))],
    "os.rename": lambda _, target, *rest: [(target, True)],
    "os.remove": lambda path, *rest: [(path, True)],
    # Only a compiled module's import names its file. Python opens the others.
    "import": lambda _, path, *rest: [(path, False)] if path else [],
    "ctypes.dlopen": lambda path: [(path, False)] if os.path.isfile(path) else [],
    "sqlite3.connect": lambda path: [(path, False)] if os.path.isfile(path) else [],
    "subprocess.Popen": lambda program, words, folder, _: _started(program, words, folder),
    "os.posix_spawn": lambda program, words, _: _started(program, words),
    "os.system": lambda line: _started(None, ["sh", "-c", line]),
}


def _source(path: Path) -> Path:
    with contextlib.suppress(ValueError):
        return Path(importlib.util.source_from_cache(path)) if path.suffix == ".pyc" else path
    return path


def _is_the_users(path: Path) -> bool:
    return not (
        any(part.endswith(_INSTALLED) for part in path.parts)
        or any(path.is_relative_to(each) for each in _NOT_THE_USERS)
        or (os.path.exists(path) and (not os.path.isfile(path) or os.path.samefile(path, sys.executable)))
    )


def _roots(workspace: Path) -> dict[str, list[Path]]:
    """The folders that an input's name can be relative to, by the prefix that stands for them."""
    return {
        "": [workspace.absolute()],
        "<module path>/": [Path(each).absolute() for each in sys.path],
        "<working folder>/": [Path.cwd()],
        "~/": [Path.home()],
    }


def _name(path: Path, workspace: Path) -> str:
    for prefix, roots in _roots(workspace).items():
        for root in roots:
            name = prefix + path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
            if name and _place(name, workspace) == path:
                return name
    return str(path)


def _place(name: str, workspace: Path) -> Path:
    prefix, roots = next(each for each in reversed(_roots(workspace).items()) if name.startswith(each[0]))
    places = [root / name.removeprefix(prefix) for root in roots]
    return next(filter(os.path.isfile, places), places[0])


def _changed_since(path: Path, moment: int) -> bool:
    try:
        return moment <= path.stat().st_mtime_ns <= time.time_ns()
    except OSError:
        return False


def _digest(path: Path) -> str:
    try:
        about = path.stat()
        if path.suffix == ".py":
            with contextlib.suppress(SyntaxError, ValueError):
                return code_digest(path.read_bytes())
        hashed = _hashed if about.st_size > _LARGE_BYTES else _hashed.__wrapped__
        return hashed(path, about.st_size, about.st_ctime_ns)
    except OSError:
        return ABSENT


@functools.lru_cache(maxsize=256)
def _hashed(path: Path, size: int, changed: int) -> str:
    """Hash a file. `size` and `changed` only key the cache, which avoids rereading large weights."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
