"""Make captures without the game: the beam plays generated combats in place of a player."""

from collections.abc import Iterator
from itertools import groupby, islice

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, fights
from aetherjudge.aethermancer.fidelity.capture import Capture, Transition, without_draws
from aetherjudge.aethermancer.fidelity.search import visible_trace
from aetherjudge.aethermancer.game import Aethermancer


def standin_capture(game: Aethermancer, seed: str, rounds: int, traces: bool = False) -> Capture:
    """A capture in which the beam plays generated combats in the sampled world, one frame a round.

    Its frames keep none of the rolls, so a cross-check must find them as it would for a real game.

    Args:
        game: The simulator that plays the part of the real game.
        seed: Any text. The same seed gives the same capture.
        rounds: How many frames to make.
        traces: Whether each frame also lists the events that a player could see.
    """
    return Capture.of(seed, islice(_frames(game, CorpusRecipe(seed=seed, combats=rounds), traces), rounds))


def _frames(game: Aethermancer, recipe: CorpusRecipe, traces: bool) -> Iterator[Transition]:
    for fight in fights(recipe, game):
        played = (each for turn in fight.playout.turns for each in turn.played)
        for _, group in groupby(played, key=lambda each: each[0].header.round):
            steps = list(group)
            results = [fight.world.trace(state, move) for state, move in steps]
            trace = tuple(each for after, log in results for each in visible_trace(log, after.linked))
            yield Transition(
                provenance="stand-in",
                combat=fight.name,
                state=_as_captured(steps[0][0]),
                moves=tuple(game.encode_move(state, move) for state, move in steps),
                next=_as_captured(results[-1][0]),
                trace=trace if traces else None,
            )


def _as_captured(position: Position) -> Combat:
    combat = position.view()
    sides = {side: tuple(map(without_draws, getattr(combat, side))) for side in ("allies", "enemies")}
    aethermancer = combat.aethermancer and without_draws(combat.aethermancer)
    return combat.model_copy(update=sides | {"aethermancer": aethermancer})
