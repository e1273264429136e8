"""The game that a slice names, with its rules and content tables found in the workspace."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.model import Manifest
from aetherjudge.core.corpus.storage import find_folder, read_manifest
from aetherjudge.core.corpus.tables import OURS_ALONE, has_own_tables, tables_of
from aetherjudge.core.games import GameSpec, Rules, stored_profile
from aetherjudge.core.workspace import import_from
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import relative
from aetherjudge.judge.ledger.events import Registered


def game_spec(
    workspace: Path,
    name: str = DEFAULT_GAME,
    rules: Rules | None = None,
    content: str | None = None,
    variant: Rules | None = None,
) -> GameSpec:
    import_from(workspace, name)
    return GameSpec(name, GameSpec(name).profile.options(workspace, rules, content, variant))


def registered_spec(workspace: Path, registered: Registered, name: str) -> GameSpec:
    """The game of a slice on the ledger, as it is today."""
    plan: dict[str, Any] = registered.plan
    content = plan.get("content")
    if content is None and stored_profile(name).used_own_tables(registered.fingerprints):
        content = content_of(workspace, name, [each.id for each in registered.corpora.values()], registered)
    return game_spec(workspace, name, plan.get("rules"), content)


def content_of(
    workspace: Path, game: str, corpora: Sequence[str], registered: Registered | None
) -> str | None:
    """The `content` of a slice that names none: the tables that its corpora were made with."""
    if not (profile := stored_profile(game)).has_tables:
        return None
    found = list(_manifests(workspace, corpora))
    if registered and not profile.used_own_tables(registered.fingerprints):
        # A slice keeps the tables that it was registered with, and so its digest.
        return OURS_ALONE if any(has_own_tables(manifest) for manifest, _ in found) else None
    tables = tables_of(*found, option='content = "FOLDER", or ours alone with content = ""')
    return relative(tables, workspace) if tables else None


def check_default_game(workspace: Path, corpora: Sequence[str]) -> None:
    """Refuse another game's corpus to a slice that names no game."""
    for manifest, _ in _manifests(workspace, corpora):
        if manifest.game != DEFAULT_GAME:
            raise InputError(f'corpus {manifest.id}: is for another game; add game = "{manifest.game}"')


def _manifests(workspace: Path, corpora: Sequence[str]) -> Iterator[tuple[Manifest, Path]]:
    """Yield each manifest with its folder. An unreadable one is skipped: the slice reports it if needed."""
    for name in corpora:
        with suppress(InputError):
            folder = find_folder(name, workspace)
            yield read_manifest(folder), folder
