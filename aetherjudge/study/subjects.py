"""Engines and corpora as the ledger knows them."""

from typing import Any

from aetherjudge.corpus.distinct import decode, identities
from aetherjudge.corpus.model import Corpus
from aetherjudge.engines.catalogue import ENGINES
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.files import digest
from aetherjudge.games.protocol import AnyGame
from aetherjudge.ledger.events import CorpusMark, Subject
from aetherjudge.ledger.standing import first_kind

_IDENTITY_DIGITS = 12


def subject_of(key: str, spec: EngineSpec, configuration: dict[str, Any] | None) -> Subject:
    """`configuration` is None for an engine that cannot start."""
    known = configuration or spec.unstarted()
    parameters = dict(spec.parameters)
    if configuration:
        # Writing out a default makes no other configuration.
        settings, defaults = spec.settings(), EngineSpec(spec.key).settings() if spec.key in ENGINES else {}
        parameters = {
            name: settings[name]
            for name in parameters
            if name not in defaults or settings[name] != defaults[name]
        }
    return Subject(
        key=key, engine=spec.key, parameters=parameters, factory=known["factory"], fingerprint=digest(known)
    )


def is_reference(subject: Subject) -> bool:
    """A declared champion or baseline, unmodified. It is no candidate, so its play spends no corpus."""
    return first_kind(subject.engine) in ("production", "baseline") and not subject.parameters


def mark_of(corpus: Corpus, game: AnyGame | None = None) -> CorpusMark:
    """With a `game`, it lists the combats too."""
    firsts = {snapshot.combat: snapshot for snapshot in corpus.snapshots[::-1]}.values()
    combats = (
        {digest(identities(game, decode(game, corpus, each))[1])[:_IDENTITY_DIGITS] for each in firsts}
        if game
        else set()
    )
    manifest = corpus.manifest
    return CorpusMark(
        id=corpus.id,
        content_hash=manifest.content_hash,
        held_out=manifest.held_out,
        combats=tuple(sorted(combats)),
    )
