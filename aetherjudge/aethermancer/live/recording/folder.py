"""A recording's folder: its settings, lock and summary, and whether a slice forbids changing it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.combat.rules import PRESETS, load_rules
from aetherjudge.aethermancer.fidelity.capture import Capture, read_capture
from aetherjudge.core.corpus.storage import FRAMES, MANIFEST, SNAPSHOTS, check_reconciled, corpus_ids
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import read_text, refuse_later_format, relative, write_atomically
from aetherjudge.judge.ledger.events import Registered
from aetherjudge.judge.ledger.ledger import read_ledger

SETTINGS = "recording.json"
CAPTURE = "capture.jsonl"
OBSERVED = "observed"
UNEDITED = "observed-new"
SIGHTINGS = "sightings.csv"
LOCK = ".lock"


class RecordingSettings(BaseModel, frozen=True, extra="forbid"):
    """Paths start from the recording's folder, so that a workspace can be moved."""

    format_version: Literal[1] = 1
    rules: str = "game"
    content: str | None = None
    held_out: bool = False
    slice: str | None = None

    def rules_in(self, folder: Path) -> str:
        return self.rules if self.rules in PRESETS else str((folder / self.rules).resolve())

    def content_in(self, folder: Path) -> Path | None:
        return None if self.content is None else (folder / self.content).resolve()


def settle(
    folder: Path, rules: str | None, content: Path | None, held_out: bool = False, slice_id: str | None = None
) -> RecordingSettings:
    """The stored settings with those given laid over them, checked, and not yet saved."""
    path, settings = folder / SETTINGS, RecordingSettings()
    if path.exists():
        refuse_later_format(path, text := read_text(path))
        try:
            settings = RecordingSettings.model_validate_json(text)
        except ValidationError as error:
            raise InputError(f"{invalid(path, error)}; correct it, or delete it for the defaults") from error
    given: dict[str, object] = {
        "held_out": settings.held_out or held_out,
        "slice": slice_id or settings.slice,
    }
    if rules is not None:
        load_rules(rules)
        given["rules"] = rules if rules in PRESETS else relative(Path(rules), folder)
    if content is not None:
        load_content(content)
        given["content"] = relative(content, folder)
    settings = settings.model_copy(update=given)
    try:
        load_rules(settings.rules_in(folder))
        load_content(settings.content_in(folder))
    except InputError as error:
        raise InputError(f"{path}: {error}. Give --rules or --content again, or edit this file") from error
    return settings


def save(folder: Path, settings: RecordingSettings) -> None:
    write_atomically(folder / SETTINGS, settings.model_dump_json(indent=2) + "\n")


def holds_other_corpus(folder: Path) -> bool:
    """A corpus whose frames are gone counts too: it could not be rebuilt."""
    return not (folder / FRAMES).exists() and any((folder / name).exists() for name in (MANIFEST, SNAPSHOTS))


def workspace_of(folder: Path) -> Path:
    parent = folder.resolve().parent
    if parent.name == "corpora":
        return parent.parent
    return parent.parents[1] if parent.parent.name == ".cache" else Path.cwd()


def neighbours(folder: Path) -> list[Path]:
    """The corpora beside it. A slice's recording, in `.cache/`, counts as beside the workspace's."""
    folder = folder.resolve()
    parent = workspace_of(folder) / "corpora" if folder.parent.parent.name == ".cache" else folder.parent
    return sorted({path.parent for path in parent.glob(f"*/{SNAPSHOTS}")} - {folder})


def registrations(folder: Path) -> dict[str, set[str]]:
    """The slices in force that rest on this recording, with the hashes of its corpus and its capture."""
    workspace, place = workspace_of(folder), folder.resolve()
    ledger = read_ledger(workspace)
    found: dict[str, set[str]] = {}
    for each in ledger.events(Registered):
        hashes = {
            mark.content_hash
            for mark in each.corpora.values()
            if mark.id == place.name and _names(each.plan, workspace, place)
        }
        if "capture" in each.fingerprints and _names(each.plan.get("capture"), workspace, place / CAPTURE):
            hashes.add(each.fingerprints["capture"])
        if hashes and not ledger.superseded(each.slice):
            found[each.slice] = hashes
    return found


def _names(setting: object, workspace: Path, place: Path) -> bool:
    """Whether a plan's setting names the place, as a path or as a corpus's id."""
    if isinstance(setting, dict):
        return any(_names(each, workspace, place) for each in setting.values())
    starts = (workspace, workspace / "corpora")
    return isinstance(setting, str) and any(
        Path(os.path.normpath(start.resolve() / setting)) == place for start in starts
    )


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be written ({error.strerror}). Every frame reported as saved is kept; "
            "free some space, close any program that has its files open, or choose a writable folder"
        ) from error


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock when its process dies, so a kill leaves none behind."""
    lock = FileLock(folder / LOCK, thread_local=False)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise InputError(
                f"{folder}: another command is recording or reconciling here; end it, or choose another id"
            ) from error
    try:
        yield
    finally:
        lock.release()


@dataclass(frozen=True)
class RecordingSummary:
    """What a recording holds. `dataclasses.asdict` gives it as JSON data, and `str` in words."""

    id: str
    folder: str
    provenance: str | None = None
    """None while there is no frame."""
    frames: int = 0
    combats: int = 0
    snapshots: int = 0
    known_steps: int = 0
    unknown_steps: int = 0
    """Steps from one frame to the next whose moves could not be inferred."""
    damaged_lines: tuple[int, ...] = ()
    """The lines of frames.jsonl that hold no frame, or no usable state."""
    distinct_from: tuple[str, ...] = ()
    overlaps: tuple[str, ...] = ()

    def __str__(self) -> str:
        if not self.snapshots:
            return (
                f"{self.folder}: no frame shows a combat under way, so there is no corpus yet. "
                f"Frames: {self.frames:,}. Record again under this id, and play a fight."
            )
        lines = [
            f"{self.folder} ({self.provenance}). Frames: {self.frames:,}. Combats: {self.combats:,}. "
            f"Snapshots: {self.snapshots:,}.",
            f"Steps: {self.known_steps:,} with known moves, {self.unknown_steps:,} with unknown moves.",
        ]
        if self.damaged_lines:
            lines.append(f"Lines that could not be used, and count as gaps: {len(self.damaged_lines):,}.")
        if self.distinct_from:
            lines.append(f"Distinct by content from: {', '.join(self.distinct_from)}.")
        if self.overlaps:
            lines.append(f"NOT distinct from: {', '.join(self.overlaps)}.")
        if self.provenance != "live":
            lines.append("This recording is a stand-in, so it says nothing about the real game.")
        return "\n".join(lines)


def find_capture(
    name: Path, rules: str | None, content: Path | None, workspace: Path
) -> tuple[Capture, str, Path | None]:
    """A capture file, or a recording by id or folder, with the rules and content to check it under."""
    if not name.is_file() and str(name) in corpus_ids(workspace):
        name = workspace / "corpora" / name
    folder, path = (name, name / CAPTURE) if name.is_dir() else (name.parent, name)
    if path.name != CAPTURE or not (folder / FRAMES).exists():
        if name.is_dir() and not path.exists():
            raise InputError(f"{name}: is no recording, so it holds no moves; name a recording or a capture")
        return read_capture(path), rules or "game", content
    check_reconciled(folder)
    settings = settle(folder, rules, content)
    capture = replace(read_capture(path), name=f"{folder.resolve().name}/{CAPTURE}")
    return capture, settings.rules_in(folder), settings.content_in(folder)
