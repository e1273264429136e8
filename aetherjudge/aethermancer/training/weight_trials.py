"""Play one generated combat with several sets of weights, and grade each ending."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.corpora.parties import deal_run_combat
from aetherjudge.aethermancer.engines.beam import Beam
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.playout import play_out
from aetherjudge.io.files import seed_from


class WeightBatch(NamedTuple):
    """One combat, played by each of some variants with the same luck."""

    seed: str
    number: int
    variants: Sequence[Mapping[str, float]]
    beam: Mapping[str, Any]
    rules: str
    content: Path | None


class Graded(NamedTuple):
    grade: float
    won: bool


_game = functools.lru_cache(maxsize=1)(Aethermancer)


def grade(game: Aethermancer, opening: Position, ending: Position) -> float:
    """From 0.7 to 1.4 for a victory, by what is left of the party and how soon; else up to 0.5, by damage."""
    before, after = game.facts(opening), game.facts(ending)
    if game.outcome(ending) != "victory":
        return 0.5 * max(0, 1 - after["enemy_hp"] / max(1, before["enemy_hp"]))
    hp, alive = after["ally_hp"] / before["ally_hp"], game.chain(ending)[1] / game.chain(opening)[1]
    return 1 + 0.2 * min(1, hp) + 0.2 * min(1, alive) - 0.02 * min(15, after["round"])


def play_batch(batch: WeightBatch) -> list[Graded]:
    game = _game(batch.rules, batch.content)
    # A generated corpus's combats have names that end in a dash and a number, so none is ever dealt here.
    name = f"{batch.seed}/{batch.number}/training"
    world = game.world("sampled", seed_from(name))
    rested = deal_run_combat(game.content, name, batch.number)
    opening = world.begin(rested, game.rules, game.content)
    rng, results = np.random.default_rng(0), []
    for weights in batch.variants:
        played = play_out(game, world, Beam(game, rng, weights=dict(weights), **batch.beam), opening)
        results.append(Graded(grade(game, opening, played.final), played.outcome == "victory"))
    return results
