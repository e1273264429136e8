"""A kind of slice is three functions: `prepare`, `run` and `sections`. Here is what passes between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np

from aetherjudge.core.engines.spec import EngineSpec
from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.evidence import Evidence, Totals
from aetherjudge.judge.ledger.events import Chosen, CorpusId, EngineId, Histogram, Registered, Surface
from aetherjudge.judge.ledger.ledger import Ledger
from aetherjudge.judge.ledger.replays import Replay, earlier_replays
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.markup import count
from aetherjudge.report.page import Sections
from aetherjudge.study.plan import SlicePlan
from aetherjudge.study.resolved import ResolvedPlan

PlanT = TypeVar("PlanT", bound=SlicePlan)
PreparedT = TypeVar("PreparedT")
DetailsT = TypeVar("DetailsT")


@dataclass(frozen=True)
class Kind(Generic[PlanT, PreparedT, DetailsT]):
    """A kind of slice.

    Args:
        plan: The subclass of `SlicePlan` that reads its slice files.
        prepare: `prepare(plan, workspace, options)` makes every check that needs no trial. To refuse, it
            raises `InputError`, and nothing is registered.
        run: `run(registration, history, folder)` gathers the evidence. What it writes in `folder` is kept
            with the report, for notebooks to read.
        sections: `sections(result)` gives its part of the report.
    """

    plan: type[PlanT]
    prepare: Callable[[PlanT, Path, "RunOptions"], "Registration[PreparedT]"]
    run: Callable[["Registration[PreparedT]", "History", Path], "Result[DetailsT]"]
    sections: Callable[["Result[DetailsT]"], Sections]
    _: KW_ONLY
    benches: Callable[[PlanT, Path], Sequence[ResolvedPlan]] = lambda plan, workspace: ()
    """Lists the benches that a plan plays, the main one first, so that they can be explored."""
    reported: Callable[[Path], Sequence["ReportedBench"]] = lambda folder: ()
    """Lists the benches in a report's folder, in the same order."""
    takes_limit: bool = False
    """Whether a draft heeds `RunOptions.limit`. If not, a limit is refused."""
    views: str | None = None
    """Names a module with the lists `FIGURES` and `TABLES`: the functions that an open report offers by name.
    Each takes the report, or what the module's `read(report)` makes of it, and then its options. Those
    in its list `FRAMES`, if it has one, take the report and make again a frame that is missing."""


@dataclass(frozen=True)
class ReportedBench:
    cell: str
    role: str
    trials_digest: str | None
    rows: Mapping[str, str]
    """By column, the values that pick its pairs out of the report's trials."""
    combats: frozenset[str] | None = None
    """Those that were played, if it stopped before the corpus's end."""


