"""Synthetic corpora: the beam plays drawn combats in the sampled world, and each round is kept."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field
from tqdm import tqdm

from aetherjudge.combat.position import Move, Position
from aetherjudge.combat.simulator import Simulator
from aetherjudge.corpus.model import Corpus, Snapshot
from aetherjudge.corpus.parties import Dealer, Strength
from aetherjudge.corpus.storage import write_corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError, unknown
from aetherjudge.files import digest
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.playout import Playout, play_out

PLAYER = EngineSpec("beam")

# The (tier, champion) of each combat in turn. A run's biomes have 4, 3 and 3 zones, and a champion ends each.
STAGES = {
    "first": ((1, False),),
    "early": ((1, False), (1, False), (2, False)),
    "runs": tuple(
        (tier, zone == zones) for tier, zones in ((1, 4), (2, 3), (3, 3)) for zone in range(1, zones + 1)
    ),
}
_FEWEST_SPECIES = 3


class Recipe(BaseModel, frozen=True, extra="forbid"):
    """All that decides a generated corpus, beside the game and the beam."""

    seed: str
    combats: Annotated[int, Field(ge=1, le=100_000)]
    stages: Literal["first", "early", "runs"] = "runs"
    without_species: tuple[str, ...] = ()
    """Left out of parties and packs. A tier's champion is met all the same."""
    strength: Strength = Strength()
    every: Annotated[int, Field(ge=1, le=30, exclude_if=lambda every: every == 1)] = 1
    """Keep one round in so many. A combat's rounds are much alike, so more combats buy more evidence."""


class Fight(NamedTuple):
    name: str
    tier: int
    champion: bool
    world: Simulator
    playout: Playout[Position, Move]


def fights(recipe: Recipe, game: Aethermancer) -> Iterator[Fight]:
    species = sorted({form.species or form.name for form in game.content.monsters.values()})
    for name in recipe.without_species:
        if name not in species:
            raise InputError(unknown("species", name, species))
    species = [name for name in species if name not in recipe.without_species]
    ordinary = [
        form for form in game.content.monsters.values() if form.species in species and not form.champion_tier
    ]
    if len(species) < _FEWEST_SPECIES or not ordinary:
        raise InputError("too few species are left for a party and a pack; leave out fewer")

    stages, beam = STAGES[recipe.stages], PLAYER.build(game)
    for number in range(1, recipe.combats + 1):
        name = f"{recipe.seed}-{number:03}"
        tier, champion = stages[(number - 1) % len(stages)]
        world = game.world("sampled", int(digest(name)[:15], 16))
        rested = Dealer(game.content, name, species, recipe.strength).combat(tier, champion)
        opening = world.begin(rested, game.rules, game.content)
        yield Fight(name, tier, champion, world, play_out(game, world, beam, opening))


def generate(recipe: Recipe, game: Aethermancer, progress: bool = False) -> list[Snapshot]:
    snapshots = []
    hidden = None if progress else True
    for fight in tqdm(fights(recipe, game), "Generating", recipe.combats, unit="combat", disable=hidden):
        played = fight.playout
        # Read backwards, so that a round's first decision is the one kept.
        openings = {turn.state.header.round: turn.state for turn in reversed(played.turns)}
        for number, state in sorted(openings.items()):
            tags = {"round": number, "tier": fight.tier, "champion": fight.champion}
            ending = {"rounds": played.final.header.round, "outcome": played.outcome}
            snapshots.append(
                Snapshot(f"{fight.name}/{number}", fight.name, game.encode(state), tags | ending)
            )
    return snapshots[:: recipe.every]


def write_generated(
    folder: Path,
    recipe: Recipe,
    rules: str = "game",
    replace: bool = False,
    progress: bool = False,
    content: Path | None = None,
    **about: object,
) -> Corpus:
    """Generate a corpus into a folder. `about` gives further fields of its manifest."""
    game = Aethermancer(rules, content)
    return write_corpus(
        folder,
        generate(recipe, game, progress),
        provenance="synthetic",
        replace=replace,
        rules=rules,
        fingerprints=game.fingerprints(),
        engines={PLAYER.key: PLAYER.fingerprint(game)},
        recipe=recipe.model_dump(mode="json"),
        **about,
    )
