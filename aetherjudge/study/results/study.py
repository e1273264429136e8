"""Judging tables of results on the ledger's record."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.errors import InputError
from aetherjudge.judge.ladder import judge
from aetherjudge.ledger.events import Look
from aetherjudge.ledger.standing import Standing
from aetherjudge.report.compare.findings import headline
from aetherjudge.report.compare.page import findings
from aetherjudge.report.markup import count
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.results.judging import read_tables, weigh
from aetherjudge.study.results.marks import GAME, data_fingerprints, mark_of, subject_of
from aetherjudge.study.results.plan import ResultsPlan
from aetherjudge.study.slices import Options, Outcome

_REPLAY_DATA = "data in the independent table"


class ResultsStudy:
    def __init__(self, plan: ResultsPlan, workspace: Path, options: Options) -> None:
        self._plan, self._draft = plan, options.draft
        read = read_tables(
            plan.paths(workspace, draft=options.draft), plan.systems, plan.scoring, plan.criteria
        )
        self._tables = replace(read, names=plan.keys)
        self._candidate = subject_of(plan.keys["candidate"])
        self._history = History("", Standing())
        self._docket = Docket(
            GAME,
            "bench",
            (self._candidate,),
            subject_of(plan.keys["baseline"]),
            {role: mark_of(role, read.sources[role], pairs) for role, pairs in read.pairs.items()},
            data_fingerprints(read.pairs),
        )

    def docket(self) -> Docket:
        return self._docket

    def consult(self, history: History) -> list[str]:
        self._history, plan = history, self._plan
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
        if replays := self._history.earlier_replays(self._docket):
            warnings.append(
                f"This candidate has had {count(replays, 'replay')} already, and each halves alpha."
            )
        return warnings

    def run(self, folder: Path) -> Outcome:
        if "independent" in self._tables.pairs:
            self._history.record_look()
        record, evidence = weigh(self._tables)
        evidence = replace(
            evidence,
            changed_since_registration=self._history.changed,
            spent=self._why_spent() is not None,
            burned_by=self._history.burned_by(self._docket),
            has_ledger=True,
            earlier_replays=self._history.earlier_replays(self._docket),
        )
        judgement = None if self._draft else judge(evidence, self._tables.criteria)
        headlines = tuple(map(headline, record.results))
        return Outcome(
            findings(record, judgement),
            record.model_dump(mode="json"),
            headlines=(*headlines, *record.warnings),
            evidence=headlines,
            benched=dict.fromkeys(self._tables.pairs, self._candidate.fingerprint),
            figures={"cost_gate": self._plan.criteria.cost_gate},
        )

    def _why_spent(self) -> str | None:
        if (mark := self._docket.corpora.get("independent")) is None:
            return None
        standing, slice_id = self._history.standing, self._history.slice_id
        looks = (each for each in standing.events(Look) if each.by != f"slice {slice_id}")
        for look in (each for each in looks if each.corpus.overlaps(mark)):
            then = standing.registration(look.by.removeprefix("slice "))
            judged = (
                then.fingerprints.get(_REPLAY_DATA) if then and self._candidate in then.subjects else None
            )
            if judged not in (None, self._docket.fingerprints[_REPLAY_DATA]):
                return f"{look.by} judged this candidate on those items, and the data have changed since"
        return self._history.why_spent(self._docket, self._plan.meaning())
