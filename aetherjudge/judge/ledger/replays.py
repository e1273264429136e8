"""A configuration's earlier replays, and which of them can be pooled with a new one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from aetherjudge.judge.ledger.events import CorpusId, EngineId, Histogram, Look, Registered
from aetherjudge.judge.ledger.ledger import Ledger

_OF_ONE_RUN = (" corpus", " table", " in cell ", " of cell ")
"""Fingerprints whose names contain one of these may differ between two replays of one experiment."""


class Replay(NamedTuple):
    totals: Mapping[str, Histogram]
    """By measure, of the clusters that were played."""
    looks: tuple[int, ...]
    """As in `Registered`."""


def earlier_replays(
    ledger: Ledger, now: Registered, baseline: EngineId | None, corpus: CorpusId
) -> list[Replay | None]:
    """One entry for each different replay that the candidate has had. None if it cannot be pooled.

    Only a fair replay of the same experiment, on other combats, is pooled. The same experiment on the
    same corpus, as for a second surface, is the same replay, and is not counted again, unless only
    one of the two could stop early.
    """
    engine, pooled = now.subjects[0], [corpus]
    seen, replays = {(corpus.content_hash, now.looks)}, list[Replay | None]()
    for look in ledger.earlier_looks(engine, now.slice):
        then = ledger.registration(look.by.removeprefix("slice "))
        closed = ledger.verdict(then.slice) if then else None
        same = (
            then is not None
            and _experiment(then) == _experiment(now)
            and (not closed or closed.baseline == baseline)
        )
        sizes = then.looks if then else ()
        if same and (look.corpus.content_hash, sizes) in seen:
            continue
        if same:
            seen.add((look.corpus.content_hash, sizes))
        if same and closed and closed.replay and _is_fair(ledger, look, now, pooled):
            pooled.append(look.corpus)
            replays.append(Replay(closed.replay, sizes))
        else:
            replays.append(None)
    return replays


def _experiment(registered: Registered) -> tuple[Mapping[str, Any], ...]:
    fingerprints = {
        name: each
        for name, each in registered.fingerprints.items()
        if not any(part in name for part in _OF_ONE_RUN)
    }
    # A slice that chooses its candidate registers no fingerprint by that name.
    candidate = {"candidate": registered.subjects[0].fingerprint}
    return registered.terms, candidate | fingerprints, candidate


def _is_fair(ledger: Ledger, look: Look, now: Registered, pooled: list[CorpusId]) -> bool:
    slice_id = look.by.removeprefix("slice ")
    closing = ledger.closing(slice_id)
    assert closing is not None
    return not (
        ledger.superseded(slice_id)
        or ledger.before(ledger.ancestry.places[closing.hash]).why_spent(
            now.subjects[0], look.corpus, now.terms, slice_id
        )
        or any(look.corpus.overlaps(each) for each in pooled)
    )
