"""The `export` kind of slice: freeze the beam's best plans for each snapshot of a design corpus."""

from collections import Counter
from pathlib import Path

from aetherjudge.aethermancer.distill.export import content_hash, export
from aetherjudge.aethermancer.distill.slices.plan import ExportPlan
from aetherjudge.aethermancer.distill.slices.record import CANDIDATES_FILE, ExportRecord, RowSource
from aetherjudge.aethermancer.distill.slices.stage import StageContext, corpus_caveat, hash_table, write_lines
from aetherjudge.core.corpus.distinct import undecided
from aetherjudge.core.corpus.model import Corpus
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.markup import count, share, table
from aetherjudge.report.page import Sections
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions

Prepared = tuple[StageContext, Corpus, int]
"""With the number of plans to keep."""


def prepare(plan: ExportPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    context, corpus = StageContext.of(plan, workspace, options), find_corpus(plan.corpus, workspace)
    if corpus.manifest.held_out:
        raise InputError(f"corpus: {plan.corpus} is held out, so no student may learn it; name another")
    if not list(undecided(context.game, corpus)):
        raise InputError(f"corpus: {plan.corpus} leaves nothing to decide; name another")
    return Registration(
        (context, corpus, plan.top_k),
        context.fingerprints(corpus),
        corpora={"design": identify_corpus(corpus)},
    )


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[ExportRecord]:
    context, corpus, top_k = registration.prepared
    rows = [row for _, row in export(context.game, corpus, top_k)]
    write_lines(folder / CANDIDATES_FILE, rows)
    record = ExportRecord(
        trials_digest=content_hash(rows),
        fingerprints=dict(registration.fingerprints),
        corpus=RowSource.of(corpus, len(rows), len({row.combat for row in rows})),
        top_k=top_k,
        rows_by_candidates=dict(sorted(Counter(len(row.candidates) for row in rows).items())),
    )
    finding = (
        f"The beam's {top_k} best plans are now frozen for each of {count(len(rows), 'decision')} of the "
        f"corpus “{corpus.id}”, so that every student learns from the same input."
    )
    judgement = Judgement(
        "NO_VERDICT", ("FROZEN",), ("An export gives no verdict.", record.headline), finding=finding
    )
    return Result(
        judgement,
        record.model_dump(mode="json"),
        record,
        [corpus_caveat(record)],
        evidence=(record.headline,),
    )


def sections(result: Result[ExportRecord]) -> Sections:
    record = result.details
    sizes = [
        (size, rows, share(rows, record.corpus.rows)) for size, rows in record.rows_by_candidates.items()
    ]
    return Sections(
        closing={
            "Candidates in a row": table(("Candidates", "Rows", "Share"), sizes),
            "Hashes": hash_table({CANDIDATES_FILE: record.trials_digest} | record.fingerprints),
        },
    )


KIND = Kind(ExportPlan, prepare, run, sections)
