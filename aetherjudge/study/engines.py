"""Finding the engines that a user names, and checking them before any trial."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError, invalid
from aetherjudge.files import read_toml
from aetherjudge.games.protocol import AnyGame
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


def configuration(spec: EngineSpec, game: AnyGame, place: str) -> dict[str, Any] | None:
    """None for an engine that cannot start: that is a result, which its trials will report."""
    try:
        return spec.configuration(game)
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    except (Exception, SystemExit):
        return None


def reranks(candidate: dict[str, Any] | None, baseline: dict[str, Any] | None) -> bool:
    """Whether the candidate chooses among the baseline's own plans, by their configurations."""
    details = candidate and candidate["details"]
    return baseline is not None and isinstance(details, dict) and details.get("base") == baseline
