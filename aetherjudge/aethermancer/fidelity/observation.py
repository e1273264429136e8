"""Compare a simulated position with an observed one, on the values that the game shows."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from aetherjudge.aethermancer.combat.codes import aether, status
from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.combat.state import (
    AETHERMANCER_SLOT,
    MAX_MINIONS,
    MAX_POISE_BARS,
    MAX_SKILLS,
    NOBODY,
    UNITS,
    State,
)
from aetherjudge.jit.records import dtype_of

_ALIVE_WEIGHT = 20


class ObservedValue(NamedTuple):
    slot: int
    """The unit that it belongs to, or NOBODY."""
    field: str
    detail: str
    offset: int
    wide: bool


@dataclass(frozen=True)
class ValueMismatch:
    slot: int
    who: str
    field: str
    detail: str
    simulated: int
    observed: int
    cosmetic: bool = False
    """It can feed no later decision: the monster is gone, or the combat is over."""

    def __str__(self) -> str:
        what = " ".join(filter(None, (self.who, self.detail, self.field)))
        return f"{what}: simulated {self.simulated}, observed {self.observed}"


class Observation:
    """What was seen after a frame: no hidden counter, nor the next intents, which enemies choose."""

    def __init__(self, position: Position, unobserved: tuple[str, ...] = ()) -> None:
        self._position = position
        self._seen = _read(position.data)
        header, figures = position.header, _figures()
        self._kept = np.array([each.field not in unobserved for each in figures])
        lasting = ("outcome", "round", "hp", "max_hp", "corruption", "charges", "captured")
        # Where a capture looks like a death, the HP that it leaves is not seen either.
        of_the_gone = () if "captured" in unobserved else ("hp", "captured")
        self._matters = self._kept & [
            (not header.outcome or each.field in lasting)
            and (each.slot == NOBODY or bool(header.alive >> each.slot & 1) or each.field in of_the_gone)
            for each in figures
        ]
        pools = [
            [each.field == "aether" and each.detail.startswith(side) for each in figures]
            for side in ("ally", "enemy")
        ]
        self._pools = (self._matters & np.array(pools)).astype(np.int64)
        self._others = self._matters - self._pools.sum(axis=0)

    def distance(self, position: Position) -> tuple[int, int]:
        """How far off it is with each pool taken as a total, and how far off the kinds of Aether are."""
        gap = _read(position.data) - self._seen
        size = np.abs(gap)
        lives = (position.header.alive ^ self._position.header.alive).bit_count()
        coarse = int(self._others @ size) + int(np.abs(self._pools @ gap).sum()) + _ALIVE_WEIGHT * lives
        return coarse, int((self._pools @ size).sum())

    def differences(self, position: Position, kinds: bool) -> list[ValueMismatch]:
        """Without `kinds`, a pool differs only if its total does."""
        names, simulated = position.linked.names, _read(position.data)
        ours, theirs = position.header.alive, self._position.header.alive
        found = [
            ValueMismatch(slot, names[slot], "alive", "", ours >> slot & 1, theirs >> slot & 1)
            for slot in range(UNITS)
            if (ours ^ theirs) >> slot & 1
        ]
        for index in np.flatnonzero(self._kept & (simulated != self._seen)):
            slot, field, detail, *_ = _figures()[index]
            if kinds or field != "aether":
                figures = int(simulated[index]), int(self._seen[index])
                who = names[slot] if slot != NOBODY else ""
                found.append(ValueMismatch(slot, who, field, detail, *figures, not self._matters[index]))
        for side, pool in zip(("ally", "enemy"), self._pools, strict=True):
            if not kinds and pool @ simulated != pool @ self._seen:
                found.append(
                    ValueMismatch(NOBODY, "", "aether", side, int(pool @ simulated), int(pool @ self._seen))
                )
        return found


@functools.cache
def _figures() -> tuple[ObservedValue, ...]:
    states: Any = np.zeros(1, dtype_of(State))

    def figure(slot: int, field: str, detail: str, cell: Any) -> ObservedValue:
        return ObservedValue(slot, field, detail, cell.ctypes.data - states.ctypes.data, cell.itemsize == 2)

    def each() -> Iterator[ObservedValue]:
        yield from (figure(NOBODY, field, "", states[field]) for field in ("outcome", "round"))
        for side, name in enumerate(("ally", "enemy")):
            for kind, code in aether.CODES.items():
                yield figure(NOBODY, "aether", f"{name} {kind}", states["pools"][:, side, code])
        for index in range(MAX_SKILLS):
            yield figure(NOBODY, "charges", f"artifact {index + 1}", states["charges"][:, index])
        for slot in range(UNITS):
            unit = states["units"][:, slot]
            for field in ("hp", "max_hp", "shield", "corruption", "captured"):
                yield figure(slot, field, "", unit[field])
            yield from (
                figure(slot, name, "", unit["stacks"][:, code]) for name, code in status.CODES.items()
            )
            for place in range(MAX_MINIONS):
                yield figure(
                    slot,
                    "minions",
                    f"Essence of number {place + 1} of its",
                    unit["minions"]["essence"][:, place],
                )
            if slot > AETHERMANCER_SLOT:
                yield figure(slot, "staggered", "", unit["stagger"])
                yield from (figure(slot, "poise", "", unit["poise"][:, bar]) for bar in range(MAX_POISE_BARS))

    return tuple(each())


@functools.cache
def _reader() -> tuple[Any, Any, Any]:
    figures = _figures()
    low = np.array([each.offset for each in figures])
    # A capture says whether an enemy is staggered, not how far on its Stagger is.
    most = np.array([1 if each.field == "staggered" else 1 << 16 for each in figures])
    return low, 256 * np.array([each.wide for each in figures]), most


def _read(data: bytes) -> Any:
    low, high_weight, most = _reader()
    raw = np.frombuffer(data, np.uint8)
    return np.minimum(raw[low] + raw[low + 1] * high_weight, most)
