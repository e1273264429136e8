"""The figure of the headroom audit."""

from aetherjudge.aethermancer.audits.headroom import shares
from aetherjudge.report.chart import Chart
from aetherjudge.report.markup import count
from aetherjudge.study.audits.forest import forest
from aetherjudge.study.audits.record import AuditResult

_LABELS = {
    "net_saved_by_search": "Honest search, less the defeats that it causes",
    "saved_by_search": "Honest search",
    "saved_by_oracle": "ORACLE, which sees the dice",
}


def defeats_saved(result: AuditResult) -> Chart:
    defeats = result.frame.filter("lost")
    searched = defeats["search_lost"].count()
    rows = {_LABELS[name]: share for name, share in shares(result.frame).items()}
    note = (
        f"The ORACLE played the baseline's {count(defeats.height, 'defeat')} with the world's own seed and "
        f"scripts, which no engine may see. The honest search played {searched} of them."
    )
    axis = "Share of the baseline's defeats saved"
    return forest(result, "saved", "Defeats that can be saved", {"": rows}, axis=axis, note=note, reference=0)
