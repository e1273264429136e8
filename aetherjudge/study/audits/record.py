"""What an audit slice leaves in its report's folder."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl
from pydantic import BaseModel, JsonValue

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.model import Counts
from aetherjudge.core.games import stored_profile
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.report.folder import last_verdict, read_parquet, write_parquet
from aetherjudge.report.markup import Html, count, prose
from aetherjudge.study.audits.audit import Tag


class AuditRecord(BaseModel, frozen=True):
    audit: str
    title: str
    settings: dict[str, JsonValue]
    counts: Counts
    rows: int
    digest: str
    tag: Tag
    sentences: tuple[str, ...]
    figures: dict[str, float]


class AuditsRecord(BaseModel, frozen=True):
    """The part of verdict.json that is an audit slice's own."""

    trials_digest: str
    game: str = DEFAULT_GAME
    rules: str | None
    corpus: str
    provenance: str
    fingerprints: dict[str, str]
    audits: dict[str, AuditRecord]

    @property
    def rules_label(self) -> str:
        return stored_profile(self.game).rules_label(self.game, self.rules)

    @property
    def headlines(self) -> tuple[str, ...]:
        return tuple(
            f"{each.title}{f', {name}' * (name != label_of(each.audit))} ({each.tag}): {each.sentences[0]}"
            for name, each in self.audits.items()
        )


@dataclass(frozen=True)
class AuditResult:
    """One audit of a slice."""

    name: str
    record: AuditRecord
    frame: pl.DataFrame
    provenance: str
    """The sample and its source, to end a figure's caption."""

    @classmethod
    def read(cls, folder: Path | str, name: str) -> "AuditResult":
        stored = last_verdict(Path(folder))
        # A paired slice keeps its audits apart from its evidence.
        stored |= stored.get("diagnostics", {})
        if "audits" not in stored:
            raise InputError(f"{folder}: holds no report of an audit slice; run one, and name its folder")
        record = AuditsRecord.model_validate(stored)
        if name not in record.audits:
            raise InputError(f"{folder}: {unknown('audit', name, record.audits)}")
        if not (path := _frame_path(Path(folder), name)).exists():
            raise InputError(f"{path}: is missing; `aetherjudge slice run {stored['slice']}` writes it")
        audit, cluster = record.audits[name], stored_profile(record.game).cluster
        provenance = (
            f"{count(audit.counts.snapshots, 'snapshot')} of {count(audit.counts.combats, cluster)}, corpus "
            f"{record.corpus} ({record.provenance}). {record.rules_label}. AetherJudge, "
            f"slice {stored['slice']}, frame {audit.digest[:8]}. HYPOTHESIS-GENERATING ONLY."
        )
        return cls(name, audit, read_parquet(path), provenance)

    def finding(self) -> Html:
        first, *rest = self.record.sentences
        return prose(f"{self.record.tag}. {first}", *rest)


def label_of(audit: str) -> str:
    """What an audit is filed under, unless its slice gives it a `name`."""
    return audit.rpartition(":")[2]


def write_frame(folder: Path, name: str, frame: pl.DataFrame) -> None:
    write_parquet(_frame_path(folder, name), frame)


def _frame_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"
