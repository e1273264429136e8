"""Keeping held-out corpora from play that is no independent replay."""

import functools
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from aetherjudge.bench.inputs import Inputs
from aetherjudge.corpus.model import Corpus
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.registry import GameSpec
from aetherjudge.ledger.chain import writing
from aetherjudge.ledger.events import CorpusMark, Look, Subject
from aetherjudge.ledger.standing import Standing, read_standing
from aetherjudge.study.engines import identity_of
from aetherjudge.study.subjects import is_reference, mark_of, recognised, subject_of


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
    mark, standing = mark_of(corpus, game.load()), read_standing(workspace)
    if not (mark.held_out or _looks_at(mark, standing)):
        return lambda: None
    known = [each for each in _known(workspace, standing, game, engines) if not is_reference(each[0])]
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
    mark, standing = mark_of(corpus, game.load()), read_standing(workspace)
    looks = _looks_at(mark, standing)
    if not (mark.held_out or looks):
        return
    for subject, _ in _known(workspace, standing, game, engines):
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
    workspace: Path, standing: Standing, game: GameSpec, engines: Mapping[str, EngineSpec]
) -> Iterator[tuple[Subject, Inputs]]:
    for key, spec in engines.items():
        identity = identity_of(spec, game, workspace, key)
        if identity.error:
            raise InputError(
                f"{key}: cannot start ({identity.error}), so the held-out corpus was not touched"
            )
        yield recognised(subject_of(key, spec, identity), identity, standing, workspace)


def find_bench_corpus(name: str, workspace: Path) -> Corpus:
    """The corpus of a slice's `[bench]` table, which may not be held out."""
    corpus = find_corpus(name, workspace)
    if corpus.manifest.held_out:
        raise InputError(f"bench.corpus: {name} is held out for replays; name another")
    return corpus


def _looks_at(mark: CorpusMark, standing: Standing) -> list[Look]:
    """By these the ledger remembers a corpus as held out, whatever a copy's manifest says."""
    return [look for look in standing.events(Look) if look.corpus.overlaps(mark)]
