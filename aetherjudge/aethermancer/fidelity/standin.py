"""Stand-in captures: the beam plays generated combats in the sampled world, in place of a player."""

from collections.abc import Iterator
from itertools import groupby, islice

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.aethermancer.corpora.generator import Recipe, fights
from aetherjudge.aethermancer.fidelity.capture import Capture, Frame, without_draws
from aetherjudge.aethermancer.fidelity.trace import visible_trace
from aetherjudge.aethermancer.game import Aethermancer


def standin_capture(game: Aethermancer, seed: str, rounds: int, traces: bool = False) -> Capture:
    """One frame a round. It keeps nothing of the seed or of the rolls."""
    return Capture.of(seed, islice(_frames(game, Recipe(seed=seed, combats=rounds), traces), rounds))


def _frames(game: Aethermancer, recipe: Recipe, traces: bool) -> Iterator[Frame]:
    for fight in fights(recipe, game):
        played = (each for turn in fight.playout.turns for each in turn.played)
        for _, group in groupby(played, key=lambda each: each[0].header.round):
            steps = list(group)
            results = [fight.world.trace(state, move) for state, move in steps]
            trace = tuple(each for after, log in results for each in visible_trace(log, after.linked))
            yield Frame(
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
