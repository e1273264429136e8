"""A corpus on disk: a folder with `manifest.json` and `snapshots.jsonl`."""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NoReturn

from pydantic import TypeAdapter, ValidationError

from aetherjudge.core.corpus.model import (
    FORMAT_VERSION,
    Corpus,
    Manifest,
    Provenance,
    Snapshot,
    content_hash,
    count,
)
from aetherjudge.core.corpus.tables import is_whole, name_of, read_tables
from aetherjudge.io.errors import InputError, invalid, unknown
from aetherjudge.io.files import (
    MEGABYTE,
    MOST_BYTES,
    MOST_SETTINGS_BYTES,
    check_nesting,
    interned,
    read_text,
    refuse_later_format,
    write_together,
)
from aetherjudge.io.settings import respelt, with_keys

MANIFEST = "manifest.json"
SNAPSHOTS = "snapshots.jsonl"
FRAMES = "frames.jsonl"
"""Only a recorded corpus has this file."""

_FILES = (MANIFEST, SNAPSHOTS, FRAMES)
_ID = re.compile(r"\w([\w.-]{0,98}\w)?")
_RESTORE = "restore the file, or make the corpus again"
_SNAPSHOT = TypeAdapter(Snapshot)
_SNAPSHOT_KEYS = tuple(Snapshot.__annotations__)


def corpus_folder(id: str, workspace: Path = Path()) -> Path:
    """Where a workspace keeps the corpus of this id, whether or not it exists."""
    if not _ID.fullmatch(id):
        raise InputError(f"corpus id {id!r}: use up to 100 letters, digits and '_', with '-' or '.' inside")
    return workspace / "corpora" / id


def corpus_ids(workspace: Path = Path()) -> list[str]:
    files = (path for name in _FILES for path in workspace.glob(f"corpora/*/{name}"))
    return sorted({path.parent.name for path in files})


def readable_corpora(workspace: Path = Path()) -> tuple[list[Corpus], dict[str, str]]:
    """Return the readable corpora, and an error by id for each of the rest, such as a recording under way."""
    corpora, faults = [], {}
    for name in corpus_ids(workspace):
        try:
            corpora.append(read_corpus(workspace / "corpora" / name))
        except InputError as error:
            faults[name] = str(error)
    return corpora, faults


def find_corpus(name: str, workspace: Path | str = Path()) -> Corpus:
    """Read a corpus, and check it against its manifest.

    Args:
        name: Its id in the workspace's `corpora/`, or else the path of its folder.
        workspace: The folder that holds `corpora/`.
    """
    return read_corpus(find_folder(name, Path(workspace)))


def find_folder(name: str, workspace: Path = Path()) -> Path:
    ids = corpus_ids(workspace)
    if name in ids:
        return workspace / "corpora" / name
    if any((workspace / name / each).exists() for each in _FILES):
        return workspace / name
    remedy = "" if ids else ". Run this in a workspace: `aetherjudge init FOLDER` makes one"
    raise InputError(f"{workspace / 'corpora'}: {unknown('corpus', name, ids)}{remedy}")


def read_corpus(folder: Path) -> Corpus:
    """Read a corpus, and check it against its manifest. The folder's name is its id."""
    check_reconciled(folder)
    path = folder / SNAPSHOTS
    manifest = read_manifest(folder)
    lines = enumerate(read_text(path).split("\n"), 1)
    snapshots = _checked(path, ((f"line {n}", _parse(f"{path}, line {n}", s)) for n, s in lines if s.strip()))
    found, stated = count(snapshots), manifest.counts
    if found != stated:
        raise InputError(
            f"{path}: holds {found.snapshots} snapshots of {found.combats} combats, but {MANIFEST} says "
            f"{stated.snapshots} of {stated.combats}: the data changed; {_RESTORE}"
        )
    if content_hash(snapshots) != manifest.content_hash:
        raise InputError(
            f"{path}: does not match the content_hash in {MANIFEST}: the data changed; {_RESTORE}"
        )
    return Corpus(manifest, snapshots, folder.absolute())


def check_reconciled(folder: Path) -> None:
    """Refuse a recording whose manifest does not cover its frames, as after a kill."""
    if not (folder / FRAMES).is_file():
        return
    remedy = f'once the recording has ended, run: aetherjudge corpus reconcile "{folder}"'
    if not (folder / MANIFEST).exists():
        raise InputError(f"{folder}: was cut short before it had a {MANIFEST}, or holds no combat; {remedy}")
    try:
        with (folder / FRAMES).open("rb") as file:
            lines = sum(1 for line in file if line.strip())
    except OSError as error:
        raise InputError(f"{folder / FRAMES}: cannot be read ({error.strerror}); check the file") from error
    if (covered := read_manifest(folder).frame_lines) != lines:
        raise InputError(
            f"{folder}: {FRAMES} has {lines:,} lines, and {MANIFEST} covers {covered or 0:,}; {remedy}"
        )


