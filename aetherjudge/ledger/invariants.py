"""The invariants that the ledger's entries must keep among themselves. Each check yields its breaches."""

from collections.abc import Iterator

from aetherjudge.ledger.events import Closed, KindChanged, Look, Superseded
from aetherjudge.ledger.kinds import after_correction, after_verdict
from aetherjudge.ledger.standing import Standing


def registered_first(standing: Standing) -> Iterator[str]:
    for number, closed in standing.numbered(Closed):
        before = standing.before(number)
        if before.registration(closed.slice) is None:
            yield f"slice {closed.slice} has a verdict (entry {number}), and no registration before it"
        if before.verdict(closed.slice) and not before.unblocks(closed.slice, closed.tags):
            yield f"slice {closed.slice} has a second verdict (entry {number})"


def replayed_before_promotion(standing: Standing) -> Iterator[str]:
    for before, closed in _promoting(standing):
        replay = before.verdict(closed.disposes_of) if closed.disposes_of else closed
        looks = [look for look in before.events(Look) if replay and look.by == f"slice {replay.slice}"]
        if not (replay and "independent" in replay.benched and any(look.corpus.held_out for look in looks)):
            yield f"slice {closed.slice} is OK, with no replay on a held-out corpus on record"
        elif closed.disposes_of and ("NON_PROMOTABLE_COST" not in replay.tags or closed.surface == "bench"):
            yield f"slice {closed.slice} used path E for more than the cost gate of a single-user surface"


def replayed_as_designed(standing: Standing) -> Iterator[str]:
    for closed in standing.events(Closed):
        if closed.candidate and set(closed.benched.values()) - {closed.candidate.fingerprint}:
            yield f"slice {closed.slice} did not play one configuration on all its corpora"
    for before, closed in _promoting(standing):
        registered = before.registration(closed.slice)
        if registered and registered.subjects[:1] != (closed.candidate,):
            yield f"slice {closed.slice} is OK for another configuration than it registered"


def unspent(standing: Standing) -> Iterator[str]:
    for before, closed in _promoting(standing):
        terms = registered.terms if (registered := before.registration(closed.slice)) else {}
        for look in before.events(Look):
            if (
                look.by == f"slice {closed.slice}"
                and closed.candidate
                and (why := before.why_spent(closed.candidate, look.corpus, terms, closed.slice))
            ):
                yield f"slice {closed.slice} is OK on {look.corpus.id}, which was spent: {why}"


def kinds_follow_verdicts(standing: Standing) -> Iterator[str]:
    due: list[KindChanged] = []
    for entry in standing.entries:
        event = entry.event
        if isinstance(event, KindChanged):
            if event in due:
                due.remove(event)
            else:
                yield f"entry {entry.number} makes {event.subject.key} {event.kind}, which no verdict gives"
        elif isinstance(event, Closed):
            due += after_verdict(standing.before(entry.number), event)
        elif isinstance(event, Superseded):
            due += after_correction(standing.before(entry.number), event)
    for change in due:
        yield f"slice {change.slice} should have made {change.subject.key} {change.kind}, and no entry does"


def burned_stays_burned(standing: Standing) -> Iterator[str]:
    for before, closed in _promoting(standing):
        if closed.candidate and (burn := before.burned(closed.candidate, closed.game or "")):
            yield (
                f"slice {closed.slice} is OK for {closed.candidate.key}, which slice {burn.slice} had "
                "rejected"
            )


def _promoting(standing: Standing) -> Iterator[tuple[Standing, Closed]]:
    for number, closed in standing.numbered(Closed):
        if closed.verdict == "OK" and closed.candidate:
            yield standing.before(number), closed
