"""Running a ceiling. It names no candidate to the ledger, and gives no verdict."""

from pathlib import Path

from aetherjudge.errors import InputError
from aetherjudge.files import digest
from aetherjudge.judge.verdict import Judgement
from aetherjudge.ledger.standing import read_standing
from aetherjudge.report import banners
from aetherjudge.report.ceiling import Axis, Ceiling, axis_section
from aetherjudge.report.folder import VERDICT_FILE, report_folder
from aetherjudge.report.markup import listed, prose
from aetherjudge.report.page import Findings
from aetherjudge.report.standing import corrections
from aetherjudge.study.ceiling.plan import CeilingPlan
from aetherjudge.study.ceiling.stored import StoredSlice
from aetherjudge.study.docket import Docket, History
from aetherjudge.study.slices import Options, Outcome


class CeilingStudy:
    def __init__(self, plan: CeilingPlan, workspace: Path, options: Options) -> None:
        self._draft = options.draft
        names = list(dict.fromkeys(name for axis in plan.axes for name in axis.slices))
        if missing := [n for n in names if not (report_folder(workspace, n) / VERDICT_FILE).is_file()]:
            commands = "; ".join(f"aetherjudge slice run {name}" for name in missing)
            raise InputError(f"axes: there is no result of slice {', '.join(missing)}; first: {commands}")
        stored = {name: StoredSlice(workspace, name) for name in names}
        axes = tuple(
            Axis(
                **axis.model_dump(exclude={"figures"}),
                readings=tuple(stored[each.slice].reading(each) for each in axis.figures),
            )
            for axis in plan.axes
        )
        sources = {name: each.source for name, each in stored.items()}
        self._ceiling = Ceiling(axes=axes, sources=sources, untried=plan.untried)
        self._corrections = corrections(read_standing(workspace), names)

    def docket(self) -> Docket:
        sources = self._ceiling.sources
        return Docket(fingerprints={f"result of slice {name}": each.digest for name, each in sources.items()})

    def consult(self, history: History) -> list[str]:
        return []

    def run(self, folder: Path) -> Outcome:
        ceiling = self._ceiling
        reasons = (*ceiling.headlines, "A ceiling gives no verdict: it reads earlier slices together.")
        found = Findings(
            None if self._draft else Judgement("NO_VERDICT", ("MAP",), reasons, ()),
            caveats=[*self._corrections, ceiling.provenance],
            setup=prose(
                f"This slice plays nothing. It reads the results of slices {', '.join(ceiling.sources)}. "
                "Brackets hold 95% intervals by combat."
            ),
            closing={axis.name: axis_section(ceiling, axis) for axis in ceiling.axes}
            | {"What was not tried": listed(ceiling.untried)},
            summary=banners.AUDIT,
            diagnostics_banner=banners.AUDIT,
        )
        readings = [each.model_dump(mode="json") for axis in ceiling.axes for each in axis.readings]
        stamp = digest([[each.digest for each in ceiling.sources.values()], readings])
        record = ceiling.model_dump(mode="json") | {"trials_digest": stamp}
        headlines = ceiling.headlines if self._draft else ()
        return Outcome(found, record, headlines=headlines, evidence=ceiling.headlines)
