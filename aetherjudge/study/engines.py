"""Checking a slice's engines before any trial."""

from typing import Any

from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.games.protocol import AnyGame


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
