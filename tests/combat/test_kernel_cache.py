import errno
import re
from pathlib import Path

import pytest

from aetherjudge.io.files import package_files
from aetherjudge.jit import cache
from aetherjudge.jit import kernels as jit


def doubled(number: int) -> int:
    return 2 * number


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
