"""A slice from Python, by its id or its report's folder: its verdict, frames, figures and tables."""

import contextlib
import json
import os
import warnings
import weakref
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import TypeAdapter, ValidationError

from aetherjudge.bench.pairs import trials_digest
from aetherjudge.bench.pool import Pool
from aetherjudge.core import catalogue, registry
from aetherjudge.core.corpus.model import evenly
from aetherjudge.core.games import GameSpec
from aetherjudge.core.workspace import find_workspace, import_from, workspace_above
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import read_text
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.folder import VERDICT_FILE, last_verdict, read_parquet, report_folder
from aetherjudge.report.markup import PARTS, prose, styled
from aetherjudge.study.audit_slice import AuditPlan
from aetherjudge.study.audits.record import AuditRecord, AuditResult, AuditsRecord, with_audits
from aetherjudge.study.audits.steps import CheckedAudits
from aetherjudge.study.explore.drawing import as_html
from aetherjudge.study.explore.pairs import Pairs
from aetherjudge.study.kind import ReportedBench
from aetherjudge.study.paired.plan import PairedPlan
from aetherjudge.study.paired.record import TRIALS_FILE, PairedRecord
from aetherjudge.study.reports import Report
from aetherjudge.study.resolved import ResolvedPlan
from aetherjudge.study.running import Running
from aetherjudge.study.slices import read_slice


