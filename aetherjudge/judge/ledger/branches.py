"""Entries as a graph. Each names the one before it, so two branches fork, and a `merged` entry joins them."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from aetherjudge.judge.ledger.events import Entry, Frozen, KindChanged, Merged

START = "0" * 64
"""The `previous` hash of the first entry."""


def parents(entry: Entry) -> set[str]:
    return {entry.previous, *(entry.event.joins if isinstance(entry.event, Merged) else ())} - {START}


def tips(entries: Sequence[Entry]) -> list[Entry]:
    """The last entry of each branch."""
    followed = {parent for entry in entries for parent in parents(entry)}
    return [entry for entry in entries if entry.hash not in followed]


def in_order(entries: Sequence[Entry]) -> list[Entry]:
    """Sort by time, but each entry after its parents, so any merge gives one order. Orphans are dropped."""
    waiting = {entry.hash: parents(entry) or {START} for entry in entries}
    children = defaultdict(list)
    for entry in entries:
        for parent in waiting[entry.hash]:
            children[parent].append(entry)
    ready: list[tuple[Any, ...]] = []
    ordered: list[Entry] = []
    last = START
    while True:
        for child in children[last]:
            waiting[child.hash].remove(last)
            if not waiting[child.hash]:
                # A verdict's consequences sort first, so that they directly follow it.
                time = "" if isinstance(child.event, KindChanged | Frozen) else child.time
                heapq.heappush(ready, (time, child.hash, child))
        if not ready:
            return ordered
        _, last, entry = heapq.heappop(ready)
        ordered.append(entry)


class Ancestry:
    """Answers whether one entry was already on the branch where another was written."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.places = {entry.hash: place for place, entry in enumerate(entries, 1)}
        self.unseen: dict[str, int] = {}
        """By entry hash, a bit mask of the earlier places that were on another branch."""
        self.last_merge: dict[str, Merged | None] = {}
        """By entry hash, the latest merge on its branch, which may be the entry itself."""
        for place, entry in enumerate(entries, 1):
            unseen = -1
            for parent in parents(entry) or {START}:
                between = (1 << place) - (2 << self.places.get(parent, 0))
                unseen &= self.unseen.get(parent, 0) | between
            self.unseen[entry.hash] = unseen
            self.last_merge[entry.hash] = (
                entry.event if isinstance(entry.event, Merged) else self.last_merge.get(entry.previous)
            )

    def knew(self, entry: Entry, other: Entry) -> bool:
        """Whether `other` is the entry, or came before it on its branch."""
        place = self.places[other.hash]
        return place <= self.places[entry.hash] and not self.unseen[entry.hash] >> place & 1

    def apart(self, one: Entry, other: Entry) -> bool:
        return not (self.knew(one, other) or self.knew(other, one))
