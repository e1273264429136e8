"""The trial store: finished pairs, kept so that a later run need not play them again.

Each run appends to a file of its own, one pair to a line, after a line for any files that its engines
have newly read. So two runs need no lock, and a line torn by a
kill is never written after. A line that does not check is skipped, and its pair is played again.
"""

import contextlib
import json
import os
import time
import uuid
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Self

from aetherjudge.bench.inputs import Inputs, merged, stale
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.trial import Trial
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest

FORMAT_VERSION = 1


class TrialStore:
    """The pairs of one match-up, in one folder."""

    def __init__(self, folder: Path, workspace: Path = Path()) -> None:
        self._folder, self._workspace = folder, workspace
        self._file: IO[bytes] | None = None
        self._unsaved: list[Mapping[Side, Inputs]] = []
        self.inputs: dict[Side, Inputs] = {side: {} for side in SIDES}
        """What the engines read, in the pairs that were loaded or added."""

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
        """Load the stored pairs with these keys, skipping runs whose engines' input files have since changed.

        If a pair was stored twice, the later run's is used.
        """
        pairs: dict[str, dict[Side, Trial]] = {}
        for path in sorted(self._folder.glob("*.jsonl")):
            try:
                with path.open("rb") as lines:
                    found, read = _parse(lines, keys)
            except OSError as error:
                raise InputError(f"{path}: cannot be read ({error.strerror}); delete it") from error
            if found and not any(stale(each, self._workspace) for each in read.values()):
                pairs.update(found)
                self.inputs = {side: merged(self.inputs[side], read[side]) for side in SIDES}
        return pairs

    def note(self, inputs: Mapping[Side, Inputs]) -> None:
        """Record files that the engines have read, on which this run's pairs therefore depend."""
        if any(inputs.values()):
            self._unsaved.append(inputs)
            self.inputs = {side: merged(self.inputs[side], inputs[side]) for side in SIDES}

    def add(self, key: str, trials: Mapping[Side, Trial]) -> None:
        """Store a pair, safe from a kill once this returns. A failed pair is skipped: its cause may be
        temporary.
        """
        self.note({side: trials[side].inputs for side in SIDES})
        if any(each.failure for each in trials.values()):
            return
        records: list[dict[str, Any]] = [{"inputs": each} for each in self._unsaved]
        records.append({"key": key} | {side: vars(replace(trials[side], inputs={})) for side in SIDES})
        line, self._unsaved = "".join(map(_line, records)), []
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


def _line(record: dict[str, Any]) -> str:
    record = {"format_version": FORMAT_VERSION} | record
    return json.dumps(record | {"check": digest(record)}, separators=(",", ":")) + "\n"


def _parse(
    lines: Iterable[bytes], keys: Container[str]
) -> tuple[dict[str, dict[Side, Trial]], dict[Side, Inputs]]:
    """One run's pairs, and what its engines read."""
    pairs: dict[str, dict[Side, Trial]] = {}
    read: dict[Side, Inputs] = {side: {} for side in SIDES}
    for line in lines:
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            record = json.loads(line)
            if record["format_version"] != FORMAT_VERSION or not (
                "inputs" in record or record["key"] in keys
            ):
                continue
            if record.pop("check") != digest(record):
                continue
            if "inputs" in record:
                read = {side: merged(read[side], record["inputs"][side]) for side in SIDES}
            else:
                pairs[record["key"]] = {side: Trial(**record[side]).sharing_text() for side in SIDES}
    return pairs, read
