"""What a corpus is: saved states to play from, and a manifest that says where they came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, with_config

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.games import stored_profile
from aetherjudge.io.files import digest

FORMAT_VERSION = 1

T = TypeVar("T")

Provenance = Literal["synthetic", "live", "stand-in", "imported"]


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank")
    return text


Name = Annotated[str, AfterValidator(_not_blank)]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Snapshot:
    """One saved state of a corpus.

    Args:
        id: Unique in its corpus.
        combat: The cluster: snapshots of one combat are one unit of evidence.
        state: As the game's `encode` gives it.
        tags: Plain facts to group results by, such as the round or the tier.
    """

    id: Name
    combat: Name
    state: dict[str, Any]
    tags: dict[str, Any] = field(default_factory=dict)


class Counts(BaseModel, frozen=True, extra="forbid"):
    snapshots: int
    combats: int


class Manifest(BaseModel, frozen=True, extra="forbid"):
    format_version: int = FORMAT_VERSION
    id: str
    provenance: Provenance
    description: str = ""
    slice: str | None = None
    """The slice that the corpus was made for."""
    game: str = DEFAULT_GAME
    rules: str | None = None
    """The name of the rules that its combats were played under."""
    fingerprints: dict[str, str] = {}
    """The game's fingerprints when the corpus was made."""
    tables: Annotated[
        str | None, Field(pattern=r"^tables-[0-9a-f]+$", exclude_if=lambda name: name is None)
    ] = None
    """The folder beside the manifest with a copy of the user's content tables, if it was made with any."""
    engines: dict[str, str] = {}
    """The version or fingerprint of each engine that played its combats, by key."""
    counts: Counts
    content_hash: str
    held_out: bool = False
    excludes_corpus_ids: tuple[str, ...] = ()
    """The corpora that it is meant to share no combat with."""
    recipe: dict[str, Any] | None = None
    """What a generator needs to make it again."""
    frame_lines: int | None = None
    """For a recording, how many lines of frames it was built from."""

    @property
    def cluster(self) -> str:
        return stored_profile(self.game).cluster


@dataclass(frozen=True)
class Corpus:
    manifest: Manifest
    snapshots: tuple[Snapshot, ...] = field(repr=False)
    folder: Path | None = field(default=None, repr=False, compare=False)
    """Where it is stored, if it is."""

    @classmethod
    def of(cls, id: str, snapshots: Iterable[Snapshot], *, provenance: Provenance, **about: Any) -> "Corpus":
        """A corpus in memory. Counts and hash are computed; `about` gives the manifest's other fields."""
        held = tuple(snapshots)
        manifest = Manifest(
            id=id, provenance=provenance, counts=count(held), content_hash=content_hash(held), **about
        )
        return cls(manifest, held)

    @property
    def id(self) -> str:
        return self.manifest.id


def count(snapshots: tuple[Snapshot, ...]) -> Counts:
    return Counts(snapshots=len(snapshots), combats=len({snapshot.combat for snapshot in snapshots}))


def content_hash(snapshots: Iterable[Snapshot]) -> str:
    """A digest of what the snapshots say, whatever the encoding, spacing or key order of their file."""
    return digest([digest(vars(snapshot)) for snapshot in snapshots])


def evenly(items: Sequence[T], most: int | None) -> Sequence[T]:
    """A sample from the whole length of a corpus: the middle item of each of `most` equal stretches."""
    if most is None or most >= len(items):
        return items
    return [items[(2 * stretch + 1) * len(items) // (2 * most)] for stretch in range(most)]
