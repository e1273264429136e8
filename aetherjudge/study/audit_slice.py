"""The kind of slice that runs audits. It names no candidate to the ledger, and ends with no verdict."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import Field

from aetherjudge.core.games import GameSpec
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.markup import prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.study.audits.audit import find_audit
from aetherjudge.study.audits.record import AuditRecord, AuditsRecord, label_of, read_frame
from aetherjudge.study.audits.steps import CheckedAudits, Steps
from aetherjudge.study.identity import identify_corpus
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.plan import GamePlan


class AuditPlan(GamePlan):
    rules: str | None = "game"
    corpus: str
    audits: Steps = Field(min_length=1)
    published: str | None = None
    """Someone else's finding, to show beside ours."""

    def corpus_names(self, workspace: Path) -> Sequence[str]:
        return [self.corpus]


_MEANINGS = {"EXONERATE": "the suspect is ruled out", "MAP": "it says where to look, and rules nothing out"}
Prepared = tuple[AuditPlan, CheckedAudits, RunOptions]
Details = tuple[AuditPlan, AuditsRecord]


def prepare(plan: AuditPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    audits = CheckedAudits(plan.audits, plan, plan.corpus, workspace)
    fingerprints = audits.fingerprints | {"corpus": audits.corpus.manifest.content_hash}
    return Registration(
        (plan, audits, options), fingerprints, corpora={"design": identify_corpus(audits.corpus)}
    )


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Details]:
    plan, audits, options = registration.prepared
    record = audits.run(folder, options.workers)
    # Each tag that an audit earned is shown, so that a MAP hides no EXONERATE.
    tags = tuple(dict.fromkeys(each.tag for each in record.audits.values()))
    finding = " ".join(_summary(name, each, folder) for name, each in record.audits.items())
    reasons = ("An audit gives no verdict, and changes no engine's kind.", *_explain_tags(record))
    source = " ".join(
        (f"The corpus `{record.corpus}` is {record.provenance}.", *GameSpec(plan.game).profile.caveats)
    )
    judgement = Judgement("NO_VERDICT", tags, reasons, finding=finding)
    return Result(
        judgement, record.model_dump(mode="json"), (plan, record), [source], evidence=record.headlines
    )


def _summary(name: str, audit: AuditRecord, folder: Path) -> str:
    summary = find_audit(audit.audit).summary
    said = summary(read_frame(folder, name), audit.settings) if summary and audit.rows else audit.sentences[0]
    # An audit that is listed twice is told apart by its name.
    return said if name == label_of(audit.audit) else f"In `{name}`: {said}"


def _explain_tags(record: AuditsRecord) -> Iterator[str]:
    for tag, meaning in _MEANINGS.items():
        if names := [name for name, each in record.audits.items() if each.tag == tag]:
            yield f"{tag} ({', '.join(names)}): {meaning}."


def sections(result: Result[Details]) -> Sections:
    plan, record = result.details
    cluster = GameSpec(plan.game).profile.cluster
    rows = [
        (
            name,
            "; ".join(
                f"{key} = {json.dumps(value)}" for key, value in each.settings.items() if value is not None
            ),
            each.counts.combats,
            each.counts.snapshots,
            f"{each.rows:,}",
        )
        for name, each in record.audits.items()
    ]
    setup = stack(
        table(("Audit", "Settings", f"{cluster.capitalize()}s", "Snapshots", "Rows"), rows, labels=2),
        prose(f"Brackets hold 95% intervals by {cluster}."),
    )
    # A notebook would say all this, and more.
    closing = {} if plan.notebooks else {name: prose(*each.sentences) for name, each in record.audits.items()}
    if plan.published:
        closing["Published"] = prose(plan.published, "It rests on other data and another simulator.")
    return Sections(closing, setup, banners.AUDIT, diagnostics_banner=banners.AUDIT)


KIND = Kind(AuditPlan, prepare, run, sections)
