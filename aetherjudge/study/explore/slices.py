"""A slice from Python: its verdict, frames and figures."""

import base64
import contextlib
import inspect
import json
import pkgutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from pydantic import TypeAdapter

from aetherjudge.bench.pairs import trials_digest
from aetherjudge.core.workspace import find_workspace
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import read_text
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report.chart import Chart
from aetherjudge.report.folder import last_verdict, read_parquet, report_folder
from aetherjudge.report.markup import Html, prose, styled
from aetherjudge.study.audits.record import AuditResult
from aetherjudge.study.explore.drawing import as_html
from aetherjudge.study.explore.pairs import Pairs
from aetherjudge.study.paired.record import TRIALS_FILE, Bench, PairedRecord, Results
from aetherjudge.study.resolved import ResolvedPlan
from aetherjudge.study.slices import read_slice

if TYPE_CHECKING:
    from IPython.display import Image

_FIGURES = {
    "paired": (
        "study.paired.figures",
        "study.paired.ablation",
        "study.paired.scaling",
        "study.paired.sensitivity",
    ),
    "fidelity": ("aethermancer.fidelity.slice.figures",),
    "calibration": ("study.calibration.figures",),
}


class OpenSlice:
    def __init__(self, slice_id: str, workspace: Path) -> None:
        self.id, self.workspace = slice_id, workspace
        slice_ = read_slice(workspace, slice_id)
        self.plan = slice_.plan
        self._folder = report_folder(workspace, slice_id)
        self._stored = last_verdict(self._folder)
        registered = read_ledger(workspace).registration(slice_id)
        self.benches = slice_.kind.benches(self.plan.as_played(workspace, registered), workspace)

    @property
    def verdict(self) -> Judgement:
        if not self._report().get("verdict"):
            raise InputError(f"slice {self.id} gives no verdict; read its `frame` or its `figures`")
        return TypeAdapter(Judgement).validate_python(self._stored)

    @property
    def _results(self) -> Results:
        """What a paired slice's tables and figures take. A bench's trials are fetched when it is read."""
        return _Fetching(PairedRecord.model_validate(self._report()), pl.DataFrame(), self.frame)

    def frame(self, name: str | None = None, role: str = "design") -> pl.DataFrame:
        """The pairs of one cell on one corpus, or one audit's rows. By default, the reference or first."""
        if self.plan.kind == "audit":
            return AuditResult.read(self._folder, name or next(iter(self._report()["audits"]))).frame
        planned = self._planned(name, role)
        if (stored := self._stored_pairs(planned)) is not None:
            return stored
        pairs = self.pairs(name, role)
        if pairs.caveat:
            warnings.warn(pairs.caveat, stacklevel=2)
        return pairs.frame

    def pairs(self, cell: str | None = None, role: str = "design") -> Pairs:
        """One bench, to explore. If its trials are missing, it alone is played again."""
        planned = self._planned(cell, role)
        planned.check_seen()
        if (frame := self._stored_pairs(planned)) is None:
            frame = planned.play(progress=False).pairs
        pairs = Pairs(planned, frame)
        if (reported := self._reported_digest(planned)) is None:
            return replace(
                pairs, caveat=f"Slice {self.id} has no report of this bench. It was played just now."
            )
        if reported != trials_digest(frame):
            changed = "An engine, the rules, the corpus or the plan has changed since"
            return replace(
                pairs, caveat=f"These trials are not those of slice {self.id}'s report. {changed}."
            )
        return pairs

    def figure(self, name: str, **options: Any) -> Chart:
        """A figure drawn anew, by the name of its function, to restyle or save."""
        kind = self.plan.kind
        if kind not in _FIGURES:
            raise InputError(f"slice {self.id}: its notebooks draw its figures; take one from `figures`")
        modules = (pkgutil.resolve_name(f"aetherjudge.{each}") for each in _FIGURES[kind])
        drawers: dict[str, Callable[..., Chart]] = {
            title: function
            for module in modules
            for title, function in inspect.getmembers(module, inspect.isfunction)
            if title[0] != "_" and function.__annotations__.get("return") is Chart
        }
        if (drawer := drawers.get(name.replace("-", "_"))) is None:
            raise InputError(f"slice {self.id}: {unknown('figure', name, drawers)}")
        if kind == "paired":
            return drawer(self._results, **options)
        record = next(iter(drawer.__annotations__.values()))
        return drawer(record.model_validate(self._report()), **options)

    @property
    def figures(self) -> dict[str, "Image"]:
        """Every figure of the report, by title, as it was published. They need no trials."""
        from IPython.display import Image

        self._report()
        shown = (
            output.get("data", {})
            for path in sorted(self._folder.glob("*.ipynb"))
            for cell in json.loads(read_text(path))["cells"]
            for output in cell.get("outputs", ())
        )
        return {
            "".join(data["text/plain"]): Image(base64.b64decode("".join(data["image/png"])), width=840)  # type: ignore[no-untyped-call]
            for data in shown
            if "image/png" in data
        }

    def __repr__(self) -> str:
        return f"<Slice {self.id}: {self.plan.title}>"

    def _repr_html_(self) -> str:
        heading = Html("<h4>Slice {}: {}</h4>").format(self.id, self.plan.title)
        said = [] if self._stored else ["It has not been run."]
        said += [
            f"{name}: {each['tag']}. {each['sentences'][0]}"
            for name, each in self._stored.get("audits", {}).items()
        ]
        parts: list[str | None] = [styled(heading, prose(self.plan.question, *said))]
        if self._stored.get("verdict"):
            parts.append(as_html(self.verdict))
        if self._stored and self.plan.kind == "paired":
            parts.append(as_html(self._results))
        return "".join(str(part) for part in parts if part)

    def _report(self) -> dict[str, Any]:
        if not self._stored:
            raise InputError(f"slice {self.id} has no report; run `aetherjudge slice run {self.id}`")
        return self._stored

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

    def _reported_digest(self, planned: ResolvedPlan) -> str | None:
        if self.plan.kind == "fidelity":
            summary = (self._stored.get("bench") or {}).get("results", {}).get(planned.cell, {})
        else:
            benches = {(each["cell"], each["role"]): each for each in self._stored.get("results", ())}
            summary = benches.get((planned.cell, planned.role), {})
        digest: str | None = summary.get("trials_digest")
        return digest

    def _stored_pairs(self, planned: ResolvedPlan) -> pl.DataFrame | None:
        """The trials are not committed, so after a pull they may be an earlier report's."""
        fidelity = self.plan.kind == "fidelity"
        place = {"stage": planned.cell} if fidelity else {"cell": planned.cell, "role": planned.role}
        with contextlib.suppress(OSError, pl.exceptions.PolarsError):
            frame = read_parquet(self._folder / TRIALS_FILE).filter(**place)
            if trials_digest(frame) == self._reported_digest(planned):
                return frame.drop(*place, "corpus", strict=False)
        return None


@dataclass(frozen=True)
class _Fetching(Results):
    fetch: Callable[[str, str], pl.DataFrame] = field(repr=False)

    def pairs(self, bench: Bench) -> pl.DataFrame:
        return self.fetch(bench.cell, bench.role)


def open_slice(slice_id: str, workspace: Path | str | None = None) -> OpenSlice:
    return OpenSlice(str(slice_id), find_workspace(workspace))
