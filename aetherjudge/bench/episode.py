"""A trial in a game that runs its own episodes: the game calls the engine, which is watched meanwhile."""

import contextlib
import json
import math
from dataclasses import replace
from typing import Any

from pydantic_core import to_jsonable_python

from aetherjudge.bench.clock import Clock
from aetherjudge.bench.trial import Trial, closing, cost_of, failed, never_started
from aetherjudge.core.engines.outside import as_action
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.episodes import Episodes, IllegalActionError
from aetherjudge.core.protocol import Decision
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest

_LONGEST_ACTION = 24


class _Stop(BaseException):
    """Ends an episode from inside its policy. A game's `except Exception` does not catch it."""


class _Policy:
    def __init__(self, engine: Any, most: float) -> None:
        self._engine, self._most = getattr(engine, "unwrapped", engine), most
        self.clock = Clock()
        self.decisions: list[Decision[str]] = []
        """Each with its action as text."""
        self.failure: Trial | None = None

    def __call__(self, observation: Any) -> Any:
        if self.failure or len(self.decisions) >= self._most:
            raise _Stop
        try:
            with self.clock.decision():
                answer = self._engine.decide(observation)
            decision = as_action(answer)
        except (Exception, SystemExit) as error:
            self.failure = failed(error)
            raise _Stop from None
        self.decisions.append(replace(decision, plan=(_as_text(decision.plan[0]),)))
        return decision.plan[0]


def play_episode(game: Episodes, spec: EngineSpec, seed: int, start: int, most: float = math.inf) -> Trial:
    """Play one episode. An engine's fault gives a failed trial; the game's own is raised.

    Args:
        game: Runs the episode.
        spec: The engine.
        seed: For the engine's own random stream.
        start: The episode's seed.
        most: Stop after so many decisions, with an empty trial.
    """
    try:
        engine = spec.build(game, seed)  # type: ignore[arg-type]
    except (Exception, SystemExit) as error:
        return never_started(error)
    with closing(engine):
        policy, score = _Policy(engine, most), None
        try:
            score = game.run(policy=policy, seed=start)
        except IllegalActionError as error:
            return failed(error)
        except _Stop:
            return policy.failure or Trial()
        policy.clock.stop()
    if policy.failure:
        return policy.failure
    moves, score = [list(each.plan) for each in policy.decisions], _number(score)
    return replace(
        cost_of(policy.decisions, policy.clock),
        outcome="finished",
        chain=[score],
        measures={"score": score},
        moves=moves,
        opening=moves[0][0] if moves else None,
    )


def _number(score: Any) -> float:
    with contextlib.suppress(TypeError, ValueError):
        if math.isfinite(number := float(score)):
            return number
    raise InputError(f"the episode returned {score!r:.80}; return its score, as a finite number")


def _as_text(action: Any) -> str:
    """A long action is kept as its digest, as an episode may have thousands."""
    plain = to_jsonable_python(action, fallback=lambda each: getattr(each, "tolist", each.__str__)())
    plain = plain[0] if isinstance(plain, list) and len(plain) == 1 else plain
    text = plain if isinstance(plain, str) else json.dumps(plain)
    return text if len(text) <= _LONGEST_ACTION else f"#{digest(text)[:12]}"
