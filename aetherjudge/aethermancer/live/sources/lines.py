"""A hook's stream as JSONL: a file, which may grow or be replaced, or a pipe."""

import codecs
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources.feed import Feed
from aetherjudge.aethermancer.live.sources.stream import read_message
from aetherjudge.aethermancer.mod.document import MOST_BYTES, STANDARD_INPUT, place_of
from aetherjudge.io.errors import InputError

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
