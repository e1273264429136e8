"""The sizes of a first slice's corpora in any game, which may have only so many different games."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from aetherjudge.core.corpus.midgame import MidgameRecipe, generate
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError

DESIGN, HELD_OUT = 40, 200
"""The held-out corpus shows a gain of a fifth of a cluster's standard deviation, four times in five."""
_SPARE = 1.25
"""The last games that a generator can find are rare, so another seed may miss them."""
_RANDOM_MOVES = 4
_KEPT = {"snapshots", "horizon", "openings"}


class Sizes(NamedTuple):
    design: int
    held_out: int
    recipe: dict[str, Any]
    """The other options of `corpus generate`."""


def sizes_for(game: AnyGame, design: Corpus | None, others: Sequence[Corpus]) -> Sizes:
    """What to generate beside the game's `others`. A held-out corpus is made as its `design` corpus was."""
    like = design.manifest.recipe if design else None
    recipe = {name: value for name, value in (like or {}).items() if name in _KEPT and value is not None}
    wanted = HELD_OUT + (0 if design else DESIGN)
    rooms = {}
    for moves in [recipe["openings"]] if "openings" in recipe else _opening_lengths(game):
        rooms[moves] = room(game, moves, wanted, others)
        if rooms[moves] == wanted:
            break
    moves = next(each for each in rooms if 2 * rooms[each] >= max(rooms.values()))
    total = rooms[moves]
    if not like:
        recipe["openings"] = moves
    elif "openings" not in recipe and total < wanted:
        # Whole games are too slow to try, and a player's vary less than random ones.
        total //= 2
    first = 0 if design else max(total * DESIGN // wanted, 2)
    if total - first < 2:
        raise InputError(
            "the game has too few different games left for a held-out corpus; let start(seed) vary more"
        )
    return Sizes(first, total - first, recipe)


def room(game: AnyGame, moves: int, wanted: int, others: Sequence[Corpus]) -> int:
    """How many openings of so many random moves can safely be asked for, up to `wanted`."""
    if not hasattr(game, "start"):
        raise InputError(
            "a corpus is missing, and the game cannot open a game of its own; give it a method start(seed), "
            "or write a design corpus and a held-out one with `write_corpus`"
        )
    asked = round(wanted * _SPARE)
    while asked:
        try:
            generate(MidgameRecipe(seed="room", combats=asked, openings=moves), game, others)
        except InputError as error:
            if not str(error).startswith("found only"):
                raise
            asked = int(asked / _SPARE)
        else:
            break
    return round(asked / _SPARE)


def _opening_lengths(game: AnyGame) -> list[int]:
    if (own := getattr(game, "opening_moves", None)) is not None:
        return [own]
    return [_RANDOM_MOVES, 1, 0] if hasattr(game, "match_world") else [0, 1, _RANDOM_MOVES]
