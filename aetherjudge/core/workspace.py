"""Finding the workspace, and making one from the files that the package carries."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from aetherjudge.core.copies import list_as_copies
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import write_atomically

_PACKAGE = Path(__file__).parents[1]
_TOOLS = ("notebooks", "corpora", "docs")
_BY_HAND = (Path("notebooks/tour.ipynb"), Path("notebooks/explore.ipynb"))
"""The notebooks that a workspace starts with. Slices find the others in the package."""
_STUDY = ("reports", "slices")
_LEDGER = Path("slices/ledger.jsonl")
_IGNORED = ".cache/\n.ipynb_checkpoints/\ncorpora/*/.lock\nreports/*/*.parquet\nreports/*/figures/\n"
_MARKS = ("slices/ledger.jsonl", "slices/*.toml", "slices/.gitkeep", "corpora/*/manifest.json")


def find_workspace(given: Path | str | None = None) -> Path:
    """By default the current folder, unless it has no slices/ or corpora/ and lies inside a workspace."""
    if given:
        return Path(given).resolve()
    here = Path.cwd()
    if os.path.isdir("slices") or os.path.isdir("corpora"):
        return here
    return workspace_above(here) or here


def workspace_above(path: Path) -> Path | None:
    """It is known by our files: many a home has a corpora/ of something else."""
    return next((each for each in path.parents if any(any(each.glob(mark)) for mark in _MARKS)), None)


def init_workspace(folder: Path, *, empty: bool = False) -> int:
    """Returns how many files it wrote. It replaces none, so an interrupted call can be repeated.

    An `empty` workspace has none of our slices, and so a ledger of its own.
    """
    if (folder / _LEDGER).exists():
        raise InputError(f"{folder}: is a workspace already, with a ledger; name a new folder")
    copies = carried_copies()
    files = copies | dict(_carried(("corpora",) if empty else ("corpora", *_STUDY)))
    try:
        for name, source in files.items():
            if (folder / name).exists() and (folder / name).read_bytes() != source.read_bytes():
                raise InputError(f"{folder / name}: is in the way; move it, or name a new folder")
        for top in _TOOLS + _STUDY:
            (folder / top).mkdir(parents=True, exist_ok=True)
        if empty:
            # Git keeps no empty folder.
            (folder / "slices" / ".gitkeep").touch()
        if not (folder / ".gitignore").exists():
            write_atomically(folder / ".gitignore", _IGNORED)
        # The ledger comes last: it is what marks the work as done.
        missing = [name for name in files if not (folder / name).exists()]
        for name in filter(_LEDGER.__ne__, missing):
            write_atomically(folder / name, files[name].read_bytes())
        list_as_copies(folder / name for name in copies)
        if _LEDGER in missing:
            write_atomically(folder / _LEDGER, files[_LEDGER].read_bytes())
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: cannot be written ({error.strerror}); name a writable folder"
        ) from error
    return len(missing)


def carried_root() -> Path:
    """A wheel holds these files inside the package. An editable install has the checkout beside it."""
    return _PACKAGE / "carried" if (_PACKAGE / "carried").is_dir() else _PACKAGE.parent


def carried_copies() -> dict[Path, Path]:
    """By its path in a workspace, the source of each file that `init` copies and `upgrade` renews."""
    return {
        name: path
        for name, path in _carried(("docs", "notebooks"))
        if name.parts[0] == "docs" or name in _BY_HAND
    }


def shipped_notebooks() -> dict[str, Path]:
    return {path.stem: path for path in sorted(carried_root().glob("notebooks/*.ipynb"))}


def copy_notebook(workspace: Path, name: str) -> Path:
    """Put a shipped notebook in the workspace, to be read, run or edited. It replaces no file."""
    shipped, name = shipped_notebooks(), name.removesuffix(".ipynb")
    if name not in shipped:
        raise InputError(unknown("notebook", name, shipped))
    path = workspace / "notebooks" / shipped[name].name
    if os.path.lexists(path):
        raise InputError(f"{path}: is there already; edit it, or move it away for a new copy")
    write_atomically(path, shipped[name].read_bytes())
    list_as_copies([path])
    return path


def _carried(folders: tuple[str, ...]) -> Iterator[tuple[Path, Path]]:
    root = carried_root()
    for folder in folders:
        if not (root / folder).is_dir():
            raise InputError(f"{root / folder}: is missing from this installation; install AetherJudge again")
        for path in sorted((root / folder).rglob("*")):
            name = path.relative_to(root)
            if path.is_file() and not any(
                part.startswith(".") or part == "figures" or part.endswith(".parquet") for part in name.parts
            ):
                yield name, path


def import_from(workspace: Path, *names: str) -> None:
    """Let a `module:name` find a module in the workspace."""
    if any(":" in name for name in names) and str(workspace) not in sys.path:
        sys.path.append(str(workspace))


def ask_git(workspace: Path, *arguments: str) -> str:
    """Run git and return its output, or "" if there is no git, no repository or no answer."""
    try:
        done = subprocess.run(["git", *arguments], cwd=workspace, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
