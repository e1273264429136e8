"""Keeping held-out corpora from play that is no independent replay."""

from collections.abc import Mapping
from pathlib import Path

from aetherjudge.corpus.model import Corpus
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.protocol import AnyGame
from aetherjudge.ledger.chain import writing
from aetherjudge.ledger.events import CorpusMark, Look
from aetherjudge.ledger.standing import read_standing
from aetherjudge.study.engines import configuration
from aetherjudge.study.subjects import is_reference, mark_of, subject_of


def admit(
    workspace: Path,
    corpus: Corpus,
    game: AnyGame,
    engines: Mapping[str, EngineSpec],
    spend: bool,
    by: str,
    option: str = "--spend",
) -> None:
    """Call before `engines` play on a corpus. A look at a held-out one needs `spend`, and is recorded."""
    subjects = [subject_of(key, spec, configuration(spec, game, key)) for key, spec in engines.items()]
    candidates = tuple(each for each in subjects if not is_reference(each))
    if not candidates:
        return
    mark = mark_of(corpus, game)
    if not (mark.held_out or _looks_at(mark, workspace)):
        return
    if not spend:
        raise InputError(
            f"corpus {corpus.id} is held out for independent replays. Once {candidates[0].key} has played "
            "there, no later variant of that engine can be promoted on it. Use the design corpus, or add "
            f"{option} to record the look"
        )
    with writing(workspace) as append:
        append([Look(by=by, corpus=mark, subjects=candidates)])


def check_seen(workspace: Path, corpus: Corpus, game: AnyGame, engines: Mapping[str, EngineSpec]) -> None:
    """Refuse held-out data to any candidate that the ledger does not show to have seen it."""
    mark = mark_of(corpus, game)
    looks = _looks_at(mark, workspace)
    if not (mark.held_out or looks):
        return
    for name, spec in engines.items():
        subject = subject_of(name, spec, configuration(spec, game, name))
        seen = {
            combat
            for look in looks
            if any(each.fingerprint == subject.fingerprint for each in look.subjects)
            for combat in look.corpus.combats
        }
        if not (is_reference(subject) or seen.issuperset(mark.combats)):
            raise InputError(
                f"corpus {corpus.id} is held out, and the ledger shows no look at it by {name} as it is "
                "configured today. Exploring records nothing, so choose the design corpus, or run the slice"
            )


def find_bench_corpus(name: str, workspace: Path) -> Corpus:
    """The corpus of a slice's `[bench]` table, which may not be held out."""
    corpus = find_corpus(name, workspace)
    if corpus.manifest.held_out:
        raise InputError(f"bench.corpus: {name} is held out for replays; name another")
    return corpus


def _looks_at(mark: CorpusMark, workspace: Path) -> list[Look]:
    """By these the ledger remembers a corpus as held out, whatever a copy's manifest says."""
    return [look for look in read_standing(workspace).events(Look) if look.corpus.overlaps(mark)]
