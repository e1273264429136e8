"""A comparison as a report."""

from collections.abc import Mapping

from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.compare import figures
from aetherjudge.report.compare.findings import at_a_glance, opening, provenance, setup
from aetherjudge.report.compare.results import Record
from aetherjudge.report.markup import Html, stack
from aetherjudge.report.page import Findings, Page, render


def findings(
    record: Record,
    judgement: Judgement | None,
    sections: Mapping[str, Html] | None = None,
    banner: Html = banners.GATE,
) -> Findings:
    closing = {**(sections or {}), "Provenance": provenance(record)}
    glance = at_a_glance(record)
    # A draft has no verdict to show the figures beside.
    told = setup(record) if judgement else stack(setup(record), glance)
    return Findings(judgement, record.warnings, told, closing, glance, banner, finding=opening(record))


def standalone(record: Record, judgement: Judgement) -> str:
    """The report outside any slice, where no notebook draws the figures."""
    drawn = stack(figures.net_by_cluster(record).as_image(), figures.score_by_cluster(record).as_image())
    claim = "better than" if record.criteria.goal == "better" else "cheaper than, and no worse than,"
    page = Page(
        "Comparison",
        f"{record.candidate} against {record.baseline}",
        f"Is {record.candidate} really {claim} {record.baseline}?",
        "",
        findings(record, judgement, {"Figures": drawn}, banners.COMPARISON),
        (),
        "Nothing shows that this comparison's terms were fixed before its results were seen.",
    )
    return render(page)
