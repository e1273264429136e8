"""What the ladder answers."""

from dataclasses import dataclass
from typing import Literal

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
