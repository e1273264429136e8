"""Identify an engine by building it once. A user's engine is built in a subprocess, to do no harm."""

import queue
from pathlib import Path

from aetherjudge.bench.clock import awake_seconds
from aetherjudge.bench.executor import Identity
from aetherjudge.bench.inputs import stale
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.bench.process import LOADING_SECONDS, Inbox, Worker, ending
from aetherjudge.bench.worker import Began, Broke, Probe, examine
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError, WorkerError

_MOST_KEPT = 256
_kept: dict[str, Identity] = {}
"""A cache: starting a process takes a second or two, and a slice asks several times."""


def identify(
    spec: EngineSpec, game: GameSpec, workspace: Path = Path(), seconds: float = BenchPlan.trial_seconds
) -> Identity:
    """Build an engine and return its identity. If it crashes or takes over `seconds`, `error` says so."""
    if not spec.is_outside:
        return _accepted(examine(spec, game.load()))
    spec.settings()
    key = repr((spec, game, Path.cwd(), workspace.absolute()))
    if key in _kept and not stale(_kept[key].inputs, workspace):
        return _kept[key]
    identity = _accepted(_probed(Probe(spec, game, workspace.absolute()), seconds))
    if identity.error is None:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        _kept[key] = identity
    return identity


def _accepted(found: Identity | InputError) -> Identity:
    if isinstance(found, InputError):
        raise found
    return found


def _probed(probe: Probe, seconds: float) -> Identity | InputError:
    inbox = Inbox()
    worker, due, began = Worker(inbox), awake_seconds() + LOADING_SECONDS, False
    try:
        worker.give(probe)
        while awake_seconds() < due:
            try:
                _, report = inbox.get(timeout=0.2)
            except queue.Empty:
                continue
            match report:
                case Began():
                    due, began = awake_seconds() + seconds, True
                case Identity() | InputError():
                    return report
                case Broke(details):
                    raise WorkerError(f"engine {probe.spec.key}: its game failed in a worker\n{details}")
                case None:
                    return Identity.unstarted(probe.spec, f"the process {ending(worker.stop(patience=1))}")
        waited = seconds if began else LOADING_SECONDS
        return Identity.unstarted(probe.spec, f"building it took over {waited:g} s")
    finally:
        worker.stop()
