"""The rules for merging two branches of the ledger: which slices are renamed, and which promotions fall."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from aetherjudge.judge.ledger.branches import Ancestry, tips
from aetherjudge.judge.ledger.events import (
    SURFACES,
    Chosen,
    Closed,
    Entry,
    KindChanged,
    Merged,
    Registered,
    Superseded,
)
from aetherjudge.judge.ledger.kinds import after_correction, after_verdict
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.judge.ledger.view import ASIDE, slices_named

_CONFIRMED = "SERIOUS_SIGNAL_CONFIRMED"

Renamed = dict[str, dict[str, str]]
Rivals = list[tuple[Entry, Registered | None]]
"""Registrations, choices and verdicts under one id, each with its own branch's registration."""


def set_aside(entries: Sequence[Entry], choose: Callable[[str, Rivals], Entry]) -> Renamed:
    """Rename slices whose id both branches used. The branch of the entry that `choose` returns keeps it."""
    ledger, ancestry = Ledger(entries), Ancestry(entries)
    renamed = {name: dict(ids) for each in ledger.events(Merged)[-1:] for name, ids in each.renamed.items()}
    naming = defaultdict(list)
    for entry in ledger.entries:
        for slice_id in set(slices_named(entry.event).values()):
            naming[slice_id].append(entry)
    for slice_id, named in naming.items():
        runs = [
            e
            for e in named
            if isinstance(e.event, Registered | Chosen | Closed) and e.event.slice == slice_id
        ]
        rivals = [one for one in runs if any(ancestry.apart(one, other) for other in runs)]
        if not rivals or ASIDE in slice_id:
            continue
        kept = choose(slice_id, [(each, _registration(ledger, each, slice_id)) for each in rivals])
        for entry in named:
            if ancestry.apart(entry, kept):
                # A look or a verdict goes with its registration, which an earlier merge may have renamed.
                first = next(
                    (e for e in entries if _registers(e, slice_id) and ancestry.knew(entry, e)), entry
                )
                renamed.setdefault(entry.hash, {})[slice_id] = f"{slice_id}{ASIDE}{first.hash[:7]}"
    return renamed


def ruling(entries: Sequence[Entry], renamed: Renamed) -> Merged:
    """Make the event that joins the branches. It can cancel a promotion, but never create one."""
    ends, ancestry = tips(entries), Ancestry(entries)
    earlier = Ledger(entries).events(Merged)
    fallen = {name: why for each in earlier for name, why in each.fallen.items()}
    void = {name for each in earlier for name in each.void}
    union = Ledger(entries, Merged(joins=(), renamed=renamed))
    unseated: set[tuple[str | None, str | None, str]] = set()
    due: list[KindChanged] = []
    for place, entry in enumerate(union.entries, 1):
        event = entry.event
        # Entries from before the fork need no ruling.
        if all(ancestry.knew(end, entry) for end in ends):
            continue
        if isinstance(event, KindChanged):
            # A key stays burned even if the other branch burned its configuration first.
            kinds = (
                union.before(place).without(void).standing(event.subject.key, s, event.game) for s in SURFACES
            )
            if event not in due and (event.kind != "rejected" or "production" in kinds):
                void.add(entry.hash)
        elif isinstance(event, Superseded):
            due = after_correction(union.before(place).without(void), event)
        elif isinstance(event, Closed):
            before = union.before(place).without(void)
            due = after_verdict(before, event)
            # Path E can still promote on a replay that failed on cost alone.
            if not (event.candidate and (event.verdict == "OK" or _CONFIRMED in event.tags)):
                continue
            faults = (
                *_unfair(union, ancestry, entry, event),
                *_overtaken(union, before, event, due, unseated),
            )
            if faults:
                fallen.setdefault(entry.hash, faults[0])
            if entry.hash in fallen:
                due = []
                unseated.add((event.game, event.surface, event.candidate.key))
    joins = tuple(end.hash for end in ends if end is not entries[-1])
    return Merged(joins=joins, renamed=renamed, fallen=fallen, void=tuple(sorted(void)))


def _registration(ledger: Ledger, entry: Entry, slice_id: str) -> Registered | None:
    event = entry.event
    return event if isinstance(event, Registered) else ledger.known_to(entry).registration(slice_id)


def _registers(entry: Entry, slice_id: str) -> bool:
    return isinstance(entry.event, Registered) and entry.event.slice == slice_id


def _unfair(union: Ledger, ancestry: Ancestry, entry: Entry, closed: Closed) -> Iterator[str]:
    """Yield reasons why this verdict's replay is unfair, given what the other branch did.

    Clocks cannot show who knew what, so everything on the other branch counts as having come first.
    """
    engine, replay = closed.candidate, closed.disposes_of or closed.slice
    assert engine is not None
    prior = [e for e in union.entries if not (ancestry.knew(e, entry) or isinstance(e.event, Merged))]
    fixing = [
        each
        for each in prior
        if isinstance(each.event, Registered)
        and any(one.fingerprint == engine.fingerprint for one in each.event.subjects)
    ]
    then = Ledger(sorted(prior, key=lambda each: any(ancestry.knew(each, fix) for fix in fixing)))
    if burn := then.burned(engine, closed.game or ""):
        yield f"slice {burn.slice} rejected {burn.subject.key}"
    terms = registered.terms if (registered := then.registration(replay)) else {}
    own = [look.corpus for look in then.looks_by(replay)]
    for corpus in own:
        if why := then.why_spent(engine, corpus, terms, replay):
            yield f"corpus {corpus.id} is spent: {why}; replay the candidate on new held-out data"
    elsewhere = Ledger([each for each in prior if ancestry.apart(each, entry)])
    for look in elsewhere.earlier_looks(engine, replay):
        other = union.verdict(look.by.removeprefix("slice "))
        if not (other and (other.verdict == "OK" or _CONFIRMED in other.tags)) and look.corpus not in own:
            yield f"{look.by} also tried it, on {look.corpus.id}, and its test did not allow for that try"


def _overtaken(
    union: Ledger,
    before: Ledger,
    closed: Closed,
    due: list[KindChanged],
    unseated: set[tuple[str | None, str | None, str]],
) -> Iterator[str]:
    """Yield a reason if a promotion beat an engine that is not the champion after the merge."""
    promoted = any(each.kind == "production" for each in union.changes_by(closed.slice))
    if not (promoted and closed.baseline and closed.candidate and closed.surface and closed.game):
        return
    champion = before.champion(closed.surface, closed.game)
    if champion and champion.fingerprint == closed.candidate.fingerprint:
        return
    if not due or (not champion and (closed.game, closed.surface, closed.baseline.key) in unseated):
        now = f"; {champion.key} is" if champion else ""
        yield f"it beat {closed.baseline.key}, which is not the champion{now}"
