"""Whether two corpora share anything. Content is compared: ids, names and tags count for nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest


@dataclass(frozen=True)
class Overlap:
    """What two corpora share, as (name in the first, name in the second)."""

    snapshots: tuple[tuple[str, str], ...]
    """Snapshots of the very same state."""
    combats: tuple[tuple[str, str], ...]
    """Combats that are the same one, though perhaps seen in different rounds."""

    @property
    def distinct(self) -> bool:
        return not self.combats


def overlap(a: Corpus, b: Corpus, game: AnyGame) -> Overlap:
    """Two combats are the same if they share a state, or if the game's `combat_identity` agrees."""
    ids_by_state: dict[str, list[str]] = {}
    combats_by_key: dict[str, set[str]] = {}
    for snapshot in a.snapshots:
        state, identity = identities(game, decode(game, a, snapshot))
        ids_by_state.setdefault(state, []).append(snapshot.id)
        for key in (state, identity):
            combats_by_key.setdefault(key, set()).add(snapshot.combat)
    snapshots: set[tuple[str, str]] = set()
    combats: set[tuple[str, str]] = set()
    for snapshot in b.snapshots:
        state, identity = identities(game, decode(game, b, snapshot))
        snapshots.update((id, snapshot.id) for id in ids_by_state.get(state, ()))
        for key in (state, identity):
            combats.update((combat, snapshot.combat) for combat in combats_by_key.get(key, ()))
    return Overlap(tuple(sorted(snapshots)), tuple(sorted(combats)))


def identities(game: AnyGame, state: Any) -> tuple[str, str]:
    """Digests of a state, and of the combat that it belongs to."""
    # Encoding again fills in defaults, so that two spellings of one state agree.
    exact = digest(game.state_identity(state) if hasattr(game, "state_identity") else game.encode(state))
    return exact, game.combat_identity(state) if hasattr(game, "combat_identity") else exact


def decode(game: AnyGame, corpus: Corpus, snapshot: Snapshot) -> Any:
    """A snapshot's state, or an error that says which snapshot the game cannot read."""
    try:
        return game.decode(snapshot.state)
    except (ValueError, LookupError, TypeError) as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(
            f"corpus {corpus.id}, snapshot {snapshot.id}: is not a state of this game ({cause}); "
            "check the game and its rules, or make the corpus again"
        ) from error


def undecided(game: AnyGame, corpus: Corpus) -> Iterator[tuple[Snapshot, Any]]:
    """Each snapshot that leaves something to decide, with its state."""
    for snapshot in corpus.snapshots:
        state = decode(game, corpus, snapshot)
        if game.outcome(state) is None:
            yield snapshot, state
