"""Finding and reading slice files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aetherjudge.core import registry
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.games import stored_profile
from aetherjudge.core.workspace import import_from
from aetherjudge.io.errors import InputError, invalid, unknown
from aetherjudge.io.files import MOST_SETTINGS_BYTES, read_text, refuse_later_format
from aetherjudge.io.settings import among, read_toml, respelt, with_keys
from aetherjudge.study.kind import Kind
from aetherjudge.study.plan import GamePlan, SlicePlan

PLACEHOLDER = "What you expect, and why. Write it before the run."
"""What a new slice's notes hold until their author writes some."""
# With its heading, if it stands alone under one.
_UNWRITTEN = re.compile(
    rf"^#+ .*\s+{re.escape(PLACEHOLDER)}\s*(?=^#|\Z)|{re.escape(PLACEHOLDER)}", re.MULTILINE
)


@dataclass(frozen=True)
class Slice:
    id: str
    """The name of its file, and so always text: 4.10 is not 4.1."""
    path: Path
    kind: Kind[Any, Any, Any]
    plan: SlicePlan
    notes: str
    """The author's hypothesis and postmortem, which are no part of the plan."""


def slice_ids(workspace: Path) -> list[str]:
    """The ids in natural order: 4, 4.1, 4.2, 4.2ter, 4.10, then those without a number."""
    folder = workspace / "slices"
    # Git keeps no empty folder, so the clone of a new workspace may lack this one.
    if not (folder.is_dir() or all((workspace / name).is_dir() for name in ("corpora", "notebooks"))):
        raise InputError(f"{folder}: no such folder; run this in a workspace, such as the checkout")
    names = (path.stem for path in folder.glob("*.toml") if not path.name.startswith("."))

    def order(name: str) -> list[tuple[bool, int, str]]:
        parts = re.findall(r"[0-9]+|[^0-9.]+", name)
        return [(False, int(part), "") if part.isdecimal() else (True, 0, part) for part in parts]

    return sorted(sorted(names), key=order)


def read_slice(workspace: Path, slice_id: str) -> Slice:
    folder = workspace / "slices"
    if slice_id not in (ids := slice_ids(workspace)):
        raise InputError(f"{folder}: {unknown('slice', slice_id, ids)}")
    return read_listed(workspace, slice_id)


def read_listed(workspace: Path, slice_id: str) -> Slice:
    """Read a slice whose id came from `slice_ids` or the ledger, without searching the folder."""
    return _slice(workspace, slice_id, read_toml(_path(workspace, slice_id)))


def _path(workspace: Path, slice_id: str) -> Path:
    return workspace / "slices" / f"{slice_id}.toml"


def _slice(workspace: Path, slice_id: str, written: dict[str, Any]) -> Slice:
    path = _path(workspace, slice_id)
    data = with_keys(path, written, ["kind", "game"])
    refuse_later_format(path, data)
    name = among(str(data.get("kind", "paired")), registry.kinds.shipped)
    if "kind" in data:
        data["kind"] = name
    import_from(workspace, name)
    try:
        if not isinstance(kind := registry.kinds.load(name), Kind):
            raise InputError(f"{name} is no Kind; name one that Kind(plan, prepare, run, sections) made")
    except InputError as error:
        raise InputError(f"{path}: kind: {error}") from error
    try:
        plan = kind.plan.model_validate(respelt(path, data, kind.plan, _closer_types(kind.plan, data)))
    except ValidationError as error:
        raise invalid(path, error) from error
    notes = path.with_suffix(".md")
    text = read_text(notes, MOST_SETTINGS_BYTES) if notes.exists() else ""
    return Slice(slice_id, path, kind, plan, _UNWRITTEN.sub("", text))


def read_heading(workspace: Path, slice_id: str, *, check_all: bool = False) -> SlicePlan:
    """Only a listed slice's `kind`, `title` and `question`. No code of the user's kind runs.

    With `check_all`, a file of a shipped or installed kind is refused for any other mistake too.
    """
    path, keys = _path(workspace, slice_id), ["kind", "title", "question"]
    data = with_keys(path, written := read_toml(path), keys)
    refuse_later_format(path, data)
    try:
        heading = SlicePlan.model_validate({key: data[key] for key in keys if key in data})
    except ValidationError as error:
        raise invalid(path, error) from error
    if check_all and ":" not in heading.kind:
        _slice(workspace, slice_id, written)
    return heading


def _closer_types(plan: type[SlicePlan], data: dict[str, Any]) -> dict[str, Any]:
    """Narrower types than the plan's, by key, against which spelling is normalised."""
    game = str(data.get("game", DEFAULT_GAME))
    rules = stored_profile(game).rules_type() if issubclass(plan, GamePlan) else None
    return {"rules": rules} if rules else {}
