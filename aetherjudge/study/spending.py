"""Protect held-out corpora from any play that is not an independent replay."""

import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from aetherjudge.bench.inputs import Inputs
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import CorpusId, EngineId, Look
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger
from aetherjudge.study.identity import identify_corpus, identify_engine, is_reference, recognised
from aetherjudge.study.lookup import identity_of


def check_held_out(
    workspace: Path,
    corpus: Corpus,
    game: GameSpec,
    engines: Mapping[str, EngineSpec],
    spend: bool,
    by: str,
    option: str = "--spend",
) -> Callable[[], None]:
    """Refuse to play candidates on a held-out corpus unless `spend` is given. Call it before play.

    Returns a function that records the look, once. Call that just before the first pair.
    """
    corpus_id, ledger = identify_corpus(corpus, game.load()), read_ledger(workspace)
    if not (corpus_id.held_out or _looks_at(corpus_id, ledger)):
        return lambda: None
    candidates = [
        each for each in _identify_engines(workspace, ledger, game, engines) if not is_reference(each[0])
    ]
    if candidates and not spend:
        raise InputError(
            f"corpus {corpus.id} is held out for independent replays. Once {candidates[0][0].key} has played "
            "there, no later variant of that engine can be promoted on it. Use the design corpus, or add "
            f"{option} to record the look"
        )

    @functools.cache
    def record_look() -> None:
        inputs = {engine.fingerprint: read for engine, read in candidates if read}
        with writing(workspace) as append:
            append(
                [Look(by=by, corpus=corpus_id, subjects=tuple(each for each, _ in candidates), inputs=inputs)]
            )

    return record_look if candidates else lambda: None


def check_seen(workspace: Path, corpus: Corpus, game: GameSpec, engines: Mapping[str, EngineSpec]) -> None:
    """Refuse held-out data to any candidate that the ledger does not show to have seen it."""
    corpus_id, ledger = identify_corpus(corpus, game.load()), read_ledger(workspace)
    looks = _looks_at(corpus_id, ledger)
    if not (corpus_id.held_out or looks):
        return
    for engine, _ in _identify_engines(workspace, ledger, game, engines):
        seen = {
            combat
            for look in looks
            if any(map(engine.may_be, look.subjects))
            for combat in look.corpus.combats
        }
        if not (is_reference(engine) or seen.issuperset(corpus_id.combats)):
            raise InputError(
                f"corpus {corpus.id} is held out, and the ledger shows no look at it by {engine.key} as it "
                "is configured today. Exploring records nothing, so choose the design corpus, or run the "
                "slice"
            )


def _identify_engines(
    workspace: Path, ledger: Ledger, game: GameSpec, engines: Mapping[str, EngineSpec]
) -> Iterator[tuple[EngineId, Inputs]]:
    for key, spec in engines.items():
        identity = identity_of(spec, game, workspace, key)
        if identity.error:
            raise InputError(
                f"{key}: cannot start ({identity.error}), so the held-out corpus was not touched"
            )
        yield recognised(identify_engine(key, spec, identity), identity, ledger, workspace)


def _looks_at(corpus_id: CorpusId, ledger: Ledger) -> list[Look]:
    """The looks that overlap a corpus. They mark it as held out, whatever a copy's manifest says."""
    return [look for look in ledger.events(Look) if look.corpus.overlaps(corpus_id)]
