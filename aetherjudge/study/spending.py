"""Keeping held-out corpora from play that is no independent replay."""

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


def admit(
    workspace: Path,
    corpus: Corpus,
    game: GameSpec,
    engines: Mapping[str, EngineSpec],
    spend: bool,
    by: str,
    option: str = "--spend",
) -> Callable[[], None]:
    """Call before `engines` play on a corpus. A look at a held-out one needs `spend`.

    Returns what records that look, to be called just before the first pair. It does so only once.
    """
    mark, ledger = identify_corpus(corpus, game.load()), read_ledger(workspace)
    if not (mark.held_out or _looks_at(mark, ledger)):
        return lambda: None
    known = [each for each in _known(workspace, ledger, game, engines) if not is_reference(each[0])]
    if known and not spend:
        raise InputError(
            f"corpus {corpus.id} is held out for independent replays. Once {known[0][0].key} has played "
            "there, no later variant of that engine can be promoted on it. Use the design corpus, or add "
            f"{option} to record the look"
        )

    @functools.cache
    def record_look() -> None:
        inputs = {subject.fingerprint: read for subject, read in known if read}
        with writing(workspace) as append:
            append([Look(by=by, corpus=mark, subjects=tuple(each for each, _ in known), inputs=inputs)])

    return record_look if known else lambda: None


def check_seen(workspace: Path, corpus: Corpus, game: GameSpec, engines: Mapping[str, EngineSpec]) -> None:
    """Refuse held-out data to any candidate that the ledger does not show to have seen it."""
    mark, ledger = identify_corpus(corpus, game.load()), read_ledger(workspace)
    looks = _looks_at(mark, ledger)
    if not (mark.held_out or looks):
        return
    for subject, _ in _known(workspace, ledger, game, engines):
        seen = {
            combat
            for look in looks
            if any(map(subject.may_be, look.subjects))
            for combat in look.corpus.combats
        }
        if not (is_reference(subject) or seen.issuperset(mark.combats)):
            raise InputError(
                f"corpus {corpus.id} is held out, and the ledger shows no look at it by {subject.key} as it "
                "is configured today. Exploring records nothing, so choose the design corpus, or run the "
                "slice"
            )


def _known(
    workspace: Path, ledger: Ledger, game: GameSpec, engines: Mapping[str, EngineSpec]
) -> Iterator[tuple[EngineId, Inputs]]:
    for key, spec in engines.items():
        identity = identity_of(spec, game, workspace, key)
        if identity.error:
            raise InputError(
                f"{key}: cannot start ({identity.error}), so the held-out corpus was not touched"
            )
        yield recognised(identify_engine(key, spec, identity), identity, ledger, workspace)


def _looks_at(mark: CorpusId, ledger: Ledger) -> list[Look]:
    """By these the ledger remembers a corpus as held out, whatever a copy's manifest says."""
    return [look for look in ledger.events(Look) if look.corpus.overlaps(mark)]
