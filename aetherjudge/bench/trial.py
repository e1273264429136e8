"""One trial: an engine plays one snapshot to the end, and all that a report needs is written down."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from aetherjudge.bench.clock import Clock
from aetherjudge.bench.mutation import MutationCheck, MutationError
from aetherjudge.core.engines.outside import Outside, as_decision
from aetherjudge.core.engines.spec import EngineSpec, Wrap, wrapping
from aetherjudge.core.episodes import IllegalActionError
from aetherjudge.core.measures import read_measures
from aetherjudge.core.playout import IllegalPlanError, Turn, forecast, play_out
from aetherjudge.core.protocol import AnyEngine, AnyGame, Decision, Outcome, World
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import digest, interned

Failure = Literal["never_started", "raised", "illegal_move", "changed_state", "overran", "died"]
Ending = Outcome | Literal["finished"]
"""An episode is neither won nor lost."""

_LONGEST_ERROR = 300
_CAUSES: dict[type[BaseException], Failure] = {TimeoutError: "overran", ChildProcessError: "died"}
"""What an engine raises when a program behind it is late, or has ended."""


@dataclass(frozen=True)
class Trial:
    """The record of one trial, as plain data. A failed trial has only `failure`, `error` and `inputs`."""

    outcome: Ending | None = None
    chain: list[float] = field(default_factory=list)
    moves: list[list[str]] = field(default_factory=list)
    """The moves played, decision by decision."""
    opening: str | None = None
    """A digest of the state that the first plan was forecast to reach."""
    steps: int | None = None
    latencies: list[float] = field(default_factory=list)
    """CPU seconds for each decision, with those of the engine's child processes."""
    wall_seconds: float | None = None
    counts: dict[str, float] = field(default_factory=dict)
    facts: dict[str, int] = field(default_factory=dict)
    measures: dict[str, float] = field(default_factory=dict)
    """The score, and the game's own measures."""
    games: list[str] = field(default_factory=list)
    """In a match, how each of the two games ended for this engine: `win`, `draw`, `loss` or a failure."""
    failure: Failure | None = None
    error: str | None = None
    inputs: dict[str, str] = field(default_factory=dict)
    """The files that the engine read for the first time in this worker."""

    @property
    def defeated(self) -> bool:
        return self.outcome in (None, "timeout", "defeat")

    def sharing_text(self) -> "Trial":
        """An equal trial with interned strings, to save memory: a bench holds all its trials, and moves
        repeat.
        """
        facts = {interned(name): figure for name, figure in self.facts.items()}
        measures = {interned(name): figure for name, figure in self.measures.items()}
        return replace(self, moves=interned(self.moves), facts=facts, measures=measures)


def play_trial(
    check: MutationCheck,
    world: World[Any, Any],
    spec: EngineSpec,
    seed: int,
    state: Any,
    wrap: Wrap | None = None,
) -> Trial:
    """Play one trial. An engine's fault gives a failed trial; the game's own is nobody's loss, and is raised.

    Args:
        check: Holds the game. If it finds something `changed`, pass the trial to `confirm_trial`.
        world: Where the moves are made.
        spec: The engine.
        seed: For the engine's own random stream.
        state: Where the trial starts.
        wrap: Applied to the engine as it is built, to share its searches.
    """
    try:
        with check.trial(state, world):
            return _play(check, world, spec, seed, state, wrap)
    except MutationError as error:
        return failed(error)


def confirm_trial(trial: Trial, changed: str, game: AnyGame, world: World[Any, Any], start: Any) -> Trial:
    """Replay a trial during which the game changed. It stands only if its moves reach the same ending.

    Args:
        trial: A trial that did not fail.
        changed: What changed, for the message.
        game: The game, loaded again.
        world: That game's world, with the trial's seed.
        start: The trial's first state, in that game.
    """
    lost, state = failed(MutationError(changed)), start
    for text in itertools.chain(*trial.moves):
        legal = {game.encode_move(state, move): move for move in game.legal_moves(state)}
        if game.outcome(state) is not None or text not in legal:
            return lost
        state = world.apply(state, legal[text])
    if game.outcome(state) is None:
        return lost
    claimed = Trial(trial.outcome, trial.chain, facts=trial.facts, measures=trial.measures)
    return trial if ending_of(game, start, state) == claimed else lost


def overran(seconds: float) -> Trial:
    return Trial(failure="overran", error=f"the trial took over {seconds:g} s")


