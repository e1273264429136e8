"""The folder that holds compiled kernels."""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

import platformdirs

_VARIABLE = "AETHERJUDGE_CACHE"


def writable_cache(name: str) -> Path:
    """The cache's folder of this name. Numba reads none that it cannot write, so such a one is copied."""
    folder = Path(os.environ.get(_VARIABLE) or platformdirs.user_cache_path("aetherjudge")) / name
    try:
        _try_writing(folder)
    except OSError as error:
        print(
            f"{folder.parent}: cannot be written ({error.strerror}), so kernels that it lacks are compiled "
            f"for this run alone. To keep them, set {_VARIABLE} to a writable folder.",
            file=sys.stderr,
        )
        return _temporary_copy(folder)
    return folder


def _try_writing(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"\0")


def _temporary_copy(folder: Path) -> Path:
    root = Path(tempfile.mkdtemp(prefix="aetherjudge-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    # Workers inherit it, and so compile nothing again.
    os.environ[_VARIABLE] = str(root)
    (root / folder.name).mkdir()
    # Not `copytree`, which would make the copy read-only too.
    for path in folder.glob("*/*.nb[ci]"):
        copy = root / path.relative_to(folder.parent)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(path, copy)
    return root / folder.name
