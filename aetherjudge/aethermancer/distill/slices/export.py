"""Freezing the beam's candidates on a design corpus."""

from collections import Counter
from pathlib import Path
from typing import Self

from aetherjudge.aethermancer.distill.export import content_hash, export
from aetherjudge.aethermancer.distill.slices.frozen import export_sections, source
from aetherjudge.aethermancer.distill.slices.plan import ExportPlan
from aetherjudge.aethermancer.distill.slices.record import CANDIDATES_FILE, Export, Source
from aetherjudge.aethermancer.distill.slices.stage import StageStudy, write_lines
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.judge.verdict import Judgement
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions


class ExportStudy(StageStudy):
    def __init__(self, plan: ExportPlan, workspace: Path, options: RunOptions) -> None:
        super().__init__(plan, workspace, options)
        self._plan, self._corpus = plan, find_corpus(plan.corpus, workspace)
        if self._corpus.manifest.held_out:
            raise InputError(f"corpus: {plan.corpus} is held out, so no student may learn it; name another")
        if not list(undecided(self.game, self._corpus)):
            raise InputError(f"corpus: {plan.corpus} leaves nothing to decide; name another")
        self.fingerprints["corpus"] = self._corpus.manifest.content_hash

    def registration(self) -> Registration[Self]:
        return Registration(self, self.fingerprints, corpora={"design": identify_corpus(self._corpus)})

    def run(self, history: History, folder: Path) -> Result[Export]:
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
        judgement = Judgement("NO_VERDICT", ("FROZEN",), reasons)
        return Result(
            judgement, record.model_dump(mode="json"), record, [source(record)], evidence=(record.headline,)
        )


KIND = Kind(
    ExportPlan,
    lambda plan, workspace, options: ExportStudy(plan, workspace, options).registration(),
    lambda registration, history, folder: registration.prepared.run(history, folder),
    export_sections,
)
