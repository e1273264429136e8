"""Finding the engines and the game that a user names."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from aetherjudge.bench.executor import Identity
from aetherjudge.bench.identity import identify
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.core.catalogue import PROGRAMS
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.engines.command import Command
from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.core.games import GameSpec
from aetherjudge.core.workspace import import_from
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.settings import read_toml
from aetherjudge.judge.ledger.ledger import Ledger, read_ledger

Named = str | Path | EngineSpec | Callable[..., Any]
"""A key, a `module:factory`, an engine file, a spec, or the factory itself."""


def find_engine(engine: Named, workspace: Path, parameters: Mapping[str, Any] | None = None) -> EngineSpec:
    """Resolve a named engine. `parameters` override those of a key or an engine file."""
    if isinstance(engine, str | Path):
        engine = _named_engine(read_ledger(workspace), str(engine), parameters or {})
    spec = engine if isinstance(engine, EngineSpec) else EngineSpec(engine)
    spec.check_named()
    import_from(workspace, spec.key)
    return spec


def name_of(engine: Named) -> str:
    if isinstance(engine, str | Path):
        return str(engine)
    return (engine if isinstance(engine, EngineSpec) else EngineSpec(engine)).key


def game_of(corpus: Corpus) -> GameSpec:
    """The game that a corpus names. A user's module is refused, since importing it would run its code."""
    name, rules = corpus.manifest.game, corpus.manifest.rules
    if not GameSpec(name).is_registered:
        raise InputError(
            f"corpus {corpus.id}: is for the outside game {name!r}; name that with --game, or from Python "
            "pass its GameSpec as `game`"
        )
    return GameSpec(name, {"rules": rules} if rules else {})


class _EngineFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    engine: str
    command: Command | None = None
    parameters: dict[str, JsonValue] = {}


def is_engine_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def read_engine_file(path: Path, overrides: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The engine's key and its parameters. An override `table.name` replaces one entry of a table."""
    written = read_toml(path)
    try:
        file = _EngineFile.model_validate(
            {"engine": "program"} | written if "command" in written else written
        )
    except ValidationError as error:
        form = 'An engine file has engine = "KEY" or a command, and its settings under [parameters]'
        raise InputError(f"{invalid(path, error)}. {form}") from error
    parameters: dict[str, Any] = ({"command": file.command} if file.command else {}) | file.parameters
    for name, value in overrides.items():
        table, dot, entry = name.partition(".")
        if dot and isinstance(entries := parameters.get(table, {}), dict):
            parameters[table] = entries | {entry: value}
        else:
            parameters[name] = value
    if file.engine in PROGRAMS and isinstance(folder := parameters.get("folder", "."), str):
        # Its paths start at the engine file, wherever the user stands.
        folder = os.path.expanduser(folder)
        parameters["folder"] = folder if os.path.isabs(folder) else _from_here(path.parent / folder)
    return file.engine, parameters


def _from_here(folder: Path) -> str:
    """Relative if it can be, so that a slice and a fingerprint hold on another machine."""
    found = folder.resolve()
    is_elsewhere = folder.is_absolute() and not found.is_relative_to(Path.cwd())
    return (found if is_elsewhere else Path(os.path.relpath(found))).as_posix()


def _named_engine(ledger: Ledger, name: str, parameters: Mapping[str, Any]) -> EngineSpec:
    """Resolve a key, `module:factory` or engine file. `parameters` override the engine's own."""
    if not is_engine_file(name):
        return ledger.spec(name, parameters)
    spec = ledger.spec(*read_engine_file(Path(name), parameters))
    try:
        spec.settings()
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return spec


def identity_of(
    spec: EngineSpec, game: GameSpec, workspace: Path, place: str, seconds: float = BenchPlan.trial_seconds
) -> Identity:
    try:
        spec.check_named()
        return identify(spec, game, workspace, seconds)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def reranks(candidate: Identity, baseline: Identity) -> bool:
    """Whether the candidate chooses among the baseline's own plans, by their configurations."""
    details = candidate.configuration.get("details")
    return isinstance(details, dict) and details.get("base") == baseline.configuration
