"""Labelling a frozen export, twice over."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Self

from aetherjudge.aethermancer.distill import labels
from aetherjudge.aethermancer.distill.export import BEAM, Row, content_hash
from aetherjudge.aethermancer.distill.slices.frozen import (
    MODEL_LABELLED,
    labels_sections,
    source,
)
from aetherjudge.aethermancer.distill.slices.plan import LabelsPlan
from aetherjudge.aethermancer.distill.slices.record import LABELS_FILE, Labels
from aetherjudge.aethermancer.distill.slices.stage import StageStudy, write_lines
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.io.parallel import parallel_map
from aetherjudge.judge.verdict import Gate, Judgement
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions


class LabelsStudy(StageStudy):
    def __init__(self, plan: LabelsPlan, workspace: Path, options: RunOptions) -> None:
        super().__init__(plan, workspace, options)
        self._export, self._corpus, self._rows = self.read_export(plan.follows[0])

    def registration(self) -> Registration[Self]:
        return Registration(self, self.fingerprints, corpora={"design": identify_corpus(self._corpus)})

    def run(self, history: History, folder: Path) -> Result[Labels]:
        # Backwards, so that a label that depends on the rows before it shows.
        passes = self._rows, self._rows[::-1]
        first, second = parallel_map(partial(_label, self.spec, self._corpus), passes, self.workers)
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
        caveats, evidence = [MODEL_LABELLED, source(record)], (record.stability, record.headline)
        return Result(_judge(record), record.model_dump(mode="json"), record, caveats, evidence=evidence)


def _label(spec: GameSpec, corpus: Corpus, rows: Sequence[Row]) -> list[labels.Labels]:
    game = spec.load()
    assert isinstance(game, Aethermancer)
    beam, states = BEAM.build(game), {snapshot.id: state for snapshot, state in undecided(game, corpus)}
    return [labels.label(game, beam, states[row.snapshot], row) for row in rows]


def _judge(record: Labels) -> Judgement:
    requirement = "A second labelling, in the opposite order, has the same content hash."
    gates = (Gate.of("Bit-stable", requirement, record.stable, record.stability),)
    if not record.stable:
        return Judgement("INCONCLUSIVE", ("UNSTABLE",), (record.stability,), gates)
    return Judgement("NO_VERDICT", ("FROZEN", "BIT_STABLE"), (record.stability, record.headline), gates)


KIND = Kind(
    LabelsPlan,
    lambda plan, workspace, options: LabelsStudy(plan, workspace, options).registration(),
    lambda registration, history, folder: registration.prepared.run(history, folder),
    labels_sections,
)
