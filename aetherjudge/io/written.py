"""Telling the files that we wrote in a folder from those that a user has added or edited since."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

LIST = ".written.json"
EDITED = "edited"
"""The folder for a user's files that were in the way of ours."""


def mark(data: bytes) -> str:
    """Git may change line endings, and that is no edit."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def read_marks(folder: Path) -> dict[str, str]:
    """By path within the folder, what we last wrote there. With no list, no file counts as ours."""
    try:
        return dict(json.loads((folder / LIST).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def listing(marks: Mapping[str, str]) -> str:
    """The text of the list."""
    return json.dumps({"format": 1, "files": marks}, indent=1, sort_keys=True) + "\n"


def holds(path: Path, *marks: str | None) -> bool:
    return path.is_file() and not path.is_symlink() and mark(path.read_bytes()) in marks


def aside(folder: Path, path: Path) -> Path:
    """A free place in `folder` for the file."""
    number = 1
    while (place := folder / f"{path.stem}-{number}{path.suffix}").exists():
        number += 1
    return place
