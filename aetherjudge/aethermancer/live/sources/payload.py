"""Parse and sanitise one untrusted JSON reply or message."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field, ValidationError

from aetherjudge.aethermancer.live.frames import STAND_IN_HEADER, STAND_IN_KEY
from aetherjudge.aethermancer.mod import document, wire

_LONGEST_MESSAGE = 1000
_BREAKS = re.compile(r"[\t\n\r]")
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


class _Member(wire.Wire):
    name: wire.Name
    level: Annotated[int, Field(ge=1, le=100), wire.NUMBER]


def parse(raw: bytes, place: str) -> dict[str, Any]:
    if len(raw) > document.MOST_BYTES:
        raise document.too_large(place)
    try:
        text = raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise document.Unusable(f"{place}, byte {error.start + 1}: is not UTF-8") from error
    data = document.parse_json(text, place, whole_file=False)
    if not isinstance(data, dict):
        raise document.Unusable(f"{place}: is not a JSON object")
    return data


def folded(data: Any) -> dict[str, Any]:
    """An object's entries under lower-case keys, without its nulls. Anything else has none."""
    if not isinstance(data, dict):
        return {}
    return {key.casefold(): value for key, value in data.items() if value is not None}


def phase_of(data: Any) -> str:
    """In lower case. Empty if there is none."""
    phase = folded(data).get("phase")
    return phase.strip().casefold() if isinstance(phase, str) else ""


def outside_combat(state: Any) -> bool:
    return phase_of(state) not in ("", "combat")


def failure_in(reply: Any) -> str | None:
    """The mod reports most errors in the body, under HTTP 200."""
    keys = folded(reply)
    if keys.get("error") or keys.get("success") is False:
        return f"{keys.get('error', 'no cause given')!r:.200}"
    return None


def marked_stand_in(state: Any) -> bool:
    keys = folded(state)
    if keys.get(STAND_IN_KEY.casefold()) or wire.OUR_KEY.casefold() in keys:
        return True
    return "state" in keys and marked_stand_in(keys["state"])


def served_by_stand_in(headers: Mapping[str, str]) -> bool:
    return "stand-in" in headers.get(STAND_IN_HEADER, "").casefold()


def party_levels(state: Any) -> dict[str, int]:
    party = folded(state).get("party")
    levels = {}
    for entry in party[:16] if isinstance(party, list) else ():
        # A level that cannot be read is no worse than one never seen.
        with suppress(ValidationError):
            member = _Member.model_validate(scrubbed(entry))
            levels[member.name] = member.level
    return levels


def scrubbed(data: Any, prose: bool = False) -> Any:
    """Without control characters or lone surrogates. A description keeps the game's own line breaks."""
    if isinstance(data, str):
        lines = data.split("\n") if prose else [data]
        return "\n".join(_UNSAFE.sub("\ufffd", _BREAKS.sub(" ", line)) for line in lines)
    if isinstance(data, list):
        return [scrubbed(each) for each in data]
    if isinstance(data, dict):
        return {scrubbed(key): scrubbed(each, key.casefold() == "description") for key, each in data.items()}
    return data


def printable(text: str) -> str:
    """One bounded line that cannot steer a terminal."""
    if len(text) > _LONGEST_MESSAGE:
        text = f"{text[: _LONGEST_MESSAGE - 200]} ... {text[-195:]}"
    return "".join(letter if letter.isprintable() else "?" for letter in text)
