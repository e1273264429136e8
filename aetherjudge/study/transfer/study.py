"""Setting the verdicts of paired slices side by side. It plays nothing, and adds no verdict of its own."""

from pathlib import Path

from pydantic import ValidationError

from aetherjudge.errors import InputError
from aetherjudge.files import digest
from aetherjudge.judge.verdict import Judgement
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report.folder import VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.standing import corrections
from aetherjudge.report.transfer import Part, findings
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.slices import Options, Outcome
from aetherjudge.study.transfer.plan import TransferPlan


class TransferStudy:
    def __init__(self, plan: TransferPlan, workspace: Path, options: Options) -> None:
        self._draft = options.draft
        self._parts = [_read_part(workspace, name, options.draft) for name in plan.follows]
        self._corrections = corrections(read_standing(workspace), plan.follows)

    def docket(self) -> Docket:
        return Docket(fingerprints={f"result of slice {p.slice}": p.trials_digest for p in self._parts})

    def consult(self, history: History) -> list[str]:
        return []

    def run(self, folder: Path) -> Outcome:
        lines = tuple(part.in_brief for part in self._parts)
        reasons = (*lines, "Each game has a verdict of its own, and none is drawn across them.")
        judgement = None if self._draft else Judgement("NO_VERDICT", ("MAP",), reasons, ())
        shown = {"slice", "game", "verdict", "tags", "reasons", "trials_digest"}
        record = {
            "parts": [part.model_dump(mode="json", include=shown) for part in self._parts],
            "trials_digest": digest([part.trials_digest for part in self._parts]),
        }
        found = findings(self._parts, judgement, self._corrections)
        return Outcome(found, record, evidence=lines)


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
