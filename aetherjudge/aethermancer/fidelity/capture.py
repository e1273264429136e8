"""The capture file: recorded play as JSONL, with one (state, moves, next state) frame to a line."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from aetherjudge.aethermancer.combat.view import Combat, Monster
from aetherjudge.io.errors import InputError, invalid
from aetherjudge.io.files import check_nesting, digest, read_text, refuse_later_format, write_atomically
from aetherjudge.io.settings import respelt

_LONGEST_LINE = 1_000_000

TraceEvent = tuple[str, str, int]
"""An event's name in the traits' notation, the monster that it happened to, and its amount."""


class Transition(BaseModel, frozen=True, extra="forbid"):
    """One frame of a capture: a state, the moves made in it, and the state that they led to."""

    format_version: Literal[1] = 1
    provenance: Literal["live", "stand-in"]
    combat: Annotated[str, Field(min_length=1)]
    state: Combat
    moves: Annotated[tuple[str, ...], Field(min_length=1, max_length=64)] | None
    """The player's moves, within one round. None if they are not known."""
    next: Combat
    unobserved: tuple[Literal["minions", "perks"], ...] = ()
    trace: tuple[TraceEvent, ...] | None = None

    @model_validator(mode="after")
    def _one_combat(self) -> Self:
        if cast_of(self.state) != cast_of(self.next):
            raise ValueError(
                "state and next list other monsters or artifacts; keep the dead, in the same order"
            )
        return self


@dataclass(frozen=True)
class Capture:
    name: str
    frames: tuple[Transition, ...]
    lines: tuple[int, ...]
    """Where each frame stands in its file."""

    @classmethod
    def of(cls, name: str, frames: Iterable[Transition]) -> "Capture":
        held = tuple(frames)
        return cls(name, held, tuple(range(1, len(held) + 1)))

    @property
    def provenance(self) -> str:
        """One stand-in frame is enough to make it no evidence about the real game."""
        return "live" if all(frame.provenance == "live" for frame in self.frames) else "stand-in"

    @property
    def digest(self) -> str:
        return digest([_plain(frame) for frame in self.frames])


def cast_of(combat: Combat) -> list[list[str]]:
    """The names of its allies, enemies and artifacts, which stay the same to its end."""
    return [[each.name for each in side] for side in (combat.allies, combat.enemies, combat.artifacts)]


def without_draws(monster: Monster) -> Monster:
    """How many rolls the simulator drew is no fact about the game."""
    kept = {name: value for name, value in monster.counters.items() if not name.endswith(" draws")}
    return monster.model_copy(update={"counters": type(monster.counters)(kept)})


def read_capture(path: Path) -> Capture:
    frames, lines = [], []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if len(line) > _LONGEST_LINE:
            raise InputError(
                f"{path}: line {number}: is over {_LONGEST_LINE:,} characters; put one frame on a line"
            )
        if line.strip():
            try:
                frames.append(_frame(f"{path}: line {number}", line))
            except ValidationError as error:
                fault = invalid(f"{path}: line {number}", error)
                raise InputError(
                    f"{fault}. Each line must be one whole frame; mend or remove this one"
                ) from error
            lines.append(number)
    if not frames:
        raise InputError(f"{path}: holds no frame; record at least one round")
    return Capture(path.name, tuple(frames), tuple(lines))


def _frame(place: str, line: str) -> Transition:
    check_nesting(place, line)
    try:
        return Transition.model_validate_json(line)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise
        refuse_later_format(place, line)
        return Transition.model_validate(respelt(place, json.loads(line), Transition))


def write_capture(path: Path | str, capture: Capture) -> None:
    """Write a capture as JSONL, for `aetherjudge crosscheck`.

    Args:
        path: The file to write. One that exists is replaced.
        capture: Such as the result of `standin_capture`.
    """
    write_atomically(Path(path), "".join(json.dumps(_plain(frame)) + "\n" for frame in capture.frames))


def _plain(frame: Transition) -> dict[str, object]:
    return {"format_version": frame.format_version} | frame.model_dump(mode="json", exclude_defaults=True)
