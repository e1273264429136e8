"""Synthetic corpora for any game with a `start`: the middles of whole games, or random openings."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field
from tqdm import tqdm

from aetherjudge.core.corpus.distinct import decode, identities
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.corpus.storage import find_corpus, readable_corpora, write_corpus
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec, Generator
from aetherjudge.core.playout import play_out
from aetherjudge.core.protocol import AnyGame, Decision
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest

PLAYER = EngineSpec("beam-generic")
_MOST_MISSES = 200


class MidgameRecipe(BaseModel, frozen=True, extra="forbid"):
    """The settings of a generated corpus. With the game, the player and the excluded corpora, they fix it."""

    seed: str
    combats: Annotated[int, Field(ge=1, le=100_000)]
    snapshots: Annotated[int, Field(ge=1, le=1000)] = 1
    """The most snapshots to take from one game."""
    horizon: Annotated[int, Field(ge=1)] | None = None
    """The moves that a trial lasts; by default, to the game's end."""
    stray: Annotated[float, Field(ge=0, le=1)] = 0.25
    """How often the player moves at random, so that games differ."""
    openings: Annotated[int, Field(ge=0, le=1000)] | None = Field(
        default=None, exclude_if=lambda n: n is None
    )
    """If given, no game is played out: a snapshot is the state after so many random moves."""


class _Straying:
    def __init__(self, game: AnyGame, dice: random.Random, stray: float) -> None:
        self._game, self._dice, self._stray = game, dice, stray
        self._player = PLAYER.build(game, dice.getrandbits(60))

    def decide(self, state: Any) -> Decision[Any]:
        if self._dice.random() < self._stray:
            return Decision((self._dice.choice(self._game.legal_moves(state)),))
        return self._player.decide(state)


def generate(
    recipe: MidgameRecipe, game: AnyGame, excluded: Sequence[Corpus] = (), progress: bool = False
) -> list[Snapshot]:
    """Play games and take snapshots, skipping a game that repeats an earlier or an excluded one.

    A game is a repeat if it shares its identity or a snapshot with the other.
    """
    if not hasattr(game, "start"):
        raise InputError("the game cannot open a game of its own; give it a method start(seed)")
    if recipe.horizon and not hasattr(game, "with_horizon"):
        raise InputError("horizon: the game has no method with_horizon(state, moves); add it, or give none")
    if recipe.openings != 0 and not hasattr(game, "legal_moves"):
        raise InputError("openings: this game's snapshots are seeds, so give 0, or leave it out")
    if recipe.openings is not None and recipe.snapshots > 1:
        raise InputError("snapshots: an opening is one snapshot; leave it out")
    seen = {
        key
        for corpus in excluded
        for snapshot in corpus.snapshots
        for key in identities(game, decode(game, corpus, snapshot))
    }
    snapshots: list[Snapshot] = []
    hidden, attempt = None if progress else True, 0
    for kept in tqdm(range(recipe.combats), "Generating", unit="game", disable=hidden):
        for _ in range(_MOST_MISSES):
            attempt += 1
            name = f"{recipe.seed}-{attempt:03}"
            states = (
                _middle(recipe, game, name) if recipe.openings is None else _opening(recipe, game, name, seen)
            )
            if recipe.horizon:
                states = {number: game.with_horizon(each, recipe.horizon) for number, each in states.items()}  # type: ignore[attr-defined]
            keys = {key for state in states.values() for key in identities(game, state)}
            if keys and seen.isdisjoint(keys):
                break
        else:
            others = f" that {' and '.join(each.id for each in excluded)} lack" if excluded else ""
            raise InputError(
                f"found only {kept} different games{others}, and then none in {_MOST_MISSES} tries; "
                "ask for fewer, or let start(seed) vary more"
            )
        seen |= keys
        snapshots += [
            Snapshot(f"{name}/{number}", name, game.encode(state), {"decision": number})
            for number, state in states.items()
        ]
    return snapshots


def _middle(recipe: MidgameRecipe, game: Any, name: str) -> dict[int, Any]:
    """Some states from the middle half of one game, by the number of their decision."""
    dice = random.Random(digest(name))
    opening, world = game.start(dice.getrandbits(60)), game.world("sampled", dice.getrandbits(60))
    played = play_out(game, world, _Straying(game, dice, recipe.stray), opening)
    states, quarter = [turn.state for turn in played.turns], len(played.turns) // 4
    places = list(range(quarter, len(states) - quarter))
    if hasattr(game, "combat_identity"):
        # A state still in the opening could have come from many games.
        identity = game.combat_identity(played.final)
        places = [place for place in places if game.combat_identity(states[place]) == identity]
    return {
        place + 1: states[place] for place in sorted(dice.sample(places, min(recipe.snapshots, len(places))))
    }


def _opening(recipe: MidgameRecipe, game: Any, name: str, seen: set[str]) -> dict[int, Any]:
    """The state after some random moves, and after more if that one is taken. Empty if the game ends."""
    dice, made = random.Random(digest(name)), 0
    state, luck = getattr(game, "first_state", game.start)(dice.getrandbits(60)), dice.getrandbits(60)
    while recipe.openings and (made < recipe.openings or not seen.isdisjoint(identities(game, state))):
        if not (moves := game.legal_moves(state)):
            return {}
        world = getattr(game, "match_world", game.world)("sampled", luck)
        state, made = world.apply(state, dice.choice(moves)), made + 1
        if game.outcome(state):
            return {}
    return {made + 1: state}


def write_midgames(
    folder: Path,
    recipe: MidgameRecipe,
    spec: GameSpec,
    excludes: Sequence[str] | None = None,
    progress: bool = False,
    **about: Any,
) -> Corpus:
    """Generate a corpus into a workspace's folder for it. `about` goes to `write_corpus`.

    It shares no game with the corpora whose ids are `excludes`: by default, all of the same game and rules.
    """
    workspace, game_and_rules = folder.parents[1], (spec.name, spec.options.get("rules"))
    excluded = (
        [
            each
            for each in readable_corpora(workspace)[0]
            if (each.manifest.game, each.manifest.rules) == game_and_rules
        ]
        if excludes is None
        else [find_corpus(name, workspace) for name in excludes]
    )
    game = spec.load()
    return write_corpus(
        folder,
        generate(recipe, game, excluded, progress),
        provenance="synthetic",
        game=spec.name,
        rules=spec.options.get("rules"),
        fingerprints=game.fingerprints(),
        engines={PLAYER.key: PLAYER.fingerprint(game)} if recipe.openings is None else {},
        recipe=recipe.model_dump(mode="json"),
        excludes_corpus_ids=[each.id for each in excluded],
        **about,
    )


def generator_of(spec: GameSpec) -> Generator:
    return spec.profile.generator() or Generator(MidgameRecipe, write_midgames)
