"""Short fights in words. Running this file rewrites the transcripts beside it."""

import random
from pathlib import Path

from aetherjudge.aethermancer.corpora.parties import Dealer, Strength
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.files import write_atomically

FOLDER = Path(__file__).parent
FIGHTS = {"early": (1, False), "late": (3, False), "champion": (2, True)}
"""The tier of each, and whether the enemy is a champion."""
NAMES = [f"{preset}-{fight}" for preset in ("game", "paper") for fight in FIGHTS]

_ROUNDS = 3
# Stated in full, so that a change to the corpora's difficulty rewrites no transcript.
_STRENGTH = Strength((150, 150, 150), (2, 3, 4), (1, 1, 1), (50, 50, 50), (1, 1, 1), 2)


def transcript(name, **switches):
    """No engine plays: moves are drawn from the legal ones, in the order of their names."""
    preset, fight = name.split("-")
    game = Aethermancer({"preset": preset, **switches})
    species = sorted({form.species for form in game.content.monsters.values()})
    combat = Dealer(game.content, f"golden-{fight}", species, _STRENGTH).combat(*FIGHTS[fight])
    world, draw = game.world("sampled", 1), random.Random(fight).random
    state = world.begin(combat, game.rules, game.content)
    lines = [
        f"A synthetic fight under the {preset} rules, for up to {_ROUNDS} rounds.",
        "",
        game.describe(state),
    ]
    while not game.outcome(state) and state.header.round <= _ROUNDS:
        moves = {game.encode_move(state, move): move for move in game.legal_moves(state)}
        text = sorted(moves)[int(draw() * len(moves))]
        lines += ["", f"> {text}", *game.narrate(world, state, moves[text])]
        before, state = state, world.apply(state, moves[text])
        if game.outcome(state) or state.header.round != before.header.round:
            lines += ["", game.describe(state)]
    return "\n".join([*lines, "", f"Outcome: {game.outcome(state) or 'still going'}", ""])


if __name__ == "__main__":
    for each in NAMES:
        write_atomically(FOLDER / f"{each}.txt", transcript(each))
