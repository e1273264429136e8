"""Describe the machine, without naming it, and measure the time and memory of processes on it."""

import contextlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import psutil

from aetherjudge.aethermancer.speed.results import Machine, Timing
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import MEGABYTE
from aetherjudge.io.parallel import available_cores

_WATCHED_SECONDS = 0.1


def describe_machine() -> Machine:
    versions = {name: _version(name) for name in ("aetherjudge", "numba", "open_spiel")}
    return Machine(
        cpu=_cpu_model(),
        cores=available_cores(),
        system=f"{platform.system()} {platform.machine()}",
        versions={"python": platform.python_version(), **versions},
    )


def free_cores() -> float:
    """The idle share of the cores that this process may use, summed, while it sleeps for a moment."""
    busy: list[float] = psutil.cpu_percent(_WATCHED_SECONDS, percpu=True)
    ours = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(len(busy))
    return sum(1 - percent / 100 for core, percent in enumerate(busy) if core in ours)


def peak_megabytes() -> tuple[float, float]:
    """The peak resident memory of this process, and the sum of those of its living descendants."""
    me = psutil.Process()
    return _peak(me) / MEGABYTE, sum(map(_peak, me.children(recursive=True))) / MEGABYTE


def _peak(process: psutil.Process) -> int:
    # Not getrusage on Linux, which starts a new process at the size of the one that launched it.
    if kilobytes := _field(f"/proc/{process.pid}/status", "VmHWM"):
        return int(kilobytes.split()[0]) * 1024
    if sys.platform == "darwin" and process.pid == os.getpid():
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Windows keeps a peak. Elsewhere the present size stands for it.
    memory = process.memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


def _cpu_model() -> str:
    model = _field("/proc/cpuinfo", "model name")
    if sys.platform == "darwin":
        with contextlib.suppress(OSError, subprocess.CalledProcessError):
            model = subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
    return model or platform.processor() or "unknown CPU"


def _field(path: str, name: str) -> str | None:
    try:
        found = re.search(rf"^{name}\s*:\s*(.+)$", Path(path).read_text(errors="replace"), re.MULTILINE)
    except OSError:
        return None
    return found[1] if found else None


def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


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
