"""The kind of slice that sets paired slices of several games side by side. It adds no verdict of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

from pydantic import ValidationError, model_validator

from aetherjudge.io.errors import InputError
from aetherjudge.io.files import digest
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.folder import REPORT_FILE, VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.markup import PARTS, Html, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import estimate, gain_in, gating_cost, tally
from aetherjudge.study.consequences import corrections
from aetherjudge.study.kind import History, Kind, Registration, Result, RunOptions
from aetherjudge.study.paired.record import PairedRecord
from aetherjudge.study.plan import SlicePlan


class TransferPlan(SlicePlan):
    @model_validator(mode="after")
    def _follows_each_once(self) -> Self:
        if not self.follows or len(set(self.follows)) < len(self.follows):
            raise ValueError("follows: name the paired slices to set side by side, each once")
        return self

    @property
    def parts(self) -> tuple[str, ...]:
        return self.follows


class Part(PairedRecord, frozen=True):
    """The verdict.json of one paired slice."""

    slice: str
    verdict: str | None
    tags: tuple[str, ...]
    reasons: tuple[str, ...]
    finding: str = ""

    @property
    def ruling(self) -> str:
        return with_tags(self.verdict, self.tags) if self.verdict else "a draft, with no verdict"

    @property
    def in_brief(self) -> str:
        return " ".join(filter(None, (f"{self.game}:", self.finding, f"{self.ruling}.", *self.reasons[:1])))


Prepared = tuple[list[Part], list[str]]
"""The parts, and a caveat for each that was superseded."""


def prepare(plan: TransferPlan, workspace: Path, options: RunOptions) -> Registration[Prepared]:
    parts = [_read_part(workspace, name, options.draft) for name in plan.follows]
    fingerprints = {f"result of slice {part.slice}": part.trials_digest for part in parts}
    return Registration((parts, corrections(read_ledger(workspace), plan.follows)), fingerprints)


def run(registration: Registration[Prepared], history: History, folder: Path) -> Result[list[Part]]:
    parts, corrected = registration.prepared
    lines = tuple(part.in_brief for part in parts)
    reasons = (*lines, "Each game has a verdict of its own, and none is drawn across them.")
    shown = {"slice", "game", "verdict", "tags", "reasons", "trials_digest"}
    record = {
        "parts": [part.model_dump(mode="json", include=shown) for part in parts],
        "trials_digest": digest([part.trials_digest for part in parts]),
    }
    synthetic = any(facts.provenance == "synthetic" for part in parts for facts in part.corpora.values())
    label = ["Corpora marked synthetic were generated, not recorded from play."] if synthetic else []
    return Result(
        Judgement("NO_VERDICT", ("MAP",), reasons), record, parts, [*corrected, *label], evidence=lines
    )


def sections(result: Result[list[Part]]) -> Sections:
    parts = result.details
    return Sections(
        {"Side by side": _side_by_side(parts)} | {f"Slice {part.slice}": _section(part) for part in parts},
        f"This slice reads the results of slices {', '.join(part.slice for part in parts)}. Each has "
        "its own plan, corpora, entries in the ledger and report.",
    )


KIND = Kind(TransferPlan, prepare, run, sections)


def _side_by_side(parts: Sequence[Part]) -> Html:
    rows = [
        (
            part.game,
            f"{bench.role} ({part.corpora[bench.role].provenance})",
            bench.clusters.count,
            tally(bench.strict),
            estimate(bench.clusters.mean_difference, "+.2f"),
            part.cluster_p(bench),
            gating_cost(bench.cost),
        )
        for part in parts
        for bench in part.results
        if bench.cell == part.reference and bench.role != "sampled"
    ]
    header = ("Game", "Corpus", "Clusters", "STRICT", "Net gain a pair", "Cluster p", "Cost ratio")
    note = "Tallies are the candidate's wins–losses–ties. Brackets hold 95% intervals by cluster."
    return stack(table(header, rows, labels=2), prose(note))


def _section(part: Part) -> Html:
    criteria = part.criteria
    terms = (
        f"{part.candidate} against {part.baseline} in {part.game}: {part.ruling}. It is judged on the "
        f"{gain_in(part.measure)}, and the cost gate is {criteria.cost_gate:g}×."
    )
    link = PARTS.link("The full report", f"../slice-{part.slice}/{REPORT_FILE}")
    return prose(terms, " ".join(part.reasons), link)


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
