"""Writing a recording's tables without losing what the user has changed in them."""

import tempfile
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.recording.folder import OBSERVED, UNEDITED
from aetherjudge.aethermancer.live.recording.journal import Say, lines_of
from aetherjudge.aethermancer.live.recording.observed import observed_files
from aetherjudge.aethermancer.live.recording.replay import replay
from aetherjudge.core.corpus.storage import FRAMES, read_manifest
from aetherjudge.io import written
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import write_together


def write_observed(folder: Path, tables: Mapping[str, bytes], game: Aethermancer, say: Say) -> None:
    """An edited `observed/` stays whole, as its tables refer to each other, and ours go beside it."""
    hashes = written.read_hashes(folder) or _hashes_from_frames(folder, game)

    def edited(files: Mapping[str, bytes]) -> list[str]:
        return [
            name
            for name, data in files.items()
            if (folder / name).exists()
            and not written.is_unedited(folder / name, hashes.get(name), written.file_hash(data))
        ]

    if any(name.startswith(OBSERVED) for name in edited(tables)):
        tables = {name.replace(OBSERVED, UNEDITED): data for name, data in tables.items()}
        say(
            f"{folder / OBSERVED}: has your edits, so it is left as it is. What the frames show is in "
            f"{UNEDITED}/; to have that in its place, delete {OBSERVED}/ and reconcile."
        )
    kept = {name: written.free_path(folder / written.EDITED, folder / name) for name in edited(tables)}
    files: dict[Path, str | bytes] = {place: (folder / name).read_bytes() for name, place in kept.items()}
    files |= {folder / name: data for name, data in tables.items()}
    hashes |= {name: written.file_hash(data) for name, data in tables.items()}
    write_together(files | {folder / written.LIST: written.listing(hashes)})
    for name, place in kept.items():
        say(f"{folder / name}: is not as it was written, so it is kept as {place}")


def _hashes_from_frames(folder: Path, game: Aethermancer) -> dict[str, str]:
    """With no list of what we wrote, work it out again from the frames that the manifest covers."""
    try:
        manifest = read_manifest(folder)
    except InputError:
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        covered = Path(scratch) / FRAMES
        with covered.open("wb") as file:
            file.writelines(line for _, line in islice(lines_of(folder / FRAMES), manifest.frame_lines))
        found = replay(covered, game)
    tables = observed_files(found.sightings, found.provenance or "stand-in")
    return {name: written.file_hash(data) for name, data in tables.items()}
