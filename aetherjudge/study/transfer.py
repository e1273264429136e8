"""The kind of slice that sets paired slices of several games side by side. It adds no verdict of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel, ValidationError, model_validator

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.chart import BLUE, MUTED, VERMILION, Chart, chart
from aetherjudge.report.folder import REPORT_FILE, VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.markup import PARTS, Html, count, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import estimate, gain_in, gating_cost, tally
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.consequences import corrections
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.paired.record import Bench, PairedRecord
from aetherjudge.study.plan import SlicePlan

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class TransferPlan(SlicePlan):
    @model_validator(mode="after")
    def _follows_each_once(self) -> Self:
        if not self.follows or len(set(self.follows)) < len(self.follows):
            raise ValueError("follows: name the paired slices to set side by side, each once")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        return self.follows


class Ruling(BaseModel, frozen=True):
    verdict: str
    tags: tuple[str, ...]


class Part(PairedRecord, frozen=True):
    """The verdict.json of one paired slice."""

    slice: str
    verdict: str | None
    tags: tuple[str, ...]
    reasons: tuple[str, ...]
    finding: str = ""
    today: Ruling | None = None
    """What today's judge says of the same trials, if that is not the recorded verdict."""

    @property
    def ruling(self) -> str:
        if not self.verdict:
            return "a draft, with no verdict"
        recorded = with_tags(self.verdict, self.tags)
        if not self.today:
            return recorded
        return f"{recorded} on record, and {with_tags(self.today.verdict, self.today.tags)} by today's judge"

    @property
    def in_brief(self) -> str:
        return f"{self.game}: {self.ruling}."

    @property
    def shows_lead(self) -> bool:
        return (self.today or self).verdict in ("OK", "SERIOUS_SIGNAL") and self.criteria.goal == "better"

    @property
    def shown(self) -> list[Bench]:
        """The reference cell's benches: the design corpus's, and then any replay."""
        return [each for each in self.results if each.cell == self.reference and each.role != "sampled"]


Prepared = tuple[list[Part], list[str]]
"""The parts, and a caveat for each that was superseded."""


