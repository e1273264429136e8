"""How a verdict changes kinds. Nothing else does, and `verify` derives every change again from here."""

from aetherjudge.engines.catalogue import Kind
from aetherjudge.ledger.events import SURFACES, Closed, KindChanged, Subject, Superseded, Surface
from aetherjudge.ledger.standing import Standing, first_kind


def after_verdict(standing: Standing, closed: Closed) -> list[KindChanged]:
    """`standing` is as it was before the verdict."""
    candidate, baseline, surface, game = closed.candidate, closed.baseline, closed.surface, closed.game
    if not (candidate and surface and game) or standing.burned(candidate, game):
        return []

    def change(subject: Subject, where: Surface, kind: Kind) -> list[KindChanged]:
        if standing.kind(subject.key, where, game) == kind:
            return []
        return [KindChanged(slice=closed.slice, game=game, subject=subject, surface=where, kind=kind)]

    if closed.verdict == "OK" and baseline and is_champion(standing, baseline, surface, game):
        demotion = change(baseline, surface, "archive") if baseline.key != candidate.key else []
        return [*demotion, *change(candidate, surface, "production")]
    # A champion or a baseline that loses a bench was no candidate there, and its key stays usable.
    in_use = any(standing.kind(candidate.key, where, game) == "production" for where in SURFACES)
    if in_use or first_kind(candidate.key) in ("production", "baseline"):
        return []
    if closed.verdict == "REJECT":
        return [each for where in SURFACES for each in change(candidate, where, "rejected")]
    return change(candidate, surface, "archive") if closed.verdict == "ARCHIVE" else []


def after_correction(standing: Standing, correction: Superseded) -> list[KindChanged]:
    """A promotion falls with its verdict, unless the correction is OK too. A burned key stays burned."""
    old, new = standing.verdict(correction.slice), standing.verdict(correction.by)
    if not (
        old and new and old.verdict == "OK" and old.candidate and old.baseline and old.surface and old.game
    ):
        return []
    upheld = new.verdict == "OK" and new.candidate and new.candidate.key == old.candidate.key
    if upheld or standing.champion(old.surface, old.game) != old.candidate:
        return []
    kinds: list[tuple[Subject, Kind]] = [(old.candidate, "candidate"), (old.baseline, "production")]
    return [
        KindChanged(slice=correction.by, game=old.game, subject=subject, surface=old.surface, kind=kind)
        for subject, kind in kinds
    ]


def is_champion(standing: Standing, subject: Subject, surface: Surface, game: str) -> bool:
    """Only beating the champion promotes. In a game with none declared, the first baseline is it."""
    if champion := standing.champion(surface, game):
        return champion.spec == subject.spec
    if game == "aethermancer":
        return subject.key == standing.production(surface) and not subject.parameters
    return True
