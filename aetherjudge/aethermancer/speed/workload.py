"""The benchmark's own corpus, and the smaller and larger ones made from it."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from aetherjudge.aethermancer.corpora.generator import Recipe, generate
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.results import Makeup
from aetherjudge.core.corpus.model import Corpus, Snapshot

SEED = "speed"

T = TypeVar("T")


def speed_corpus(game: Aethermancer, combats: int) -> Corpus:
    """Whole runs, so that traits build up and champions are met."""
    snapshots = generate(Recipe(seed=SEED, combats=combats, stages="runs"), game)
    return Corpus.of(SEED, snapshots, provenance="synthetic")


def makeup(corpus: Corpus) -> Makeup:
    openings = {each.combat: each for each in reversed(corpus.snapshots)}.values()
    monsters = [monster for each in openings for monster in each.state["allies"] + each.state["enemies"]]
    return Makeup(
        seed=SEED,
        content_hash=corpus.manifest.content_hash,
        combats=len(openings),
        snapshots=len(corpus.snapshots),
        champion_combats=sum(each.tags["champion"] for each in openings),
        champion_snapshots=sum(each.tags["champion"] for each in corpus.snapshots),
        traits_per_combat=sum(len(monster.get("traits", ())) for monster in monsters) / len(openings),
    )


def evenly(items: Sequence[T], most: int | None) -> Sequence[T]:
    """The middle item of each of `most` equal stretches."""
    if most is None or most >= len(items):
        return items
    return [items[(2 * stretch + 1) * len(items) // (2 * most)] for stretch in range(most)]


def multiplied(snapshots: Sequence[Snapshot], times: int) -> Iterator[Snapshot]:
    """Copies in which an ally has another name, so that no store or cache takes two of them for one."""
    for copy in range(1, times + 1):
        for each in snapshots:
            yield Snapshot(
                f"{copy}-{each.id}", f"{copy}-{each.combat}", _renamed(each.state, copy), each.tags
            )


def _renamed(state: dict[str, Any], copy: int) -> dict[str, Any]:
    first, *others = state["allies"]
    name = f"{first['name']} (copy {copy})"

    def retargeted(enemy: dict[str, Any]) -> dict[str, Any]:
        intents = enemy.get("intents", ())
        return enemy | {
            "intents": [i | {"target": name} if i.get("target") == first["name"] else i for i in intents]
        }

    enemies = [retargeted(enemy) for enemy in state["enemies"]]
    return state | {"allies": [first | {"name": name}, *others], "enemies": enemies}
