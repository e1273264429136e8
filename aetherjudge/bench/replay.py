"""Going through a recorded trial again, move by move, with no engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from aetherjudge.bench.plan import Side
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.episodes import Episodes
from aetherjudge.core.protocol import AnyGame, World
from aetherjudge.io.errors import InputError, unknown

_RESULTS: dict[str | None, str] = {"victory": "win", "defeat": "loss", "draw": "draw", "timeout": "draw"}
_RESULTS_OF_THE_OTHER = _RESULTS | {"victory": "loss", "defeat": "win"}


@dataclass(frozen=True)
class ReplayedMove:
    decision: int
    """Which of the engine's decisions the move belongs to, from 0."""
    before: Any
    move: Any
    text: str
    after: Any


@dataclass(frozen=True)
class Replay:
    world: World[Any, Any]
    start: Any
    steps: tuple[ReplayedMove, ...]
    final: Any


def replay(game: AnyGame, corpus: Corpus, pair: Mapping[str, Any], side: Side) -> Replay:
    """Replay one side of a row such as `pairs.row(0, named=True)`, and check that it ends as recorded.

    In a match it is the game that this side opened, with both engines' moves.
    """
    place = f"the {side}'s trial of snapshot {pair['snapshot']}"
    if failure := pair[f"{side}_failure"]:
        raise InputError(f"{place} failed ({failure}), and has no moves; choose another pair")
    if isinstance(game, Episodes):
        raise InputError(f"{place} is an episode, which has no states to replay; read its moves in the frame")
    games = pair.get(f"{side}_games")
    if games and not pair[f"{side}_moves"]:
        raise InputError(f"{place} was forfeited, and has no moves; choose another pair")
    snapshots = {snapshot.id: snapshot for snapshot in corpus.snapshots}
    if pair["snapshot"] not in snapshots:
        raise InputError(f"corpus {corpus.id}: {unknown('snapshot', pair['snapshot'], snapshots)}")
    changed = f"{place} no longer plays as recorded: the rules or the corpus changed; run the bench again"
    seated: Any = game
    world = (seated.match_world if games else game.world)(pair["world"], pair["world_seed"])
    start = state = decode(game, corpus, snapshots[pair["snapshot"]])
    steps = []
    for decision, texts in enumerate(pair[f"{side}_moves"]):
        for text in texts:
            try:
                move = game.decode_move(state, text)
            except InputError as error:
                raise InputError(changed) from error
            steps.append(ReplayedMove(decision, state, move, text, world.apply(state, move)))
            state = steps[-1].after
    if games:
        seen = _RESULTS if seated.seat(state) == seated.seat(start) else _RESULTS_OF_THE_OTHER
        as_recorded = seen.get(game.outcome(state)) == games[0]
    else:
        # A stored frame may spell a draw as a timeout.
        outcomes = {game.outcome(state), pair[f"{side}_outcome"]}
        alike = len(outcomes) == 1 or outcomes == {"draw", "timeout"}
        as_recorded = alike and [*game.chain(state)] == [*pair[f"{side}_chain"]]
    if not as_recorded:
        raise InputError(changed)
    return Replay(world, start, tuple(steps), state)
