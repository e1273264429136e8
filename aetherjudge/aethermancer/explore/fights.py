"""Fights to look at: replayed from a pair, recorded, or played just now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, cast

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.replay import replay
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.playout import Playout, play_out
from aetherjudge.core.protocol import Outcome, WorldName
from aetherjudge.io.errors import InputError
from aetherjudge.study.explore.pairs import Pairs


@dataclass(frozen=True)
class Moment:
    """A position in which the player was to move."""

    state: Position
    played: tuple[str, ...] = ()
    """What led to the next moment: one move, a captured frame's moves, or none if they are not known."""
    decision: int = 0
    events: tuple[str, ...] = ()

    @property
    def round(self) -> int:
        return self.state.header.round


@dataclass(frozen=True)
class Setting:
    """Who finishes a fight from any of its positions, and with what luck."""

    game: Aethermancer = field(repr=False)
    engine: EngineSpec
    world: WorldName = "exact"
    seed: int = 0

    def play(self, name: str, state: Position, forced: Sequence[Move] = ()) -> "Fight":
        world = self.game.world(self.world, self.seed)
        return self.fight_of(name, play_out(self.game, world, self.engine.build(self.game), state, forced))

    def fight_of(self, name: str, playout: Playout[Position, Move]) -> "Fight":
        moments = [
            self.moment(before, move, number)
            for number, turn in enumerate(playout.turns)
            for before, move in turn.played
        ]
        return Fight(name, self, tuple(moments), playout.final)

    def moment(self, state: Position, move: Move, decision: int) -> Moment:
        events = self.game.narrate(self.game.world(self.world, self.seed), state, move)
        return Moment(state, (self.game.encode_move(state, move),), decision, tuple(events))


@dataclass(frozen=True)
class Fight:
    """One fight, as the moments at which the player was to move."""

    name: str
    setting: Setting = field(repr=False)
    moments: tuple[Moment, ...] = field(repr=False)
    final: Position | None = field(repr=False)
    """None if the record stops without a state after its last moment."""
    recorded_outcome: Outcome | None = None
    """What such a record says of its ending."""

    @property
    def outcome(self) -> Outcome | None:
        """`victory`, `defeat` or `timeout`. None if a record does not say."""
        return self.recorded_outcome if self.final is None else self.setting.game.outcome(self.final)

    @property
    def lost(self) -> bool:
        return self.outcome in ("defeat", "timeout")

    def moment(self, at: int) -> Moment:
        if not 0 <= at < len(self.moments):
            raise InputError(f"{self.name}: has no moment {at}; give 0 to {len(self.moments) - 1}")
        return self.moments[at]

    def in_round(self, round: int) -> list[int]:
        return [at for at, moment in enumerate(self.moments) if moment.round == round]

    def find(self, round: int, move: int = 1) -> int | None:
        """The moment before a move, for `top_plans` and `what_if`. None if that round has no moment.

        Args:
            round: From 1.
            move: Which move of the round, from 1. Beyond its last, the last.
        """
        places = self.in_round(round)
        return places[max(1, min(move, len(places))) - 1] if places else None

    def place(self, at: int) -> tuple[int, int]:
        """The round and the move that `find` turns into this moment."""
        round = self.moment(at).round
        return round, self.in_round(round).index(at) + 1

    def rest_of_decision(self, at: int) -> tuple[str, ...]:
        decision = self.moment(at).decision
        return tuple(text for each in self.moments[at:] if each.decision == decision for text in each.played)


@dataclass(frozen=True)
class Duel:
    """Two fights from one position."""

    title: str
    fights: tuple[Fight, Fight]

    @property
    def rounds(self) -> range:
        numbers = [moment.round for fight in self.fights for moment in fight.moments]
        return range(min(numbers), max(numbers) + 1)

    @property
    def moves_known(self) -> bool:
        return all(moment.played for fight in self.fights for moment in fight.moments)

    def parting(self) -> tuple[int, int] | None:
        """The round and the move at which they first differ in play. None if no known move differs."""
        for round in self.rounds:
            rows = [[fight.moments[at] for at in fight.in_round(round)] for fight in self.fights]
            if not all(moment.played for row in rows for moment in row):
                return None
            texts = [[text for moment in row for text in moment.played] for row in rows]
            for move, (ours, theirs) in enumerate(zip_longest(*texts), 1):
                if ours != theirs:
                    return round, move
        return None


def replay_duel(pairs: Pairs, pair: Mapping[str, Any]) -> Duel:
    """Both fights of one row of a bench."""
    bench, game = pairs.bench, cast(Aethermancer, pairs.bench.game)

    def fight(side: Side) -> Fight:
        played = replay(game, bench.corpus, pair, side)
        setting = Setting(game, bench.plan.engine(side), pair["world"], pair["world_seed"])
        moments = tuple(setting.moment(step.before, step.move, step.decision) for step in played.steps)
        return Fight(f"{bench.names[SIDES.index(side)]} ({side})", setting, moments, played.final)

    return Duel(f"{pair['snapshot']}: {pairs.title}", (fight("baseline"), fight("candidate")))
