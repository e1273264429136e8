"""One draw's scratch workspace: generating its corpora, and playing all its benches ahead of the judge."""

import functools
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from aetherjudge.aethermancer.corpora.generator import PLAYER, write_generated
from aetherjudge.aethermancer.replication.plan import Source, paired_plans
from aetherjudge.bench.collect import STORE
from aetherjudge.bench.executor import Executor
from aetherjudge.bench.run import play_together
from aetherjudge.bench.sources import source_digests
from aetherjudge.core.corpus.storage import corpus_folder, find_corpus, read_manifest
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.study.slices import Slice


@dataclass(frozen=True)
class Scratch:
    """A draw's workspace. Its corpora and trials are kept from run to run, and its ledger is not.

    It has a trial store of its own, since a bench reads through every stored pair of its two engines.
    """

    seed: str
    folder: Path
    steps: list[Slice]
    sources: list[Source]

    @property
    def hashes(self) -> dict[str, str]:
        """Each corpus's content hash, by id."""
        return {
            each.id: read_manifest(corpus_folder(each.id, self.folder)).content_hash for each in self.sources
        }

    def has_corpora(self) -> bool:
        """Whether they are there, made from today's recipes, rules, tables and beam."""
        with suppress(InputError):
            return all(map(self._is_current, self.sources))
        return False

    def generate(self) -> None:
        for source in self.sources:
            folder, recipe = corpus_folder(source.id, self.folder), source.recipe_for(self.seed)
            write_generated(folder, recipe, _game(source), held_out=source.held_out, replace=True)

    def play(self, pool: Executor, fresh: bool, label: str) -> int:
        """Put every step's pairs in the store, and return how many had to be played.

        This only saves time: the benches share their searches, and the steps would play what is missing.
        """
        plans, find = paired_plans(self.steps).values(), functools.cache(find_corpus)
        done = self.folder / STORE / digest([source_digests(()), self.hashes, [p.meaning() for p in plans]])
        if done.exists() and not fresh:
            return 0
        benches = [replace(bench, find=find) for plan in plans for bench in plan.benches(self.folder)]
        distinct = {(repr(each.plan), each.corpus_name): each for each in benches}.values()
        results = play_together([each.begin(fresh, None) for each in distinct], pool, progress=label)
        done.mkdir(parents=True, exist_ok=True)
        return sum(each.summary.pairs.played for each in results)

    def _is_current(self, source: Source) -> bool:
        made, game = read_manifest(corpus_folder(source.id, self.folder)), _game(source).load()
        return (made.recipe, made.held_out, made.fingerprints, made.engines) == (
            source.recipe_for(self.seed).model_dump(mode="json"),
            source.held_out,
            game.fingerprints(),
            {PLAYER.key: PLAYER.fingerprint(game)},
        )


def _game(source: Source) -> GameSpec:
    return GameSpec(options={"rules": source.rules})
