"""An earlier slice's results, from its verdict.json alone."""

from pathlib import Path

from pydantic import ValidationError

from aetherjudge.errors import InputError, unknown
from aetherjudge.judge.verdict import with_tags
from aetherjudge.report.audits import results as audits
from aetherjudge.report.ceiling import Reading, Source, Unit
from aetherjudge.report.folder import VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.paired import results as paired
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.ceiling.plan import FigurePlan


class StoredSlice:
    def __init__(self, workspace: Path, slice_id: str) -> None:
        folder = report_folder(workspace, slice_id)
        stored, audited = last_verdict(folder), None
        try:
            if "audits" in stored or "diagnostics" in stored:
                audited = audits.Record.model_validate(stored.get("diagnostics", stored))
            benched = None if "audits" in stored else paired.Record.model_validate(stored)
            self._audits = audited.audits if audited else {}
            self._benches = (
                {each.cell: each for each in benched.results if each.role == "design"} if benched else {}
            )
            if any(each.timed_out for each in self._benches.values()):
                raise InputError(f"slice {slice_id} ran out of time, so it has no figures; name another")
            corpus = benched.corpora["design"] if benched else None
            self.source = Source(
                title=stored["title"],
                verdict=with_tags(stored["verdict"], stored["tags"]),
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

    def reading(self, plan: FigurePlan) -> Reading:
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
            unit, combats = "share", audit.counts.combats
        about = plan.model_dump(include={"label", "slice", "published"})
        return Reading(**about, unit=unit, measured=measured, combats=combats)
