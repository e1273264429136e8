"""`aetherjudge upgrade`. It changes only unedited copies of our notebooks and manual, and keeps those."""

import itertools
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from aetherjudge.core import copies
from aetherjudge.core.workspace import carried_copies, carried_root, shipped_notebooks
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_atomically
from aetherjudge.study.notebook_imports import outdated_imports
from aetherjudge.study.notebooks import load_notebook
from aetherjudge.study.slices import slice_ids
from aetherjudge.study.upgrade.changes import Change, changes

BACKUPS = "before-upgrade"


@dataclass
class Upgrade:
    """What an upgrade did. Files are named by their paths in the workspace."""

    removed: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    backup: str | None = None
    """The folder that holds what was removed or replaced."""
    edited: list[str] = field(default_factory=list)
    """Copies of ours that their user changed, and which stay as they are."""
    to_change: dict[str, list[Change]] = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    """An error for each notebook that could not be checked."""


def upgrade(workspace: Path) -> Upgrade:
    slice_ids(workspace)  # Refuses a folder that is no workspace.
    done, wanted = Upgrade(), {name.as_posix(): source for name, source in carried_copies().items()}
    present = [
        path for folder in ("docs", "notebooks") for path in sorted((workspace / folder).glob("[!.]*"))
    ]
    # Someone who deleted the manual, or has a docs/ of their own, does not want it back.
    keeps_manual = any(path.parent.name == "docs" and copies.is_unedited(path) for path in present)
    for path in present:
        name = path.relative_to(workspace).as_posix()
        is_shipped = (carried_root() / name).is_file()
        if is_shipped and copies.content_hash(path) == copies.content_hash(carried_root() / name):
            continue
        if copies.is_unedited(path):
            (done.replaced if name in wanted else done.removed).append(name)
        elif is_shipped:
            done.edited.append(name)
    missing = [name for name in wanted if not (workspace / name).exists()]
    done.added = [name for name in missing if keeps_manual or not name.startswith("docs/")]

    done.backup = _back_up(workspace, done.removed + done.replaced)
    for name in done.replaced + done.added:
        write_atomically(workspace / name, wanted[name].read_bytes())
    copies.list_as_copies(workspace / name for name in done.replaced + done.added)
    for name in done.removed:
        (workspace / name).unlink()
    _check_notebooks(workspace, done)
    return done


def _back_up(workspace: Path, names: list[str]) -> str | None:
    """Copy files to a new backup folder. They may hold outputs, so not into .cache/, which may be deleted."""
    if not names:
        return None
    folders = (f"{BACKUPS}/{number}" for number in itertools.count(1))
    folder = next(each for each in folders if not (workspace / each).exists())
    for name in names:
        (workspace / folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(workspace / name, workspace / folder / name)
    return folder


def _check_notebooks(workspace: Path, done: Upgrade) -> None:
    for path in sorted([*workspace.glob("*.ipynb"), *workspace.glob("notebooks/**/*.ipynb")]):
        name = path.relative_to(workspace)
        if any(part.startswith(".") for part in name.parts):
            continue
        try:
            notebook = load_notebook(path)
        except InputError as error:
            done.unreadable.append(str(error))
            continue
        replaces_shipped = path.parent == workspace / "notebooks" and path.stem in shipped_notebooks()
        if outdated_imports(notebook, replaces_shipped=replaces_shipped):
            done.to_change[name.as_posix()] = changes(notebook)
