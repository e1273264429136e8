"""Writing all that follows from a recording's frames. The manifest comes last, and vouches for the rest."""

from importlib.metadata import version
from pathlib import Path

from aetherjudge.aethermancer.combat.content import load_content
from aetherjudge.aethermancer.fidelity.capture import Capture, write_capture
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.recording import folder as folders
from aetherjudge.aethermancer.live.recording.edits import write_observed
from aetherjudge.aethermancer.live.recording.folder import CAPTURE, OBSERVED, Settings
from aetherjudge.aethermancer.live.recording.journal import Say, lines_of
from aetherjudge.aethermancer.live.recording.observed import observed_files
from aetherjudge.aethermancer.live.recording.replay import replay
from aetherjudge.aethermancer.live.recording.summary import Summary
from aetherjudge.core.corpus.distinct import overlap
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import FRAMES, MANIFEST, SNAPSHOTS, read_corpus, write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import relative

_CHAMPION = EngineSpec("beam")
_MOST_FAULTS_TOLD = 10


def rebuild(folder: Path, settings: Settings, say: Say, progress: bool) -> Summary:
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
    return Summary(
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
