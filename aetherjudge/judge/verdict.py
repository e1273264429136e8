"""The judge's output: a verdict, and the gates that it rests on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from aetherjudge.io.errors import InputError

Verdict = Literal["OK", "DRIFT", "REJECT", "ARCHIVE", "SERIOUS_SIGNAL", "INCONCLUSIVE", "NO_VERDICT"]
"""NO_VERDICT closes an audit slice, tagged MAP or EXONERATE. The ladder never gives it."""
Status = Literal["passed", "failed", "not applicable"]


@dataclass(frozen=True)
class Gate:
    """One condition that a verdict rests on, and one row of the gate table.

    Args:
        name: A few words for the table's first column.
        requirement: What must hold.
        status: `passed`, `failed` or `not applicable`.
        finding: What was found, as a sentence that can stand alone.
    """

    name: str
    requirement: str
    status: Status
    finding: str

    @classmethod
    def of(cls, name: str, requirement: str, holds: bool | None, finding: str) -> Self:
        """A gate with its result.

        Args:
            name: A few words for the table's first column.
            requirement: What must hold.
            holds: Whether it does; None where the gate does not apply.
            finding: What was found, as a sentence that can stand alone.
        """
        return cls(
            name, requirement, "not applicable" if holds is None else "passed" if holds else "failed", finding
        )

    @property
    def failed(self) -> bool:
        return self.status == "failed"


@dataclass(frozen=True)
class Judgement:
    """A verdict, with its grounds.

    Args:
        verdict: `OK`, `DRIFT`, `REJECT`, `ARCHIVE`, `SERIOUS_SIGNAL`, `INCONCLUSIVE`, or `NO_VERDICT` for a
            slice that only looks.
        tags: Words in capitals that qualify it, such as `MAP`.
        reasons: In plain words: the conclusion first, then the findings that led to it.
        gates: The conditions that it rests on.
        finding: Where two systems were compared: their names, the size of the difference, and the cost.
    """

    verdict: Verdict
    tags: tuple[str, ...]
    reasons: tuple[str, ...]
    gates: tuple[Gate, ...] = ()
    finding: str = ""

    def __post_init__(self) -> None:
        for name in ("tags", "reasons"):
            if isinstance(getattr(self, name), str):
                raise InputError(f'Judgement: {name} is text; give a tuple of texts, as in ("one",)')


def with_tags(verdict: str, tags: Iterable[str]) -> str:
    return " + ".join((verdict, *tags))
