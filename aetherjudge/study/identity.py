"""Engines and corpora as the ledger knows them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aetherjudge.bench.executor import Identity
from aetherjudge.bench.inputs import WRITTEN, Inputs, as_now, merged, stale
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.core.corpus.distinct import decode, identities
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.events import Closed, CorpusId, EngineId, Look, Registered
from aetherjudge.judge.ledger.ledger import Ledger, initial_status

_IDENTITY_DIGITS = 12


def identify_engine(key: str, spec: EngineSpec, identity: Identity) -> EngineId:
    parameters = dict(spec.parameters)
    if identity.error is None:
        # Writing out a default makes no other configuration.
        settings, defaults = spec.settings(), EngineSpec(spec.key).settings() if spec.key in ENGINES else {}
        parameters = {
            name: settings[name]
            for name in parameters
            if name not in defaults or settings[name] != defaults[name]
        }
    return EngineId(
        key=key,
        engine=spec.key,
        parameters=parameters,
        factory=identity.configuration["factory"],
        fingerprint=identity.fingerprint,
        core=identity.core if spec.is_outside else None,
        code=identity.code,
    )


def recognised(
    engine: EngineId, identity: Identity, ledger: Ledger, workspace: Path
) -> tuple[EngineId, Inputs]:
    """Return the engine under the fingerprint that the ledger has for it, and its known input files.

    Building an engine does not reveal the files that it reads or writes later, in play. The ledger has those
    from earlier runs.
    """
    recorded, all_inputs = recorded_inputs(ledger), Inputs()
    alike = (each.fingerprint for each in _subjects(ledger) if each.core and each.core == engine.core)
    read = {name for name, hashed in identity.inputs.items() if hashed != WRITTEN}
    for fingerprint in dict.fromkeys(alike):
        then = recorded.get(fingerprint, {})
        if read <= then.keys() and not stale(then, workspace):
            return engine.model_copy(update={"fingerprint": fingerprint}), then
        all_inputs |= then
    whole = replace(identity, inputs=merged(as_now(all_inputs, workspace), identity.inputs))
    return engine.model_copy(update={"fingerprint": whole.fingerprint}), whole.inputs


def recorded_inputs(ledger: Ledger) -> dict[str, Inputs]:
    """By fingerprint, all that each engine was seen to read."""
    found: dict[str, Inputs] = {}
    events: list[Registered | Look | Closed] = [
        *ledger.events(Registered),
        *ledger.events(Look),
        *ledger.events(Closed),
    ]
    for event in events:
        for fingerprint, inputs in event.inputs.items():
            found[fingerprint] = merged(found.get(fingerprint, {}), inputs)
    return found


def _subjects(ledger: Ledger) -> Iterator[EngineId]:
    for registered in ledger.events(Registered):
        yield from filter(None, (*registered.subjects, registered.baseline))
    for look in ledger.events(Look):
        yield from look.subjects


def is_reference(engine_id: EngineId) -> bool:
    """Whether this is an unmodified shipped champion or baseline. Its play spends no corpus."""
    return initial_status(engine_id.engine) in ("production", "baseline") and not engine_id.parameters


def identify_corpus(corpus: Corpus, game: AnyGame | None = None) -> CorpusId:
    """Identify a corpus for the ledger. Given a `game`, the result lists its combats too."""
    firsts = {snapshot.combat: snapshot for snapshot in corpus.snapshots[::-1]}.values()
    combats = (
        {digest(identities(game, decode(game, corpus, each))[1])[:_IDENTITY_DIGITS] for each in firsts}
        if game
        else set()
    )
    manifest = corpus.manifest
    return CorpusId(
        id=corpus.id,
        content_hash=manifest.content_hash,
        held_out=manifest.held_out,
        combats=tuple(sorted(combats)),
    )
