"""The kind of slice that reads earlier slices together. It plays nothing, and gives no verdict."""

from pathlib import Path
from typing import Self

from pydantic import Field, ValidationError, model_validator

from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report import banners
from aetherjudge.report.folder import VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.markup import listed
from aetherjudge.report.page import Sections
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.audits.record import AuditsRecord
from aetherjudge.study.ceiling.record import (
    Axis,
    Ceiling,
    QuotedFigure,
    Saving,
    Source,
    Unit,
    axis_section,
    savings_section,
)
from aetherjudge.study.consequences import corrections
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.paired.record import PairedRecord
from aetherjudge.study.plan import Settings, SlicePlan


class FigurePlan(Settings):
    """A figure to quote: a share that an `audit` stored as `figure`, or the defeats that a `cell` saved."""

    label: str
    slice: str
    audit: str | None = None
    figure: str | None = None
    cell: str | None = None
    published: float | None = None

    @model_validator(mode="after")
    def _names_one_figure(self) -> Self:
        if (self.audit is None) != (self.figure is None) or (self.audit is None) == (self.cell is None):
            raise ValueError("give either audit and figure, or cell")
        return self


class AxisPlan(Settings):
    name: str = Field(min_length=1)
    slices: tuple[str, ...] = Field(min_length=1)
    published: str
    figures: tuple[FigurePlan, ...] = ()

    @model_validator(mode="after")
    def _figures_are_its_own(self) -> Self:
        if strays := {each.slice for each in self.figures} - set(self.slices):
            raise ValueError(f"a figure is from slice {min(strays)}; add that to the axis's slices")
        return self


class CeilingPlan(SlicePlan):
    axes: tuple[AxisPlan, ...] = Field(min_length=1)
    untried: tuple[str, ...] = Field(min_length=1)
    bounds: tuple[FigurePlan, ...] = ()
    attempts: tuple[FigurePlan, ...] = ()

    @model_validator(mode="after")
    def _can_be_shown(self) -> Self:
        if len({axis.name for axis in self.axes}) < len(self.axes):
            raise ValueError("axes: two have the same name; rename one")
        if any(each.published is not None for each in (*self.bounds, *self.attempts)):
            raise ValueError("bounds and attempts take no published figure; quote it on an axis")
        return self


Prepared = tuple[Ceiling, list[str]]
"""The ceiling, and a caveat for each of its slices that was superseded."""


