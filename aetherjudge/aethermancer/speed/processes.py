"""Timing work that is done in other processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from aetherjudge.aethermancer.speed.results import Timing
from aetherjudge.io.errors import InputError

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[T, Timing]:
    wall, cpu = time.perf_counter(), _cpu_seconds()
    result = work()
    wall, cpu = time.perf_counter() - wall, _cpu_seconds() - cpu
    return result, Timing(wall_seconds=wall, cpu_seconds=None if sys.platform == "win32" else cpu)


def run_module(
    module: str, *arguments: str, folder: Path = Path(), environment: Mapping[str, str] | None = None
) -> str:
    """Run a module in a new interpreter, in `folder`, and give what it printed."""
    ended = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=folder,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if ended.returncode:
        last_words = ended.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        cause = last_words or "it was ended from outside; free some memory, or use --quick"
        raise InputError(f"{' '.join([module, *arguments[:1]])}: cannot be timed, for it failed: {cause}")
    return ended.stdout


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
