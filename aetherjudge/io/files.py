"""Read users' files within limits, write ours atomically, and hash plain data."""

import gzip
import hashlib
import io
import json
import math
import os
import stat
import sys
import uuid
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from aetherjudge.io.errors import InputError, later_format

MEGABYTE = 2**20
MOST_BYTES = 256 * MEGABYTE
MOST_SETTINGS_BYTES = MEGABYTE
MOST_NESTING = 32

_DAMAGED_UTF_16 = ("ÿþ", "þÿ")
"""Its byte-order marks, read as Windows-1252."""
_NESTS = (dict, list)
_PACKAGE = Path(__file__).parents[1]
_CODE_AND_TABLES = (".py", ".csv", ".json")


def check_file(path: Path) -> None:
    """Refuse a folder, a device or a pipe."""
    mode = path.stat().st_mode
    if stat.S_ISDIR(mode):
        raise InputError(f"{path}: cannot be read (it is a folder); name a file")
    if not stat.S_ISREG(mode):
        raise InputError(f"{path}: is a device or a pipe, which may never end; save its data to a file")


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    """A file's bytes. A larger file, a device or a pipe is refused before anything is read."""
    try:
        check_file(path)
        if path.stat().st_size > most:
            raise InputError(
                f"{path}: is larger than the limit of {most / MEGABYTE:g} MB; name a smaller file"
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def gunzipped(place: object, data: bytes) -> bytes:
    """Unpack gzip, no further than the limit on a plain file."""
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{place}: is damaged gzip ({error}); write or fetch it again") from error
    if len(unpacked) > MOST_BYTES:
        raise unpacks_past(place, MOST_BYTES)
    return unpacked


def unpacks_past(place: object, most: int) -> InputError:
    return InputError(f"{place}: unpacks past the limit of {most / MEGABYTE:,g} MB; leave out some columns")


def read_text(path: Path, most: int = MOST_BYTES) -> str:
    """A user's text file of up to `most` bytes, however it was saved."""
    return decode(path, read_bytes(path, most))


def decode(place: object, data: bytes) -> str:
    """Text in UTF-8, in UTF-16 with a byte-order mark, or in Windows-1252. Every line ends in a line feed."""
    # The library's judgement of what looks like prose is turned off: on a table of figures it would
    # refuse sound files, and take UTF-8 for Windows-1252, which fits almost any bytes and so comes last.
    readings = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf, preemptive_behaviour=False
    )
    text = str(min(readings, key=lambda each: each.encoding == "cp1252", default=""))
    if not readings or text.startswith(_DAMAGED_UTF_16):
        raise InputError(f"{place}: is not a text file; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_nesting(place: object, text: str) -> None:
    """Refuse JSON that is nested past the limit. Any other fault is left for the caller's parser to name."""
    if text.count("[") + text.count("{") <= MOST_NESTING:
        return
    try:
        data = json.loads(text, parse_int=str)
    except RecursionError as error:
        raise too_deep(place) from error
    except ValueError:
        return
    if is_too_deep(data):
        raise too_deep(place)


def is_too_deep(data: Any) -> bool:
    """Whether lists and dictionaries are nested past the limit, so that code which recurses could fail."""
    level = [data] if isinstance(data, _NESTS) else []
    for _ in range(MOST_NESTING):
        contents = (nest.values() if isinstance(nest, dict) else nest for nest in level)
        if not (level := [each for values in contents for each in values if isinstance(each, _NESTS)]):
            return False
    return True


def too_deep(place: object) -> InputError:
    return InputError(f"{place}: is nested too deeply; the limit is {MOST_NESTING} levels, so flatten it")


def interned(value: Any) -> Any:
    """The same value with its strings interned, in lists too, which saves memory where they repeat."""
    if type(value) is list:
        # Copying drops the spare capacity of a list that grew.
        return [interned(each) for each in value][:]
    return sys.intern(value) if type(value) is str else value


def write_atomically(path: Path, data: str | bytes) -> None:
    """Replace a file in one step, so that a kill leaves either the old content or the new."""
    write_together({path: data})


def write_together(files: Mapping[Path, str | bytes]) -> None:
    """Replace files in order, once all are on disk. A full disk changes none, and leaves no new folder."""
    drafts = {path: path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp") for path in files}
    folders = {folder for path in files for folder in path.parents if not os.path.exists(folder)}
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as file:
                file.write(data.encode() if isinstance(data, str) else data)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException as error:
        for litter in (*drafts.values(), *sorted(folders, reverse=True)):
            with suppress(OSError):
                litter.rmdir() if litter in folders else litter.unlink()
        if isinstance(error, OSError) and error.errno:
            error.filename = str(path)
        raise


def relative(path: Path, start: Path) -> str:
    """The path from `start`, with forward slashes. Stored so, it survives a move of the workspace."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # On another drive.
        return path.resolve().as_posix()


def digest(value: object) -> str:
    """The SHA-256 of JSON data, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def seed_from(value: object) -> int:
    """A 60-bit seed from JSON data, the same on every machine."""
    return int(digest(value)[:15], 16)


def refuse_later_format(place: object, stored: object, newest: int = 1) -> None:
    """Refuse a file that a later release wrote. Call it before validating, which would call it damaged.

    `stored` is a JSON object or its text. Anything else passes, and is left to the caller's own checks.
    """
    if isinstance(stored, str | bytes):
        try:
            stored = json.loads(stored)
        except (ValueError, RecursionError):
            return
    version = stored.get("format_version", stored.get("format")) if isinstance(stored, dict) else None
    if isinstance(version, int) and version > newest:
        raise later_format(place, version)


def package_files(*names: str) -> list[Path]:
    """Our own files under these modules and packages, such as `bench.trial`. They key caches.

    A name that matches nothing is an error, or moving a file would drop it from a key in silence.
    """
    files = []
    for name in names:
        path = _PACKAGE.joinpath(*name.split("."))
        found = [
            each for each in (path.with_suffix(".py"), *path.rglob("*")) if each.suffix in _CODE_AND_TABLES
        ]
        if not (found := [each for each in found if each.is_file()]):
            raise ModuleNotFoundError(f"aetherjudge.{name}")
        files += sorted(found)
    return files
