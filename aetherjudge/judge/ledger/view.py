"""The ledger's entries, indexed: as they stand now, or as they stood on one branch at one time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import islice
from typing import Self, TypeVar, cast

from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.branches import Ancestry
from aetherjudge.judge.ledger.events import CorpusId, Entry, Event, KindChanged, Look, Merged, Registered

ASIDE = "/"
"""The separator in the new id that a merge gives a slice whose id clashes. No file name can contain it."""


class Filing:
    """Maps keys to places: positions in the file, from 1. They equal entry numbers except on branches."""

    def __init__(self, entries: Sequence[Entry], renamed: Mapping[str, Mapping[str, str]]) -> None:
        self.entries = [_renamed(each, renamed.get(each.hash)) for each in entries]
        self.places: dict[object, list[int]] = defaultdict(list)
        self.looks: dict[str, list[list[int]]] = defaultdict(list)
        """By content hash and by combat: groups of looks that differ only in who took them."""
        terms: dict[str, str] = {}
        for place, entry in enumerate(self.entries, 1):
            event = entry.event
            for key in set(_keys(event)):
                self.places[key].append(place)
            if isinstance(event, Registered):
                terms[f"slice {event.slice}"] = digest(
                    [event.terms, [each.fingerprint for each in event.subjects]]
                )
            elif isinstance(event, Look):
                alike = self.places[event.model_dump_json(exclude={"by"}), terms.get(event.by, event.by)]
                if not alike:
                    for name in (event.corpus.content_hash, *event.corpus.combats):
                        self.looks[name].append(alike)
                alike.append(place)


def slices_named(event: Event) -> dict[str, str]:
    """By field, the slices that an event names."""
    if isinstance(event, Look):
        return {"by": event.by.removeprefix("slice ")} if event.by.startswith("slice ") else {}
    return {field: name for field in ("slice", "by", "disposes_of") if (name := getattr(event, field, None))}


def _renamed(entry: Entry, names: Mapping[str, str] | None) -> Entry:
    if not names:
        return entry
    prefix = "slice " if isinstance(entry.event, Look) else ""
    fields = {field: prefix + names.get(name, name) for field, name in slices_named(entry.event).items()}
    return entry.model_copy(update={"event": entry.event.model_copy(update=fields)})


def _keys(event: Event) -> Iterator[object]:
    kind = type(event)
    yield kind
    yield kind, slices_named(event).get("by" if kind is Look else "slice")
    if isinstance(event, Registered):
        yield from (("fixed", each.fingerprint) for each in event.subjects)
        if design := event.corpora.get("design"):
            yield "design", design.content_hash
    elif isinstance(event, KindChanged):
        yield "kind", event.game, event.surface, event.subject.key
        if event.kind == "production":
            yield "promoted", event.game, event.surface
        elif event.kind == "rejected":
            yield from (
                ("burned", event.game, name) for name in (event.subject.key, event.subject.fingerprint)
            )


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
