"""Fights to look at: replayed from a pair, recorded, or played just now."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile, zip_longest
from typing import Any, cast

from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.replay import replay
from aetherjudge.bench.sharing import SharedSearches
from aetherjudge.core.engines.spec import EngineSpec, wrapping
from aetherjudge.core.playout import Playout, play_out
from aetherjudge.core.protocol import AnyEngine, Outcome, World, WorldName
from aetherjudge.io.errors import InputError
from aetherjudge.study.explore.pairs import Pairs, failure_of


@dataclass(frozen=True)
class Moment:
    """A position in which the player was to move."""

    state: Position
    played: tuple[str, ...] = ()
    """What led to the next moment: one move, a captured frame's moves, or none if they are not known."""
    decision: int = 0
    """Which of the engine's answers the move is from. The engine was asked at the first moment of each."""
    events: tuple[str, ...] = ()
    forced: bool = False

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
    engine_seed: int = 0
    content: str | None = None
    """The folder of tables that the game was made with, if any."""
    _searches: SharedSearches = field(default_factory=SharedSearches, repr=False, compare=False)

    def new_world(self) -> World[Position, Move]:
        return self.game.world(self.world, self.seed)

    def new_engine(self) -> AnyEngine:
        # Every what-if asks about the same earlier positions again.
        with wrapping(self._searches.wrap):
            return self.engine.build(self.game, self.engine_seed)

    def play(self, name: str, state: Position) -> "Fight":
        playout = play_out(self.game, self.new_world(), self.new_engine(), state)
        return Fight(name, self, self.moments(playout), playout.final)

    def moments(self, playout: Playout[Position, Move], first_decision: int = 0) -> tuple[Moment, ...]:
        return tuple(
            self.moment(before, move, number)
            for number, turn in enumerate(playout.turns, first_decision)
            for before, move in turn.played
        )

    def moment(self, state: Position, move: Move, decision: int, *, forced: bool = False) -> Moment:
        events = self.game.narrate(self.new_world(), state, move)
        return Moment(state, (self.game.encode_move(state, move),), decision, tuple(events), forced)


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
    is_recorded: bool = False
    """Whether it is a capture's or a corpus's, and so was not played by its setting."""
    past: tuple[Moment, ...] = field(default=(), repr=False)
    """Of a what-if, the moments that led to its first."""
    failure: str = ""
    """How its trial failed, if it did. It then has no moments."""
    caveat: str = ""

    @property
    def outcome(self) -> Outcome | None:
        """`victory`, `defeat` or `timeout`. None if a record does not say."""
        return self.recorded_outcome if self.final is None else self.setting.game.outcome(self.final)

    @property
    def lost(self) -> bool:
        return self.outcome in ("defeat", "timeout")

    def moment(self, at: int) -> Moment:
        if self.failure:
            raise InputError(f"{self.name}: has no moves, since it {self.failure}")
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

    def moves_from(self, at: int) -> tuple[str, ...]:
        """The moves that were played from a moment on, as far as they are known."""
        known = takewhile(lambda moment: moment.played, self.moments[at:])
        return tuple(text for moment in known for text in moment.played)

    def history(self, until: int) -> tuple[Moment, ...]:
        """All that its engine went through before a moment."""
        return () if self.is_recorded else self.past + self.moments[:until]


@dataclass(frozen=True)
class Duel:
    """Fights from one position: two to compare, or one alone."""

    title: str
    fights: tuple[Fight, ...]
    pair: Mapping[str, Any] | None = field(default=None, repr=False)
    """The bench's row, if they are a pair that was judged."""

    @property
    def rounds(self) -> range:
        numbers = [moment.round for fight in self.fights for moment in fight.moments] or [1]
        return range(min(numbers), max(numbers) + 1)

    @property
    def moves_known(self) -> bool:
        return all(moment.played for fight in self.fights for moment in fight.moments)

    def parting(self) -> tuple[int, int] | None:
        """The round and the move at which they first differ in play. None if no known move differs."""
        if any(fight.failure for fight in self.fights):
            return None
        for round in self.rounds:
            rows = [[fight.moments[at] for at in fight.in_round(round)] for fight in self.fights]
            if not all(moment.played for row in rows for moment in row):
                return None
            texts = [[text for moment in row for text in moment.played] for row in rows]
            for move, each in enumerate(zip_longest(*texts), 1):
                if len(set(each)) > 1:
                    return round, move
        return None


def replay_duel(pairs: Pairs, pair: Mapping[str, Any]) -> Duel:
    """Both fights of one row of a bench."""
    bench, game = pairs.bench, cast(Aethermancer, pairs.bench.game)

    def fight(side: Side) -> Fight:
        failure = failure_of(pair, side)
        played = None if failure else replay(game, bench.corpus, pair, side)
        setting = Setting(
            game,
            bench.plan.engine(side),
            pair["world"],
            pair["world_seed"],
            pairs.engine_seed(pair, side),
            bench.plan.game.options.get("content"),
        )
        if played is None:
            return Fight(pairs.name(side), setting, (), None, failure=failure)
        moments = tuple(setting.moment(step.before, step.move, step.decision) for step in played.steps)
        return Fight(pairs.name(side), setting, moments, played.final)

    return Duel(f"{pair['snapshot']}: {pairs.title}", tuple(map(fight, SIDES)), pair)
