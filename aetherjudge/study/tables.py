"""A slice that names no `content` plays under the tables that its corpora were made with."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from aetherjudge.corpus.model import Manifest
from aetherjudge.corpus.storage import find_folder, read_manifest
from aetherjudge.corpus.tables import are_ours, has_own_tables, tables_of
from aetherjudge.errors import InputError
from aetherjudge.files import relative
from aetherjudge.ledger.events import Registered
from aetherjudge.study.slices import Plan, read_slice

OURS_ALONE = ""
"""As a slice's `content`."""
_AFTER_AN_EXPORT = ("labels", "students", "curve")


def as_played(workspace: Path, plan: Plan, registered: Registered | None) -> Plan:
    """The plan with its `content` filled in. What is registered and hashed is the plan as written."""
    if "content" not in type(plan).model_fields:
        return plan
    return plan.model_copy(update={"content": content_of(workspace, plan.meaning(), registered)})


def content_of(workspace: Path, plan: Mapping[str, Any], registered: Registered | None) -> str | None:
    if "content" in plan:
        return str(plan["content"])
    corpora = list(_corpora(workspace, plan))
    if registered and are_ours(registered.fingerprints):
        # A slice keeps the tables that it was registered with, and so its digest.
        return OURS_ALONE if any(has_own_tables(manifest) for manifest, _ in corpora) else None
    tables = tables_of(*corpora, option='content = "FOLDER", or ours alone with content = ""')
    return relative(tables, workspace) if tables else None


def _corpora(workspace: Path, plan: Mapping[str, Any]) -> Iterator[tuple[Manifest, Path]]:
    """One that cannot be read is left to the study, which knows whether it needs it."""
    names = [*plan.get("corpora", {}).values(), plan.get("bench", {}).get("corpus")]
    names += [plan.get("corpus"), plan.get("independent")]
    if plan.get("kind") in _AFTER_AN_EXPORT:
        with suppress(InputError):
            names.append(read_slice(workspace, plan["follows"][0]).plan.meaning().get("corpus"))
    for name in filter(None, names):
        with suppress(InputError):
            folder = find_folder(name, workspace)
            yield read_manifest(folder), folder
