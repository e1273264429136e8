"""The report of a transfer: one question, and what each game answered."""

from collections.abc import Sequence
from urllib.parse import quote

from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.folder import REPORT_FILE
from aetherjudge.report.markup import Html, prose, stack, table
from aetherjudge.report.page import Findings
from aetherjudge.report.paired.results import Record
from aetherjudge.report.wording import estimate, gain_in, gating_cost, tally


class Part(Record, frozen=True):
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


def findings(parts: Sequence[Part], judgement: Judgement | None, corrections: Sequence[str]) -> Findings:
    synthetic = any(facts.provenance == "synthetic" for part in parts for facts in part.corpora.values())
    label = ["Corpora marked synthetic were generated, not recorded from play."] if synthetic else []
    return Findings(
        judgement,
        caveats=[*corrections, *label],
        setup=prose(
            f"This slice reads the results of slices {', '.join(part.slice for part in parts)}. Each has "
            "its own plan, corpora, entries in the ledger and report."
        ),
        closing={"Side by side": _side_by_side(parts)} | {f"Slice {p.slice}": _section(p) for p in parts},
    )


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
    link = Html('<p><a href="../slice-{}/{}">The full report</a></p>').format(quote(part.slice), REPORT_FILE)
    return stack(prose(terms, " ".join(part.reasons)), link)
