"""A workspace's copies of the shipped notebooks and manual, and whether their user has edited them."""

import functools
import json
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from aetherjudge.io import written
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import read_text, write_atomically


def content_hash(path: Path) -> str | None:
    """Hash a file's editable content, or None if unreadable. Running or resaving a notebook is no edit."""
    if path.suffix != ".ipynb":
        return written.file_hash(path.read_bytes()) if path.is_file() else None
    try:
        # Running the last cell adds an empty one.
        cells = [
            (cell["cell_type"], lines, sorted(cell["metadata"].get("tags", ())))
            for cell in json.loads(read_text(path))["cells"]
            if (lines := "".join(cell["source"]).strip().splitlines())
        ]
    except (InputError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return written.file_hash(json.dumps(cells).encode())


def is_unedited(path: Path) -> bool:
    """Whether this file of `notebooks/` or `docs/` is as some release copied it there."""
    listed = written.read_hashes(path.parent).get(path.name, "")
    return content_hash(path) in (listed, *_unlisted().get(f"{path.parent.name}/{path.name}", ()))


def list_as_copies(paths: Iterable[Path]) -> None:
    """Record these files' hashes in their folders, so that a later release can tell if they were edited."""
    paths = list(paths)
    for folder in {path.parent for path in paths}:
        hashes = {path.name: each for path in paths if path.parent == folder and (each := content_hash(path))}
        write_atomically(folder / written.LIST, written.listing(written.read_hashes(folder) | hashes))


@functools.cache
def _unlisted() -> dict[str, list[str]]:
    """Hashes of the files copied by releases that recorded none. This list needs no more entries."""
    return dict(json.loads(files("aetherjudge.core").joinpath("unlisted-copies.json").read_bytes()))
