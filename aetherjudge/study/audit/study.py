"""Running a slice's audits. It names no candidate to the ledger, so it can change no engine's kind."""

from pathlib import Path

from aetherjudge.audits.registry import audit_entry, audit_finding, audit_settings, refuse_held_out, run_audit
from aetherjudge.corpus.distinct import decode
from aetherjudge.corpus.model import Corpus
from aetherjudge.corpus.storage import find_corpus
from aetherjudge.engines.registry import EngineSpec
from aetherjudge.files import digest
from aetherjudge.report.audits.findings import findings
from aetherjudge.report.audits.results import AuditRecord, Record, write_frame
from aetherjudge.study.audit.plan import AuditPlan, AuditStep
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.game import game_spec
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.subjects import mark_of

_RIVALS = ("baseline", "oracle")


class AuditStudy:
    def __init__(self, plan: AuditPlan, workspace: Path, options: Options) -> None:
        self._plan, self._draft = plan, options.draft
        self._settings = {step.label: audit_settings(step.audit, step.settings) for step in plan.audits}
        self._corpus = find_corpus(plan.corpus, workspace)
        refuse_held_out(self._corpus)
        self._game = game_spec(workspace, rules=plan.rules, content=plan.content).load()
        for snapshot in self._corpus.snapshots:
            decode(self._game, self._corpus, snapshot)
        self._fingerprints = self._game.fingerprints()
        for label, settings in self._settings.items():
            engine = EngineSpec(
                getattr(settings, "engine", "beam"), getattr(settings, "parameters", None) or {}
            )
            self._fingerprints[f"engine of {label}"] = engine.fingerprint(self._game)
            for role in _RIVALS:
                if isinstance(key := getattr(settings, role, None), str):
                    self._fingerprints[f"{role} of {label}"] = EngineSpec(key).fingerprint(self._game)

    def docket(self) -> Docket:
        fingerprints = self._fingerprints | {"corpus": self._corpus.manifest.content_hash}
        return Docket(corpora={"design": mark_of(self._corpus)}, fingerprints=fingerprints)

    def consult(self, history: History) -> list[str]:
        return []

    def run(self, folder: Path) -> Outcome:
        plan = self._plan
        record = Record(
            rules=plan.rules,
            corpus=self._corpus.id,
            provenance=self._corpus.manifest.provenance,
            fingerprints=self._fingerprints,
            audits={step.label: self._audit(step, folder) for step in plan.audits},
        )
        stamp = {"trials_digest": digest([each.digest for each in record.audits.values()])}
        found = findings(record, plan.published, draft=self._draft)
        return Outcome(
            found,
            record.model_dump(mode="json") | stamp,
            headlines=record.headlines if self._draft else (),
            evidence=record.headlines,
        )

    def _audit(self, step: AuditStep, folder: Path) -> AuditRecord:
        corpus = _first_combats(self._corpus, step.combats)
        frame = run_audit(step.audit, self._game, corpus, **step.settings)
        write_frame(folder, step.label, frame)
        finding = audit_finding(step.audit, frame)
        return AuditRecord(
            audit=step.audit,
            title=audit_entry(step.audit).title,
            settings=self._settings[step.label].model_dump(mode="json"),
            counts=corpus.manifest.counts,
            rows=frame.height,
            digest=digest(frame.write_json()),
            tag=finding.tag,
            sentences=finding.sentences,
            figures=finding.figures,
        )


def _first_combats(corpus: Corpus, combats: int | None) -> Corpus:
    kept = set(list(dict.fromkeys(each.combat for each in corpus.snapshots))[:combats])
    snapshots = (each for each in corpus.snapshots if each.combat in kept)
    return Corpus.of(corpus.id, snapshots, provenance=corpus.manifest.provenance)
