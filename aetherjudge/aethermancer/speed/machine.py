"""What the machine is, how busy it is, and how much memory a process took. Nothing here names the machine."""

import contextlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import psutil

from aetherjudge.aethermancer.speed.results import Machine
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
