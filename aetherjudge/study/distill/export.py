"""Freezing the beam's candidates on a design corpus."""

from collections import Counter
from pathlib import Path

from aetherjudge.corpus.distinct import undecided
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.distill.export import content_hash, export
from aetherjudge.errors import InputError
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.distill.frozen import export_findings
from aetherjudge.report.distill.results import CANDIDATES_FILE, Export, Source
from aetherjudge.study.distill.plan import ExportPlan
from aetherjudge.study.distill.stage import StageStudy, write_lines
from aetherjudge.study.docket import Docket
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.subjects import mark_of


class ExportStudy(StageStudy):
    def __init__(self, plan: ExportPlan, workspace: Path, options: Options) -> None:
        super().__init__(plan, workspace, options)
        self._plan, self._corpus = plan, find_corpus(plan.corpus, workspace)
        if self._corpus.manifest.held_out:
            raise InputError(f"corpus: {plan.corpus} is held out, so no student may learn it; name another")
        if not list(undecided(self.game, self._corpus)):
            raise InputError(f"corpus: {plan.corpus} leaves nothing to decide; name another")
        self.fingerprints["corpus"] = self._corpus.manifest.content_hash

    def docket(self) -> Docket:
        return Docket(corpora={"design": mark_of(self._corpus)}, fingerprints=self.fingerprints)

    def run(self, folder: Path) -> Outcome:
        rows = [row for _, row in export(self.game, self._corpus, self._plan.top_k)]
        write_lines(folder / CANDIDATES_FILE, rows)
        record = Export(
            trials_digest=content_hash(rows),
            fingerprints=self.fingerprints,
            corpus=Source.of(self._corpus, len(rows), len({row.combat for row in rows})),
            top_k=self._plan.top_k,
            rows_by_candidates=dict(sorted(Counter(len(row.candidates) for row in rows).items())),
        )
        reasons = (record.headline, "An export gives no verdict.")
        judgement = None if self.options.draft else Judgement("NO_VERDICT", ("FROZEN",), reasons, ())
        return Outcome(
            export_findings(record, judgement),
            record.model_dump(mode="json"),
            headlines=() if judgement else (record.headline,),
            evidence=(record.headline,),
        )
