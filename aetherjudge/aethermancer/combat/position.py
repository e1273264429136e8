"""A combat at one moment, in the form that kernels take."""

import struct
from typing import Any, NamedTuple

import numpy as np

from aetherjudge.aethermancer.combat.codec import to_view
from aetherjudge.aethermancer.combat.linker import Linked
from aetherjudge.aethermancer.combat.state import State
from aetherjudge.aethermancer.combat.view import Combat
from aetherjudge.jit.records import dtype_of

_STATE = dtype_of(State)


class Header(NamedTuple):
    """The first fields of State, which can be read without NumPy's overhead."""

    round: int
    outcome: int
    alive: int
    opened: int


_HEADER = struct.Struct("".join(_STATE[field].char for field in Header._fields))


class Move(NamedTuple):
    """Slots and an index into the actor's skills; the target is -1 if the skill takes none."""

    actor: int
    skill: int
    target: int

    @classmethod
    def unpack(cls, code: int) -> "Move":
        return cls(code >> 8, code >> 4 & 15, (code & 15) - 1)

    def pack(self) -> int:
        return self.actor << 8 | self.skill << 4 | self.target + 1


class Position(NamedTuple):
    """Immutable. `view()` gives it in names and numbers."""

    linked: Linked
    data: bytes

    @property
    def record(self) -> Any:
        """The state record, read-only."""
        return np.frombuffer(self.data, _STATE)[0]

    @property
    def header(self) -> Header:
        return Header._make(_HEADER.unpack_from(self.data))

    def view(self) -> Combat:
        return to_view(self.record, self.linked)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Position) or self.data != other.data:
            return False
        ours, theirs = self.linked, other.linked
        return ours is theirs or (ours.roster, ours.rules) == (theirs.roster, theirs.rules)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.data)

    def __repr__(self) -> str:
        return f"<Position: round {self.record['round']}, {', '.join(filter(None, self.linked.names))}>"