@dataclass(frozen=True)
class RunOptions:
    """How to run a slice. Only `draft` and `limit` change what is found."""

    fresh: bool = False
    draft: bool = False
    workers: int | None = None
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then play the pairs."""
    limit: int | None = field(default=None, kw_only=True)
    """Play only the first so many snapshots, or draws. Only a draft may, of a kind that `takes_limit`."""


@dataclass(frozen=True)
class Registration(Generic[PreparedT]):
    """The engines, corpora and fingerprints that the ledger records before a run.

    Args:
        prepared: Whatever `run` needs. It is not recorded.
        fingerprints: A digest of each thing besides the plan that decides the result, under a name that a
            reader knows it by. If one has moved when the slice runs again, it gets no verdict.
        game: The name of the game, whose moved rules then mark the slice as stale.
    """

    prepared: PreparedT
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    game: str | None = None
    _: KW_ONLY
    corpora: Mapping[str, CorpusId] = field(default_factory=dict)
    """The corpora by role. Those that will be replayed list their combats."""
    subjects: tuple[EngineId, ...] = ()
    """The candidate's configurations, the reference cell's first."""
    contenders: tuple[str, ...] = ()
    """If the run chooses its reference, each subject's cell. Only the winner then sees held-out data."""
    baseline: EngineId | None = None
    surface: Surface | None = None
    """Where its verdict can promote or reject the candidate."""
    champion: str | None = None
    """The key of the engine that the game declares as its champion."""
    disposes_of: str | None = None
    defaults: Mapping[str, str] = field(default_factory=dict)
    """What the criteria that the plan leaves out mean today."""
    looks: tuple[int, ...] = ()
    """The independent corpus's clusters at each planned look, if the slice were registered today."""
    inputs: Mapping[str, dict[str, str]] = field(default_factory=dict)
    """By fingerprint, what each engine reads. A run adds to it what it sees during play."""
    check: Callable[["History"], Sequence[str]] = lambda history: ()
    """Raises InputError if the ledger forbids the run, and else returns warnings."""

    def led_by(self, cell: str) -> Self:
        """A copy with this contender first."""
        subjects = dict(zip(self.contenders, self.subjects, strict=True))
        order = tuple(dict.fromkeys((cell, *subjects)))
        return replace(self, contenders=order, subjects=tuple(subjects[name] for name in order))

    def as_first_recorded(self) -> Self:
        """A copy with the first release's fingerprints, which leave out the files that an engine reads."""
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
    """The ledger as one run of a slice sees it."""

    registered: Registered
    """This run's plan and fingerprints, with the defaults that held when the plan was registered."""
    registration: Registration[Any]
    """What the kind's `prepare` returned, with fingerprints in the form that the ledger recorded."""
    ledger: Ledger
    """The ledger before this slice's verdict. A closed slice is judged again on what was known then."""
    changed: tuple[str, ...] | None = None
    """What has changed since registration. None in a draft."""
    record_look: Callable[[], None] = lambda: None
    """To be called before any pair is played on a held-out corpus."""
    is_closed: bool = False
    choice: Chosen | None = None
    """The choice among contenders that stands: this slice's own, or that of the slice that it repeats."""
    record_choice: Callable[[Chosen], None] = lambda choice: None
    """To be called once a choice is final, and before `record_look`."""
    last_look: int | None = None
    """The planned look at which a closed slice's replay ended."""

    @property
    def slice_id(self) -> str:
        return self.registered.slice

    def led_by(self, cell: str) -> Self:
        """The same history, with this contender as the candidate."""
        registration = self.registration.led_by(cell)
        registered = self.registered.led_by(registration.subjects[0])
        return replace(self, registration=registration, registered=registered)

    def why_spent(self) -> str | None:
        """Why the independent corpus cannot promote the candidate, if there is one and it cannot."""
        if (corpus := self.registration.corpora.get("independent")) is None:
            return None
        engine = self.registration.subjects[0]
        if why := self.ledger.why_spent(engine, corpus, self.registered.terms, self.slice_id):
            return why
        # An engine renamed and changed at once leaves only one trace: its old name no longer imports.
        for look in self.ledger.looks_at(corpus) if engine.code and not self.is_closed else ():
            gone = (each.factory for each in look.subjects if _is_gone(each))
            if name := next(gone, None):
                return (
                    f"{look.by} already ran {name} on these data. That engine can no longer be imported, so "
                    "this candidate may be the same one under a new name"
                )
        return None

    def informing(self, evidence: Evidence) -> Evidence:
        """Add to the evidence what the ledger knows of the candidate."""
        burn = self.ledger.burned(self.registration.subjects[0], self.registration.game or "")
        looks, replays = self._earlier()
        return replace(
            evidence,
            changed_since_registration=self.changed,
            spent=self.why_spent() is not None,
            burned_by=burn.slice if burn else None,
            has_ledger=True,
            earlier_looks=looks,
            earlier_replays=[
                {measure: _totals(histogram) for measure, histogram in each.totals.items()} if each else None
                for each in replays
            ],
            earlier_sizes=[each.looks if each else () for each in replays],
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

    def _earlier(self) -> tuple[int, list[Replay | None]]:
        """The count of earlier looks, and the earlier replays. Neither counts if this slice has no replay."""
        if (corpus := self.registration.corpora.get("independent")) is None:
            return 0, []
        replays = earlier_replays(self.ledger, self.registered, self.registration.baseline, corpus)
        return len(self.ledger.earlier_looks(self.registration.subjects[0], self.slice_id)), replays


@dataclass(frozen=True)
class Result(Generic[DetailsT]):
    """What a run found. It holds no HTML.

    Args:
        judgement: The verdict. A draft shows none, and so may give None.
        record: Plain data for verdict.json. Its `trials_digest`, or else all of it, must come out the same
            when the slice runs again.
        details: Whatever `sections` needs. It is not stored.
        caveats: What no reader of the verdict may miss.
    """

    judgement: Judgement | None
    record: dict[str, Any]
    details: DetailsT = None  # type: ignore[assignment]
    caveats: Sequence[str] = ()
    _: KW_ONLY
    finding: str = ""
    """What a draft opens with, if it has no judgement to take that from."""
    headlines: tuple[str, ...] = ()
    """The main figures, as lines for a terminal. A draft with none shows its `evidence`."""
    work: dict[str, int] = field(default_factory=lambda: {"played": 0, "reused": 0})
    unit: str = "pair"
    """What `work` counts."""
    complete: bool = True
    """If not, the run was cut short, and neither sections nor notebooks have anything fair to show."""
    changed: tuple[str, ...] = ()
    """What changed while it ran."""
    warnings: Sequence[str] | None = None
    """If given, the report shows these in place of the warnings of `Registration.check`."""

    # For the ledger's entry: see `judge.ledger.events.Closed`.
    evidence: tuple[str, ...] = ()
    benched: dict[str, str] = field(default_factory=dict)
    figures: dict[str, float] = field(default_factory=dict)
    pairs: dict[str, str] = field(default_factory=dict)
    replay: Mapping[str, Totals] = field(default_factory=dict)
    last_look: int | None = None

    @property
    def digest(self) -> str:
        return str(self.record.get("trials_digest") or digest(self.record))


def _is_gone(engine: EngineId) -> bool:
    if ":" not in engine.factory or engine.factory.startswith("aetherjudge."):
        return False
    try:
        EngineSpec(engine.factory).check_factory()
    except InputError:
        return True
    return False


def _totals(histogram: Histogram) -> Totals:
    return np.repeat([total for total, _ in histogram], [clusters for _, clusters in histogram])
