"""A worker process: tasks come in on standard input, and reports go out on standard output.

It imports only what play needs, since every start of a worker pays for each import.
"""

import contextlib
import functools
import gc
import itertools
import os
import pickle
import queue
import random
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from aetherjudge.bench.clock import end_children
from aetherjudge.bench.episode import play_episode
from aetherjudge.bench.executor import Identity, Job, Task
from aetherjudge.bench.inputs import Inputs, Watch
from aetherjudge.bench.match import MatchGame, play_game
from aetherjudge.bench.mutation import MutationCheck
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.sharing import SharedSearches
from aetherjudge.bench.trial import Trial, closing, confirm_trial, in_brief, overran, play_trial
from aetherjudge.core.engines.outside import is_compiled
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.episodes import Episodes
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import AnyGame, World
from aetherjudge.io.errors import InputError


@dataclass(frozen=True)
class Began:
    """A side's trial has begun, so time and crashes are now charged to that side."""

    side: Side


@dataclass(frozen=True)
class Moving:
    """In a match, the engine that now runs, and the seconds that it has left."""

    side: Side
    seconds: float


@dataclass(frozen=True)
class Ended:
    side: Side
    trial: Trial


@dataclass(frozen=True)
class Broke:
    """Something other than an engine failed."""

    details: str


@dataclass(frozen=True)
class Probe:
    """A request that a worker build an engine and report its identity."""

    spec: EngineSpec
    game: GameSpec
    workspace: Path


def examine(spec: EngineSpec, game: AnyGame) -> Identity | InputError:
    try:
        with closing(spec.build(game)) as engine:
            return Identity(spec.configuration(game, engine), code=spec.code(), compiled=is_compiled(engine))
    except InputError as error:
        return InputError(str(error))
    except (Exception, SystemExit) as error:
        return Identity.unstarted(spec, in_brief(error))


def _without_alias(spec: EngineSpec, inputs: Inputs) -> Inputs:
    """Drop a module that only re-exports the engine, so that importing it by another name changes nothing."""
    alias = spec.alias() if inputs else None
    return {name: hashed for name, hashed in inputs.items() if hashed != alias}