class OpenSlice(Report):
    """A report with its slice's plan, by which trials that are missing can be played again."""

    def __init__(
        self, slice_id: str, workspace: Path, folder: Path | None = None, sample: int | None = None
    ) -> None:
        self.id, self.workspace, self._slice = slice_id, workspace, read_slice(workspace, slice_id)
        self.plan = self._slice.plan
        folder = folder or report_folder(workspace, slice_id)
        super().__init__(folder, last_verdict(folder), self._slice.kind.views, sample)

    @property
    def record(self) -> dict[str, Any]:
        """All of its verdict.json."""
        self._check_exists()
        return self._stored

    @property
    def verdict(self) -> Judgement:
        """The verdict, with its reasons and gates. A draft has none."""
        if not self.record.get("verdict"):
            raise InputError(f"slice {self.id} gives no verdict; read its `frame` or its `figures`")
        return TypeAdapter(Judgement).validate_python(self._stored)

    @cached_property
    def terms(self) -> Terms:
        """A paired slice's words for its clusters, trials, defeats and gains."""
        self._check_exists()
        return PairedRecord.read(self.folder).terms

    @cached_property
    def benches(self) -> Sequence[ResolvedPlan]:
        """Those that its plan names, the main one first."""
        ledger = read_ledger(self.workspace)
        plan = self.plan.as_played(self.workspace, ledger.registration(self.id))
        benches = self._slice.kind.benches(plan, self.workspace)
        if not (isinstance(plan, PairedPlan) and plan.chooses):
            return benches
        # The report may be a draft's, with a winner of its own.
        choice = ledger.choice(self.id)
        winner = self._stored.get("reference") or (choice and choice.cell)
        played = (each for each in benches if each.role == "design" or each.cell == winner)
        return sorted(played, key=lambda each: each.cell != winner)

    def frame(self, name: str | None = None, role: str = "design") -> pl.DataFrame:
        """One bench's pairs, one audit's rows, or any other frame that the run wrote.

        Args:
            name: A cell, an audit, or a file of the report without `.parquet`. By default the reference
                cell, or else the first audit, or else the first file.
            role: A cell's corpus: `design`, `independent`, or `sampled` for that one in the sampled world.
        """
        cells = [each.cell for each in self._reported or self.benches]
        name = name or next(iter([*cells, *self._audits]), None)
        if name not in cells and name in self._audits:
            return self._audit(name).frame
        if f"{name}.parquet" == TRIALS_FILE and name not in cells and self._lacks_trials():
            return self._all_pairs()
        others = [*self._frame_files(), *(each.__name__ for each in self._offered("FRAMES"))]
        if name is None or not cells or (name not in cells and name in others):
            self._check_exists()
            return super().frame(name)
        if (stored := self._stored_pairs(name, role)) is not None:
            return stored
        pairs = self.pairs(name, role)
        if pairs.caveat and pairs.caveat != self.sampling:
            warnings.warn(pairs.caveat, stacklevel=2)
        return pairs.frame

    def pairs(self, cell: str | None = None, role: str = "design") -> Pairs:
        """One bench, to explore. If its trials are missing, it alone is played again.

        Args:
            cell: By default, the reference cell.
            role: Its corpus, as for `frame`.
        """
        planned = self._planned(cell, role)
        planned.check_seen()
        reported = self._reported_bench(planned.cell, role)
        if (frame := self._stored_pairs(planned.cell, role)) is not None:
            return Pairs(planned, frame)
        played = reported.combats if reported else None
        in_order = dict.fromkeys(each.combat for each in planned.corpus.snapshots[: planned.plan.limit])
        whole = [combat for combat in in_order if played is None or combat in played]
        taken = evenly(whole, self.sample)
        self.note_sample(len(taken), len(whole), planned.plan.cluster)
        if (key := (planned.cell, role)) not in self._made:
            played_again = planned.play(self._pool, progress=f"{planned.cell}, {role}", combats=set(taken))
            self._made[key] = played_again.pairs
        pairs = Pairs(planned, frame := self._made[key])
        if len(taken) < len(whole):
            return replace(pairs, caveat=self.sampling)
        if reported is None:
            return replace(
                pairs, caveat=f"Slice {self.id} has no report of this bench. It was played just now."
            )
        if reported.trials_digest != trials_digest(frame):
            changed = "An engine, the rules, the corpus or the plan has changed since"
            return replace(
                pairs, caveat=f"These trials are not those of slice {self.id}'s report. {changed}."
            )
        return pairs

    def audit(self, name: str | None = None) -> AuditResult:
        """One of its audits, with that audit's frame, finding, figures and tables.

        Args:
            name: What the slice calls it. By default, the first.
        """
        self._check_exists()
        result = self._audit(name or next(iter(self._audits), ""))
        key = result.record.audit
        # Drawing imports the audit, and a user's module is never imported on a report's word alone.
        if key not in registry.audits and json.dumps(key) not in json.dumps(self.plan.meaning()):
            raise InputError(f"{self._slice.path}: no longer lists the audit {key}; read it with `frame`")
        import_from(self.workspace, key)
        return result

    def __repr__(self) -> str:
        return f"<Slice {self.id}: {self.plan.title}>"

    def _repr_html_(self) -> str:
        heading = PARTS.heading(f"Slice {self.id}: {self.plan.title}")
        said = [] if self._stored else ["It has not been run."]
        said += [f"{name}: {each.tag}. {each.sentences[0]}" for name, each in self._audits.items()]
        parts: list[str | None] = [styled(heading, prose(self.plan.question, *said))]
        if self._stored.get("verdict"):
            parts.append(as_html(self.verdict))
        with contextlib.suppress(InputError):  # Not every kind has one.
            parts.append(styled(self.table("summary")))
        return "".join(str(part) for part in parts if part)

    @property
    def _place(self) -> str:
        return f"slice {self.id}"

    def _check_exists(self) -> None:
        if not self._stored:
            raise InputError(f"slice {self.id} has no report; run `aetherjudge slice run {self.id}`")

    @cached_property
    def _pool(self) -> Pool:
        """Kept while the slice is open: starting workers for each cell would take longer than a sample."""
        weakref.finalize(self, (pool := Pool()).close)
        return pool

    @cached_property
    def _audits(self) -> dict[str, AuditRecord]:
        with contextlib.suppress(ValidationError):  # A kind of one's own may use that key for something else.
            return AuditsRecord.model_validate(with_audits(self._stored)).audits
        return {}

    @cached_property
    def _reported(self) -> Sequence[ReportedBench]:
        return self._slice.kind.reported(self.folder) if self._stored else ()

    def _reported_bench(self, cell: str, role: str) -> ReportedBench | None:
        return next((each for each in self._reported if (each.cell, each.role) == (cell, role)), None)

    def _planned(self, cell: str | None, role: str) -> ResolvedPlan:
        if not self.benches:
            raise InputError(f"slice {self.id} plays no bench, so it has no pairs; read its `figures`")
        cell = cell or self.benches[0].cell
        roles = {each.role: each for each in self.benches if each.cell == cell}
        if not roles:
            cells = dict.fromkeys(each.cell for each in self.benches)
            raise InputError(f"slice {self.id}: {unknown('cell', cell, cells)}")
        if role not in roles:
            raise InputError(f"slice {self.id}, cell {cell}: {unknown('role', role, roles)}")
        return roles[role]

    def _lacks_trials(self) -> bool:
        return any(self._stored_pairs(each.cell, each.role) is None for each in self._reported)

    def _all_pairs(self) -> pl.DataFrame:
        """What the file of trials would hold."""
        frames = []
        for each in self._reported:
            place = {**each.rows, "corpus": self._planned(each.cell, each.role).corpus.id}
            columns = (pl.lit(value).alias(name) for name, value in place.items())
            frames.append(self.frame(each.cell, each.role).select(*columns, pl.all()))
        return pl.concat(frames, how="diagonal_relaxed")

    def _audit(self, name: str) -> AuditResult:
        return AuditResult.read(self.folder, name, self._audit_again)

    def _audit_again(self, name: str) -> tuple[pl.DataFrame, str]:
        """An audit's missing frame, and what to say of its sampling."""
        plan = self.plan.as_played(self.workspace, read_ledger(self.workspace).registration(self.id))
        steps = plan.audits if isinstance(plan, AuditPlan) else getattr(plan, "diagnostics", None) or ()
        step = next((each for each in steps if each.label == name), None)
        if step is None or not isinstance(plan, AuditPlan | PairedPlan):
            raise InputError(f"{self._slice.path}: no longer lists the audit {name}; run the slice again")
        whole = self._audits[name].counts.combats
        taken = min(whole, self.sample or whole)
        self.note_sample(taken, whole, GameSpec(plan.game).profile.cluster)
        if name not in self._made:
            corpus = plan.corpus if isinstance(plan, AuditPlan) else plan.corpora.design
            self._made[name] = CheckedAudits((step,), plan, corpus, self.workspace).frame(step, sample=taken)
        return self._made[name], self.sampling if taken < whole else ""

    def _stored_pairs(self, cell: str, role: str) -> pl.DataFrame | None:
        """The trials are not committed, so after a pull they may be an earlier report's."""
        if reported := self._reported_bench(cell, role):
            with contextlib.suppress(OSError, pl.exceptions.PolarsError):
                frame = read_parquet(self.folder / TRIALS_FILE).filter(**reported.rows)
                if trials_digest(frame) == reported.trials_digest:
                    return frame.drop(*reported.rows, "corpus", strict=False)
        return None


