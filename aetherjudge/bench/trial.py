"""One trial: an engine plays one snapshot to the end, and all that a report needs is written down."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from aetherjudge.engines.registry import EngineSpec
from aetherjudge.files import digest
from aetherjudge.games.playout import IllegalPlanError, Turn, forecast, play_out
from aetherjudge.games.protocol import AnyEngine, AnyGame, Decision, Outcome, World

Failure = Literal["never_started", "raised", "illegal_move", "overran", "died"]

_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Trial:
    """Plain data. A failed trial has only `failure` and `error`."""

    outcome: Outcome | None = None
    chain: list[float] = field(default_factory=list)
    moves: list[list[str]] = field(default_factory=list)
    """The moves played, decision by decision."""
    opening: str | None = None
    """A digest of the state that the first plan was forecast to reach."""
    steps: int | None = None
    latencies: list[float] = field(default_factory=list)
    """CPU seconds for each decision."""
    counts: dict[str, int] = field(default_factory=dict)
    facts: dict[str, int] = field(default_factory=dict)
    failure: Failure | None = None
    error: str | None = None


def play_trial(game: AnyGame, world: World[Any, Any], spec: EngineSpec, seed: int, state: Any) -> Trial:
    """An engine's fault gives a failed trial. A fault of the game itself is nobody's loss, and is raised."""
    try:
        engine = spec.build(game, seed)
    except (Exception, SystemExit) as error:
        return Trial(failure="never_started", error=_in_brief(error))
    try:
        playout = play_out(game, world, _Watched(engine), state)
    except _EngineError as error:
        return Trial(failure="raised", error=str(error))
    except IllegalPlanError as error:
        return Trial(failure="illegal_move", error=str(error)[:_LONGEST_ERROR])
    turns = playout.turns
    counts: Counter[str] = Counter()
    for turn in turns:
        counts.update(turn.decision.counts)
    steps = [turn.decision.steps for turn in turns if turn.decision.steps is not None]
    facts = game.facts(playout.final) if hasattr(game, "facts") else {}
    return Trial(
        outcome=playout.outcome,
        chain=[float(figure) for figure in game.chain(playout.final)],
        moves=[[game.encode_move(before, move) for before, move in turn.played] for turn in turns],
        opening=_opening(game, turns[0]) if turns else None,
        steps=sum(steps) if len(steps) == len(turns) else None,
        latencies=[turn.cpu_seconds for turn in turns],
        counts=dict(counts),
        facts={name: int(value) for name, value in facts.items()},
    )


class _EngineError(Exception):
    pass


class _Watched:
    """Tells an engine's own errors, a malformed answer among them, from those of the game around it."""

    def __init__(self, engine: AnyEngine) -> None:
        self._engine = engine

    def decide(self, state: Any) -> Decision[Any]:
        try:
            answer = self._engine.decide(state)
            if not isinstance(answer, Decision):
                raise TypeError(f"decide must return a Decision, not {type(answer).__name__}")
            steps = None if answer.steps is None else int(answer.steps)
            if steps is not None and steps < 0:
                raise ValueError(f"a decision cannot take {steps} steps")
            return Decision(tuple(answer.plan), steps, {str(k): int(n) for k, n in answer.counts.items()})
        except (Exception, SystemExit) as error:
            raise _EngineError(_in_brief(error)) from error


def _opening(game: AnyGame, turn: Turn[Any, Any]) -> str:
    try:
        return digest(game.encode(forecast(game, turn.state, turn.decision.plan)))
    except IllegalPlanError:
        # A gamble that luck made legal has no forecast, so its moves stand for it.
        return digest([game.encode_move(before, move) for before, move in turn.played])


def _in_brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:_LONGEST_ERROR]
