"""Tell the files that we wrote in a folder from those that a user has added or edited since.

The folder keeps a list with the hash of each file as we wrote it.
"""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

LIST = ".written.json"
EDITED = "edited"
"""The folder for a user's files that were in the way of ours."""


def file_hash(data: bytes) -> str:
    """It ignores line endings, which Git may change."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:16]


def read_hashes(folder: Path) -> dict[str, str]:
    """The hashes in a folder's list, by relative path. With no list, no file counts as ours."""
    try:
        return dict(json.loads((folder / LIST).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def listing(hashes: Mapping[str, str]) -> str:
    """The text of a list of these hashes."""
    return json.dumps({"format": 1, "files": hashes}, indent=1, sort_keys=True) + "\n"


def is_unedited(path: Path, *hashes: str | None) -> bool:
    """Whether the path is a plain file with one of these hashes."""
    return path.is_file() and not path.is_symlink() and file_hash(path.read_bytes()) in hashes


def free_path(folder: Path, path: Path) -> Path:
    """An unused path in `folder` for a copy of the file, such as `report-1.html`."""
    number = 1
    while (place := folder / f"{path.stem}-{number}{path.suffix}").exists():
        number += 1
    return place
