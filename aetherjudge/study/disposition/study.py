"""Running a disposition. Its evidence is an earlier slice's entry in the ledger."""

from dataclasses import replace
from pathlib import Path

from aetherjudge.corpus.storage import find_corpus
from aetherjudge.errors import InputError
from aetherjudge.files import digest
from aetherjudge.judge.disposition import PathE, Replayed, archive, path_e
from aetherjudge.judge.verdict import Judgement
from aetherjudge.ledger.standing import Standing, read_standing
from aetherjudge.report import banners
from aetherjudge.report.folder import LONE_CELL, last_verdict, report_folder
from aetherjudge.report.markup import Html, listed, prose, stack
from aetherjudge.report.page import Findings
from aetherjudge.report.wording import ASSUMED_RULES
from aetherjudge.study.disposition.plan import DispositionPlan
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.engines import identity_of
from aetherjudge.study.game import AETHERMANCER, registered_spec
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.subjects import recognised, subject_of


class DispositionStudy:
    def __init__(self, plan: DispositionPlan, workspace: Path, options: Options) -> None:
        self._plan, self._draft = plan, options.draft
        self._standing = read_standing(workspace)
        closed, registered = self._standing.verdict(plan.of), self._standing.registration(plan.of)
        if not (closed and registered):
            raise InputError(f"of: slice {plan.of} has no verdict yet; run it first")
        if not (closed.candidate and closed.benched):
            raise InputError(
                f"of: slice {plan.of} benched no candidate; name the slice of the independent replay"
            )
        self._closed, self._subject = closed, closed.candidate
        report = last_verdict(report_folder(workspace, plan.of))
        is_current = report.get("trials_digest") == closed.trials_digest
        self._finding = str(report.get("finding", "")) if is_current else ""
        self._corpora = [find_corpus(mark.id, workspace).manifest for mark in registered.corpora.values()]
        spec, game = self._subject.spec, registered_spec(workspace, registered)
        identity = identity_of(spec, game, workspace, "of")
        today, _ = recognised(
            subject_of(self._subject.key, spec, identity), identity, self._standing, workspace
        )
        self._today = self._subject if today.may_be(self._subject) else today

    def docket(self) -> Docket:
        closed, request = self._closed, self._plan.path_e
        return Docket(
            game=closed.game,
            surface=request.surface if request else "bench",
            subjects=(self._subject,),
            baseline=closed.baseline,
            fingerprints={"candidate": self._today.fingerprint},
            disposes_of=closed.slice,
        )

    def consult(self, history: History) -> list[str]:
        self._standing = history.standing
        return []

    def run(self, folder: Path) -> Outcome:
        closed, published = self._closed, self._plan.published
        judgement = None if self._draft else replace(self._judge(self._standing), finding=self._finding)
        setup = stack(
            prose(f"This slice plays nothing. It rests on slice {closed.slice}, which found:"),
            listed(line.removeprefix(f"{LONE_CELL}, ") for line in closed.evidence),
        )
        beside: dict[str, Html] = {}
        if published and judgement:
            relation = "is the same as" if judgement.verdict == published else "differs from"
            beside["Beside the published figures"] = prose(
                f"Our verdict, {judgement.verdict}, {relation} the published {published}, which followed "
                "from a replay on other corpora, in another simulator."
            )
        corpora = " and ".join(f"{each.id} ({each.provenance})" for each in self._corpora)
        assumed = f" {ASSUMED_RULES}" if closed.game == AETHERMANCER else ""
        caveats = [f"Slice {closed.slice} was played on {corpora}.{assumed}"]
        findings = Findings(judgement, caveats, setup, beside, gate_banner=banners.DISPOSITION)
        record = {
            "of": closed.slice,
            "candidate": self._subject.key,
            "trials_digest": digest([closed.trials_digest]),
        }
        return Outcome(findings, record)

    def _judge(self, standing: Standing) -> Judgement:
        closed, subject, request = self._closed, self._subject, self._plan.path_e
        game = closed.game or AETHERMANCER
        burn = standing.burned(subject, game)
        replayed = Replayed(
            slice=closed.slice,
            engine=subject.key,
            verdict=closed.verdict,
            tags=closed.tags,
            superseded=bool(standing.superseded(closed.slice) or standing.fallen(closed.slice)),
            burned_by=burn.slice if burn else None,
            cost_gate=closed.figures.get("cost_gate"),
            p95_ms=closed.figures.get("p95_ms"),
        )
        if request is None:
            return archive(replayed)
        same = self._today.fingerprint == subject.fingerprint
        return path_e(
            replayed,
            PathE(**dict(request), same_engine=same, bench_kind=standing.kind(subject.key, "bench", game)),
        )
