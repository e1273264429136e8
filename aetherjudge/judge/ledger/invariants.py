"""The invariants that the ledger's entries must keep among themselves. Each check yields its breaches."""

from collections.abc import Iterator

from aetherjudge.judge.ledger.events import Chosen, Closed, KindChanged, Merged, Superseded
from aetherjudge.judge.ledger.kinds import after_correction, after_verdict
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.judge.ledger.union import ruling


def registered_first(ledger: Ledger) -> Iterator[str]:
    for before, entry, closed in ledger.history(Closed):
        if before.registration(closed.slice) is None:
            yield f"slice {closed.slice} has a verdict (entry {entry.number}), and no registration before it"
        if before.verdict(closed.slice) and not before.unblocks(closed.slice, closed.tags):
            yield f"slice {closed.slice} has a second verdict (entry {entry.number})"


def replayed_before_promotion(ledger: Ledger) -> Iterator[str]:
    for before, closed in _promoting(ledger):
        replay = before.verdict(closed.disposes_of) if closed.disposes_of else closed
        looks = before.looks_by(replay.slice) if replay else []
        if not (replay and "independent" in replay.benched and any(look.corpus.held_out for look in looks)):
            yield f"slice {closed.slice} is OK, with no replay on a held-out corpus on record"
        elif closed.disposes_of and ("NON_PROMOTABLE_COST" not in replay.tags or closed.surface == "bench"):
            yield f"slice {closed.slice} used path E for more than the cost gate of a single-user surface"


def replayed_as_designed(ledger: Ledger) -> Iterator[str]:
    for before, entry, chosen in ledger.history(Chosen):
        registered = before.registration(chosen.slice)
        if not (
            registered and chosen.subject.fingerprint in (each.fingerprint for each in registered.subjects)
        ):
            yield f"slice {chosen.slice} chose a configuration that it had not registered"
        if before.choice(chosen.slice) or before.looks_by(chosen.slice):
            yield f"slice {chosen.slice} chose (entry {entry.number}) after an earlier choice or a replay"
    for closed in ledger.events(Closed):
        if closed.candidate and set(closed.benched.values()) - {closed.candidate.fingerprint}:
            yield f"slice {closed.slice} did not play one configuration on all its corpora"
    for before, closed in _promoting(ledger):
        registered = before.registration(closed.slice)
        if registered and registered.subjects[:1] != (closed.candidate,):
            yield f"slice {closed.slice} is OK for another configuration than it registered"


def unspent(ledger: Ledger) -> Iterator[str]:
    for before, closed in _promoting(ledger):
        terms = registered.terms if (registered := before.registration(closed.slice)) else {}
        for look in before.looks_by(closed.slice):
            if closed.candidate and (
                why := before.why_spent(closed.candidate, look.corpus, terms, closed.slice)
            ):
                yield f"slice {closed.slice} is OK on {look.corpus.id}, which was spent: {why}"


def kinds_follow_verdicts(ledger: Ledger) -> Iterator[str]:
    due: list[KindChanged] = []
    for before, entry, event in ledger.history(KindChanged, Closed, Superseded):
        if isinstance(event, KindChanged):
            if event in due:
                due.remove(event)
            else:
                yield f"entry {entry.number} makes {event.subject.key} {event.kind}, which no verdict gives"
        elif isinstance(event, Closed):
            due += after_verdict(before, event)
        elif isinstance(event, Superseded):
            due += after_correction(before, event)
    for change in due:
        yield f"slice {change.slice} should have made {change.subject.key} {change.kind}, and no entry does"


def burned_stays_burned(ledger: Ledger) -> Iterator[str]:
    for before, closed in _promoting(ledger):
        if closed.candidate and (burn := before.burned(closed.candidate, closed.game or "")):
            yield (
                f"slice {closed.slice} is OK for {closed.candidate.key}, which slice {burn.slice} had "
                "rejected"
            )


def merged_soundly(ledger: Ledger) -> Iterator[str]:
    """Check the last merge's ruling. It includes the earlier ones, so they need no check."""
    for _, entry, merged in list(ledger.history(Merged))[-1:]:
        due = ruling(ledger.written[: ledger.ancestry.places[entry.hash] - 1], merged.renamed)
        for name in due.fallen.keys() - merged.fallen.keys():
            yield f"entry {entry.number} keeps a promotion that should fall: {due.fallen[name]}"


def _promoting(ledger: Ledger) -> Iterator[tuple[Ledger, Closed]]:
    for before, _, closed in ledger.history(Closed):
        if closed.verdict == "OK" and closed.candidate:
            yield before, closed
