"""Derive a recording's corpus, capture and tables from its frames, keeping the user's edits.

The manifest is written last, so that a folder with one is complete.
"""

import tempfile
from collections.abc import Mapping
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.fidelity.capture import Capture, write_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.recording import folder as folders
from aetherjudge.aethermancer.live.recording.folder import (
    CAPTURE,
    OBSERVED,
    UNEDITED,
    RecordingSettings,
    RecordingSummary,
)
from aetherjudge.aethermancer.live.recording.journal import Say, lines_of
from aetherjudge.aethermancer.live.recording.observed import observed_files
from aetherjudge.aethermancer.live.recording.replay import replay
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import (
    FRAMES,
    MANIFEST,
    SNAPSHOTS,
    read_corpus,
    read_manifest,
    write_corpus,
)
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io import written
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import relative, write_together

_CHAMPION = EngineSpec("beam")
_MOST_FAULTS_TOLD = 10


def rebuild(folder: Path, settings: RecordingSettings, say: Say, progress: bool) -> RecordingSummary:
    name, content = folder.resolve().name, settings.content_in(folder)
    game = Aethermancer(settings.rules_in(folder), content)
    found = replay(folder / FRAMES, game, progress)
    provenance = found.provenance or "stand-in"
    tables = observed_files(found.sightings, provenance)
    if self_read := content == (folder / OBSERVED).resolve():
        # It is read with its own tables, so those must come first.
        write_observed(folder, tables, game, say)
        if load_content(content).fingerprint != game.content.fingerprint:
            game = Aethermancer(settings.rules_in(folder), content)
            found = replay(folder / FRAMES, game, progress)
    _tell_faults(folder / FRAMES, found.faults, say)

    corpus = Corpus.of(name, found.snapshots.values(), provenance=provenance)
    steps = [each.model_copy(update={"provenance": provenance}) for each in found.steps.values()]
    capture = Capture.of(CAPTURE, steps)
    for slice_id, hashes in folders.registrations(folder).items():
        if not hashes <= {corpus.manifest.content_hash, capture.digest}:
            raise InputError(
                f"{folder}: slice {slice_id} has registered this recording, and reading it again would "
                "change it; copy the folder under another id, and reconcile that"
            )
    shared = _shared_combats(corpus, folder, game, say) if corpus.snapshots else {}
    folders.save(folder, settings)
    if not self_read:
        write_observed(folder, tables, game, say)
    (folder / MANIFEST).unlink(missing_ok=True)
    write_capture(folder / CAPTURE, capture)
    distinct = tuple(other for other, combats in shared.items() if not combats)
    if corpus.snapshots:
        preset = settings.rules == (rules := settings.rules_in(folder))
        write_corpus(
            folder,
            corpus.snapshots,
            provenance=provenance,
            replace=True,
            content=content,
            description=f"Recorded from the {'game' if provenance == 'live' else 'stand-in game'}.",
            slice=settings.slice,
            rules=rules if preset else relative(Path(rules), folders.workspace_of(folder)),
            fingerprints=game.fingerprints(),
            engines={"aetherjudge": version("aetherjudge"), _CHAMPION.key: _CHAMPION.fingerprint(game)},
            held_out=settings.held_out,
            excludes_corpus_ids=distinct,
            frame_lines=sum(1 for _ in lines_of(folder / FRAMES)),
        )
    else:
        (folder / SNAPSHOTS).unlink(missing_ok=True)
    known = sum(step.moves is not None for step in steps)
    return RecordingSummary(
        id=name,
        folder=str(folder),
        provenance=found.provenance,
        frames=found.frames,
        combats=corpus.manifest.counts.combats,
        snapshots=corpus.manifest.counts.snapshots,
        known_steps=known,
        unknown_steps=len(steps) - known,
        damaged_lines=tuple(found.faults),
        distinct_from=distinct,
        overlaps=tuple(other for other, combats in shared.items() if combats),
    )


def _shared_combats(corpus: Corpus, folder: Path, game: Aethermancer, say: Say) -> dict[str, int]:
    """How many combats it shares with each corpus beside it. One that cannot be read is left out."""
    shared = {}
    for sibling in folders.neighbours(folder):
        try:
            other = read_corpus(sibling)
            if other.manifest.game != corpus.manifest.game:
                continue
            shared[other.id] = len({ours for ours, _ in overlap(corpus, other, game).combats})
        except InputError as error:
            say(f"Not compared with {sibling.name}: {error}")
            continue
        if shared[other.id]:
            say(
                f"{corpus.id} is NOT distinct from {other.id}. Shared combats: {shared[other.id]}. "
                "Neither can serve as the other's independent corpus."
            )
    return shared


def _tell_faults(path: Path, faults: dict[int, str], say: Say) -> None:
    for number, cause in list(faults.items())[:_MOST_FAULTS_TOLD]:
        say(f"{path}, line {number}: {cause}. The line is kept, and counts as a gap.")
    if len(faults) > _MOST_FAULTS_TOLD:
        say(f"{path}: {len(faults) - _MOST_FAULTS_TOLD:,} more such lines; --json lists them.")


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
