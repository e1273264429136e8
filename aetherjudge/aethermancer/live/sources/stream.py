"""Read the frames that a hook inside the game writes, from a JSONL file or a pipe.

Each line, or WebSocket message, is one JSON object: a frame or a bare state. A file may grow, or be replaced,
while it is read.
"""

import codecs
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources import payload
from aetherjudge.aethermancer.live.sources.feed import Feed
from aetherjudge.aethermancer.mod.document import MOST_BYTES, STANDARD_INPUT, Unusable, combat_state, place_of
from aetherjudge.io.errors import InputError, invalid

_FORMAT_VERSION = Frame.model_fields["format_version"].default
_FIELDS = {name.replace("_", ""): name for name in Frame.model_fields}
_SIGNS_OF_A_FRAME = {"state", "format_version", "provenance"}


def read_message(raw: bytes, place: str, feed: Feed, stand_in: bool = False) -> Frame | None:
    """None for a blank, for one that is skipped, and for another bare state outside combat."""
    if len(raw) <= MOST_BYTES and not raw.removeprefix(codecs.BOM_UTF8).strip():
        return None
    try:
        data = payload.parse(raw, place)
        fields = _own_fields(data, place)
        frame = _frame(fields or {"state": data}, place, feed, stand_in or payload.marked_stand_in(data))
    except Unusable as fault:
        feed.skip(fault.cause)
        return None
    if not fields and frame.state is None and feed.repeats(frame):
        return None
    return feed.stamped(frame)


def _own_fields(data: dict[str, Any], place: str) -> dict[str, Any]:
    """The fields of a frame, however they are spelt. A bare state has none."""
    fields: dict[str, Any] = {}
    for key, value in data.items():
        if name := _FIELDS.get(key.casefold().replace("_", "")):
            if name in fields:
                raise Unusable(f"{place}: {name} occurs twice")
            fields[name] = value
    version = fields.get("format_version")
    if isinstance(version, int) and version > _FORMAT_VERSION:
        raise Unusable(f"{place}: is in format {version}, which needs a later release of AetherJudge")
    if fields.get("state") is None:
        keys = payload.folded(data)
        if keys.keys() & {"phase", "allies"}:
            # A hook may put a frame's fields beside those of the state.
            return fields | {"state": data} if fields else {}
        if failure := payload.failure_in(data):
            raise Unusable(f"{place}: is an error reply ({failure})")
        if not fields.keys() & _SIGNS_OF_A_FRAME:
            raise Unusable(f"{place}: is neither a frame nor a state: it has no state, Phase or Allies")
    return fields


def _frame(fields: dict[str, Any], place: str, feed: Feed, stand_in: bool) -> Frame:
    fields = {name: value for name, value in fields.items() if value is not None}
    state = fields.get("state")
    stand_in |= payload.marked_stand_in(state)
    if payload.outside_combat(state):
        feed.note_party(fields.pop("state"))
    elif state is not None:
        combat_state(state, place)
    if payload.failure_in(fields.get("enemy_actions")):
        del fields["enemy_actions"]
    if type(fields.get("combat")) is int:
        fields["combat"] = str(fields["combat"])

    # With no state there may be nothing to carry the mark.
    unstated = feed.last.provenance if feed.last and "state" not in fields else "live"
    fields["provenance"] = "stand-in" if stand_in else str(fields.get("provenance", unstated)).casefold()
    try:
        return Frame.model_validate({"levels": feed.levels} | payload.scrubbed(fields))
    except ValidationError as error:
        raise Unusable(str(invalid(place, error))) from error


_CHUNK = 1 << 16
_STOP_CHECK_SECONDS = 0.1


class _Rewritten(Exception):
    """The file no longer holds what was read from it."""


def line_frames(path: Path, feed: Feed) -> Iterator[Frame]:
    place = place_of(path)
    chunks = _file_chunks if path != STANDARD_INPUT and path.is_file() else _pipe_chunks
    while True:
        try:
            for number, line in enumerate(_lines(_as_utf8(chunks(path, feed))), 1):
                if feed.stop.is_set():
                    return
                if frame := read_message(line, f"{place}, line {number}", feed):
                    yield frame
            return
        except _Rewritten:
            feed.say(f"{place}: was emptied or replaced; reading it from its start")
            feed.last = None
        except OSError as error:
            raise InputError(f"{place}: cannot be read ({error.strerror}); check the path") from error


def _lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Of a line that is too long, only enough is kept to tell that it is."""
    line = bytearray()
    for chunk in chunks:
        for index, piece in enumerate(chunk.split(b"\n")):
            if index:
                yield bytes(line.removesuffix(b"\r"))
                line.clear()
            line += piece[: MOST_BYTES + 2 - len(line)]
    yield bytes(line)


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """PowerShell's `>` writes UTF-16. A bad character stays bad, so that it costs only its own line."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= len(codecs.BOM_UTF16):
            break
    if not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield head
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder("utf-16")("surrogatepass")
    yield decoder.decode(head).encode(errors="surrogatepass")
    for chunk in chunks:
        yield decoder.decode(chunk).encode(errors="surrogatepass")


def _file_chunks(path: Path, feed: Feed) -> Iterator[bytes]:
    """The file is opened anew for each chunk, because on Windows nobody could replace it while it is open."""
    position, seen, missing = 0, b"", False
    while not feed.stop.is_set():
        try:
            with path.open("rb") as file:
                file.seek(position - len(seen))
                # Its size would not show a rewrite that has already grown past our position.
                if file.read(len(seen)) != seen:
                    raise _Rewritten
                chunk = file.read(_CHUNK)
            missing = False
        except OSError as error:
            if not feed.follow:
                raise
            if not missing:
                feed.say(f"{path}: cannot be read ({error.strerror}); waiting for it")
            chunk, missing = b"", True
        if chunk:
            position, seen = position + len(chunk), (seen + chunk)[-_CHUNK:]
            yield chunk
        elif feed.follow:
            feed.stop.wait(feed.idle_wait)
        else:
            return


def _pipe_chunks(path: Path, feed: Feed) -> Iterator[bytes]:
    """A read from a pipe cannot be interrupted, so a thread does it."""
    chunks: queue.Queue[bytes | OSError] = queue.Queue(maxsize=4)
    threading.Thread(target=_pump, args=(path, chunks), daemon=True).start()
    while not feed.stop.is_set():
        try:
            chunk = chunks.get(timeout=_STOP_CHECK_SECONDS)
        except queue.Empty:
            continue
        if isinstance(chunk, OSError):
            raise chunk
        if not chunk:
            return
        yield chunk


def _pump(path: Path, chunks: queue.Queue[bytes | OSError]) -> None:
    try:
        with ExitStack() as stack:
            pipe = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(path.open("rb"))
            # A buffered read holds a lock, which would abort the interpreter as it exits.
            read = getattr(pipe, "raw", pipe).read
            while chunk := read(_CHUNK):
                chunks.put(chunk)
    except OSError as error:
        chunks.put(error)
    finally:
        chunks.put(b"")
