"""Building a folder aside and swapping it in, so that a failed run leaves the last good one."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aetherjudge.errors import InputError


@contextmanager
def sole_writer(workspace: Path, folder: Path, job: str) -> Iterator[None]:
    """Keep a second run of a job away from its folder in the workspace."""
    try:
        with FileLock(workspace / ".cache" / "locks" / f"{folder.name}.lock", blocking=False):
            yield
    except Timeout as error:
        raise InputError(f"{job} is already running in this workspace; let it finish") from error
    except OSError as error:
        raise InputError(
            f"{error.filename or workspace / folder}: cannot be written ({error.strerror}); "
            "use a writable workspace with some free space"
        ) from error


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces `target` on success. The caller keeps other writers away."""
    new, old = (target.with_name(f".{target.name}.{stage}") for stage in ("new", "old"))
    _tidy(target, new, old)
    new.mkdir(parents=True)
    try:
        yield new
        if target.exists():
            _keep_unchanged(target, new)
            target.rename(old)
        new.rename(target)
    finally:
        _tidy(target, new, old)


def _tidy(target: Path, new: Path, old: Path) -> None:
    """Also mends what a kill between the two renames leaves."""
    if old.exists() and not target.exists():
        old.rename(target)
    shutil.rmtree(new, ignore_errors=True)
    shutil.rmtree(old, ignore_errors=True)


def _keep_unchanged(target: Path, new: Path) -> None:
    """A file with the content that it had keeps its date."""
    for path in new.rglob("*"):
        before = target / path.relative_to(new)
        if path.is_file() and before.is_file() and filecmp.cmp(before, path, shallow=False):
            shutil.copystat(before, path)
