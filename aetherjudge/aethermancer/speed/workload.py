"""The benchmark's workload: how much each measurement does, and the corpus that it does it on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, generate
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.speed.results import Makeup
from aetherjudge.core.catalogue import ENGINES
from aetherjudge.core.corpus.model import Corpus, Snapshot


@dataclass(frozen=True)
class Effort:
    quick: bool
    combats: int
    rate_rounds: int
    rate_snapshots: int | None
    """Here and below, None is the whole corpus; fewer are spread evenly over it."""
    playouts: int
    """From each snapshot, in each round."""
    searches: int
    """Of the yardstick, at each of its turns in a round."""
    engines: tuple[str, ...]
    latency_snapshots: int | None
    worker_rounds: int
    worker_snapshots: int | None
    scales: tuple[int, ...]
    scale_snapshots: int | None
    starts: int
    """Timed runs of each command whose start-up is measured."""
    verdict_combats: tuple[int, int] | None
    """The independent combats of the timed sweep, and of the clear win."""


FULL = Effort(
    quick=False,
    combats=20,
    rate_rounds=7,
    rate_snapshots=None,
    playouts=200,
    searches=3,
    engines=tuple(ENGINES),
    latency_snapshots=60,
    worker_rounds=3,
    worker_snapshots=None,
    scales=(1, 10, 100),
    scale_snapshots=None,
    starts=3,
    verdict_combats=(30, 400),
)
QUICK = replace(
    FULL,
    quick=True,
    rate_rounds=3,
    rate_snapshots=50,
    playouts=100,
    searches=1,
    engines=("heuristic-baseline", "beam", "beam-value-averaged-v1", "random"),
    latency_snapshots=15,
    worker_snapshots=72,
    scales=(),
    starts=1,
    verdict_combats=None,
)


SEED = "speed"


def speed_corpus(game: Aethermancer, combats: int) -> Corpus:
    """Whole runs, so that traits build up and champions are met."""
    snapshots = generate(CorpusRecipe(seed=SEED, combats=combats, stages="runs"), game)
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
