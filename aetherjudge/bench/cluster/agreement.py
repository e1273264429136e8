"""Making a Dask worker play as this machine would: the files sent to it, and its checks. Imports no Dask."""

import importlib
import importlib.metadata
import importlib.util
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from aetherjudge.bench.executor import Identity, Job
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.sources import source_digests
from aetherjudge.bench.worker import examine
from aetherjudge.core.games import GameSpec
from aetherjudge.core.protocol import AnyGame
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest, write_atomically

_OURS = "aetherjudge"
_BENCH = Path(__file__).parents[1]
_CARRIES_PAIRS = ("cluster/*.py", "executor.py", "plan.py", "pool.py", "process.py", "sources.py")
_NO_START = "does not start: "

RELAY = digest(
    [path.read_text("utf-8") for pattern in _CARRIES_PAIRS for path in sorted(_BENCH.glob(pattern))]
)
"""A digest of the code that relays pairs. Taken on import, since a Dask worker may outlive an upgrade."""


class RefusedError(Exception):
    """A worker cannot be used. The message gives cause and remedy, and is worded to follow "it"."""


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


def describe_setup(job: Job, engines: Mapping[Side, Identity | InputError]) -> dict[str, str]:
    """Describe this machine's engines and libraries, which affect play but are in no source digest."""
    setup = {f"the {side}": _describe_engine(each) for side, each in engines.items()}
    for library in job.plan.game.profile.libraries:
        setup[library] = f"is version {importlib.metadata.version(library)}"
    return setup


def checked_game(terms: bytes) -> AnyGame:
    """Load the job's game after checking this process's code, rules, engines and libraries.

    It replaces the game's factory, so every process is checked before its first pair. Otherwise a library or
    data file that one machine lacks would be stored as the engine's defeat.
    """
    unpacked: tuple[Job, dict[str, str]] = pickle.loads(terms)
    job, setup = unpacked
    check_code(job.sources)
    try:
        game: AnyGame = job.plan.game.load()
    except Exception as error:
        raise RefusedError(f"cannot load the game ({error}); give it what the game needs") from error
    if game.fingerprints() != job.game_fingerprints:
        raise RefusedError("finds other rules or content in the game; copy the files that the game reads")
    engines = {side: examine(job.plan.engine(side), game) for side in SIDES}
    for name, found in describe_setup(job, engines).items():
        if found != setup[name] and not (found.startswith(_NO_START) and setup[name].startswith(_NO_START)):
            raise RefusedError(
                f"differs in {name}, which there {found} (here it {setup[name]}); "
                "give it the same libraries and data files"
            )
    return game


def _describe_engine(found: Identity | InputError) -> str:
    if isinstance(found, InputError):
        return f"{_NO_START}{found}"
    return f"{_NO_START}{found.error}" if found.error else f"has the fingerprint {found.core[:16]}"


@dataclass(frozen=True)
class Payload:
    job: Job
    setup: dict[str, str]
    """`describe_setup` on the machine that started the bench."""
    files: dict[str, bytes]
    """Each file's content, by its relative path in the payload."""
    places: dict[str, str]
    """For each of the game's options that names a file or a folder, its relative path in the payload."""

    @classmethod
    def of(cls, job: Job) -> Self:
        options, files, places = job.plan.game.options, {}, {}
        if isinstance(rules := options.get("rules"), str | Path) and os.path.isfile(rules):
            places["rules"] = f"rules/{Path(rules).name}"
            files[places["rules"]] = Path(rules).read_bytes()
        if isinstance(content := options.get("content"), str | Path) and os.path.isdir(content):
            places["content"] = "content"
            tables = Path(content).glob("*.[cC][sS][vV]")
            files |= {f"content/{path.name}": path.read_bytes() for path in tables if path.is_file()}
        return cls(job, describe_setup(job, job.engines), files, places)

    def unpack(self, scratch: Path) -> Job:
        """Write the files under `scratch`, and give the job that plays with them."""
        folder = scratch / digest({name: data.hex() for name, data in self.files.items()})[:32]
        for name, data in self.files.items():
            if not (folder / name).exists():
                write_atomically(folder / name, data)
        game = self.job.plan.game
        moved = {option: str(folder / place) for option, place in self.places.items()}
        here = self._with(replace(game, options={**game.options, **moved}))
        factory = f"{checked_game.__module__}:{checked_game.__name__}"
        return self._with(GameSpec(factory, {"terms": pickle.dumps((here, self.setup))}))

    def _with(self, game: GameSpec) -> Job:
        return replace(self.job, plan=replace(self.job.plan, game=game))
