"""The audits that a slice lists: checked, fingerprinted, run, and filed in its report's folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import AfterValidator, Field, JsonValue, StrictInt

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.distinct import decode
from aetherjudge.core.corpus.model import Corpus, evenly
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.engines.code import outside_code
from aetherjudge.core.workspace import import_from
from aetherjudge.io.files import digest
from aetherjudge.study.audits.audit import (
    audit_finding,
    audit_frame,
    audit_settings,
    engines_in,
    find_audit,
    refuse_held_out,
)
from aetherjudge.study.audits.record import AuditRecord, AuditsRecord, label_of, write_frame
from aetherjudge.study.game import game_spec
from aetherjudge.study.plan import GamePlan, Settings


class AuditStep(Settings):
    audit: str
    name: str | None = Field(default=None, pattern=r"^[a-z0-9][a-z0-9_-]*$")
    """What its frame is filed under, if the audit is listed twice."""
    combats: StrictInt | None = Field(default=None, ge=1)
    """Audit only this many combats, from the start of the corpus."""
    settings: dict[str, JsonValue] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.name or label_of(self.audit)


def _listed_once(steps: tuple[AuditStep, ...]) -> tuple[AuditStep, ...]:
    if len({step.label for step in steps}) < len(steps):
        raise ValueError("one is listed twice; give the repeat a `name`")
    return steps


Steps = Annotated[tuple[AuditStep, ...], AfterValidator(_listed_once)]


class CheckedAudits:
    """A slice's audits, ready to run. The constructor makes every check that needs no play."""

    def __init__(self, steps: Steps, plan: GamePlan, corpus: str, workspace: Path) -> None:
        import_from(workspace, *(step.audit for step in steps))
        # A plan's default rules are those of the default game.
        self._rules = plan.rules if plan.game == DEFAULT_GAME or "rules" in plan.model_fields_set else None
        self._steps, self._spec = steps, game_spec(workspace, plan.game, self._rules, plan.content)
        self.corpus, self._game = find_corpus(corpus, workspace), self._spec.load()
        self._settings = {step.label: audit_settings(step.audit, self._game, step.settings) for step in steps}
        refuse_held_out(self.corpus)
        for snapshot in self.corpus.snapshots:
            decode(self._game, self.corpus, snapshot)
        self.fingerprints = self._game.fingerprints()
        for step in steps:
            audit = find_audit(step.audit)
            self.fingerprints |= outside_code(f"audit {step.label}", audit.function, audit.finding)
            for role, engine in engines_in(self._settings[step.label], self._spec.profile.champion).items():
                import_from(workspace, engine.key)
                self.fingerprints[f"{role} of {step.label}"] = engine.fingerprint(self._game)

    def run(self, folder: Path, workers: int | None) -> AuditsRecord:
        audits = {step.label: self._run(step, folder, workers) for step in self._steps}
        return AuditsRecord(
            trials_digest=digest([each.digest for each in audits.values()]),
            game=self._spec.name,
            rules=self._rules,
            corpus=self.corpus.id,
            provenance=self.corpus.manifest.provenance,
            fingerprints=self.fingerprints,
            audits=audits,
        )

    def frame(self, step: AuditStep, workers: int | None = None, sample: int | None = None) -> pl.DataFrame:
        """One audit's rows, on all its combats or on a `sample` of them."""
        # A copy, as an audit may change what it is given.
        settings = audit_settings(step.audit, self._game, step.settings)
        corpus = _some_combats(self.corpus, step.combats, sample)
        return audit_frame(step.audit, self._game, self._spec, corpus, settings, workers)

    def _run(self, step: AuditStep, folder: Path, workers: int | None) -> AuditRecord:
        corpus, frame = _some_combats(self.corpus, step.combats), self.frame(step, workers)
        write_frame(folder, step.label, frame)
        finding = audit_finding(step.audit, frame)
        return AuditRecord(
            audit=step.audit,
            title=find_audit(step.audit).title,
            settings=self._settings[step.label].model_dump(mode="json"),
            counts=corpus.manifest.counts,
            rows=frame.height,
            digest=digest(frame.write_json()),
            **asdict(finding),
        )


def _some_combats(corpus: Corpus, first: int | None, sample: int | None = None) -> Corpus:
    kept = set(evenly(list(dict.fromkeys(each.combat for each in corpus.snapshots))[:first], sample))
    snapshots = (each for each in corpus.snapshots if each.combat in kept)
    return Corpus.of(corpus.id, snapshots, provenance=corpus.manifest.provenance)
