"""What a corpus holds, as far as can be told without playing it."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from pydantic import BaseModel
from scipy.cluster.hierarchy import DisjointSet

from aetherjudge.core.corpus.distinct import decode, identities
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.protocol import AnyGame


class Duplicates(BaseModel, frozen=True):
    states: list[list[str]]
    """Groups of snapshots that hold the very same state."""
    combats: list[list[str]]
    """Groups of names that stand for one combat."""


def duplicates(corpus: Corpus, game: AnyGame) -> Duplicates:
    ids_by_state: dict[str, list[str]] = defaultdict(list)
    first_name: dict[str, str] = {}
    names = DisjointSet(snapshot.combat for snapshot in corpus.snapshots)
    for snapshot in corpus.snapshots:
        state, identity = identities(game, decode(game, corpus, snapshot))
        ids_by_state[state].append(snapshot.id)
        names.merge(first_name.setdefault(identity, snapshot.combat), snapshot.combat)
    return Duplicates(states=_groups(ids_by_state.values()), combats=_groups(names.subsets()))


def tag_shares(corpus: Corpus, tag: str) -> dict[str, float] | None:
    """The share of snapshots with each value of a tag. None unless every snapshot has it."""
    if any(tag not in snapshot.tags for snapshot in corpus.snapshots):
        return None
    counts = Counter(str(snapshot.tags[tag]) for snapshot in corpus.snapshots)
    return {value: number / counts.total() for value, number in sorted(counts.items())}


def species(corpus: Corpus, game: AnyGame) -> list[set[str]] | None:
    """The species on either side in each snapshot. None for a game that has none."""
    if not hasattr(game, "species"):
        return None
    return [game.species(decode(game, corpus, snapshot)) for snapshot in corpus.snapshots]


def _groups(groups: Iterable[Iterable[str]]) -> list[list[str]]:
    return sorted(members for members in map(sorted, groups) if len(members) > 1)
