"""The ledger's two files: the hash chain, and the head that says how long it is."""

import functools
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock
from pydantic import ValidationError

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, read_text, refuse_later_format, write_atomically
from aetherjudge.judge.ledger.branches import START, in_order, parents, tips
from aetherjudge.judge.ledger.events import Entry, Event, Merged, Plain

LEDGER = Path("slices/ledger.jsonl")
HEAD = Path("slices/ledger.head")
RESTORE = "restore both ledger files from version control"
MERGE = "run `aetherjudge ledger merge`, which keeps both branches' entries"
_AGAIN = "bring back the conflict with `git checkout --merge slices/ledger.*`, or restore the file"
_MARKER = re.compile(r"^([<|=>])\1{6}", re.MULTILINE)


class _Head(Plain, frozen=True):
    format: Literal[1] = 1
    count: int = 0
    hash: str = START


@dataclass(frozen=True)
class Chain:
    entries: tuple[Entry, ...]
    """The entries before the first fault."""
    lines: tuple[str, ...]
    torn: str = ""
    """An unfinished last line from a killed write. The head does not count it, so it is ignored."""
    line_fault: str = ""
    head_fault: str = ""
    """Like `line_fault`, a message that ends with its remedy, or empty."""


def read_chain(workspace: Path) -> Chain:
    """Read as much of the ledger as is sound, and describe any fault."""
    # The head is read first and written last, so a writer at work never looks like a cut tail.
    head_text, text = _text(workspace / HEAD), _text(workspace / LEDGER)
    for path, each in ((LEDGER, text), (HEAD, head_text)):
        if _MARKER.search(each):
            return Chain((), (), line_fault=f"{path} has a git conflict; {MERGE}")
    head, head_fault = _read_head(head_text) if (workspace / HEAD).exists() else (None, "")
    lines = _lines(text)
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
    elif not line_fault and (entries[head.count - 1].hash if head.count else START) != head.hash:
        head_fault = f"{LEDGER} was rewritten: entry {head.count} is not the one that {HEAD} names"
    head_fault = head_fault and f"{head_fault}; {RESTORE}"
    return Chain(tuple(entries), tuple(line for _, line in lines), torn, line_fault, head_fault)


def read_entries(workspace: Path) -> tuple[Entry, ...]:
    return _sound(workspace).entries


@contextmanager
def writing(workspace: Path) -> Iterator[Callable[[Sequence[Event]], tuple[Entry, ...]]]:
    """Lock the ledger and yield a function that appends events, so that nothing changes after a read."""
    try:
        with FileLock(workspace / ".cache" / "locks" / "ledger.lock"):
            yield lambda events: _append(workspace, events)
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be written ({error.strerror}); use a writable workspace"
        ) from error


def join(workspace: Path, copies: Sequence[str], rule: Callable[[list[Entry]], Merged]) -> Entry | None:
    """Merge the ledger with the texts of its other `copies`, keeping each entry once and unchanged.

    Returns the entry that joins the branches, whose event `rule` makes, or None if they form one chain.
    """
    with writing(workspace):
        lines, found = {}, {}
        for text in (_text(workspace / LEDGER), *copies):
            for place, line in _lines(text):
                if _MARKER.match(line):
                    continue
                if isinstance(entry := _entry(f"{LEDGER}: line {place}", line), str):
                    raise InputError(f"{entry}; {_AGAIN}")
                lines[entry.hash], found[entry.hash] = line.strip(), entry
        named = {parent for entry in found.values() for parent in parents(entry)}
        if lost := {*named, *re.findall("[0-9a-f]{64}", _text(workspace / HEAD))} - {START, *found}:
            raise InputError(f"{LEDGER}: the entry with the hash {min(lost)[:12]} was dropped; {_AGAIN}")
        entries = in_order(list(found.values()))
        events = [rule(entries)] if len(tips(entries)) > 1 else []
        if not entries:
            return None
        added = _write(workspace, [lines[each.hash] for each in entries], entries[-1].hash, events)
    return added[0] if added else None


def _append(workspace: Path, events: Sequence[Event]) -> tuple[Entry, ...]:
    """Append all the events or none, by replacing the file with a longer copy."""
    if not events:
        return ()
    chain = _sound(workspace)
    if not (workspace / HEAD).exists():
        write_atomically(workspace / HEAD, _Head().model_dump_json() + "\n")
    if chain.torn:
        write_atomically(workspace / ".cache" / f"torn-ledger-line-{digest(chain.torn)[:12]}.txt", chain.torn)
    return _write(workspace, list(chain.lines), chain.entries[-1].hash if chain.entries else START, events)


def _write(workspace: Path, lines: list[str], previous: str, events: Sequence[Event]) -> tuple[Entry, ...]:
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
        raise InputError(fault)
    return chain


def _text(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _lines(text: str) -> list[tuple[int, str]]:
    return [(place, line) for place, line in enumerate(text.split("\n"), 1) if line.strip()]


def _read_head(text: str) -> tuple[_Head | None, str]:
    refuse_later_format(HEAD, text)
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


@functools.cache
def _entry(where: str, line: str) -> Entry | str:
    """Parse a line into its entry, or an error message. Cached, as commands reread the ledger."""
    if (row := _parsed(line)) is None:
        return f"{where} was edited: it is not a JSON object"
    if not _hash_holds(row):
        return f"{where} was edited: its content does not give its hash"
    refuse_later_format(where, row)
    try:
        return Entry.model_validate(row)
    except ValidationError:
        return f"{where} is no entry that this version knows: it was edited, or needs a newer release"


def _follow(lines: list[tuple[int, str]]) -> tuple[list[Entry], str]:
    """The entries up to the first fault, and that fault."""
    entries: list[Entry] = []
    numbers = {START: 0}
    for place, line in lines:
        where = f"{LEDGER}: line {place}"
        if isinstance(entry := _entry(where, line), str):
            return entries, f"{entry}; {RESTORE}"
        if entry.hash in numbers:
            return entries, f"{where} repeats entry {entry.number}: a line was copied; {MERGE}, each once"
        # A merge counts the entries of all its branches.
        expected = len(entries) + 1 if isinstance(entry.event, Merged) else numbers.get(entry.previous, 0) + 1
        lacking = [each for each in parents(entry) if each not in numbers]
        if lacking or entry.number > expected or entry.number <= numbers[entry.previous]:
            expected = len(entries) + 1
            if any((_parsed(later) or {}).get("hash") in lacking for _, later in lines[expected:]):
                fault = f"{where} was reordered: entry {entry.number} stands before entry {expected}"
            elif entry.number == expected:
                entries = entries[:-1]
                fault = f"{LEDGER}: entry {expected - 1} was edited and hashed again"
                fault += f": line {place} follows another"
            else:
                fault = f"{LEDGER}: entry {expected} was dropped: line {place} holds entry {entry.number}"
            return entries, f"{fault}; {RESTORE}"
        numbers[entry.hash] = entry.number
        entries.append(entry)
    if len(tips(entries)) > 1:
        return [], f"{LEDGER} holds two branches that nothing joins; {MERGE}"
    for (place, _), entry, due in zip(lines, entries, in_order(entries), strict=True):
        if entry is not due:
            return [], f"{LEDGER}: line {place} was reordered among the entries of two branches; {MERGE}"
    return entries, ""


def _hash_holds(row: dict[str, Any]) -> bool:
    try:
        return row.get("hash") == digest({name: value for name, value in row.items() if name != "hash"})
    except (ValueError, RecursionError):
        return False
