"""The live advisor: a frame in, advice out."""

import time
from dataclasses import dataclass

from aetherjudge.aethermancer.combat.narration import describe
from aetherjudge.aethermancer.combat.simulator import Simulator
from aetherjudge.aethermancer.engines.score import score_terms
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.aethermancer.live.deadline import Planner
from aetherjudge.aethermancer.live.explanation import Counsel, counsel
from aetherjudge.aethermancer.live.follower import Follower
from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.jit.kernels import prepare

_FOLLOWING_SECONDS = 0.03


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
    plans: tuple[Counsel, ...]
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
        prepare(score_terms)
        self._game, self._seconds = game, seconds
        self._follower, self._simulator = Follower(game, min(seconds / 2, _FOLLOWING_SECONDS)), Simulator()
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
            plans=counsel(self._game, self._simulator, position, answer.ranked) if answer else (),
            unmodelled=followed.unmodelled,
            assumed=followed.assumed,
            milliseconds=1000 * (time.monotonic() - began),
        )
