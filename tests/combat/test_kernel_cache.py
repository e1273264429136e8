import errno
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from aetherjudge.io.files import package_files
from aetherjudge.jit import cache, helpers
from aetherjudge.jit import kernels as jit


def doubled(number: int) -> int:
    return 2 * number


@jit.entry
def tripled(number: int) -> int:
    return 3 * number


@pytest.fixture
def compiles(tmp_path, monkeypatch, capsys):
    """Load a small entry as a new process would, and say whether that compiled it."""
    monkeypatch.setenv("AETHERJUDGE_CACHE", str(tmp_path))
    monkeypatch.setattr(jit, "cache_folder", lambda: cache.writable_cache("kernels"))

    def load():
        assert jit.entry(doubled)(21) == 42
        return "Compiling" in capsys.readouterr().err

    return load


@pytest.mark.parametrize("kept", [0, 0.1, 0.9])
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_truncated_cache_is_rebuilt_once(compiles, tmp_path, suffix, kept):
    compiles()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert (compiles(), compiles()) == (True, False)


@pytest.mark.parametrize("filled", [True, False])
def test_a_read_only_cache_is_used_and_left_alone(compiles, tmp_path, monkeypatch, filled):
    def refuse(folder):
        if tmp_path in folder.parents:
            raise OSError(errno.EROFS, "Read-only file system")

    if filled:
        compiles()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    monkeypatch.setattr(cache, "_try_writing", refuse)
    assert (compiles(), compiles()) == (not filled, False)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == before


def test_every_kernel_and_record_is_in_the_caches_key():
    keyed, package = set(package_files(*jit.KERNEL_CODE)), Path(jit.__file__).parents[1]
    marked = re.compile(r"^@(kernel|entry)|^class \w+\(Record\)", re.MULTILINE)
    assert [
        path for path in package.rglob("*.py") if marked.search(path.read_text()) and path not in keyed
    ] == []


def test_a_key_that_names_a_moved_module_is_an_error():
    with pytest.raises(ModuleNotFoundError, match="combat"):
        package_files("combat")


def test_companions_are_entries():
    for first, others in jit.COMPANIONS.items():
        assert all(callable(pkgutil.resolve_name(name).load) for name in (first, *others))


@pytest.mark.parametrize(("cores", "started"), [(1, []), (2, ["a"]), (8, ["a", "b"])])
def test_each_spare_core_gets_a_helper_that_ctrl_c_ends(monkeypatch, cores, started):
    running = {}
    monkeypatch.setattr("loky.cpu_count", lambda: cores)
    monkeypatch.setattr(helpers, "_PROGRAM", "import time; time.sleep(600)")
    start = helpers._start
    monkeypatch.setattr(helpers, "_start", lambda name: running.setdefault(name, start(name)))
    with pytest.raises(KeyboardInterrupt), helpers.compiling_meanwhile(["a", "b"]):
        raise KeyboardInterrupt
    assert [name for name, process in running.items() if process.returncode] == started


@pytest.mark.slow
def test_a_companion_is_compiled_meanwhile_and_a_broken_one_does_no_harm(compiles, tmp_path, monkeypatch):
    monkeypatch.setattr("loky.cpu_count", lambda: 3)
    monkeypatch.setitem(jit.COMPANIONS, f"{__name__}:doubled", ("absent:entry", f"{__name__}:tripled"))
    assert compiles()
    assert len(list(tmp_path.rglob("*tripled*.nbc"))) == 1


@pytest.mark.slow
def test_two_copies_of_the_package_share_a_cache_and_two_cpus_do_not(tmp_path):
    def compiles(copy, **variables):
        program = "from aetherjudge.search.mcts import generic as g; g.tree_step.load(); print(g.__file__)"
        environment = os.environ | {"AETHERJUDGE_CACHE": str(tmp_path / "cache")} | variables
        ended = subprocess.run(
            [sys.executable, "-c", program],
            cwd=copy,
            env=environment,
            capture_output=True,
            text=True,
            check=True,
        )
        assert Path(ended.stdout.strip()).is_relative_to(copy)
        return "Compiling" in ended.stderr

    here, there = tmp_path / "here", tmp_path / "over" / "there"
    for copy in (here, there):
        # `copyfile` gives each file a new date, as a clone does.
        shutil.copytree(Path(jit.__file__).parents[1], copy / "aetherjudge", copy_function=shutil.copyfile)
    assert compiles(here)
    assert compiles(there, NUMBA_CPU_NAME="generic")
    shutil.rmtree(here)
    assert not compiles(there)
    assert len(list((tmp_path / "cache").iterdir())) == 2


def test_another_python_has_another_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("AETHERJUDGE_CACHE", str(tmp_path))
    ours = jit.cache_folder.__wrapped__()
    monkeypatch.setattr(sys.implementation, "cache_tag", "cpython-399")
    assert jit.cache_folder.__wrapped__() != ours
