"""What an audit slice leaves in its report's folder."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import polars as pl
from pydantic import BaseModel, JsonValue

from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.core.corpus.model import Counts
from aetherjudge.core.games import stored_profile
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.report.chart import Chart, drawn_for
from aetherjudge.report.folder import last_verdict, read_parquet, write_parquet
from aetherjudge.report.markup import Html, count, prose
from aetherjudge.report.views import find_view
from aetherjudge.study.audits.audit import Tag, find_audit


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
    """The rows that the audit gave."""
    provenance: str
    """The sample and its source, to end a figure's caption."""
    slice_id: str = ""

    @classmethod
    def read(
        cls, folder: Path | str, name: str, again: Callable[[str], tuple[pl.DataFrame, str]] | None = None
    ) -> "AuditResult":
        """`again(name)` makes a frame that is missing, and says how it was sampled."""
        stored = with_audits(last_verdict(Path(folder)))
        if "audits" not in stored:
            raise InputError(f"{folder}: holds no report of an audit slice; run one, and name its folder")
        record = AuditsRecord.model_validate(stored)
        if name not in record.audits:  # An audit that the slice renamed also answers to its own name.
            name = next((label for label, each in record.audits.items() if each.audit == name), name)
        if name not in record.audits:
            raise InputError(f"{folder}: {unknown('audit', name, record.audits)}")
        if (path := _frame_path(Path(folder), name)).exists():
            frame, sampling = read_parquet(path), ""
        elif again:
            frame, sampling = again(name)
        else:
            raise InputError(f"{path}: is missing; `aetherjudge slice run {stored['slice']}` writes it")
        audit, cluster = record.audits[name], stored_profile(record.game).cluster
        provenance = (
            f"{count(audit.counts.snapshots, 'snapshot')} of {count(audit.counts.combats, cluster)}, corpus "
            f"{record.corpus} ({record.provenance}). {record.rules_label}. AetherJudge, "
            f"slice {stored['slice']}, frame {audit.digest[:8]}. HYPOTHESIS-GENERATING ONLY."
        )
        return cls(name, audit, frame, f"{sampling} {provenance}".strip(), stored["slice"])

    def figure(self, name: str, **options: Any) -> Chart:
        """One of the audit's own figures, drawn anew.

        Args:
            name: As the audit's notebook has it. An unknown name's error lists the others.
            **options: The figure's own.
        """
        figures = find_audit(self.record.audit).figures
        with drawn_for(self.slice_id):
            return cast(Chart, find_view(f"audit {self.name}", "figure", name, figures, options, self)())

    def table(self, name: str, **options: Any) -> Html:
        """One of the audit's own tables, for a notebook to show.

        Args:
            name: As the audit's notebook has it. An unknown name's error lists the others.
            **options: The table's own.
        """
        tables = find_audit(self.record.audit).tables
        return cast(Html, find_view(f"audit {self.name}", "table", name, tables, options, self)())

    def finding(self) -> Html:
        """Its tag and all its sentences, for a notebook to show."""
        first, *rest = self.record.sentences
        return prose(f"{self.record.tag}. {first}", *rest)


def with_audits(stored: dict[str, Any]) -> dict[str, Any]:
    """Lift a verdict.json's audits to its top level. A paired slice keeps them under `diagnostics`."""
    apart = stored.get("diagnostics")
    return stored | apart if isinstance(apart, dict) and "audits" in apart else stored


def label_of(audit: str) -> str:
    """What an audit is filed under, unless its slice gives it a `name`."""
    return audit.rpartition(":")[2]


def write_frame(folder: Path, name: str, frame: pl.DataFrame) -> None:
    write_parquet(_frame_path(folder, name), frame)


def read_frame(folder: Path, name: str) -> pl.DataFrame:
    return read_parquet(_frame_path(folder, name))


def _frame_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.parquet"
