"""What a study and the ledger tell each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from aetherjudge.ledger.events import CorpusMark, Subject, Surface
from aetherjudge.ledger.standing import Standing


@dataclass(frozen=True)
class Docket:
    """What a slice puts on trial. It is registered before any pair is played."""

    game: str | None = None
    surface: Surface | None = None
    subjects: tuple[Subject, ...] = ()
    """The candidate's configurations, the reference cell's first."""
    baseline: Subject | None = None
    corpora: Mapping[str, CorpusMark] = field(default_factory=dict)
    """By role. Those that will be replayed list their combats."""
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    """Of all else that decides the result, each under a name that a reader knows it by."""
    disposes_of: str | None = None


@dataclass(frozen=True)
class History:
    slice_id: str
    standing: Standing
    """The ledger before this slice's verdict. A closed slice is judged again on what was known then."""
    changed: tuple[str, ...] | None = None
    """Since registration. None in a draft."""
    record_look: Callable[[], None] = lambda: None
    """To be called before any pair is played on a held-out corpus."""


@runtime_checkable
class Accountable(Protocol):
    """A study whose verdict concerns an engine, and depends on what that engine has already seen."""

    def docket(self) -> Docket: ...

    def consult(self, history: History) -> list[str]:
        """Called before `run`, and before registration too. Raise InputError to refuse; return warnings."""
