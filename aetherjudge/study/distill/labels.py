"""Labelling a frozen export, twice over."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from aetherjudge.bench.shares import in_shares
from aetherjudge.corpus.distinct import undecided
from aetherjudge.corpus.model import Corpus
from aetherjudge.distill import labels
from aetherjudge.distill.export import BEAM, Row, content_hash
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.registry import GameSpec
from aetherjudge.judge.verdict import Clause, Judgement
from aetherjudge.report.distill.frozen import labels_findings
from aetherjudge.report.distill.results import LABELS_FILE, Labels
from aetherjudge.study.distill.plan import LabelsPlan
from aetherjudge.study.distill.stage import StageStudy, write_lines
from aetherjudge.study.docket import Docket
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.subjects import mark_of


class LabelsStudy(StageStudy):
    def __init__(self, plan: LabelsPlan, workspace: Path, options: Options) -> None:
        super().__init__(plan, workspace, options)
        self._export, self._corpus, self._rows = self.read_export(plan.follows[0])

    def docket(self) -> Docket:
        return Docket(corpora={"design": mark_of(self._corpus)}, fingerprints=self.fingerprints)

    def run(self, folder: Path) -> Outcome:
        # Backwards, so that a label that depends on the rows before it shows.
        passes = self._rows, self._rows[::-1]
        first, second = in_shares(partial(_label, self.spec, self._corpus), passes, self.workers)
        write_lines(folder / LABELS_FILE, first)
        record = Labels(
            trials_digest=content_hash(first),
            second_hash=content_hash(second[::-1]),
            export_hash=self._export.trials_digest,
            fingerprints=self.fingerprints,
            corpus=self._export.corpus,
            rows_by_top=dict(sorted(Counter(each.oracle_top_candidate_id for each in first).items())),
            rows_by_confidence=Counter(each.oracle_label_confidence for each in first),
            shared_bests=sum(each.grades.count(labels.Grade.BEST) > 1 for each in first),
        )
        judgement = None if self.options.draft else _judge(record)
        return Outcome(
            labels_findings(record, judgement),
            record.model_dump(mode="json"),
            headlines=() if judgement else (record.stability, record.headline),
            evidence=(record.stability, record.headline),
        )


def _label(spec: GameSpec, corpus: Corpus, rows: Sequence[Row]) -> list[labels.Labels]:
    game = spec.load()
    assert isinstance(game, Aethermancer)
    beam, states = BEAM.build(game), {snapshot.id: state for snapshot, state in undecided(game, corpus)}
    return [labels.label(game, beam, states[row.snapshot], row) for row in rows]


def _judge(record: Labels) -> Judgement:
    requirement = "A second labelling, in the opposite order, has the same content hash."
    gates = (Clause.of("Bit-stable", requirement, record.stable, record.stability),)
    if not record.stable:
        return Judgement("INCONCLUSIVE", ("UNSTABLE",), (record.stability,), gates)
    return Judgement("NO_VERDICT", ("FROZEN", "BIT_STABLE"), (record.stability, record.headline), gates)
