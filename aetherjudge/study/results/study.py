"""Judging tables of results on the ledger's record."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.errors import InputError
from aetherjudge.judge.evidence import Evidence, Terms
from aetherjudge.judge.ladder import to_pool
from aetherjudge.ledger.events import Look
from aetherjudge.report.compare.findings import headline
from aetherjudge.report.compare.page import findings
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.results.judging import MEASURES, read_tables, weigh
from aetherjudge.study.results.marks import GAME, data_fingerprints, mark_of, subject_of
from aetherjudge.study.results.plan import ResultsPlan
from aetherjudge.study.slices import Options, Outcome

_REPLAY_DATA = "data in the independent table"


class ResultsStudy:
    def __init__(self, plan: ResultsPlan, workspace: Path, options: Options) -> None:
        self._plan, self._draft = plan, options.draft
        read = read_tables(plan.paths(workspace, draft=options.draft), plan.systems, plan.scoring)
        written = {role: each.as_written for role, each in read.items.items()}
        self._tables = replace(read, names=plan.keys)
        self._candidate = subject_of(plan.keys["candidate"])
        self._history: History
        self._docket = Docket(
            GAME,
            "bench",
            (self._candidate,),
            subject_of(plan.keys["baseline"]),
            {role: mark_of(role, read.sources[role], pairs) for role, pairs in written.items()},
            data_fingerprints(written),
            defaults=plan.criteria.defaults(MEASURES),
        )

    def docket(self) -> Docket:
        return self._docket

    def consult(self, history: History) -> list[str]:
        self._history, plan = history, self._plan
        # A slice that was registered before such a fault could be seen keeps its record, and is told why.
        if self._tables.doubts and not history.standing.registration(history.run.slice):
            raise InputError(self._tables.doubts[0])
        burn = history.standing.burned(self._candidate, GAME)
        if burn and burn.slice not in (*plan.follows, plan.repeats):
            raise InputError(
                f"candidate: slice {burn.slice} rejected {self._candidate.key!r}, so it can never be "
                "promoted. Give a changed system a new `key`; or, to study this one further, add "
                f'follows = ["{burn.slice}"]'
            )
        warnings = []
        if why := self._why_spent():
            warnings.append(
                f"The independent table can reject this candidate but not promote it: {why}. Run both "
                "systems on new items, with ids and clusters of their own."
            )
        return warnings + history.on_replays(plan.criteria.rule)

    def run(self, folder: Path) -> Outcome:
        tables = self._tables
        if self._history.changed:
            # No verdict is possible, so nothing of the replay is shown, and it is not spent.
            tables = replace(tables, items={"design": tables.items["design"]})
        elif "independent" in tables.items:
            self._history.record_look()
        found = weigh(tables, self._plan.criteria, self._history.run.defaults, self._informing)
        record, judgement = found.record, None if self._draft else found.judgement
        headlines = tuple(map(headline, record.results))
        return Outcome(
            findings(record, judgement),
            record.model_dump(mode="json"),
            headlines=(*headlines, *record.warnings),
            evidence=headlines,
            benched=dict.fromkeys(tables.items, self._candidate.fingerprint),
            figures={"cost_gate": self._plan.criteria.cost_gate},
            replay=to_pool(found.evidence, record.criteria),
        )

    def _informing(self, evidence: Evidence) -> Evidence:
        terms = replace(
            evidence.terms, unreplayed="The slice names no independent table.", worst_loss=Terms.worst_loss
        )
        informed = self._history.informing(evidence)
        return replace(informed, spent=self._why_spent() is not None, terms=terms)

    def _why_spent(self) -> str | None:
        if (mark := self._docket.corpora.get("independent")) is None:
            return None
        standing, slice_id = self._history.standing, self._history.run.slice
        looks = (each for each in standing.events(Look) if each.by != f"slice {slice_id}")
        for look in (each for each in looks if each.corpus.overlaps(mark)):
            then = standing.registration(look.by.removeprefix("slice "))
            judged = (
                then.fingerprints.get(_REPLAY_DATA) if then and self._candidate in then.subjects else None
            )
            if judged not in (None, self._docket.fingerprints[_REPLAY_DATA]):
                return f"{look.by} judged this candidate on those items, and the data have changed since"
        return self._history.why_spent()
