"""The head of an audit slice's report."""

import json

from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.audits.results import Record
from aetherjudge.report.markup import prose, stack, table
from aetherjudge.report.page import Findings


def findings(record: Record, published: str | None, *, draft: bool) -> Findings:
    """Each tag that an audit earned is shown, so that a MAP hides no EXONERATE."""
    tags = tuple(dict.fromkeys(each.tag for each in record.audits.values()))
    reasons = (*record.headlines, "An audit gives no verdict, and changes no engine's standing.")
    rows = [
        (
            name,
            "; ".join(
                f"{key} = {json.dumps(value)}" for key, value in each.settings.items() if value is not None
            ),
            each.counts.combats,
            each.counts.snapshots,
            f"{each.rows:,}",
        )
        for name, each in record.audits.items()
    ]
    source = f"The corpus {record.corpus} is {record.provenance}, and the rules are partly assumed."
    return Findings(
        None if draft else Judgement("NO_VERDICT", tags, reasons, ()),
        caveats=[source],
        setup=stack(
            table(("Audit", "Settings", "Combats", "Snapshots", "Rows"), rows, labels=2),
            prose("Brackets hold 95% intervals by combat."),
        ),
        closing={"Published": prose(published, "It rests on other data and another simulator.")}
        if published
        else {},
        summary=banners.AUDIT,
        diagnostics_banner=banners.AUDIT,
    )
