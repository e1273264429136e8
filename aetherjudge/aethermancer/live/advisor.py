"""The live advisor: follow the frames of a running game, and give the best plans found by a deadline."""

import threading
import time
from dataclasses import dataclass, replace

from aetherjudge.aethermancer.combat.narration import describe
from aetherjudge.aethermancer.combat.position import Move, Position
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.advice import Ranked, aim_of, ranked_plans
from aetherjudge.aethermancer.live.explanation import ExplainedPlan, explain_plans
from aetherjudge.aethermancer.live.following.follower import Follower
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.protocol import Outcome

_GLANCE = ("a one-round beam", EngineSpec("beam", {"lookahead": 1, "tail_leaves": 0}))
_BEAM = ("beam", EngineSpec("beam"))


@dataclass(frozen=True)
class Answer:
    engine: str
    """Whose plans these are."""
    ranked: Ranked
    aim: str | None = None
    shortfall: str | None = None
    """Why the engine that was asked for gave none."""


class _TooLateError(BaseException):
    """No engine's `except Exception` may swallow it."""


class _Hurried(Aethermancer):
    """A thread cannot be stopped from outside, so its game stops it."""

    def __init__(self, game: Aethermancer, deadline: float) -> None:
        vars(self).update(vars(game), _forecast=Simulator())
        self._deadline = deadline

    def outcome(self, state: Position) -> Outcome | None:
        self.check_time()
        return super().outcome(state)

    def legal_moves(self, state: Position) -> list[Move]:
        self.check_time()
        return super().legal_moves(state)

    def apply(self, state: Position, move: Move) -> Position:
        self.check_time()
        return super().apply(state, move)

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise _TooLateError


class Planner:
    """Asks ever dearer engines in turn. One call of a compiled search is never cut short."""

    def __init__(self, game: Aethermancer, key: str, engine: EngineSpec, count: int) -> None:
        self._game, self._count, self._key = game, count, key
        # The beam is a fallback worth its time only before an engine that Python drives.
        is_quick = getattr(engine.build(game), "compiled", False) and ":" not in engine.key
        self._stages = [(key, engine)] if is_quick else [_BEAM, (key, engine)]
        self._glance = _GLANCE[1].build(game)
        self._thinking: threading.Thread | None = None

    def plans(self, position: Position, deadline: float) -> Answer:
        """`deadline` is on the clock of `time.monotonic`."""
        answers = [Answer(_GLANCE[0], ranked_plans(self._game, self._glance, position, self._count))]
        faults: list[str] = []
        if self._thinking:
            self._thinking.join(max(0.0, deadline - time.monotonic()))
        if not (self._thinking and self._thinking.is_alive()):
            arguments = _Hurried(self._game, deadline), position, answers, faults
            self._thinking = threading.Thread(target=self._think, args=arguments, daemon=True)
            self._thinking.start()
            self._thinking.join(max(0.0, deadline - time.monotonic()))
        done = answers[:]
        if len(done) > len(self._stages):
            return done[-1]
        return replace(done[-1], shortfall=f"{self._key} {faults[0] if faults else 'ran out of time'}")

    def _think(self, game: _Hurried, position: Position, answers: list[Answer], faults: list[str]) -> None:
        try:
            for key, spec in self._stages:
                game.check_time()
                ranked = ranked_plans(game, engine := spec.build(game), position, self._count)
                answers.append(Answer(key, ranked, aim_of(engine, position)))
        except _TooLateError:
            pass
        except Exception as error:
            faults.append(f"failed ({type(error).__name__}: {error})")


_MOVE_SECONDS, _PERK_SECONDS = 0.03, 0.1


@dataclass(frozen=True)
class LiveAdvice:
    provenance: str
    combat: int
    round: int
    outcome: str | None
    """Set once the combat has ended. There are then no plans."""
    board: str
    played: tuple[str, ...] | None
    """The player's moves since the last frame; None if they could not be told."""
    to_move: tuple[str, ...]
    doubts: tuple[str, ...]
    engine: str | None
    """Whose plans these are: a quicker engine's, if there is a `shortfall`."""
    shortfall: str | None
    aim: str | None
    """What the engine plays for in this position, if it says."""
    plans: tuple[ExplainedPlan, ...]
    unmodelled: tuple[str, ...]
    assumed: tuple[str, ...]
    milliseconds: float
    """From the frame's arrival to the advice."""


class Advisor:
    """Building one loads every kernel, so that no advice waits for that."""

    def __init__(
        self,
        game: Aethermancer,
        engine: EngineSpec,
        count: int = 3,
        seconds: float = 0.5,
        key: str | None = None,
    ) -> None:
        """`seconds` is the deadline, counted from a frame's arrival. `key` names the engine in advice."""
        self._game, self._seconds = game, seconds
        self._follower = Follower(game, min(seconds / 2, _MOVE_SECONDS), min(seconds / 4, _PERK_SECONDS))
        self._simulator = Simulator()
        self._planner = Planner(game, key or engine.key, engine, count)

    def advise(self, frame: Frame) -> LiveAdvice | None:
        """None outside combat, and for a frame that repeats the last. An unusable one raises InputError."""
        began = time.monotonic()
        followed = self._follower.see(frame)
        if followed is None:
            return None
        position, combat = followed.position, followed.position.view()
        outcome = self._game.outcome(position)
        answer = None if outcome else self._planner.plans(position, began + self._seconds)
        return LiveAdvice(
            provenance=frame.provenance,
            combat=followed.combat,
            round=combat.round,
            outcome=outcome,
            board=describe(combat),
            played=followed.step.moves if followed.step else (),
            to_move=tuple(ally.name for ally in combat.allies if ally.hp and ally.turns_left and not outcome),
            doubts=followed.doubts,
            engine=answer.engine if answer else None,
            shortfall=answer.shortfall if answer else None,
            aim=answer.aim if answer else None,
            plans=explain_plans(self._game, self._simulator, position, answer.ranked) if answer else (),
            unmodelled=followed.unmodelled,
            assumed=followed.assumed,
            milliseconds=1000 * (time.monotonic() - began),
        )
