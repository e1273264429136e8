"""The ledger's two files: the hash chain, and the head that says how long it is."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import ValidationError

from aetherjudge.errors import InputError
from aetherjudge.files import digest, read_text, refuse_later_format, write_atomically
from aetherjudge.ledger.events import Entry, Event, Plain

LEDGER = Path("slices/ledger.jsonl")
HEAD = Path("slices/ledger.head")
RESTORE = "restore both ledger files from version control"
_START = "0" * 64


class _Head(Plain, frozen=True):
    format: Literal[1] = 1
    count: int = 0
    hash: str = _START


@dataclass(frozen=True)
class Chain:
    entries: tuple[Entry, ...]
    """As far as they can be trusted."""
    lines: tuple[str, ...]
    torn: str = ""
    """A last line, past the head, that a kill cut short. It never counted."""
    line_fault: str = ""
    head_fault: str = ""


def read_chain(workspace: Path) -> Chain:
    """Whatever can be read, and what is wrong with the rest."""
    # The head is read first and written last, so a writer at work never looks like a cut tail.
    head, head_fault = _read_head(workspace)
    text = read_text(workspace / LEDGER) if (workspace / LEDGER).exists() else ""
    lines = [(place, line) for place, line in enumerate(text.split("\n"), 1) if line.strip()]
    torn = ""
    if head and len(lines) > head.count and not text.endswith("\n") and _parsed(lines[-1][1]) is None:
        torn = lines.pop()[1]
    entries, line_fault = _follow(lines)
    if head is None:
        head_fault = head_fault or (f"{HEAD} is missing" if lines else "")
    elif not line_fault and len(entries) < head.count:
        head_fault = (
            f"{LEDGER} has a cut tail: it holds {len(entries)} entries, and {HEAD} counts {head.count}"
        )
    elif not line_fault and (entries[head.count - 1].hash if head.count else _START) != head.hash:
        head_fault = f"{LEDGER} was rewritten: entry {head.count} is not the one that {HEAD} names"
    return Chain(tuple(entries), tuple(line for _, line in lines), torn, line_fault, head_fault)


def read_entries(workspace: Path) -> tuple[Entry, ...]:
    return _sound(workspace).entries


@contextmanager
def writing(workspace: Path) -> Iterator[Callable[[Sequence[Event]], tuple[Entry, ...]]]:
    """Hold the lock, so that what is read inside still holds when `append` is called."""
    try:
        with FileLock(workspace / ".cache" / "locks" / "ledger.lock"):
            yield lambda events: _append(workspace, events)
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be written ({error.strerror}); use a writable workspace"
        ) from error


def _append(workspace: Path, events: Sequence[Event]) -> tuple[Entry, ...]:
    """All of them or none: the file is replaced by a longer copy of itself."""
    if not events:
        return ()
    chain = _sound(workspace)
    if not (workspace / HEAD).exists():
        write_atomically(workspace / HEAD, _Head().model_dump_json() + "\n")
    if chain.torn:
        write_atomically(workspace / ".cache" / f"torn-ledger-line-{digest(chain.torn)[:12]}.txt", chain.torn)
    lines, previous = list(chain.lines), chain.entries[-1].hash if chain.entries else _START
    now, added = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"), []
    for event in events:
        said = {"type": event.type} | event.model_dump(mode="json", exclude_defaults=True)
        body = {"format": 1, "number": len(lines) + 1, "previous": previous, "time": now, "event": said}
        previous = digest(body)
        lines.append(json.dumps(body | {"hash": previous}, separators=(",", ":")))
        added.append(Entry.model_validate_json(lines[-1]))
    write_atomically(workspace / LEDGER, "\n".join(lines) + "\n")
    write_atomically(workspace / HEAD, _Head(count=len(lines), hash=previous).model_dump_json() + "\n")
    return tuple(added)


def _sound(workspace: Path) -> Chain:
    chain = read_chain(workspace)
    if fault := chain.line_fault or chain.head_fault:
        raise InputError(f"{fault}; {RESTORE}")
    return chain


def _read_head(workspace: Path) -> tuple[_Head | None, str]:
    if not (workspace / HEAD).exists():
        return None, ""
    refuse_later_format(HEAD, text := read_text(workspace / HEAD))
    try:
        head = _Head.model_validate_json(text)
    except ValidationError:
        head = None
    return (
        (head, "") if head and head.count >= 0 else (None, f"{HEAD} was edited: it holds no count and hash")
    )


def _parsed(line: str) -> dict[str, Any] | None:
    try:
        data = json.loads(line, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return data if isinstance(data, dict) else None


def _follow(lines: list[tuple[int, str]]) -> tuple[list[Entry], str]:
    """The entries up to the first fault, and that fault."""
    rows = [(place, _parsed(line)) for place, line in lines]
    entries: list[Entry] = []
    for expected, (place, row) in enumerate(rows, 1):
        where = f"{LEDGER}: line {place}"
        if row is None:
            return entries, f"{where} was edited: it is not a JSON object"
        if not _hash_holds(row):
            return entries, f"{where} was edited: its content does not give its hash"
        refuse_later_format(where, row)
        try:
            entry = Entry.model_validate(row)
        except ValidationError:
            return (
                entries,
                f"{where} is no entry that this version knows: it was edited, or needs a newer release",
            )
        if entry.number < expected:
            return (
                entries,
                f"{where} repeats entry {entry.number}: a line was copied, or two ledgers were merged",
            )
        if entry.number > expected:
            if any(later and later.get("number") == expected for _, later in rows[expected:]):
                return entries, f"{where} was reordered: entry {entry.number} stands before entry {expected}"
            return entries, f"{LEDGER}: entry {expected} was dropped: line {place} holds entry {entry.number}"
        if entry.previous != (entries[-1].hash if entries else _START):
            return entries[
                :-1
            ], f"{LEDGER}: entry {expected - 1} was edited and hashed again: line {place} follows another"
        entries.append(entry)
    return entries, ""


def _hash_holds(row: dict[str, Any]) -> bool:
    try:
        return row.get("hash") == digest({name: value for name, value in row.items() if name != "hash"})
    except (ValueError, RecursionError):
        return False
