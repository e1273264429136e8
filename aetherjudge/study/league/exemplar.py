"""Exemplars: what the champion achieved and what it cost, kept as the mark that a challenger has to beat."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from aetherjudge.core.corpus.model import Provenance
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically
from aetherjudge.study.league.play import EngineRecord, League, LeagueSetting

FORMAT_VERSION = 1

Status = Literal["new", "reproduced", "replaced", "unexplained"]


class Predecessor(BaseModel, frozen=True, extra="forbid"):
    champion: str
    record: EngineRecord
    moved: tuple[str, ...]
    """The fingerprints that differ, and `steps` or `moves` if those do."""


class Exemplar(BaseModel, frozen=True, extra="forbid"):
    setting: LeagueSetting
    provenance: Provenance
    champion: str
    fingerprints: dict[str, str]
    record: EngineRecord
    replaces: Predecessor | None = None


class _File(BaseModel, frozen=True, extra="forbid"):
    format_version: Literal[1]
    exemplars: tuple[Exemplar, ...]
    """One for each setting."""


@dataclass(frozen=True)
class ExemplarCheck:
    status: Status
    moved: tuple[str, ...]
    exemplar: Exemplar
    """The one that stands from now on."""


def compare_with_exemplar(league: League, kept: Sequence[Exemplar]) -> ExemplarCheck:
    """Play that changed under the same fingerprints is a fault, so it never becomes the new mark."""
    now = Exemplar(
        setting=league.setting,
        provenance=league.provenance,
        champion=league.champion,
        fingerprints=league.fingerprints,
        record=league.record,
    )
    before = next((each for each in kept if each.setting == league.setting), None)
    if before is None:
        return ExemplarCheck("new", (), now)
    stamps = before.fingerprints | now.fingerprints
    causes = [name for name in stamps if before.fingerprints.get(name) != now.fingerprints.get(name)]
    differs = {"moves": before.record.digest != now.record.digest}
    differs["steps"] = before.record.steps != now.record.steps
    moved = (*causes, *(name for name, changed in differs.items() if changed))
    if not moved and before.champion == now.champion:
        return ExemplarCheck("reproduced", (), before)
    if differs["moves"] and not causes:
        return ExemplarCheck("unexplained", moved, before)
    last = Predecessor(champion=before.champion, record=before.record, moved=moved or ("champion",))
    return ExemplarCheck("replaced", last.moved, now.model_copy(update={"replaces": last}))


def read_exemplars(path: Path) -> tuple[Exemplar, ...]:
    if not path.exists():
        return ()
    remedy = "restore it, or delete it to start afresh"
    text = read_text(path)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid JSON ({error}); {remedy}") from error
    refuse_later_format(path, data, FORMAT_VERSION)
    try:
        return _File.model_validate(data).exemplars
    except ValidationError as error:
        raise InputError(f"{invalid(path, error)}; {remedy}") from error


def write_exemplars(path: Path, kept: Sequence[Exemplar], ledger: Exemplar) -> None:
    """`ledger` takes its setting's place, and those of other settings stay."""
    by_setting = {each.setting: each for each in (*kept, ledger)}
    whole = _File(format_version=1, exemplars=tuple(by_setting.values()))
    write_atomically(path, whole.model_dump_json(indent=1) + "\n")
