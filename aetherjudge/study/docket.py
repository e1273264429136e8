"""What a study and the ledger tell each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol, runtime_checkable

import numpy as np

from aetherjudge.engines.registry import EngineSpec
from aetherjudge.errors import InputError
from aetherjudge.judge.evidence import Evidence, Totals
from aetherjudge.ledger.events import CorpusMark, Histogram, Registered, Subject, Surface
from aetherjudge.ledger.replays import earlier_replays
from aetherjudge.ledger.standing import Standing
from aetherjudge.report.markup import count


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
    defaults: Mapping[str, str] = field(default_factory=dict)
    """What the criteria that the plan leaves out mean today."""
    inputs: Mapping[str, dict[str, str]] = field(default_factory=dict)
    """By fingerprint, what each engine reads. A study adds to it what it sees during play."""

    def as_first_recorded(self) -> "Docket":
        """With the fingerprints of the first release, which leave out what an engine reads."""
        engines = [*self.subjects, *filter(None, [self.baseline])]
        cores = {each.fingerprint: each.core or each.fingerprint for each in engines}
        then = [
            each.model_copy(update={"fingerprint": cores[each.fingerprint], "core": None, "code": None})
            for each in engines
        ]
        return replace(
            self,
            subjects=tuple(then[: len(self.subjects)]),
            baseline=then[-1] if self.baseline else None,
            fingerprints={name: cores.get(each, each) for name, each in self.fingerprints.items()},
            inputs={},
        )


@dataclass(frozen=True)
class History:
    run: Registered
    """This run's plan and fingerprints, with the defaults that held when the plan was registered."""
    docket: Docket
    """The study's, as the ledger knows it."""
    standing: Standing
    """The ledger before this slice's verdict. A closed slice is judged again on what was known then."""
    changed: tuple[str, ...] | None = None
    """Since registration. None in a draft."""
    record_look: Callable[[], None] = lambda: None
    """To be called before any pair is played on a held-out corpus."""
    is_closed: bool = False

    def why_spent(self) -> str | None:
        """Why the independent corpus cannot promote the candidate, if there is one and it cannot."""
        if (corpus := self.docket.corpora.get("independent")) is None:
            return None
        subject = self.docket.subjects[0]
        if why := self.standing.why_spent(subject, corpus, self.run.terms, self.run.slice):
            return why
        # An engine that was renamed and changed at once leaves only one trace: its old name leads nowhere.
        for look in self.standing.looks_at(corpus) if subject.code and not self.is_closed else ():
            gone = (each.factory for each in look.subjects if _is_gone(each))
            if name := next(gone, None):
                return f"{look.by} showed it to {name}, which is gone, and may have become this engine"
        return None

    def informing(self, evidence: Evidence) -> Evidence:
        """The evidence, with all that the ledger knows of its candidate."""
        burn = self.standing.burned(self.docket.subjects[0], self.docket.game or "")
        looks, replays = self._earlier()
        return replace(
            evidence,
            changed_since_registration=self.changed,
            spent=self.why_spent() is not None,
            burned_by=burn.slice if burn else None,
            has_ledger=True,
            earlier_looks=looks,
            earlier_replays=replays,
        )

    def on_replays(self, rule: str) -> list[str]:
        """A warning, if earlier replays make this one's test stricter."""
        looks, replays = self._earlier()
        if rule == "paper" and looks:
            return [f"This configuration has had {count(looks, 'replay')} already, and each halves alpha."]
        warning = (
            f"This candidate has had {count(len(replays), 'other replay')}, which used up part of alpha. "
            f"Pooled with this one: {sum(each is not None for each in replays) or 'none'}."
        )
        return [warning] if replays else []

    def _earlier(self) -> tuple[int, list[dict[str, Totals] | None]]:
        """Earlier looks count only against a slice that replays the candidate again."""
        if (corpus := self.docket.corpora.get("independent")) is None:
            return 0, []
        replays = [
            {measure: _totals(histogram) for measure, histogram in each.items()} if each else None
            for each in earlier_replays(self.standing, self.run, self.docket.baseline, corpus)
        ]
        return len(self.standing.earlier_looks(self.docket.subjects[0], self.run.slice)), replays


def _is_gone(subject: Subject) -> bool:
    if ":" not in subject.factory or subject.factory.startswith("aetherjudge."):
        return False
    try:
        EngineSpec(subject.factory).check_factory()
    except InputError:
        return True
    return False


def _totals(histogram: Histogram) -> Totals:
    return np.repeat([total for total, _ in histogram], [clusters for _, clusters in histogram])


@runtime_checkable
class Accountable(Protocol):
    """A study whose verdict concerns an engine, and depends on what that engine has already seen."""

    def docket(self) -> Docket: ...

    def consult(self, history: History) -> list[str]:
        """Called before `run`, and before registration too. Raise InputError to refuse; return warnings."""
