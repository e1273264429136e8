"""The `labels` kind of slice: grade each exported plan with the oracle, twice, and check that both agree."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from aetherjudge.aethermancer.distill import labels
from aetherjudge.aethermancer.distill.export import BEAM, CandidateRow, content_hash
from aetherjudge.aethermancer.distill.slices.plan import LabelsPlan
from aetherjudge.aethermancer.distill.slices.record import LABELS_FILE, LabelsRecord
from aetherjudge.aethermancer.distill.slices.stage import (
    MODEL_LABELLED,
    FrozenExport,
    StageContext,
    corpus_caveat,
    hash_table,
    read_export,
    write_lines,
)
from aetherjudge.aethermancer.game import Aethermancer
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.games import GameSpec
from aetherjudge.io.parallel import parallel_map
from aetherjudge.judge.verdict import Gate, Judgement
from aetherjudge.report import banners
from aetherjudge.report.chart import BLUE, MUTED, Chart, chart
from aetherjudge.report.markup import count, prose, share, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions

Prepared = tuple[StageContext, FrozenExport]

_CONFIDENCE = {
    "high": "Outcome, or allies alive",
    "medium": "Enemies alive, their HP, or rounds",
    "low": "The final score alone",
    "none": "Nothing: all end alike",
}


def prepare(plan: LabelsPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    context = StageContext.of(plan, workspace, options)
    export = read_export(context, plan.follows[0])
    return Registration(
        (context, export), export.fingerprints, corpora={"design": identify_corpus(export.corpus)}
    )


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[LabelsRecord]:
    context, export = registration.prepared
    # Backwards, so that a label that depends on the rows before it shows.
    passes = export.rows, export.rows[::-1]
    first, second = parallel_map(partial(_label, context.spec, export.corpus), passes, context.workers)
    write_lines(folder / LABELS_FILE, first)
    record = LabelsRecord(
        trials_digest=content_hash(first),
        second_hash=content_hash(second[::-1]),
        export_hash=export.record.trials_digest,
        fingerprints=export.fingerprints,
        corpus=export.record.corpus,
        rows_by_top=dict(sorted(Counter(each.oracle_top_candidate_id for each in first).items())),
        rows_by_confidence=Counter(each.oracle_label_confidence for each in first),
        shared_bests=sum(each.grades.count(labels.Grade.BEST) > 1 for each in first),
    )
    caveats, evidence = [MODEL_LABELLED, corpus_caveat(record)], (record.stability, record.headline)
    return Result(_judge(record), record.model_dump(mode="json"), record, caveats, evidence=evidence)


def sections(result: Result[LabelsRecord]) -> Sections:
    record = result.details
    rows = record.corpus.rows
    tops = [(top, number, share(number, rows)) for top, number in record.rows_by_top.items()]
    levels = [
        (level, step, number := record.rows_by_confidence.get(level, 0), share(number, rows))
        for level, step in _CONFIDENCE.items()
    ]
    ties = (
        f"Candidate 0 is the beam's own. In {record.shared_bests:,} rows several candidates share the best "
        "ending, and the first of them is named."
    )
    return Sections(
        closing={
            "The oracle's choice": stack(table(("Candidate", "Rows", "Share"), tops), prose(ties)),
            "Confidence": table(
                ("Confidence", "What separates the best ending from the next", "Rows", "Share"),
                levels,
                labels=2,
            ),
            "Hashes": hash_table({LABELS_FILE: record.trials_digest} | record.fingerprints),
        },
        figure=_choices(record),
        gate_banner=banners.LABELS,
    )


KIND = Kind(LabelsPlan, prepare, run, sections)


def _label(spec: GameSpec, corpus: Corpus, rows: Sequence[CandidateRow]) -> list[labels.RowLabels]:
    game = spec.load()
    assert isinstance(game, Aethermancer)
    beam, states = BEAM.build(game), {snapshot.id: state for snapshot, state in undecided(game, corpus)}
    return [labels.label(game, beam, states[row.snapshot], row) for row in rows]


def _judge(record: LabelsRecord) -> Judgement:
    requirement = "A second labelling, in the opposite order, has the same content hash."
    gates = (Gate.of("Bit-stable", requirement, record.stable, record.stability),)
    if not record.stable:
        finding = (
            "Asked twice, the oracle gave two different sets of labels, so no student may learn from them."
        )
        return Judgement("INCONCLUSIVE", ("UNSTABLE",), (record.stability,), gates, finding=finding)
    rows = record.corpus.rows
    finding = (
        f"Played to the end, another of the beam's plans does better than its first choice in "
        f"{record.overruled:,} of {count(rows, 'decision')} of the corpus “{record.corpus.id}” "
        f"({share(record.overruled, rows)}). Asked again, the oracle gives the same labels, bit for bit."
    )
    return Judgement("NO_VERDICT", ("FROZEN", "BIT_STABLE"), (record.stability,), gates, finding=finding)


def _choices(record: LabelsRecord) -> Chart:
    ranks = range(max(record.rows_by_top, default=0) + 1)
    title = (
        f"The beam's first choice ends best in {share(record.rows_by_top.get(0, 0), record.corpus.rows)} of "
        "decisions"
    )
    caption = f"Of plans that end alike, the first counts. Data: {record.corpus}. Model-labelled."
    with chart("oracle-choice", title, caption, 2.3) as made:
        axes = made.panel.subplots()
        rows = [record.rows_by_top.get(rank, 0) for rank in ranks]
        axes.bar_label(
            axes.bar(ranks, rows, 0.65, color=[BLUE if rank else MUTED for rank in ranks]), padding=2
        )
        axes.set_xticks(ranks, [str(rank) if rank else "0: its own" for rank in ranks])
        axes.set(xlabel="The beam's rank of the plan that ends best", ylabel="Decisions")
        axes.margins(y=0.12)
    return made
