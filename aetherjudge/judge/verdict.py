"""What the ladder answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

Verdict = Literal["OK", "DRIFT", "REJECT", "ARCHIVE", "SERIOUS_SIGNAL", "INCONCLUSIVE", "NO_VERDICT"]
"""NO_VERDICT closes an audit slice, tagged MAP or EXONERATE. The ladder never gives it."""
Status = Literal["passed", "failed", "not applicable"]


@dataclass(frozen=True)
class Clause:
    """One row of the gate table."""

    name: str
    requirement: str
    status: Status
    finding: str
    """What was found, as a sentence that can stand alone."""

    @classmethod
    def of(cls, name: str, requirement: str, holds: bool | None, finding: str) -> Self:
        """`holds` is None where the clause does not apply."""
        return cls(
            name, requirement, "not applicable" if holds is None else "passed" if holds else "failed", finding
        )

    @property
    def failed(self) -> bool:
        return self.status == "failed"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    tags: tuple[str, ...]
    reasons: tuple[str, ...]
    """In plain words: the conclusion first, then the findings that led to it."""
    gates: tuple[Clause, ...]
    finding: str = ""
    """Where two systems were compared: their names, the size of the difference, and the cost."""


def with_tags(verdict: str, tags: Iterable[str]) -> str:
    return " + ".join((verdict, *tags))
