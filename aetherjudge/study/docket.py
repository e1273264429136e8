"""What a study and the ledger tell each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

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

    def burned_by(self, docket: Docket) -> str | None:
        """The slice that rejected the candidate."""
        burn = self.standing.burned(docket.subjects[0], docket.game or "")
        return burn.slice if burn else None

    def why_spent(self, docket: Docket, plan: Mapping[str, Any]) -> str | None:
        """Why the independent corpus cannot promote the candidate, if there is one and it cannot."""
        corpus = docket.corpora.get("independent")
        return self.standing.why_spent(docket.subjects[0], corpus, plan, self.slice_id) if corpus else None

    def earlier_replays(self, docket: Docket) -> int:
        """They count only against a slice that replays the candidate again."""
        replays = "independent" in docket.corpora
        return self.standing.earlier_replays(docket.subjects[0], self.slice_id) if replays else 0


@runtime_checkable
class Accountable(Protocol):
    """A study whose verdict concerns an engine, and depends on what that engine has already seen."""

    def docket(self) -> Docket: ...

    def consult(self, history: History) -> list[str]:
        """Called before `run`, and before registration too. Raise InputError to refuse; return warnings."""