def open_slice(slice_id: str, workspace: Path | str | None = None) -> OpenSlice:
    """A slice with its last report. In a notebook that this very slice is running, with that run's.

    Args:
        slice_id: The name of its file in `slices/`, without `.toml`.
        workspace: By default, the one that holds the current folder.
    """
    run = Running.joined()
    home = run.workspace if run and not workspace else find_workspace(workspace)
    is_running = run and (run.workspace, run.slice_id) == (home, str(slice_id))
    return OpenSlice(str(slice_id), home, run.folder if run and is_running else None)


def open_report(folder: Path | str, sample: int | None = None) -> Report:
    """The report in a folder, such as the one that a slice gives its notebooks. It may be a draft's.

    A slice's report opens as `open_slice` opens it, and so needs the slice's file in the workspace.

    Args:
        folder: A report's folder, such as `reports/slice-4` or `reports/speed`.
        sample: Frames are not committed, and one that is missing is made again. This makes it from only so
            many combats, and says so. A slice's own run has all its frames.
    """
    path = Path(os.path.abspath(folder))
    for name, views in catalogue.REPORTS.items():
        if (path / name).is_file() and not (path / VERDICT_FILE).exists():
            return Report(path, _read_record(path / name), views)
    if not isinstance(slice_id := last_verdict(path).get("slice"), str):
        raise InputError(f"{folder}: holds no report; run a slice, and name its folder in reports/")
    run = Running.joined()
    is_running = run and run.folder == path.resolve()
    home = run.workspace if run and is_running else workspace_above(path) or find_workspace()
    return OpenSlice(slice_id, home, path, sample)


def _read_record(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path)))
    except (json.JSONDecodeError, TypeError) as error:
        raise InputError(f"{path}: is damaged; run the command that wrote it again") from error
