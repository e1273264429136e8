"""An index of the entries, so that a question about one slice, engine or corpus reads only its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.events import Entry, Event, KindChanged, Look, Registered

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
