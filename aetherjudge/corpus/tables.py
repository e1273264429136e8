"""The content tables that a corpus was made with. It keeps a copy, which later edits cannot reach."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from aetherjudge.corpus.model import Corpus, Manifest
from aetherjudge.errors import InputError
from aetherjudge.files import digest, read_text
from aetherjudge.games.registry import GameSpec

RELEASED = frozenset({"2c080765cdf64a321b4f5468b69ba0a48d6b34ad104786709e3843e517219bf5"})
"""The fingerprint of our own tables in each release. Any other is of a user's."""
IN_PYTHON = 'game=GameSpec(options={"content": FOLDER})'

_AETHERMANCER = GameSpec().name


def read_tables(folder: Path) -> dict[str, str]:
    return {path.name.lower(): read_text(path) for path in sorted(folder.glob("*.[cC][sS][vV]"))}


def name_of(tables: Mapping[str, str]) -> str:
    """Of the copy's folder. It follows from the text, so an edit shows, and no other folder is in the way."""
    return f"tables-{digest(tables)[:12]}"


def is_whole(copy: Path) -> bool:
    return name_of(read_tables(copy)) == copy.name


def are_ours(fingerprints: Mapping[str, str]) -> bool:
    """Whether a game with these fingerprints had no tables of a user's."""
    if (found := fingerprints.get("content")) is None or found in RELEASED:
        return True
    from aetherjudge.combat.content import load_content

    return found == load_content().fingerprint


def has_own_tables(manifest: Manifest) -> bool:
    return manifest.game == _AETHERMANCER and bool(manifest.tables or not are_ours(manifest.fingerprints))


def tables_of(*corpora: tuple[Manifest, Path | None], option: str = "--content") -> Path | None:
    """The one folder of tables that these corpora, each with its folder, were made with; None for ours."""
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
    """The game under the corpora's tables, unless it names some. `content=None` names ours alone."""
    if game.name != _AETHERMANCER or "content" in game.options:
        return game
    tables = tables_of(*((each.manifest, each.folder) for each in corpora), option=option)
    return replace(game, options={**game.options, "content": str(tables)}) if tables else game
