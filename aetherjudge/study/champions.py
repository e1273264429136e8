"""Whether a champion still runs what was judged."""

from collections.abc import Iterator
from pathlib import Path

from aetherjudge.bench.inputs import stale
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.ledger.events import SURFACES, KindChanged, Subject, Surface
from aetherjudge.ledger.standing import Standing
from aetherjudge.study.engines import identity_of
from aetherjudge.study.game import AETHERMANCER, registered_spec
from aetherjudge.study.subjects import recorded_inputs


def changed_champions(workspace: Path, standing: Standing) -> Iterator[str]:
    games = dict.fromkeys(each.game for each in standing.events(KindChanged))
    changes = (_change(workspace, standing, surface, game) for game in games for surface in SURFACES)
    yield from dict.fromkeys(filter(None, changes))


def check_champion(workspace: Path, standing: Standing, surface: Surface, game: str = AETHERMANCER) -> None:
    """Call before an engine is used as the champion."""
    if change := _change(workspace, standing, surface, game):
        raise InputError(change)


def advisor(workspace: Path, standing: Standing, key: str | None) -> tuple[str, EngineSpec]:
    """As `Standing.advisor`, but a champion that has changed gives no advice."""
    if key is None:
        check_champion(workspace, standing, "advisor")
    return standing.advisor(key)


def _change(workspace: Path, standing: Standing, surface: Surface, game: str) -> str | None:
    if (champion := standing.champion(surface, game)) is None:
        return None
    promotions = (each for each in standing.events(KindChanged) if each.kind == "production")
    slice_id = next(each.slice for each in promotions if (each.subject, each.game) == (champion, game))
    if not (what := _what_changed(workspace, standing, champion, slice_id)):
        return None
    return (
        f"the champion {champion.key} is no longer what slice {slice_id} judged: {what}. Restore it, and "
        "judge the changed engine from files of its own, under a new key"
    )


def _what_changed(workspace: Path, standing: Standing, subject: Subject, slice_id: str) -> str | None:
    """How an engine differs from the one that this slice recorded."""
    if subject.core:
        changed = stale(recorded_inputs(standing).get(subject.fingerprint, {}), workspace)
        return f"{', '.join(changed)} changed" if changed else None
    closed = standing.verdict(slice_id)
    registered = standing.registration((closed and closed.disposes_of) or slice_id)
    # Without its files on record, only building it tells. That is slow, so a shipped one is built only if a
    # parameter may name a file.
    may_change = subject.spec.is_outside or any(isinstance(each, str) for each in subject.parameters.values())
    if not (registered and may_change) or registered.plan.get("kind") == "results":
        return None
    try:
        today = identity_of(subject.spec, registered_spec(workspace, registered), workspace, subject.key)
    except InputError as error:
        return f"it cannot be built ({error})"
    return None if today.core == subject.fingerprint else "its fingerprint has moved"
