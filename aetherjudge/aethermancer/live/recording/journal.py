"""`frames.jsonl`, the append-only log of a recording, written so that a crash loses no frame."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from aetherjudge.aethermancer.live.frames import STAND_IN_KEY, Frame, Provenance
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import check_file, refuse_later_format, write_atomically

Say = Callable[[str], object]


def provenance_of(frame: Frame) -> Provenance:
    return "stand-in" if frame.state and frame.state.get(STAND_IN_KEY) else frame.provenance


def lines_of(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, by number. A file that does not exist yet has none."""
    if path.exists():
        check_file(path)
        with path.open("rb") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())


def parse_frame(line: bytes) -> Frame:
    try:
        frame = Frame.model_validate(json.loads(line))
    except ValidationError as error:
        raise invalid("not a frame", error) from error
    except (ValueError, RecursionError) as error:
        raise InputError("not valid JSON") from error
    return frame.model_copy(update={"provenance": provenance_of(frame)})


def refuse_later_frames(path: Path) -> None:
    """They would count as damaged lines, and the corpus would be rebuilt without them."""
    for number, line in lines_of(path):
        refuse_later_format(f"{path}, line {number}", line)


def set_torn_line_aside(path: Path, say: Say) -> None:
    """Leave the file ending in a whole line. The copy is safe on disk before the original is cut."""
    _, last = max(lines_of(path), default=(0, b"\n"))
    if last.endswith(b"\n"):
        return
    with path.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        try:
            parse_frame(last)
            file.write(b"\n")
        except InputError:
            aside = path.with_name(f"torn-{hashlib.sha256(last).hexdigest()[:12]}.txt")
            write_atomically(aside, last)
            file.truncate(size - len(last))
            say(f"{path}: its last line was cut short. It is set aside in {aside.name}; the rest is whole.")
        file.flush()
        os.fsync(file.fileno())


class Journal:
    """Its owner holds the recording's lock."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._size = path.stat().st_size if path.exists() else 0
        self._folders_synced = False
        self.count = 0
        self.provenance: Provenance | None = None
        for _, line in lines_of(path):
            self.count += 1
            with suppress(InputError):
                self.provenance = self.provenance or parse_frame(line).provenance

    def append(self, frame: Frame) -> None:
        line = frame.as_line() + "\n"
        with self._path.open("ab", buffering=0) as file:
            try:
                # In case an earlier failure could not take its half line back.
                if file.seek(0, os.SEEK_END) > self._size:
                    file.truncate(self._size)
                left = memoryview(line.encode())
                while left:
                    left = left[file.write(left) :]
                os.fsync(file.fileno())
            except BaseException:
                with suppress(OSError):
                    file.truncate(self._size)
                raise
        self._size, self.count, self.provenance = self._size + len(line), self.count + 1, frame.provenance
        if not self._folders_synced:
            _sync_folders(self._path)
            self._folders_synced = True


def _sync_folders(path: Path) -> None:
    """A new file outlives a power cut only if its folders do. Windows cannot open a folder, and need not."""
    for folder in path.absolute().parents[:3]:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
