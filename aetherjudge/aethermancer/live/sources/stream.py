"""The stream format: one JSON object a line or message, a frame or a bare state."""

import codecs
from typing import Any

from pydantic import ValidationError

from aetherjudge.aethermancer.live.frames import Frame
from aetherjudge.aethermancer.live.sources import payload
from aetherjudge.aethermancer.live.sources.feed import Feed
from aetherjudge.aethermancer.mod.document import MOST_BYTES, Unusable, combat_state
from aetherjudge.io.errors import invalid

_FORMAT_VERSION = Frame.model_fields["format_version"].default
_FIELDS = {name.replace("_", ""): name for name in Frame.model_fields}
_SIGNS_OF_A_FRAME = {"state", "format_version", "provenance"}


def read_message(raw: bytes, place: str, feed: Feed, stand_in: bool = False) -> Frame | None:
    """None for a blank, for one that is skipped, and for another bare state outside combat."""
    if len(raw) <= MOST_BYTES and not raw.removeprefix(codecs.BOM_UTF8).strip():
        return None
    try:
        data = payload.parse(raw, place)
        fields = _own_fields(data, place)
        frame = _frame(fields or {"state": data}, place, feed, stand_in or payload.marked_stand_in(data))
    except Unusable as fault:
        feed.skip(fault.cause)
        return None
    if not fields and frame.state is None and feed.repeats(frame):
        return None
    return feed.stamped(frame)


def _own_fields(data: dict[str, Any], place: str) -> dict[str, Any]:
    """The fields of a frame, however they are spelt. A bare state has none."""
    fields: dict[str, Any] = {}
    for key, value in data.items():
        if name := _FIELDS.get(key.casefold().replace("_", "")):
            if name in fields:
                raise Unusable(f"{place}: {name} occurs twice")
            fields[name] = value
    version = fields.get("format_version")
    if isinstance(version, int) and version > _FORMAT_VERSION:
        raise Unusable(f"{place}: is in format {version}, which needs a later release of AetherJudge")
    if fields.get("state") is None:
        keys = payload.folded(data)
        if keys.keys() & {"phase", "allies"}:
            # A hook may put a frame's fields beside those of the state.
            return fields | {"state": data} if fields else {}
        if failure := payload.failure_in(data):
            raise Unusable(f"{place}: is an error reply ({failure})")
        if not fields.keys() & _SIGNS_OF_A_FRAME:
            raise Unusable(f"{place}: is neither a frame nor a state: it has no state, Phase or Allies")
    return fields


def _frame(fields: dict[str, Any], place: str, feed: Feed, stand_in: bool) -> Frame:
    fields = {name: value for name, value in fields.items() if value is not None}
    state = fields.get("state")
    stand_in |= payload.marked_stand_in(state)
    if payload.outside_combat(state):
        feed.note_party(fields.pop("state"))
    elif state is not None:
        combat_state(state, place)
    if payload.failure_in(fields.get("enemy_actions")):
        del fields["enemy_actions"]
    if type(fields.get("combat")) is int:
        fields["combat"] = str(fields["combat"])

    # With no state there may be nothing to carry the mark.
    unstated = feed.last.provenance if feed.last and "state" not in fields else "live"
    fields["provenance"] = "stand-in" if stand_in else str(fields.get("provenance", unstated)).casefold()
    try:
        return Frame.model_validate({"levels": feed.levels} | payload.scrubbed(fields))
    except ValidationError as error:
        raise Unusable(str(invalid(place, error))) from error
