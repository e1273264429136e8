"""Building a folder aside and swapping it in, so that a failed run leaves the last good one."""

import filecmp
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from aetherjudge.io import written
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically, write_together

_REPLACED = Path(".cache/replaced")
_ANY = "any"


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
def staged(target: Path, workspace: Path) -> Iterator[Path]:
    """Yield an empty folder that replaces our files in `target` on success, and none of the user's.

    The caller keeps other writers away.
    """
    target = target.resolve() if target.is_symlink() else target
    new, old = (target.with_name(f".{target.name}.{stage}") for stage in ("new", "old"))
    _tidy(target, new, old)
    new.mkdir(parents=True)
    try:
        yield new
        hashes = {name: _hash(path) for name, path in _entries(new) if path.is_file()}
        write_atomically(new / written.LIST, written.listing(hashes))
        notes = []
        if target.exists():
            _keep_unchanged(target, new)
            notes = _carry_over(target, new, hashes, workspace / _REPLACED / target.name)
            target.rename(old)
        new.rename(target)
    finally:
        _tidy(target, new, old)
    for note in notes:
        print(note, file=sys.stderr)


def amend(path: Path, text: str) -> None:
    """Change a file of a finished report, so that the next run does not take that for the user's edit."""
    hashes, files = written.read_hashes(path.parent), {path: text}
    if written.is_unedited(path, hashes.get(path.name)):
        files[path.with_name(written.LIST)] = written.listing(
            hashes | {path.name: written.file_hash(text.encode())}
        )
    write_together(files)


def _carry_over(target: Path, new: Path, hashes: Mapping[str, str], spare: Path) -> list[str]:
    """Copy into `new` all of `target` that we did not write. Returns what the user must be told."""
    ours, notes, in_the_way = written.read_hashes(target), [], []
    for name, path in _entries(target):
        if (
            name == written.LIST
            or ours.get(name) == _ANY
            or written.is_unedited(path, ours.get(name), hashes.get(name))
        ):
            continue
        if _is_free(new / name, path):
            _copy(path, new / name)
        else:
            in_the_way.append(path)
    for path in in_the_way:
        place = written.free_path(new / written.EDITED if ours else spare, path)
        _copy(path, place)
        if ours:
            notes.append(
                f"{path}: is not as it was written, so it is kept as {target / place.relative_to(new)}"
            )
    if in_the_way and not ours:
        notes.append(f"{target}: did not list its own files, so those that were replaced are kept in {spare}")
    return notes


def _hash(path: Path) -> str:
    """Hash a file, except Parquet: nobody edits it, and its hash would change the list on every run."""
    return _ANY if path.suffix == ".parquet" else written.file_hash(path.read_bytes())


def _entries(folder: Path) -> list[tuple[str, Path]]:
    """Files, links and empty folders, by their paths within it."""
    return [
        (path.relative_to(folder).as_posix(), path)
        for path in sorted(folder.rglob("*"))
        if not _is_folder(path) or not any(path.iterdir())
    ]


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_free(place: Path, path: Path) -> bool:
    if place.exists():
        return place.is_dir() and _is_folder(path)
    return not any(each.is_file() for each in place.parents)


def _copy(path: Path, place: Path) -> None:
    """Copy by hard link if possible: it takes no space, and an open editor keeps saving to it."""
    if _is_folder(path):
        place.mkdir(parents=True, exist_ok=True)
        return
    place.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(path, place, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(path, place, follow_symlinks=False)


def _tidy(target: Path, new: Path, old: Path) -> None:
    """Remove the staging folders, first restoring `target` if a kill came between the two renames."""
    if old.exists() and not target.exists():
        old.rename(target)
    shutil.rmtree(new, ignore_errors=True)
    shutil.rmtree(old, ignore_errors=True)


def _keep_unchanged(target: Path, new: Path) -> None:
    """Give each new file the old one's date, if their contents are the same."""
    for path in new.rglob("*"):
        before = target / path.relative_to(new)
        if path.is_file() and before.is_file() and filecmp.cmp(before, path, shallow=False):
            shutil.copystat(before, path)
