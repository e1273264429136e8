"""Finding the engines that a user names, and checking them before any trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from aetherjudge.bench.executor import Identity
from aetherjudge.bench.identity import identify
from aetherjudge.bench.plan import BenchPlan
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError, invalid
from aetherjudge.files import read_toml
from aetherjudge.games.registry import GameSpec
from aetherjudge.ledger.standing import Standing


class _EngineFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    engine: str
    parameters: dict[str, JsonValue] = {}


def is_engine_file(name: str) -> bool:
    return name.lower().endswith(".toml")


def read_engine_file(path: Path, overrides: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The engine's key and its parameters."""
    try:
        file = _EngineFile.model_validate(read_toml(path))
    except ValidationError as error:
        form = 'An engine file has engine = "KEY", and its settings under [parameters]'
        raise InputError(f"{invalid(path, error)}. {form}") from error
    return file.engine, {**file.parameters, **overrides}


def named_engine(standing: Standing, name: str, parameters: Mapping[str, Any]) -> EngineSpec:
    """By key, as `module:factory`, or from an engine file, over which `parameters` are laid."""
    if not is_engine_file(name):
        return standing.spec(name, parameters)
    spec = standing.spec(*read_engine_file(Path(name), parameters))
    try:
        spec.settings()
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    return spec


def identity_of(
    spec: EngineSpec, game: GameSpec, workspace: Path, place: str, seconds: float = BenchPlan.trial_seconds
) -> Identity:
    try:
        return identify(spec, game, workspace, seconds)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def reranks(candidate: Identity, baseline: Identity) -> bool:
    """Whether the candidate chooses among the baseline's own plans, by their configurations."""
    details = candidate.configuration.get("details")
    return isinstance(details, dict) and details.get("base") == baseline.configuration
