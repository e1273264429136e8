"""Play whole fights for audits: each combat from its earliest snapshot, under several seeds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus, Snapshot
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import Playout, play_out
from aetherjudge.core.protocol import WorldName
from aetherjudge.io.files import seed_from

Seeds = Annotated[int, Field(ge=1, le=1000)]
Depth = Annotated[int, Field(ge=1, le=30)]


@dataclass(frozen=True)
class Start:
    """A position, and the world that it is to be played in."""

    snapshot: Snapshot
    repeat: int
    state: Position
    world: Simulator

    @property
    def labels(self) -> dict[str, Any]:
        return {"combat": self.snapshot.combat, "snapshot": self.snapshot.id, "repeat": self.repeat}


def starts(
    game: Aethermancer, corpus: Corpus, world: WorldName, seeds: int, *, earliest_only: bool = True
) -> Iterator[Start]:
    """The exact world has no luck, so there each snapshot comes once."""
    playable = list(undecided(game, corpus))
    earliest: dict[str, Snapshot] = {}
    for snapshot, _ in sorted(playable, key=lambda each: each[1].header.round):
        earliest.setdefault(snapshot.combat, snapshot)
    for snapshot, state in playable:
        if earliest_only and earliest[snapshot.combat] is not snapshot:
            continue
        for repeat in range(seeds if world == "sampled" else 1):
            seed = seed_from(["audit", snapshot.state, repeat])
            yield Start(snapshot, repeat, state, game.world(world, seed))


def fights(
    game: Aethermancer, corpus: Corpus, spec: EngineSpec, world: WorldName, seeds: int
) -> Iterator[tuple[Start, Playout[Position, Move]]]:
    for start in starts(game, corpus, world, seeds):
        yield start, play_out(game, start.world, spec.build(game, start.repeat), start.state)


def moves_of(fight: Playout[Position, Move]) -> list[tuple[Position, Move]]:
    """Each move with the state that it was made in."""
    return [played for turn in fight.turns for played in turn.played]


def follow(
    game: Aethermancer, world: Simulator, start: Position, plan: Sequence[Move]
) -> tuple[Position, list[str]]:
    """Where a plan leads in a world, as far as it stays legal, and the moves made in words."""
    state, made = start, []
    for move in plan:
        if move not in game.legal_moves(state) or game.decision_ended(start, state):
            break
        made.append(game.encode_move(state, move))
        state = world.apply(state, move)
    return state, made


def species_of(state: Position, slot: int) -> str:
    monster = state.linked.roster.monsters[slot]
    return monster.form if monster else state.linked.names[slot]