def write_corpus(
    folder: Path | str,
    snapshots: Iterable[Snapshot],
    *,
    provenance: Provenance,
    replace: bool = False,
    content: Path | str | None = None,
    **about: Any,
) -> Corpus:
    """Write a corpus, and return it.

    Args:
        folder: Where it goes. The folder's name is its id.
        snapshots: The states to play from.
        provenance: `synthetic`, `live`, `stand-in` or `imported`. Reports show it.
        replace: Allow a corpus that is there to be replaced.
        content: The folder of tables that it was made with, of which it keeps a copy.
        **about: Further fields of the manifest, such as `game`, `description` and `held_out`.
    """
    folder = Path(folder)
    if any((folder / name).exists() for name in _FILES) and not replace:
        raise InputError(f"{folder}: already holds a corpus; choose another id, or delete that folder")
    lines = [json.dumps(vars(each), separators=(",", ":"), allow_nan=False) for each in snapshots]
    if sum(map(len, lines)) + len(lines) > MOST_BYTES:
        raise InputError(f"{folder}: would be over the limit of {MOST_BYTES // MEGABYTE} MB; make it smaller")
    for number, line in enumerate(lines, 1):
        check_nesting(f"{folder}, snapshot {number}", line)
    # Hash what a reader will find: JSON turns tuples into lists, and keys into text.
    held = _checked(folder, ((f"snapshot {n}", json.loads(line)) for n, line in enumerate(lines, 1)))
    files: dict[Path, str] = {}
    if content is not None:
        tables = read_tables(Path(content))
        about["tables"] = name_of(tables)
        files = {folder / about["tables"] / name: text for name, text in tables.items()}
        if (copy := folder / about["tables"]).exists() and not is_whole(copy):
            raise InputError(f"{copy}: has been edited, and would be written over; move it elsewhere")
    manifest = Corpus.of(folder.absolute().name, held, provenance=provenance, **about).manifest
    unused = {"frame_lines"} if manifest.frame_lines is None else None
    files[folder / SNAPSHOTS] = "\n".join(lines) + "\n"
    files[folder / MANIFEST] = manifest.model_dump_json(indent=2, exclude=unused) + "\n"
    try:
        write_together(files)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be written ({error.strerror}); use a writable workspace with some free space"
        ) from error
    return Corpus(manifest, held, folder.absolute())


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    data = respelt(path, _parse(str(path), read_text(path, MOST_SETTINGS_BYTES)), Manifest)
    refuse_later_format(path, data, FORMAT_VERSION)
    if data.get("format_version") != FORMAT_VERSION:
        raise InputError(f"{path}: format_version must be the number {FORMAT_VERSION}; {_RESTORE}")
    try:
        return Manifest.model_validate(data).model_copy(update={"id": folder.absolute().name})
    except ValidationError as error:
        raise InputError(f"{invalid(path, error)}; {_RESTORE}") from error


def _checked(source: Path, records: Iterable[tuple[str, dict[str, Any]]]) -> tuple[Snapshot, ...]:
    snapshots: list[Snapshot] = []
    places: dict[str, str] = {}
    for place, record in records:
        try:
            snapshot = _SNAPSHOT.validate_python(with_keys(f"{source}, {place}", record, _SNAPSHOT_KEYS))
        except ValidationError as error:
            raise InputError(f"{invalid(f'{source}, {place}', error)}; {_RESTORE}") from error
        if (first := places.setdefault(snapshot.id, place)) != place:
            raise InputError(f"{source}, {place}: repeats the id {snapshot.id!r} of {first}; remove one")
        snapshots.append(snapshot)
    if not snapshots:
        raise InputError(f"{source}: holds no snapshot; a corpus needs at least one")
    return tuple(snapshots)


def _parse(place: str, text: str) -> dict[str, Any]:
    check_nesting(place, text)
    try:
        data = json.loads(
            text, parse_constant=_not_finite, parse_float=_finite, object_pairs_hook=_sharing_text
        )
    except ValueError as error:
        raise InputError(f"{place}: is not valid JSON ({_cause(error, text)}); {_RESTORE}") from error
    if not isinstance(data, dict):
        raise InputError(f"{place}: is not a JSON object; {_RESTORE}")
    return data


def _sharing_text(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object with interned strings. Copies of repeated names would double the memory."""
    return {sys.intern(name): interned(value) for name, value in fields}


def _cause(error: Exception, text: str) -> str:
    if isinstance(error, json.JSONDecodeError) and "\n" not in text:
        return f"{error.msg.removesuffix(' at')} at column {error.colno}"
    return str(error)


def _finite(text: str) -> float:
    return float(text) if abs(float(text)) != float("inf") else _not_finite(text)


def _not_finite(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a finite number")
