"""Generate synthetic corpora: the beam plays random combats, and each round becomes a snapshot."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field
from tqdm import tqdm

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.rows import species_name
from aetherjudge.aethermancer.combat.rules import PRESETS
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.corpora.parties import SEEN, Dealer, Strength, all_species, stage_of
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.playout import Playout, play_out
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import relative, seed_from

PLAYER = EngineSpec("beam")

_FEWEST_SPECIES = 3
_AS_SEEN = "Enemy strength is assumed: the stand-in formulas, with no added HP, damage or Aether."


class CorpusRecipe(BaseModel, frozen=True, extra="forbid"):
    """All that decides a generated corpus, beside the game and the beam."""

    seed: str
    combats: Annotated[int, Field(ge=1, le=100_000)]
    stages: Literal["first", "early", "runs"] = "runs"
    without_species: tuple[str, ...] = ()
    """Left out of parties and packs. A tier's champion is met all the same."""
    strength: Strength | Literal["seen"] = Strength()
    every: Annotated[int, Field(ge=1, le=30, exclude_if=lambda every: every == 1)] = 1
    """Keep one round in so many. A combat's rounds are much alike, so more combats buy more evidence."""


class GeneratedCombat(NamedTuple):
    name: str
    tier: int
    champion: bool
    world: Simulator
    playout: Playout[Position, Move]


def fights(recipe: CorpusRecipe, game: Aethermancer) -> Iterator[GeneratedCombat]:
    species = all_species(game.content)
    for name in recipe.without_species:
        if name not in species:
            raise InputError(unknown("species", name, species))
    species = [name for name in species if name not in recipe.without_species]
    ordinary = [
        form
        for form in game.content.monsters.values()
        if species_name(form) in species and not form.champion_tier
    ]
    if len(species) < _FEWEST_SPECIES or not ordinary:
        raise InputError("too few species are left for a party and a pack; leave out fewer")

    beam, strength = PLAYER.build(game), SEEN if recipe.strength == "seen" else recipe.strength
    for number in range(1, recipe.combats + 1):
        name = f"{recipe.seed}-{number:03}"
        tier, champion = stage_of(number - 1, recipe.stages)
        world = game.world("sampled", seed_from(name))
        rested = Dealer(game.content, name, species, strength).combat(tier, champion)
        opening = world.begin(rested, game.rules, game.content)
        yield GeneratedCombat(name, tier, champion, world, play_out(game, world, beam, opening))


def round_openings(played: Playout[Position, Move]) -> dict[int, Position]:
    """By round, in order, the state at its first decision."""
    openings: dict[int, Position] = {}
    for turn in played.turns:
        openings.setdefault(turn.state.header.round, turn.state)
    return openings


def generate(recipe: CorpusRecipe, game: Aethermancer, progress: bool = False) -> list[Snapshot]:
    snapshots = []
    hidden = None if progress else True
    for fight in tqdm(fights(recipe, game), "Generating", recipe.combats, unit="combat", disable=hidden):
        played = fight.playout
        for number, state in round_openings(played).items():
            tags = {"round": number, "tier": fight.tier, "champion": fight.champion}
            ending = {"rounds": played.final.header.round, "outcome": played.outcome}
            snapshots.append(
                Snapshot(f"{fight.name}/{number}", fight.name, game.encode(state), tags | ending)
            )
    return snapshots[:: recipe.every]


def portable(rules: str) -> str:
    """A preset or a rules file as a manifest names it: never by a path that only this machine has."""
    return rules if rules in PRESETS else relative(Path(rules), Path())


def write_generated(
    folder: Path,
    recipe: CorpusRecipe,
    spec: GameSpec,
    excludes: Sequence[str] | None = None,
    progress: bool = False,
    **about: Any,
) -> Corpus:
    """Generate a corpus into a folder. `about` goes to `write_corpus`.

    Two seeds deal the same combat too seldom to matter, so `excludes` is only noted in the manifest.
    """
    game, content = Aethermancer(**spec.options), spec.options.get("content")
    if recipe.strength == "seen" and not about.get("description"):
        about["description"] = _AS_SEEN
    return write_corpus(
        folder,
        generate(recipe, game, progress),
        provenance="synthetic",
        content=content and Path(content),
        rules=portable(spec.options.get("rules", "game")),
        fingerprints=game.fingerprints(),
        engines={PLAYER.key: PLAYER.fingerprint(game)},
        recipe=recipe.model_dump(mode="json"),
        excludes_corpus_ids=excludes or (),
        **about,
    )
