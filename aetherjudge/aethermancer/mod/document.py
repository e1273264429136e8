"""Load the JSON of a state safely, unwrap it from the mod's reply, and refuse what is no combat."""

import json
import math
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from aetherjudge.aethermancer.mod import wire
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import MOST_NESTING, is_too_deep, read_text

MOST_BYTES = 1_000_000
STANDARD_INPUT = Path("-")

_REMEDY = "save the mod's /state during a combat, while it is your move"
_CORRECT_IT = f"correct it, or {_REMEDY}"


class Unusable(InputError):
    """Its `cause` names the place and the fault without the remedy, which suits only a saved file."""

    def __init__(self, cause: str, remedy: str = _REMEDY) -> None:
        super().__init__(cause, remedy)
        self.cause, self._remedy = cause, remedy

    def __str__(self) -> str:
        return f"{self.cause}; {self._remedy}"


def place_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def load_json(path: Path) -> Any:
    text = _bounded_text(path)
    if text is None:
        raise too_large(place_of(path))
    return parse_json(text, place_of(path))


def parse_json(text: str | bytes, place: str, *, whole_file: bool = True) -> Any:
    """JSON of bounded size and depth, with no repeated key and no number that is not finite."""
    if len(text) > MOST_BYTES:
        raise too_large(place)
    if not text.strip():
        raise Unusable(f"{place}: is empty")
    try:
        data = json.loads(text, object_pairs_hook=_unambiguous, parse_float=_finite, parse_constant=_finite)
    except json.JSONDecodeError as error:
        spot = f"line {error.lineno}, column {error.colno}" if whole_file else f"character {error.pos + 1}"
        if error.msg == "Extra data":
            cause = f"{place}, {spot}: more follows the first JSON value"
            raise Unusable(cause, "keep one state a file") from error
        raise Unusable(f"{place}, {spot}: is not valid JSON ({error.msg})", _CORRECT_IT) from error
    except RecursionError as error:
        raise _too_deep(place) from error
    except ValueError as error:
        raise Unusable(f"{place}: {str(error).partition(';')[0]}", _CORRECT_IT) from error
    _check_depth(data, place)
    return data


def too_large(place: str) -> Unusable:
    return Unusable(f"{place}: is over 1 MB, far more than a state takes")


def combat_state(data: Any, place: str) -> wire.State:
    """Validate a state, or the full state inside the reply to an action."""
    _check_depth(data, place)
    if not isinstance(data, dict):
        raise Unusable(f"{place}: is not a combat state, which is one JSON object")
    keys = {key.casefold(): value for key, value in data.items() if value is not None}
    if "state" in keys and "allies" not in keys and not keys.get("error"):
        return combat_state(keys["state"], place)
    if reason := _what_else(keys):
        raise Unusable(f"{place}: {reason}")
    try:
        return wire.State.model_validate(data)
    except ValidationError as error:
        raise Unusable(str(invalid(place, _first_causes(error))), _CORRECT_IT) from error


def _what_else(keys: dict[str, Any]) -> str | None:
    """What a document is, if it is no combat state."""
    phase = keys.get("phase")
    if "ready" in keys and "allies" not in keys:
        return "is the reply of /ready, not a combat state"
    if phase is not None and str(phase).casefold() != "combat":
        return f"is not a combat state: its phase is {phase!r:.60}"
    if keys.get("error") or keys.get("success") is False:
        return (
            f"is an error reply of the mod ({keys.get('error', 'no cause given')!r:.200}), not a combat state"
        )
    if "allies" in keys:
        return None
    if keys.keys() & {"hpchanges", "buffchanges", "monsterscanact"} or (
        "playeraether" in keys and not keys.keys() & {"round", "enemies"}
    ):
        return "is a condensed state, which lists only what changed"
    return "is not a combat state: it has no Allies"


def _first_causes(error: ValidationError) -> ValidationError:
    """Drop the echo of a bad entry, which is that its list has become too short."""
    faults: list[Any] = [
        fault for fault in error.errors() if not (fault["type"] == "too_short" and fault["input"])
    ]
    return ValidationError.from_exception_data(error.title, faults)


def _bounded_text(path: Path) -> str | bytes | None:
    """None if a file is too large. A pipe has no size, so it is read only just past the limit."""
    try:
        if path == STANDARD_INPUT:
            return sys.stdin.buffer.read(MOST_BYTES + 1)
        if path.is_file():
            return read_text(path) if path.stat().st_size <= MOST_BYTES else None
        with path.open("rb") as stream:
            return stream.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key.casefold() for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key {key!r:.60} occurs twice in one object")
    return dict(pairs)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.30} is not a usable number")
    return number


def _check_depth(data: Any, place: str) -> None:
    if is_too_deep(data):
        raise _too_deep(place)


def _too_deep(place: str) -> Unusable:
    return Unusable(f"{place}: is nested over {MOST_NESTING} levels deep, which no state is")
