"""Reading users' text files, writing ours atomically, and digests of plain data."""

import codecs
import hashlib
import json
import os
import re
import stat
import sys
import tomllib
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from aetherjudge.io.errors import InputError, later_format

MEGABYTE = 2**20
_PACKAGE = Path(__file__).parents[1]
_CODE_AND_TABLES = (".py", ".csv", ".json")
MOST_BYTES = 256 * MEGABYTE
MOST_SETTINGS_BYTES = MEGABYTE
MOST_NESTING = 32

DECIMAL_COMMA = r"[-+]?(?![1-9][0-9]{0,2},[0-9]{3}\b)[0-9]++,[0-9]++"
"""Not 1,234, which may be thousands."""

# The closing quote is optional, so that an open string is scanned once, not once for each quote in it.
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_BRACKET = re.compile(r"[\[\]{}]")
_TOML_TEXT = "|".join(
    (
        r'"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+(?:"{3,5})?',
        r"'''(?:[^']++|'(?!''))*+(?:'{3,5})?",
        r'"(?:[^"\\\n]++|\\.)*+"?',
        r"'[^'\n]*+'?",
        r"“[^“”\n]*+”",
        r"#.*",
    )
)
"""Strings and comments, inside which nothing is a slip."""
_TOML_SLIP = re.compile(
    rf"“(?P<curly>[^“”\n]++)”|{_TOML_TEXT}"
    r"|=[ \t]*+(?P<flag>(?i:true|false))\b"
    rf"|=[ \t]*+(?P<number>{DECIMAL_COMMA})(?=[ \t]*+(?:$|[#}}]|,\s))",
    re.MULTILINE,
)
_TOML_REMEDIES = {
    r"^\s*```": "remove the lines of backticks",
    r"=\s*[-+]?\d+,\d": "the comma is ambiguous: write 1.234 for a fraction, or 1234 for thousands",
    r'"[^"]*\\': "write a path with / in place of each backslash",
    r"=\s*(?!true|false)[^\W\d]": 'put text in quotes, as in world = "exact"',
}


def check_file(path: Path) -> None:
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


def interned(value: Any) -> Any:
    """An equal value whose text, in lists too, is held once however often it is read."""
    if type(value) is list:
        # A slice has no spare room, as a list that grew has.
        return [interned(each) for each in value][:]
    return sys.intern(value) if type(value) is str else value


def loosely(name: str) -> str:
    """A name, whatever its letter case, spaces, dashes and underscores."""
    return re.sub(r"[\s_-]+", "", name.casefold())


def read_toml(path: Path) -> dict[str, Any]:
    text = toml_text(path)
    try:
        data = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{path}: is not valid TOML ({error}); {_toml_remedy(text, error)}") from error
    check_nesting(path, json.dumps(data, default=str))
    return data


def toml_text(path: Path) -> str:
    """A TOML file's text, with each slip mended that can mean only one thing.

    Valid TOML keeps its meaning.
    """
    text = read_text(path, MOST_SETTINGS_BYTES)
    if not text.strip():
        raise InputError(f"{path}: is empty; write its settings, or restore it")
    bare = re.sub(_TOML_TEXT, "", text)
    check_nesting(path, bare)
    if re.search(rf"(?:\.[^.,=\n]*+){{{MOST_NESTING}}}", bare):
        raise too_deep(path)
    spaced = re.sub(rf"({_TOML_TEXT})|[\xa0\u202f\u3000]", lambda found: found[1] or " ", text)
    return _TOML_SLIP.sub(_mended, spaced)


def _mended(found: re.Match[str]) -> str:
    if found["flag"]:
        return found[0].lower()
    if found["number"]:
        return found[0].replace(",", ".")
    return json.dumps(found["curly"], ensure_ascii=False) if found["curly"] else found[0]


def _toml_remedy(text: str, error: ValueError) -> str:
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    remedies = (remedy for slip, remedy in _TOML_REMEDIES.items() if re.search(slip, line[:1000]))
    return next(remedies, "correct that line")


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
    """A path as a stored file gives it, so that a workspace can be moved."""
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
    """Call it before validating, which would take a later release's file for a damaged one.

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
