"""Graded rows as arrays, and ways to divide them that keep each combat whole."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aetherjudge.aethermancer.combat.position import Position
from aetherjudge.aethermancer.distill.export import CandidateRow
from aetherjudge.aethermancer.distill.features import FEATURES, describe
from aetherjudge.aethermancer.distill.labels import Grade
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.io.files import digest

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class StudentInputs:
    """All that a student sees of a decision. A row with few candidates is padded."""

    features: Integers  # rows, top_k, features
    actors: NDArray[np.object_]  # rows, top_k
    present: Mask  # rows, top_k


@dataclass(frozen=True)
class GradedTable:
    inputs: StudentInputs
    grades: Integers  # rows, top_k
    combats: NDArray[np.object_]  # rows
    """Identities, not names: one combat under two names cannot sit on both sides of a split."""

    def __len__(self) -> int:
        return len(self.combats)

    @property
    def combat_count(self) -> int:
        return len(set(self.combats))

    @property
    def digest(self) -> str:
        numbers = hashlib.sha256()
        for array in (self.inputs.features, self.inputs.present, self.grades):
            numbers.update(array.astype("<i8").tobytes())
        return digest([numbers.hexdigest(), self.inputs.actors.tolist(), self.combats.tolist()])

    def among(self, combats: Iterable[str]) -> "GradedTable":
        wanted = set(combats)
        kept = np.array([combat in wanted for combat in self.combats], bool)
        return _of_arrays([array[kept] for array in _arrays(self)])

    def without(self, combats: Iterable[str]) -> "GradedTable":
        return self.among(set(self.combats) - set(combats))

    def split(self, held_out_share: float) -> tuple["GradedTable", "GradedTable"]:
        """The training part, and the held-out part."""
        held = self._shuffled()[: max(1, round(held_out_share * self.combat_count))]
        return self.without(held), self.among(held)

    def sample(self, rows: int) -> "GradedTable":
        """The fewest whole combats that reach so many rows. A larger sample holds every smaller one."""
        order, sizes = self._shuffled(), Counter(self.combats)
        reached = np.cumsum([sizes[combat] for combat in order])
        return self.among(order[: int(np.searchsorted(reached, rows)) + 1])

    def _shuffled(self) -> list[str]:
        return sorted(set(self.combats), key=digest)


def tabulate(
    game: Aethermancer, rows: Sequence[tuple[Position, CandidateRow, Sequence[Grade]]], top_k: int
) -> GradedTable:
    shape = (len(rows), top_k)
    features, grades = np.zeros((*shape, len(FEATURES)), np.int64), np.zeros(shape, np.int64)
    actors, present = np.full(shape, "", object), np.zeros(shape, bool)
    identities: dict[str, str] = {}
    for at, (state, row, graded) in enumerate(rows):
        if row.combat not in identities:
            identities[row.combat] = game.combat_identity(state)
        for place, each in enumerate(describe(game, state, row.candidates)):
            features[at, place], actors[at, place] = each
            present[at, place], grades[at, place] = True, graded[place]
    combats = np.array([identities[row.combat] for _, row, _ in rows], object)
    return GradedTable(StudentInputs(features, actors, present), grades, combats)


def joined(tables: Sequence[GradedTable]) -> GradedTable:
    return _of_arrays([np.concatenate(parts) for parts in zip(*map(_arrays, tables), strict=True)])


def _arrays(table: GradedTable) -> tuple[NDArray[Any], ...]:
    return table.inputs.features, table.inputs.actors, table.inputs.present, table.grades, table.combats


def _of_arrays(arrays: Sequence[NDArray[Any]]) -> GradedTable:
    return GradedTable(StudentInputs(*arrays[:3]), *arrays[3:])
