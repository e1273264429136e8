"""Reading users' text files, writing ours atomically, and digests of plain data."""

import codecs
import hashlib
import json
import os
import re
import stat
import tomllib
import uuid
from pathlib import Path
from typing import Any

from aetherjudge.errors import InputError

MEGABYTE = 2**20
MOST_BYTES = 256 * MEGABYTE
MOST_NESTING = 32

# The closing quote is optional, so that an open string is scanned once, not once for each quote in it.
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_BRACKET = re.compile(r"[\[\]{}]")


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    """A file's bytes. A larger file, a device or a pipe is refused before anything is read."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path}: cannot be read (it is a folder); name a file")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: is a device or a pipe, which may never end; save its data to a file")
        if status.st_size > most:
            raise InputError(
                f"{path}: is larger than the limit of {most / MEGABYTE:g} MB; name a smaller file"
            )
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def read_text(path: Path, most: int = MOST_BYTES) -> str:
    return decode(path, read_bytes(path, most))


def decode(path: Path, data: bytes) -> str:
    """The text of a file: UTF-8, UTF-16 with its byte-order mark, or else Windows-1252."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if utf16 else ("utf-8-sig", "cp1252"):
        try:
            return data.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path}: is not a text file; save it as UTF-8")


def check_nesting(place: object, text: str) -> None:
    """Refuse JSON that is nested past the limit, before a parser recurses into it."""
    if text.count("[") + text.count("{") <= MOST_NESTING:
        return
    depth = 0
    for bracket in _BRACKET.finditer(_JSON_STRING.sub("", text)):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > MOST_NESTING:
            raise too_deep(place)


def too_deep(place: object) -> InputError:
    return InputError(f"{place}: is nested too deeply; the limit is {MOST_NESTING} levels, so flatten it")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: is not valid TOML ({error}); correct that line") from error


def write_atomically(path: Path, data: str | bytes) -> None:
    """Replace a file in one step, so that a kill leaves either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(value: object) -> str:
    """The SHA-256 of JSON data, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()
