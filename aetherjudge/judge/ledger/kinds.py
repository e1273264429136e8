"""How verdicts change an engine's status. Nothing else does, and `verify` derives each change again here."""

from aetherjudge.core.catalogue import DEFAULT_GAME, GAMES, EngineStatus
from aetherjudge.core.games import GameSpec
from aetherjudge.judge.ledger.events import SURFACES, Closed, EngineId, KindChanged, Superseded, Surface
from aetherjudge.judge.ledger.ledger import Ledger, initial_status


def after_verdict(ledger: Ledger, closed: Closed) -> list[KindChanged]:
    """The changes of status that a verdict causes, given the ledger as it was before that verdict."""
    candidate, baseline, surface, game = closed.candidate, closed.baseline, closed.surface, closed.game
    if not (candidate and surface and game) or ledger.burned(candidate, game):
        return []

    def change(engine: EngineId, where: Surface, kind: EngineStatus) -> list[KindChanged]:
        if ledger.status(engine.key, where, game) == kind:
            return []
        return [KindChanged(slice=closed.slice, game=game, subject=engine, surface=where, kind=kind)]

    declared = declared_champion(closed)
    if closed.verdict == "OK" and baseline and is_champion(ledger, baseline, surface, game, declared):
        demotion = change(baseline, surface, "archive") if baseline.key != candidate.key else []
        return [*demotion, *change(candidate, surface, "production")]
    # A champion or a baseline that loses a bench was no candidate there, and its key stays usable.
    in_use = any(ledger.standing(candidate.key, where, game) == "production" for where in SURFACES)
    if in_use or candidate.key == declared or initial_status(candidate.key) in ("production", "baseline"):
        return []
    if closed.verdict == "REJECT":
        return [each for where in SURFACES for each in change(candidate, where, "rejected")]
    return change(candidate, surface, "archive") if closed.verdict == "ARCHIVE" else []


def after_correction(ledger: Ledger, correction: Superseded) -> list[KindChanged]:
    """Undo a superseded verdict's promotion, unless the correction is OK too. A burned key stays burned."""
    old, new = ledger.verdict(correction.slice), ledger.verdict(correction.by)
    if not (
        old and new and old.verdict == "OK" and old.candidate and old.baseline and old.surface and old.game
    ):
        return []
    upheld = new.verdict == "OK" and new.candidate and new.candidate.key == old.candidate.key
    if upheld or ledger.champion(old.surface, old.game) != old.candidate:
        return []
    kinds: list[tuple[EngineId, EngineStatus]] = [(old.candidate, "candidate"), (old.baseline, "production")]
    return [
        KindChanged(slice=correction.by, game=old.game, subject=engine, surface=old.surface, kind=kind)
        for engine, kind in kinds
    ]


def is_champion(ledger: Ledger, engine: EngineId, surface: Surface, game: str, declared: str | None) -> bool:
    """Whether beating `engine` promotes. With no champion promoted or `declared`, any baseline counts."""
    if champion := ledger.champion(surface, game):
        return champion.spec == engine.spec
    advises = (surface, game) == ("advisor", DEFAULT_GAME) and engine.key == ledger.production(surface)
    return declared is None or ((advises or engine.key == declared) and not engine.parameters)


def declared_champion(closed: Closed) -> str | None:
    return closed.champion or (GameSpec(closed.game).profile.champion if closed.game in GAMES else None)
