"""The content tables that a corpus was made with. It keeps a copy, which later edits cannot reach."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from aetherjudge.core.corpus.model import Corpus, Manifest
from aetherjudge.core.games import GameSpec, stored_profile
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, read_text

OURS_ALONE = ""
"""The value of a slice's `content` that selects the shipped tables, whatever its corpora were made with."""
IN_PYTHON = 'game=GameSpec(options={"content": FOLDER})'


def read_tables(folder: Path) -> dict[str, str]:
    return {path.name.lower(): read_text(path) for path in sorted(folder.glob("*.[cC][sS][vV]"))}


def name_of(tables: Mapping[str, str]) -> str:
    """Name the copy's folder by a digest of the tables, so that an edit shows and names never collide."""
    return f"tables-{digest(tables)[:12]}"


def is_whole(copy: Path) -> bool:
    return name_of(read_tables(copy)) == copy.name


def has_own_tables(manifest: Manifest) -> bool:
    return bool(manifest.tables) or stored_profile(manifest.game).used_own_tables(manifest.fingerprints)


def tables_of(*corpora: tuple[Manifest, Path | None], option: str = "--content") -> Path | None:
    """The folder of tables that all these (manifest, folder) corpora were made with; None if the shipped."""
    made = {m.fingerprints.get("content", m.tables) if has_own_tables(m) else None for m, _ in corpora}
    if made <= {None}:
        return None
    if len(made) > 1:
        names = " and ".join(manifest.id for manifest, _ in corpora)
        raise InputError(
            f"corpora {names}: were made with different tables; name those to play under with {option}"
        )
    manifest, folder = max(corpora, key=lambda each: each[0].tables is not None)
    if manifest.tables is None or folder is None:
        raise InputError(
            f"corpus {manifest.id}: was made with other tables than ours, and holds no copy of them; "
            f"name their folder with {option}"
        )
    if not is_whole(copy := folder / manifest.tables):
        raise InputError(
            f"{copy}: is missing or edited, so it is not what the corpus was made with; restore it, or name "
            f"the tables to play under with {option}"
        )
    return copy


def with_tables(game: GameSpec, *corpora: Corpus, option: str = "--content") -> GameSpec:
    """Give the game the corpora's tables, unless it sets `content`. `content=None` means the shipped ones."""
    if "content" in game.options or not game.profile.has_tables:
        return game
    tables = tables_of(*((each.manifest, each.folder) for each in corpora), option=option)
    return replace(game, options={**game.options, "content": str(tables)}) if tables else game
