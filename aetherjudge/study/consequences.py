"""What the ledger implies, in words."""

from collections.abc import Iterable
from itertools import groupby

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, Frozen
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.judge.verdict import with_tags

_CHANGES = {
    "production": "puts {} in production",
    "archive": "archives {}",
    "rejected": "rejects {}",
    "candidate": "makes {} a candidate again",
}


def consequences(ledger: Ledger, slice_id: str, verdict: str = "This verdict") -> list[str]:
    """What a slice's verdict changed, and how it stands to the slice that it repeats. `verdict` names it."""
    closed, registered = ledger.verdict(slice_id), ledger.registration(slice_id)
    if not (closed and registered):
        return []
    notes = []
    if earlier := ledger.verdict(str(registered.plan.get("repeats"))):
        was, now = (with_tags(each.verdict, each.tags) for each in (earlier, closed))
        notes.append(
            f"This repeats slice {earlier.slice}, whose verdict was {was}. Under today's rules it is {now}."
        )
    changes = ledger.changes_by(slice_id)
    # Outside results have systems in place of engines, and no surface.
    outside = closed.game == OUTSIDE_RESULTS
    game = "" if closed.game == DEFAULT_GAME else f", in {closed.game}"
    for key, kind in dict.fromkeys((each.subject.key, each.kind) for each in changes):
        surfaces = (each.surface for each in changes if (each.subject.key, each.kind) == (key, kind))
        where = "" if outside else f" on the {' and the '.join(surfaces)}{game}"
        burned = " Its key is burned." if outside else " Its key and this configuration are burned."
        change = _CHANGES[kind].format(key)
        notes.append(f"{verdict} {change}{where}.{burned if kind == 'rejected' else ''}")
    if why := ledger.fallen(slice_id):
        notes.append(f"Since two branches were merged, this verdict promotes nothing: {why}.")
    elif outside and closed.verdict == "OK" and closed.candidate and not changes:
        # A slice of engines is told so before it runs.
        notes.append("This verdict promotes nothing: the baseline is not the system in production.")
    frozen = (each for each in ledger.events(Frozen) if each.slice == slice_id)
    for key, flags in groupby(frozen, key=lambda each: each.key):
        settings = "; ".join(f"{each.flag} = {each.value}" for each in flags)
        notes.append(f"This slice freezes these settings of {key}: {settings}.")
    return notes


def corrections(ledger: Ledger, slice_ids: Iterable[str]) -> list[str]:
    """A caveat for each of these slices whose verdict was superseded."""
    return [
        f"Slice {name} was superseded by slice {correction.by}: {correction.reason}"
        for name in slice_ids
        if (correction := ledger.superseded(name))
    ]
