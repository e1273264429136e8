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
    """Replay one side of a row such as `pairs.row(0, named=True)`, and check that it ends as recorded."""
    place = f"the {side}'s trial of snapshot {pair['snapshot']}"
    if failure := pair[f"{side}_failure"]:
        raise InputError(f"{place} failed ({failure}), and has no moves; choose another pair")
    if isinstance(game, Episodes) or f"{side}_games" in pair:
        raise InputError(
            f"{place} is an episode or a match, which is not replayed; read its moves in the frame"
        )
    snapshots = {snapshot.id: snapshot for snapshot in corpus.snapshots}
    if pair["snapshot"] not in snapshots:
        raise InputError(f"corpus {corpus.id}: {unknown('snapshot', pair['snapshot'], snapshots)}")
    changed = f"{place} no longer plays as recorded: the rules or the corpus changed; run the bench again"
    world = game.world(pair["world"], pair["world_seed"])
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
    outcomes = {game.outcome(state), pair[f"{side}_outcome"]}
    # A stored frame may spell a draw as a timeout.
    if (len(outcomes) > 1 and outcomes != {"draw", "timeout"}) or [*game.chain(state)] != [
        *pair[f"{side}_chain"]
    ]:
        raise InputError(changed)
    return Replay(world, start, tuple(steps), state)