def prepare(plan: CeilingPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    names = [name for axis in plan.axes for name in axis.slices]
    names = list(dict.fromkeys([*names, *(each.slice for each in (*plan.bounds, *plan.attempts))]))
    if missing := [n for n in names if not (report_folder(workspace, n) / VERDICT_FILE).is_file()]:
        commands = "; ".join(f"aetherjudge slice run {name}" for name in missing)
        raise InputError(f"there is no result of slice {', '.join(missing)}; first: {commands}")
    stored = {name: StoredSlice(workspace, name) for name in names}
    axes = tuple(
        Axis(
            **axis.model_dump(exclude={"figures"}),
            readings=tuple(stored[each.slice].reading(each) for each in axis.figures),
        )
        for axis in plan.axes
    )
    sources = {name: each.source for name, each in stored.items()}
    fingerprints = {f"result of slice {name}": each.digest for name, each in sources.items()}
    bounds, attempts = (
        tuple(stored[each.slice].saving(each) for each in listed) for listed in (plan.bounds, plan.attempts)
    )
    ceiling = Ceiling(axes=axes, sources=sources, untried=plan.untried, bounds=bounds, attempts=attempts)
    return Registration((ceiling, corrections(read_ledger(workspace), names)), fingerprints)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[Ceiling]:
    ceiling, corrected = registration.prepared
    # With a bound to open on, the axes are left to their own sections.
    opening = () if ceiling.finding else ceiling.headlines
    reasons = (*opening, "A ceiling gives no verdict: it reads earlier slices together.")
    quoted = [each for axis in ceiling.axes for each in axis.readings]
    readings = [each.model_dump(mode="json") for each in (*quoted, *ceiling.bounds, *ceiling.attempts)]
    stamp = digest([[each.digest for each in ceiling.sources.values()], readings])
    return Result(
        Judgement("NO_VERDICT", ("MAP",), reasons, finding=ceiling.finding),
        ceiling.model_dump(mode="json") | {"trials_digest": stamp},
        ceiling,
        [*corrected, ceiling.provenance],
        evidence=(*filter(None, [ceiling.finding]), *ceiling.headlines),
    )


def sections(result: Result[Ceiling]) -> Sections:
    ceiling = result.details
    closing = {"Defeats saved": savings_section(ceiling)}
    closing |= {axis.name: axis_section(ceiling, axis) for axis in ceiling.axes}
    setup = (
        f"This slice plays nothing. It reads the results of slices {', '.join(ceiling.sources)}. "
        "Brackets hold 95% intervals by combat."
    )
    untried = {"What was not tried": listed(ceiling.untried)}
    return Sections(closing | untried, setup, banners.AUDIT, diagnostics_banner=banners.AUDIT)


KIND = Kind(CeilingPlan, prepare, run, sections)


class StoredSlice:
    def __init__(self, workspace: Path, slice_id: str) -> None:
        folder = report_folder(workspace, slice_id)
        stored, audited = last_verdict(folder), None
        try:
            if "audits" in stored or "diagnostics" in stored:
                audited = AuditsRecord.model_validate(stored.get("diagnostics", stored))
            benched = None if "audits" in stored else PairedRecord.model_validate(stored)
            self._benched = benched
            self._audits = audited.audits if audited else {}
            self._benches = (
                {each.cell: each for each in benched.results if each.role == "design"} if benched else {}
            )
            if any(each.timed_out for each in self._benches.values()):
                raise InputError(f"slice {slice_id} ran out of time, so it has no figures; name another")
            corpus = benched.corpora["design"] if benched else None
            self.source = Source(
                title=stored["title"],
                verdict=with_tags(stored["verdict"], stored["tags"])
                + (f" (today, {today['verdict']})" if (today := stored.get("today")) else ""),
                digest=stored["trials_digest"],
                corpus=corpus.id if corpus else stored["corpus"],
                provenance=corpus.provenance if corpus else stored["provenance"],
                findings=(
                    *(audited.headlines if audited else ()),
                    *(
                        (*(benched.headline(each) for each in benched.results), *stored["reasons"])
                        if benched
                        else ()
                    ),
                ),
            )
        except (ValidationError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder / VERDICT_FILE}: is not that of an audit or a paired slice, or is damaged; run "
                f"slice {slice_id} again, or name another"
            ) from error

    def reading(self, plan: FigurePlan) -> QuotedFigure:
        unit: Unit
        if plan.cell is not None:
            if plan.cell not in self._benches:
                raise InputError(f"slice {plan.slice}: {unknown('cell', plan.cell, self._benches)}")
            clusters = self._benches[plan.cell].clusters
            if clusters.measure != "defeats_saved":
                raise InputError(f"slice {plan.slice} did not measure defeats saved; remove the figure")
            unit, measured, combats = "defeats saved a pair", clusters.mean_difference, clusters.count
        else:
            if plan.audit not in self._audits:
                raise InputError(f"slice {plan.slice}: {unknown('audit', str(plan.audit), self._audits)}")
            audit, name = self._audits[plan.audit], str(plan.figure)
            # An audit that had nothing to look at stores no figure at all.
            if audit.figures and name not in audit.figures:
                raise InputError(f"slice {plan.slice}: {unknown('figure', name, audit.figures)}")
            ends = (audit.figures.get(f"{name}_{end}") for end in ("low", "high"))
            measured = Estimate(audit.figures[name], *ends) if audit.figures else None
            if measured and abs(measured.value) > 1:
                raise InputError(
                    f"slice {plan.slice}: {name} is {measured.value:g}, so no share; name another"
                )
            unit, combats = "share", audit.counts.combats
        about = plan.model_dump(include={"label", "slice", "published"})
        return QuotedFigure(**about, unit=unit, measured=measured, combats=combats)

    def saving(self, plan: FigurePlan) -> Saving:
        """An audit's share as it stands, or a cell's on its independent corpus if it played one."""
        reading, about = self.reading(plan), plan.model_dump(include={"label", "slice"})
        if plan.cell is None or self._benched is None:
            corpus = f"{self.source.corpus} ({self.source.provenance})"
            return Saving(**about, corpus=corpus, combats=reading.combats, share=reading.measured)
        bench = [b for b in self._benched.results if b.cell == plan.cell and b.role != "sampled"][-1]
        facts, saved, share = self._benched.corpora[bench.role], bench.clusters.mean_difference, None
        if bench.timed_out:
            raise InputError(f"slice {plan.slice} ran out of time, so it has no figures; name another")
        if saved and bench.defeats and bench.defeats.baseline:
            rate = bench.defeats.baseline / bench.pairs.finished
            ends = () if saved.low is None or saved.high is None else (saved.low / rate, saved.high / rate)
            share = Estimate(saved.value / rate, *ends)
        corpus = f"{facts.id} ({facts.provenance})"
        return Saving(**about, corpus=corpus, combats=bench.clusters.count, share=share)
