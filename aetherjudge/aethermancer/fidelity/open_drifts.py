"""`slices/drifts.json`: the unfixed P0 and P1 drifts. Snapshots that use their mechanics are suspect."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import read_text, refuse_later_format, write_atomically

if TYPE_CHECKING:
    from aetherjudge.aethermancer.fidelity.crosscheck import Crosscheck

FILE = Path("slices") / "drifts.json"


class DriftEntry(BaseModel, frozen=True, extra="forbid"):
    mechanic: str
    severity: Literal["P0", "P1"]
    frames: int
    capture: str
    capture_digest: str
    provenance: str


class _Register(BaseModel, frozen=True, extra="forbid"):
    format_version: Literal[1] = 1
    drifts: tuple[DriftEntry, ...] = ()


def open_drifts(workspace: Path) -> tuple[DriftEntry, ...]:
    path = workspace / FILE
    if not path.exists():
        return ()
    refuse_later_format(path, text := read_text(path))
    try:
        return _Register.model_validate_json(text).drifts
    except ValidationError as error:
        raise InputError(
            f"{invalid(path, error)}. Restore it, or delete it and record each capture again"
        ) from error


def open_mechanics(workspace: Path) -> tuple[str, ...]:
    return tuple(sorted({drift.mechanic for drift in open_drifts(workspace)}))


def record_drifts(workspace: Path, result: "Crosscheck") -> None:
    """Open what this check found. A drift closes only when the capture that showed it is cleared."""
    if not (workspace / FILE).parent.is_dir():
        raise InputError(
            f"{workspace}: has no slices/ folder; record drifts in a workspace, such as the checkout"
        )
    settled = {each.mechanic for each in result.mechanics if each.status != "untested"}
    if result.verdict == "EXONERATE" and not result.unjudged:
        settled |= set(open_mechanics(workspace))
    about = {
        "capture": result.capture,
        "capture_digest": result.capture_digest,
        "provenance": result.provenance,
    }
    found = [
        DriftEntry(mechanic=each.mechanic, severity=each.severity, frames=each.drifts, **about)
        for each in result.mechanics
        if each.severity == "P0" or each.severity == "P1"
    ]
    with FileLock(workspace / ".cache" / "locks" / "drifts.lock"):
        kept = [
            drift
            for drift in open_drifts(workspace)
            if drift.capture_digest != result.capture_digest or drift.mechanic not in settled
        ]
        write_atomically(workspace / FILE, _Register(drifts=(*kept, *found)).model_dump_json(indent=1) + "\n")
