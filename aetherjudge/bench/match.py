"""A match: from each snapshot the two engines play each other twice, and each moves first once."""

import contextlib
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from aetherjudge.bench.inputs import Inputs
from aetherjudge.bench.mutation import MutationCheck, MutationError
from aetherjudge.bench.plan import SIDES, BenchPlan, Side, other
from aetherjudge.bench.trial import (
    EngineError,
    Trial,
    Watched,
    closing,
    cost_of,
    ending_of,
    failed,
    never_started,
    overran,
)
from aetherjudge.core.playout import IllegalPlanError, play_out
from aetherjudge.core.protocol import Decision, Outcome, World
from aetherjudge.io.files import digest

Turn = Callable[[Side, float], AbstractContextManager[Inputs]]
"""Entered while one engine runs, with the seconds that it has left. It yields the files that it read."""

_OUTCOMES: dict[int, Outcome] = {1: "victory", 0: "draw", -1: "defeat"}


@dataclass(frozen=True)
class MatchGame(Trial):
    """One game of a pair. The moves are both engines', and a failure is that of the one that forfeited."""

    winner: Side | None = None
    parts: Mapping[Side, Trial] = field(default_factory=dict)
    """Each engine's cost, inputs and failure."""

    @classmethod
    def forfeited(cls, side: Side, fault: Trial, parts: Mapping[Side, Trial] | None = None) -> "MatchGame":
        parts = dict(parts or dict.fromkeys(SIDES, Trial()))
        parts[side] = replace(parts[side], failure=fault.failure, error=fault.error)
        return cls(failure=fault.failure, error=fault.error, winner=other(side), parts=parts)


class _Table:
    """Both engines as one, which asks whichever is to move."""

    def __init__(self, check: MutationCheck, first: Side, start: Any, seconds: float, turn: Turn) -> None:
        self._seat: Callable[[Any], int] = check.game.seat  # type: ignore[attr-defined]
        self._seconds, self._turn = seconds, turn
        self._first, self._first_seat = first, self._seat(start)
        self.mover = first
        self.engines: dict[Side, Watched] = {}
        self._decisions: dict[Side, list[Decision[Any]]] = {side: [] for side in SIDES}
        self._inputs: dict[Side, Inputs] = {side: {} for side in SIDES}

    def side_at(self, state: Any) -> Side:
        return self._first if self._seat(state) == self._first_seat else other(self._first)

    def call(self, side: Side, work: Callable[[], Any]) -> Any:
        self.mover, heard = side, Inputs()
        spent = self.engines[side].clock.wall_seconds if side in self.engines else 0.0
        try:
            with self._turn(side, self._seconds - spent) as heard:
                return work()
        finally:
            self._inputs[side] |= heard

    def decide(self, state: Any) -> Decision[Any]:
        engine = self.engines[side := self.side_at(state)]
        engine.clock.resume()
        decision: Decision[Any] = self.call(side, lambda: engine.decide(state))
        self._decisions[side].append(decision)
        if engine.clock.wall_seconds > self._seconds:
            raise EngineError(overran(self._seconds))
        return decision

    def parts(self) -> dict[Side, Trial]:
        costs = {side: cost_of(self._decisions[side], each.clock) for side, each in self.engines.items()}
        return {side: replace(costs.get(side, Trial()), inputs=self._inputs[side]) for side in SIDES}


def play_game(
    check: MutationCheck,
    world: World[Any, Any],
    plan: BenchPlan,
    seeds: Mapping[Side, int],
    start: Any,
    first: Side,
    turn: Turn,
) -> MatchGame:
    """Play one game. An engine's fault forfeits it; the game's own is nobody's loss, and is raised.

    Args:
        check: Holds the game. If it finds something `changed`, pass the result to `confirm_trial`.
        world: The game's `match_world`.
        plan: Names the engines, and gives each `trial_seconds` for all its moves.
        seeds: For each engine's own random stream.
        start: The opening.
        first: The engine that moves first from it.
        turn: Wraps every call of an engine.
    """
    game, table = check.game, _Table(check, first, start, plan.trial_seconds, turn)
    try:
        with check.trial(start, world), contextlib.ExitStack() as stack:
            for side in SIDES:
                with check.turn(start):
                    try:
                        engine = table.call(side, lambda: plan.engine(side).build(game, seeds[side]))  # noqa: B023
                    except (Exception, SystemExit) as error:
                        raise EngineError(never_started(error)) from error
                table.engines[side] = Watched(stack.enter_context(closing(engine)), check)
            playout = play_out(game, world, table, start)
    except (EngineError, IllegalPlanError, MutationError) as error:
        return MatchGame.forfeited(table.mover, failed(error), table.parts())
    viewer = table.side_at(playout.final)
    moves = [[game.encode_move(before, move) for before, move in each.played] for each in playout.turns]
    ending = replace(ending_of(game, start, playout.final), moves=moves)
    winner = {"victory": viewer, "defeat": other(viewer)}.get(playout.outcome)
    return MatchGame(**vars(ending), winner=winner, parts=table.parts())


def by_engine(games: Mapping[Side, Trial]) -> dict[Side, Trial]:
    """Turn a pair's games, given by who moved first, into each engine's record of both.

    An engine's moves are those of the game that it opened, and that game is the first of its `games`.
    """
    return {side: _record(side, games[side], games[other(side)]) for side in SIDES}


def _record(side: Side, opened: Trial, answered: Trial) -> Trial:
    assert isinstance(opened, MatchGame)
    assert isinstance(answered, MatchGame)
    both, results = (opened, answered), {side: "win", None: "draw", other(side): "loss"}
    parts = [game.parts[side] for game in both]
    lead = sum((game.winner == side) - (game.winner == other(side)) for game in both)
    fault, score = next((each for each in parts if each.failure), Trial()), 0.5 + lead / 4
    steps = [each.steps for each in parts if each.steps is not None]
    counts = Counter(parts[0].counts)
    counts.update(parts[1].counts)
    return Trial(
        outcome=_OUTCOMES[(lead > 0) - (lead < 0)],
        chain=[score],
        moves=opened.moves,
        opening=digest(opened.moves[:1]),
        steps=sum(steps) if len(steps) == len(parts) else None,
        latencies=[seconds for each in parts for seconds in each.latencies],
        wall_seconds=sum(each.wall_seconds or 0 for each in parts),
        counts=dict(counts),
        measures={"score": score},
        games=[part.failure or results[game.winner] for part, game in zip(parts, both, strict=True)],
        failure=fault.failure,
        error=fault.error,
        inputs=opened.inputs,
    )
