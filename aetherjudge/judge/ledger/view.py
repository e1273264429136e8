"""The ledger's entries as they stand now, or as they stood on one branch at one time."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Self, TypeVar, cast

from aetherjudge.judge.ledger.branches import Ancestry
from aetherjudge.judge.ledger.events import CorpusId, Entry, Look, Merged
from aetherjudge.judge.ledger.filing import Filing

EventT = TypeVar("EventT")

_UNMERGED = Merged(joins=())


class View:
    """Queries over the entries. All views of one ledger share its index, so making one is cheap."""

    def __init__(self, entries: Sequence[Entry] = (), merge: Merged | None = None) -> None:
        self.written, self.ancestry = tuple(entries), Ancestry(entries)
        self._filings: dict[str, Filing] = {}
        self._readings: dict[int, tuple[Filing, frozenset[str]]] = {}
        self._end, self._unseen = len(entries), 0
        merges = (each.event for each in reversed(entries) if isinstance(each.event, Merged))
        self._read_as(merge or next(merges, None))

    @property
    def entries(self) -> tuple[Entry, ...]:
        return tuple(map(self.at, self._shown(range(1, self._end + 1))))

    def before(self, place: int) -> Self:
        """A view of only the entries before that place."""
        view = copy(self)
        view._end = min(self._end, place - 1)
        return view

    def known_to(self, entry: Entry) -> Self:
        """A view of the entry's own branch, just before the entry was written."""
        view = self.before(self.ancestry.places[entry.hash])
        view._unseen = self.ancestry.unseen[entry.hash]
        view._read_as(self.ancestry.last_merge.get(entry.previous))
        return view

    def without(self, hashes: Iterable[str]) -> Self:
        view = copy(self)
        view._void = self._void.union(hashes)
        return view

    def history(self, *kinds: type[EventT]) -> Iterator[tuple[Self, Entry, EventT]]:
        """Yield each event of these types as written, with its entry and the view that `known_to` gives for
        it.
        """
        for entry in self.written[: self._end]:
            if isinstance(entry.event, kinds):
                yield self.known_to(entry), entry, entry.event

    def at(self, place: int) -> Entry:
        return self._filing.entries[place - 1]

    def events(self, kind: type[EventT]) -> list[EventT]:
        return list(self.find(kind, kind))

    def find(self, kind: type[EventT], key: object, *, backwards: bool = False) -> Iterator[EventT]:
        """The events under one of `Filing`'s keys."""
        return (cast(EventT, self.at(place).event) for place in self.places(key, backwards=backwards))

    def places(self, key: object, *, backwards: bool = False) -> Iterator[int]:
        filed = self._filing.places.get(key, [])
        steps = range(bisect_right(filed, self._end))
        return self._shown(filed[step] for step in (reversed(steps) if backwards else steps))

    def looks_at(self, corpus: CorpusId) -> list[Look]:
        """The looks at any part of a corpus. Of like looks only two are kept, enough to include another
        slice's.
        """
        names = (corpus.content_hash, *corpus.combats)
        groups = {alike[0]: alike for name in names for alike in self._filing.looks.get(name, ())}
        places = (place for alike in groups.values() for place in islice(self._shown(alike), 2))
        return [cast(Look, self.at(place).event) for place in sorted(places)]

    def _shown(self, places: Iterable[int]) -> Iterator[int]:
        for place in places:
            if place > self._end:
                return
            if not (self._unseen >> place & 1 or self.at(place).hash in self._void):
                yield place

    def _read_as(self, merge: Merged | None) -> None:
        self.merge = merge = merge or _UNMERGED
        if id(merge) not in self._readings:
            if (names := repr(merge.renamed)) not in self._filings:
                self._filings[names] = Filing(self.written, merge.renamed)
            self._readings[id(merge)] = self._filings[names], frozenset(merge.void)
        self._filing, self._void = self._readings[id(merge)]
