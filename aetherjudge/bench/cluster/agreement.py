"""Whether a worker would play as the machine that started the bench would. It imports no Dask."""

import importlib
import importlib.metadata
import importlib.util
import pickle
from collections.abc import Mapping
from pathlib import Path

from aetherjudge.bench.executor import Identity, Job
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.sources import source_digests
from aetherjudge.bench.worker import examine
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest

_OURS = "aetherjudge"
_BENCH = Path(__file__).parents[1]
_CARRIES_PAIRS = ("cluster/*.py", "executor.py", "plan.py", "pool.py", "process.py", "sources.py")
_NO_START = "does not start: "

RELAY = digest(
    [path.read_text("utf-8") for pattern in _CARRIES_PAIRS for path in sorted(_BENCH.glob(pattern))]
)
"""Of the code that carries pairs to and fro. Taken on import, since a Dask worker may outlive an upgrade."""


class RefusedError(Exception):
    """The message goes on from the worker's name, with the cause and the remedy."""


def check_code(sources: Mapping[str, str]) -> None:
    importlib.invalidate_caches()
    for name, wanted in sources.items():
        if name == _OURS:
            if source_digests([])[name] != wanted:
                raise RefusedError(
                    "has other AetherJudge playing code or shipped content; install this version there"
                )
        elif importlib.util.find_spec(name) is None:
            raise RefusedError(f"lacks the module {name}; install it there, or put it on its PYTHONPATH")
        elif source_digests([name])[name] != wanted:
            raise RefusedError(
                f"has another version of the module {name}, or of one that it imports; copy this one there"
            )


def marks_of(job: Job, engines: Mapping[Side, Identity | InputError]) -> dict[str, str]:
    """What decides play on this machine and is in no source digest, by the name that a refusal gives it."""
    marks = {f"the {side}": _mark(each) for side, each in engines.items()}
    for library in job.plan.game.profile.libraries:
        marks[library] = f"is version {importlib.metadata.version(library)}"
    return marks


def checked_game(terms: bytes) -> AnyGame:
    """Stands in for the game's factory, so that every process that plays is checked before its first pair.

    Without it, a library or a data file that one machine lacks would be stored as the engine's defeat.
    """
    unpacked: tuple[Job, dict[str, str]] = pickle.loads(terms)
    job, marks = unpacked
    check_code(job.sources)
    try:
        game: AnyGame = job.plan.game.load()
    except Exception as error:
        raise RefusedError(f"cannot load the game ({error}); give it what the game needs") from error
    if game.fingerprints() != job.game_fingerprints:
        raise RefusedError("finds other rules or content in the game; copy the files that the game reads")
    engines = {side: examine(job.plan.engine(side), game) for side in SIDES}
    for name, mark in marks_of(job, engines).items():
        if mark != marks[name] and not (mark.startswith(_NO_START) and marks[name].startswith(_NO_START)):
            raise RefusedError(
                f"differs in {name}, which there {mark} (here it {marks[name]}); "
                "give it the same libraries and data files"
            )
    return game


def _mark(found: Identity | InputError) -> str:
    if isinstance(found, InputError):
        return f"{_NO_START}{found}"
    return f"{_NO_START}{found.error}" if found.error else f"has the fingerprint {found.core[:16]}"
