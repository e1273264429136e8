"""Whether a champion still runs what was judged."""

from collections.abc import Iterator
from pathlib import Path

from aetherjudge.bench.inputs import stale
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import OUTSIDE_RESULTS, SURFACES, EngineId, KindChanged, Surface
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.study.game import registered_spec
from aetherjudge.study.identity import recorded_inputs
from aetherjudge.study.lookup import identity_of


def changed_champions(workspace: Path, ledger: Ledger) -> Iterator[str]:
    games = dict.fromkeys(each.game for each in ledger.events(KindChanged))
    changes = (_change(workspace, ledger, surface, game) for game in games for surface in SURFACES)
    yield from dict.fromkeys(filter(None, changes))


def check_champion(workspace: Path, ledger: Ledger, surface: Surface, game: str = DEFAULT_GAME) -> None:
    """Raise InputError if the champion has changed since it was judged. Call this before using it."""
    if change := _change(workspace, ledger, surface, game):
        raise InputError(change)


def advisor(workspace: Path, ledger: Ledger, key: str | None) -> tuple[str, EngineSpec]:
    """Return `Ledger.advisor(key)`, but refuse a default engine that changed since it was judged."""
    if key is None:
        check_champion(workspace, ledger, "advisor")
    return ledger.advisor(key)


def _change(workspace: Path, ledger: Ledger, surface: Surface, game: str) -> str | None:
    if (champion := ledger.champion(surface, game)) is None:
        return None
    promotions = (each for each in ledger.events(KindChanged) if each.kind == "production")
    slice_id = next(each.slice for each in promotions if (each.subject, each.game) == (champion, game))
    if not (what := _what_changed(workspace, ledger, champion, slice_id, game)):
        return None
    return (
        f"the champion {champion.key} is no longer what slice {slice_id} judged: {what}. Restore it, and "
        "judge the changed engine from files of its own, under a new key"
    )


def _what_changed(workspace: Path, ledger: Ledger, engine: EngineId, slice_id: str, game: str) -> str | None:
    """How an engine differs from the one that this slice recorded."""
    if engine.core or engine.spec.is_program:
        changed = stale(recorded_inputs(ledger).get(engine.fingerprint, {}), workspace)
        return f"{', '.join(changed)} changed" if changed else None
    closed = ledger.verdict(slice_id)
    registered = ledger.registration((closed and closed.disposes_of) or slice_id)
    # Without its files on record, only building it tells. That is slow, so a shipped one is built only if a
    # parameter may name a file.
    may_change = engine.spec.is_outside or any(isinstance(each, str) for each in engine.parameters.values())
    if not (registered and may_change) or engine.factory == OUTSIDE_RESULTS:
        return None
    try:
        today = identity_of(engine.spec, registered_spec(workspace, registered, game), workspace, engine.key)
    except InputError as error:
        return f"it cannot be built ({error})"
    return None if today.core == engine.fingerprint else "its fingerprint has moved"
