"""What the ledger implies, in words."""

from aetherjudge.ledger.events import Closed, Frozen, KindChanged
from aetherjudge.ledger.standing import Standing


def verdict_in_words(closed: Closed) -> str:
    return " + ".join((closed.verdict, *closed.tags))


def consequences(standing: Standing, slice_id: str) -> list[str]:
    """What a slice's verdict changed, and how it stands to the slice that it repeats."""
    closed, registered = standing.verdict(slice_id), standing.registration(slice_id)
    if not (closed and registered):
        return []
    notes = []
    if earlier := standing.verdict(str(registered.plan.get("repeats"))):
        notes.append(
            f"This repeats slice {earlier.slice}, whose verdict was {verdict_in_words(earlier)}. "
            f"Under today's rules it is {verdict_in_words(closed)}."
        )
    changes = [each for each in standing.events(KindChanged) if each.slice == slice_id]
    for key, kind in dict.fromkeys((each.subject.key, each.kind) for each in changes):
        surfaces = " and the ".join(
            each.surface for each in changes if (each.subject.key, each.kind) == (key, kind)
        )
        burned = " Its key and this configuration are burned." if kind == "rejected" else ""
        notes.append(f"This verdict makes {key} “{kind}” on the {surfaces}.{burned}")
    if closed.verdict == "OK" and closed.candidate and not changes:
        notes.append(
            f"No kind changes: only beating the champion on the {closed.surface} promotes a new engine."
        )
    if flags := [each for each in standing.events(Frozen) if each.slice == slice_id]:
        notes.append(
            f"This slice freezes {'; '.join(f'{each.key}: {each.flag} = {each.value}' for each in flags)}."
        )
    return notes