def never_started(error: BaseException) -> Trial:
    return Trial(failure="never_started", error=in_brief(error))


def raised(error: BaseException) -> Trial:
    return Trial(failure=_CAUSES.get(type(error), "raised"), error=in_brief(error))


def failed(error: BaseException) -> Trial:
    """The trial that an engine loses by this error."""
    if isinstance(error, EngineError):
        return error.trial
    if isinstance(error, MutationError):
        return Trial(failure="changed_state", error=str(error)[:_LONGEST_ERROR])
    if isinstance(error, IllegalPlanError | IllegalActionError):
        return Trial(failure="illegal_move", error=str(error)[:_LONGEST_ERROR])
    return raised(error)


@contextlib.contextmanager
def closing(engine: AnyEngine) -> Iterator[AnyEngine]:
    """Afterwards call the engine's `close`, if it has one. The play is over by then, whatever that does."""
    try:
        yield engine
    finally:
        with contextlib.suppress(Exception):
            engine.close()  # type: ignore[attr-defined]


def _play(
    check: MutationCheck, world: World[Any, Any], spec: EngineSpec, seed: int, state: Any, wrap: Wrap | None
) -> Trial:
    game = check.game
    with contextlib.ExitStack() as stack:
        with check.turn(state), wrapping(wrap):
            try:
                engine = Watched(stack.enter_context(closing(spec.build(game, seed))), check)
            except (Exception, SystemExit) as error:
                return never_started(error)
        try:
            playout = play_out(game, world, engine, state)
        except (EngineError, IllegalPlanError) as error:
            return failed(error)
        engine.clock.stop()
    turns, ending = playout.turns, ending_of(game, state, playout.final)
    return replace(
        cost_of([turn.decision for turn in turns], engine.clock),
        **{name: getattr(ending, name) for name in ("outcome", "chain", "facts", "measures")},
        moves=[[game.encode_move(before, move) for before, move in turn.played] for turn in turns],
        opening=_opening(game, turns[0]) if turns else None,
    )


def cost_of(decisions: Sequence[Decision[Any]], clock: Clock) -> Trial:
    """A trial that holds only what these decisions cost."""
    counts: Counter[str] = Counter()
    for decision in decisions:
        counts.update(decision.counts)
    steps = [each.steps for each in decisions if each.steps is not None]
    return Trial(
        steps=sum(steps) if len(steps) == len(decisions) else None,
        latencies=clock.latencies,
        wall_seconds=clock.wall_seconds,
        counts=dict(counts),
    )


def ending_of(game: AnyGame, start: Any, final: Any) -> Trial:
    """A trial that holds only how the game ended."""
    if (outcome := game.outcome(final)) not in get_args(Outcome):
        raise InputError(f"the game's {unknown('outcome', str(outcome), get_args(Outcome))}")
    facts = game.facts(final) if hasattr(game, "facts") else {}
    return Trial(
        outcome=outcome,
        chain=[float(figure) for figure in game.chain(final)],
        facts={name: int(value) for name, value in facts.items()},
        measures=read_measures(game, start, final),
    )


class EngineError(Exception):
    """An engine's own fault, with the failed trial that it makes."""

    def __init__(self, trial: Trial) -> None:
        super().__init__(trial.error)
        self.trial = trial


class Watched:
    """Tells an engine's own errors, a malformed answer among them, from those of the game around it.

    It keeps the clock too, so that no check is counted as the engine's time.
    """

    def __init__(self, engine: AnyEngine, check: MutationCheck) -> None:
        # Reading a user's answer is not the engine's work. A shared `decide` has it read already.
        is_plain = isinstance(engine, Outside) and "decide" not in vars(engine)
        self._engine = engine.unwrapped if is_plain else engine  # type: ignore[attr-defined]
        self._check = check
        self.clock = Clock()

    def decide(self, state: Any) -> Decision[Any]:
        with self._check.turn(state):
            try:
                with self.clock.decision():
                    answer = self._engine.decide(state)
                return as_decision(answer, self._check.game, state)
            except (Exception, SystemExit) as error:
                raise EngineError(raised(error)) from error


def _opening(game: AnyGame, turn: Turn[Any, Any]) -> str:
    try:
        return digest(game.encode(forecast(game, turn.state, turn.decision.plan)))
    except IllegalPlanError:
        # A gamble that luck made legal has no forecast, so its moves stand for it.
        return digest([game.encode_move(before, move) for before, move in turn.played])


def in_brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:_LONGEST_ERROR]
