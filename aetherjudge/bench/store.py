"""The trial store: finished pairs, kept so that a later run need not play them again.

Each run appends to a file of its own, one pair to a line. So two runs need no lock, and a line torn by a
kill is never written after. A line that does not check is skipped, and its pair is played again.
"""

import json
import os
import time
import uuid
from collections.abc import Container, Mapping
from pathlib import Path
from typing import IO, Self

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.trial import Trial
from aetherjudge.errors import InputError
from aetherjudge.files import digest

FORMAT_VERSION = 1


class TrialStore:
    """The pairs of one match-up, in one folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        file, self._file = self._file, None
        try:
            if file:
                with file:
                    os.fsync(file.fileno())
        except OSError as error:
            # After a failed write, closing fails too, and must not hide the first error.
            if kind is None:
                raise self._unwritable(error) from error

    def load(self, keys: Container[str]) -> dict[str, dict[Side, Trial]]:
        """The stored pairs among these. Of a pair stored twice, the later run's stands."""
        pairs: dict[str, dict[Side, Trial]] = {}
        for path in sorted(self._folder.glob("*.jsonl")):
            try:
                with path.open("rb") as lines:
                    pairs.update(pair for line in lines if (pair := _parse(line, keys)))
            except OSError as error:
                raise InputError(f"{path}: cannot be read ({error.strerror}); delete it") from error
        return pairs

    def add(self, key: str, trials: Mapping[Side, Trial]) -> None:
        """Once this returns, a kill cannot lose the pair."""
        record = {"format_version": FORMAT_VERSION, "key": key} | {s: vars(trials[s]) for s in SIDES}
        line = json.dumps(record | {"check": digest(record)}, separators=(",", ":")) + "\n"
        try:
            if self._file is None:
                self._folder.mkdir(parents=True, exist_ok=True)
                self._file = (self._folder / f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}.jsonl").open("xb")
            self._file.write(line.encode())
            self._file.flush()
        except OSError as error:
            raise self._unwritable(error) from error

    def _unwritable(self, error: OSError) -> InputError:
        return InputError(
            f"{self._folder}: trials cannot be stored ({error.strerror}); "
            "free some space or use a writable workspace, and run again to resume"
        )


def _parse(line: bytes, keys: Container[str]) -> tuple[str, dict[Side, Trial]] | None:
    try:
        record = json.loads(line)
        if record["format_version"] != FORMAT_VERSION or record["key"] not in keys:
            return None
        if record.pop("check") != digest(record):
            return None
        return record["key"], {side: Trial(**record[side]).sharing_text() for side in SIDES}
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
