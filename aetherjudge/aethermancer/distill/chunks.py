"""Graded rows, made a few combats at a time and kept on disk, so that a stopped run resumes."""

import gzip
import zlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, generate
from aetherjudge.aethermancer.distill.export import BEAM, CandidateRow, export
from aetherjudge.aethermancer.distill.labels import Grade, grade
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, write_atomically

FORMAT_VERSION = 1
CHUNK_COMBATS = 10


class GradedRow(BaseModel, frozen=True):
    snapshot: Snapshot
    row: CandidateRow
    grades: tuple[Grade, ...]


class _StoredChunk(BaseModel, frozen=True, extra="forbid"):
    format_version: int
    key: str
    rows: tuple[GradedRow, ...]


@dataclass(frozen=True)
class Chunk:
    source: CorpusRecipe | Corpus
    top_k: int
    key: str
    """Of the source, the rules, the content and the beam. No hash of code is in it."""
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / f"{self.key[:24]}.json.gz"

    def read(self) -> tuple[GradedRow, ...] | None:
        """None if it is missing or damaged; gzip carries a checksum."""
        try:
            stored = _StoredChunk.model_validate_json(gzip.decompress(self.path.read_bytes()))
        except (OSError, EOFError, ValueError, zlib.error):
            return None
        return stored.rows if (stored.format_version, stored.key) == (FORMAT_VERSION, self.key) else None

    def make(self, game: Aethermancer) -> tuple[GradedRow, ...]:
        corpus, beam = self.source, BEAM.build(game)
        if isinstance(corpus, CorpusRecipe):
            corpus = Corpus.of(corpus.seed, generate(corpus, game), provenance="synthetic")
        snapshots = {each.id: each for each in corpus.snapshots}
        rows = tuple(
            GradedRow(snapshot=snapshots[row.snapshot], row=row, grades=grade(game, beam, state, row))
            for state, row in export(game, corpus, self.top_k)
        )
        stored = _StoredChunk(format_version=FORMAT_VERSION, key=self.key, rows=rows)
        try:
            write_atomically(self.path, gzip.compress(stored.model_dump_json().encode(), 3))
        except OSError as error:
            raise InputError(
                f"{self.folder}: labels cannot be stored ({error.strerror}); "
                "free some space or use a writable workspace, and run again to resume"
            ) from error
        return rows


def chunks_of(source: CorpusRecipe | Corpus, game: Aethermancer, top_k: int, folder: Path) -> list[Chunk]:
    """A recipe is cut into recipes with numbered seeds, so asking for more combats keeps those made."""
    setting = [FORMAT_VERSION, top_k, game.fingerprints(), BEAM.fingerprint(game)]
    parts = _cut_recipe(source) if isinstance(source, CorpusRecipe) else _cut_corpus(source)
    return [Chunk(part, top_k, digest([setting, _identity(part)]), folder) for part in parts]


def _identity(part: CorpusRecipe | Corpus) -> object:
    return part.model_dump(mode="json") if isinstance(part, CorpusRecipe) else part.manifest.content_hash


def _cut_recipe(recipe: CorpusRecipe) -> list[CorpusRecipe]:
    return [
        recipe.model_copy(
            update={"seed": f"{recipe.seed}-{number}", "combats": min(CHUNK_COMBATS, recipe.combats - done)}
        )
        for number, done in enumerate(range(0, recipe.combats, CHUNK_COMBATS), 1)
    ]


def _cut_corpus(corpus: Corpus) -> list[Corpus]:
    places = {name: place for place, name in enumerate(dict.fromkeys(s.combat for s in corpus.snapshots))}
    parts: dict[int, list[Snapshot]] = {}
    for snapshot in corpus.snapshots:
        parts.setdefault(places[snapshot.combat] // CHUNK_COMBATS, []).append(snapshot)
    return [Corpus.of(corpus.id, part, provenance=corpus.manifest.provenance) for part in parts.values()]