class Player:
    """Plays tasks, keeping games loaded and engines warm from one to the next.

    It calls `tell` whenever the turn passes in a match.
    """

    def __init__(self, tell: Callable[[Moving], object] = lambda _: None) -> None:
        self._tell = tell
        self._games: dict[str, AnyGame] = {}
        self._checks: dict[str, MutationCheck] = {}
        self._warm: set[str] = set()
        self._reported: dict[tuple[str, Side], Inputs] = {}
        self._searches, self._group = SharedSearches(), ""

    @functools.cached_property
    def _watch(self) -> Watch:
        return Watch()

    def probe(self, probe: Probe) -> Iterator[Began | Identity | InputError]:
        inputs: Inputs = {}
        # The engine goes first, or a module that the game imports too would not be heard.
        with self._watch.listening(inputs, probe.workspace), contextlib.suppress(InputError):
            probe.spec.check_factory()
        game = probe.game.load()
        yield Began("candidate")
        with self._watch.listening(inputs, probe.workspace):
            found = examine(probe.spec, game)
        yield (
            replace(found, inputs=_without_alias(probe.spec, inputs))
            if isinstance(found, Identity)
            else found
        )

    def play(self, job: Job, task: Task) -> Iterator[Began | Ended]:
        if not task.group or task.group != self._group:
            self._searches.clear()
        self._group = task.group
        is_episodes = isinstance(self._game(job), Episodes)
        play = self._episode if is_episodes else self._match_game if job.plan.match else self._trial
        for side in task.order:
            yield from play(job, task, side)

    def _trial(self, job: Job, task: Task, side: Side) -> Iterator[Began | Ended]:
        spec, seed, inputs = job.plan.engine(side), task.engine_seeds[side], Inputs()
        if self._first_use(job, side):
            set_up = self._set_up(job, task)
            yield Began(side)
            inputs = self._warm_up(job, task, side, *set_up)
        check, state, world = self._set_up(job, task)
        yield Began(side)
        reused, wrap = self._searches.reused, self._searches.wrap if job.share_searches else None
        _seed_shared_streams(seed)
        with self._listening(job, side) as more:
            trial = play_trial(check, world, spec, seed, state, wrap)
        if self._searches.reused > reused and (trial.wall_seconds or 0) > job.plan.trial_seconds:
            # Had it made every search itself, it would have been stopped.
            trial = overran(job.plan.trial_seconds)
        trial = self._confirmed(job, task, check, trial)
        yield Ended(side, replace(trial, inputs=_without_alias(spec, inputs | more)))

    def _episode(self, job: Job, task: Task, side: Side) -> Iterator[Began | Ended]:
        game: Any = self._game(job)
        spec, seed, start = job.plan.engine(side), task.engine_seeds[side], game.decode(task.state)
        yield Began(side)
        with self._listening(job, side) as inputs:
            if self._first_use(job, side):
                play_episode(game, spec, seed, start, most=1)
            _seed_shared_streams(seed)
            trial = play_episode(game, spec, seed, start)
        yield Ended(side, replace(trial, inputs=_without_alias(spec, inputs)))

    def _match_game(self, job: Job, task: Task, first: Side) -> Iterator[Began | Ended]:
        def turn(side: Side, seconds: float) -> contextlib.AbstractContextManager[Inputs]:
            self._tell(Moving(side, seconds))
            return self._listening(job, side)

        read = {side: Inputs() for side in SIDES}
        yield Began(first)
        for side in filter(functools.partial(self._first_use, job), SIDES):
            self._tell(Moving(side, job.plan.trial_seconds))
            read[side] = self._warm_up(job, task, side, *self._set_up(job, task))
        check, state, world = self._set_up(job, task)
        _seed_shared_streams(task.engine_seeds[first])
        game = play_game(check, world, job.plan, task.engine_seeds, state, first, turn)
        if (confirmed := self._confirmed(job, task, check, game)) is not game:
            # Nothing says whose change it was, and the candidate must not gain by the doubt.
            self._tell(Moving("candidate", job.plan.trial_seconds))
            game = MatchGame.forfeited("candidate", confirmed, game.parts)
        parts = {
            side: replace(part, inputs=_without_alias(job.plan.engine(side), read[side] | part.inputs))
            for side, part in game.parts.items()
        }
        yield Ended(first, replace(game, parts=parts))

    def _first_use(self, job: Job, side: Side) -> bool:
        """Note that this engine is used here, and say whether it is for the first time."""
        is_new = (name := repr((job.plan.game, job.plan.engine(side)))) not in self._warm
        self._warm.add(name)
        return is_new

    def _warm_up(
        self, job: Job, task: Task, side: Side, check: MutationCheck, state: Any, world: World[Any, Any]
    ) -> Inputs:
        """One untimed decision pays for imports and lazy loading. The trial reports any fault."""
        with (
            self._listening(job, side) as inputs,
            contextlib.suppress(Exception, SystemExit),
            check.trial(state, world),
            check.turn(state),
            closing(job.plan.engine(side).build(check.game, task.engine_seeds[side])) as engine,
        ):
            engine.decide(state)
        return inputs

    def _confirmed(self, job: Job, task: Task, check: MutationCheck, trial: Trial) -> Trial:
        """The trial, unless the game changed during it and its moves now end otherwise."""
        if check.changed:
            self._searches.clear()
        if (changed := check.changed) and not trial.failure:
            check, state, world = self._set_up(job, task)
            trial = confirm_trial(trial, changed, check.game, world, state)
            check.accept_bookkeeping()
        return trial

    def _listening(self, job: Job, side: Side) -> contextlib.AbstractContextManager[Inputs]:
        if not job.plan.engine(side).is_outside:
            return contextlib.nullcontext({})
        return self._watch.listening(self._reported.setdefault((job.run, side), {}), job.workspace)

    def _game(self, job: Job, *, anew: bool = False) -> AnyGame:
        name = _game_key(job)
        if anew or name not in self._games:
            game = job.plan.game.load()
            if game.fingerprints() != job.game_fingerprints:
                raise RuntimeError("the game's rules or content changed after the bench began")
            self._games[name] = game
        return self._games[name]

    def _set_up(self, job: Job, task: Task) -> tuple[MutationCheck, Any, World[Any, Any]]:
        """A state and a world for one trial alone, in a game that no engine has spoiled."""
        name = _game_key(job)
        if name not in self._checks or self._checks[name].changed:
            loaded = self._game(job, anew=name in self._checks)
            self._checks[name] = MutationCheck(loaded, functools.partial(_state_of, task=task))
        check = self._checks[name]
        game: Any = check.game
        world = game.match_world if job.plan.match else game.world
        return check, _state_of(game, task), world(job.plan.world, task.world_seed)


def _game_key(job: Job) -> str:
    return repr((job.plan.game, job.game_fingerprints))


def _seed_shared_streams(seed: int) -> None:
    """So that a trial repeats even if its engine draws from `random` or `numpy.random`, and not its `rng`."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


def _state_of(game: AnyGame, task: Task) -> Any:
    # From a copy, because a state may keep the very lists that it was decoded from.
    return game.decode(pickle.loads(pickle.dumps(task.state)))


def send(stream: IO[bytes], message: object) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def receive(stream: IO[bytes]) -> Iterator[Any]:
    """Yield messages until the other process goes away."""
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(stream)


def _leave() -> None:
    end_children(os.getpid())
    os._exit(0)


def serve() -> None:
    # Keep the two pipes to ourselves: what an engine prints goes to standard error, and it can read nothing.
    tasks, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[tuple[Job, Task] | Probe] = queue.SimpleQueue()

    def listen() -> None:
        try:
            for message in receive(tasks):
                inbox.put(message)
        except Exception:
            traceback.print_exc()
        # The parent has gone: stop at once, even in the middle of a trial.
        _leave()

    threading.Thread(target=listen, daemon=True).start()
    player = Player(functools.partial(send, reports))
    for played in itertools.count():
        if played == 1:
            # All that play needs is loaded by now. Each full collection would walk it on an engine's time.
            gc.freeze()
        message = inbox.get()
        try:
            for report in player.probe(message) if isinstance(message, Probe) else player.play(*message):
                send(reports, report)
        except BrokenPipeError:
            _leave()
        except Exception:
            send(reports, Broke(traceback.format_exc()))
