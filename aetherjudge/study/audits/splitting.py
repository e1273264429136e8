"""Running an audit on several cores: each takes whole combats, and their rows are joined in order."""

import functools
import itertools
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl
from tqdm import tqdm

from aetherjudge.core import registry
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError
from aetherjudge.io.parallel import parallel_map
from aetherjudge.search.rerank import Rerank

Split = bool | Literal["if-repeatable"]
Rows = Callable[[AnyGame, Corpus], pl.DataFrame]

WORTH_WORKERS_SECONDS = 6.0
"""Workers take about two seconds to start, so less work than this is left to the calling process."""
_TRIAL_SECONDS = 0.5


@dataclass(frozen=True)
class Part(Corpus):
    """Some combats of a corpus, under the manifest of the whole."""

    offset: int = 0
    """How many undecided snapshots come before it."""


def offset_of(corpus: Corpus) -> int:
    """Where to start counting, for an audit that numbers the undecided snapshots of the whole corpus."""
    return corpus.offset if isinstance(corpus, Part) else 0


def is_exact(split: Split, engines: Iterable[EngineSpec]) -> bool:
    """Whether parts give the very rows of the whole: not if an engine may carry anything between combats.

    A new engine of the user's may too, in its module.
    """
    return bool(split) and all(
        _is_repeatable(each) for each in engines if split == "if-repeatable" or each.is_outside
    )


def _is_repeatable(engine: EngineSpec) -> bool:
    factory = registry.engines.load(engine.key)
    if factory is Rerank:
        return _is_repeatable(EngineSpec(engine.settings()["base"]))
    # A user's class must say so itself, and no worker can import what a script defines.
    said = vars(factory).get("repeatable") if engine.is_outside else getattr(factory, "repeatable", None)
    return said is True and not engine.key.startswith("__main__:")


def parts_of(game: AnyGame, corpus: Corpus) -> Iterator[Part]:
    """Cut a corpus wherever no combat goes on past the cut, so that the snapshots keep their order."""
    ends = {snapshot.combat: end for end, snapshot in enumerate(corpus.snapshots, 1)}
    start = offset = 0
    for end, furthest in enumerate(itertools.accumulate((ends[s.combat] for s in corpus.snapshots), max), 1):
        if end == furthest:
            part = Part(corpus.manifest, corpus.snapshots[start:end], corpus.folder, offset)
            yield part
            start, offset = end, offset + sum(1 for _ in undecided(game, part))


def in_parts(
    rows: Rows, game: AnyGame, spec: GameSpec, corpus: Corpus, workers: int, title: str
) -> pl.DataFrame:
    """The frame of `rows(game, corpus)`. It begins here, and calls in workers once the rest looks long."""
    parts, frames = list(parts_of(game, corpus)), list[pl.DataFrame]()
    began, left = time.process_time(), len(corpus.snapshots)
    for part in tqdm(parts, title, unit="part", delay=1, leave=False):
        frames.append(rows(game, part))
        spent, left = time.process_time() - began, left - len(part.snapshots)
        if spent >= _TRIAL_SECONDS and spent * left / (len(corpus.snapshots) - left) >= WORTH_WORKERS_SECONDS:
            break
    if rest := parts[len(frames) :]:
        job = functools.partial(_in_worker, rows, pickle.dumps((spec, game.fingerprints())))
        frames += parallel_map(job, rest, workers, title, "part")
    # A part's column may be all nulls, or all whole numbers, where the whole frame's is not.
    filled = [each for each in frames if each.height]
    return pl.concat(filled or frames[:1], how="diagonal_relaxed", rechunk=True)


def _in_worker(rows: Rows, game: bytes, part: Part) -> pl.DataFrame:
    return rows(_load(game), part)


@functools.lru_cache(maxsize=1)
def _load(pickled: bytes) -> AnyGame:
    """Load a game once for all of a worker's parts. It comes pickled, since a spec cannot be hashed."""
    spec, fingerprints = pickle.loads(pickled)
    game: AnyGame = spec.load()
    if game.fingerprints() != fingerprints:
        raise InputError(f"game {spec.name}: its rules or tables changed during an audit; run it again")
    return game