def prepare(plan: TransferPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    parts = [_read_part(workspace, name, options.draft) for name in plan.follows]
    fingerprints = {f"result of slice {part.slice}": part.trials_digest for part in parts}
    return Registration((parts, corrections(read_ledger(workspace), plan.follows)), fingerprints)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[list[Part]]:
    parts, corrected = registration.prepared
    lines = tuple(part.in_brief for part in parts)
    reasons = ("Each game has a verdict of its own, and none is drawn across them.", *lines)
    shown = {"slice", "game", "verdict", "tags", "reasons", "trials_digest"}
    record = {
        "parts": [part.model_dump(mode="json", include=shown) for part in parts],
        "trials_digest": digest([part.trials_digest for part in parts]),
    }
    synthetic = any(facts.provenance == "synthetic" for part in parts for facts in part.corpora.values())
    label = ["Corpora marked synthetic were generated, not recorded from play."] if synthetic else []
    return Result(
        Judgement("NO_VERDICT", ("MAP",), reasons, finding=_finding(parts)),
        record,
        parts,
        [*corrected, *label],
        evidence=lines,
    )


def sections(result: Result[list[Part]]) -> Sections:
    parts = result.details
    return Sections(
        {"Side by side": _side_by_side(parts)} | {f"Slice {part.slice}": _section(part) for part in parts},
        f"This slice reads the results of slices {', '.join(part.slice for part in parts)}. Each has "
        "its own plan, corpora, entries in the ledger and report.",
        figure=_figure(parts),
    )


KIND = Kind(TransferPlan, prepare, run, sections)


def _finding(parts: Sequence[Part]) -> str:
    leads = sum(part.shows_lead for part in parts)
    opening = (
        f"By today's judge, the candidate is shown to be better in {leads or 'none'} of "
        f"{count(len(parts), 'game')}."
    )
    figures = (
        f"In {part.game}, {part.candidate} has {estimate(bench.clusters.mean_difference, '+.2f')} "
        f"{gain_in(part.measure)} a pair over {part.baseline}, at {gating_cost(bench.cost)} the cost."
        for part in parts
        for bench in part.shown[-1:]
    )
    return " ".join((*([opening] if all(part.verdict for part in parts) else []), *figures))


def _figure(parts: Sequence[Part]) -> Chart:
    sources = dict.fromkeys(facts.provenance for part in parts for facts in part.corpora.values())
    caption = f"Bars are 95% intervals by cluster. Data: {' and '.join(sources)} corpora."
    title = "The candidate's gain and cost in each game"
    with chart("side-by-side", title, caption, 1.25 * len(parts)) as made:
        panels = made.panel.subplots(len(parts), 2, sharey="row", squeeze=False, gridspec_kw={"wspace": 0.08})
        for (gain, cost), part in zip(panels, parts, strict=True):
            for row, bench in enumerate(part.shown):
                colour = BLUE if bench.role == "independent" else MUTED
                _dot(gain, row, bench.clusters.mean_difference, colour)
                _dot(cost, row, bench.cost.interval, colour)
            gain.set_title(part.game, loc="left", weight="bold")
            gain.set_yticks(range(len(part.shown)), [bench.corpus for bench in part.shown])
            gain.set(xlabel=f"A pair's {gain_in(part.measure)}", ylim=(len(part.shown) - 0.4, -0.6))
            gain.axvline(0, color=MUTED, linewidth=1)
            gate = part.criteria.cost_gate
            cost.axvline(gate, color=VERMILION, linestyle="--", linewidth=1)
            cost.text(
                gate, -0.65, f"cost gate, {gate:g}×", color=VERMILION, ha="center", va="bottom", size=8.5
            )
            cost.set_xlabel("Cost, over the baseline's")
        # Gains share a scale only if they are in one measure.
        for column in panels.T[len({part.measure for part in parts}) > 1 :]:
            ends = [end for axes in column for end in axes.get_xlim()]
            for axes in column:
                axes.set_xlim(min(0, *ends), max(ends))
    return made


def _dot(axes: "Axes", row: int, found: Estimate | None, colour: str) -> None:
    if found:
        axes.plot(found.value, row, "o", color=colour)
    if found and found.low is not None and found.high is not None:
        axes.hlines(row, found.low, found.high, color=colour)


def _side_by_side(parts: Sequence[Part]) -> Html:
    rows = [
        (
            part.game,
            f"{bench.corpus} ({part.corpora[bench.role].provenance})",
            bench.clusters.count,
            tally(bench.strict),
            estimate(bench.clusters.mean_difference, "+.2f"),
            part.cluster_p(bench),
            gating_cost(bench.cost),
        )
        for part in parts
        for bench in part.shown
    ]
    header = ("Game", "Corpus", "Clusters", "STRICT", "Net gain a pair", "Cluster p", "Cost ratio")
    note = (
        "Tallies are the candidate's wins–losses–ties. Brackets hold 95% intervals by cluster. The p-value "
        "is one-sided, and under the standard rule it allows for skew."
    )
    return stack(table(header, rows, labels=2), prose(note))


def _section(part: Part) -> Html:
    criteria = part.criteria
    terms = (
        f"{part.candidate} against {part.baseline} in {part.game}: {part.ruling}. It is judged on the "
        f"{gain_in(part.measure)}, and the cost gate is {criteria.cost_gate:g}×."
    )
    link = PARTS.link("The full report", f"../slice-{part.slice}/{REPORT_FILE}")
    # Where today's judge differs, the first reason only says so, as `ruling` does.
    return prose(terms, part.finding, " ".join(part.reasons[bool(part.today) :]), link)


def _read_part(workspace: Path, slice_id: str, draft: bool) -> Part:
    folder = report_folder(workspace, slice_id, draft=draft)
    if not (stored := last_verdict(folder)):
        command = f"aetherjudge slice run {slice_id}{' --draft' * draft}"
        raise InputError(f"follows: there is no result of slice {slice_id}; first: {command}")
    try:
        part = Part.model_validate(stored)
    except ValidationError as error:
        raise InputError(
            f"{folder / VERDICT_FILE}: is not that of a paired slice, or is damaged; run slice {slice_id} "
            "again, or follow another"
        ) from error
    if any(bench.timed_out for bench in part.results):
        raise InputError(f"follows: slice {slice_id} ran out of time, so it has no figures; follow another")
    return part
