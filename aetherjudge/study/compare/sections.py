"""A comparison in words and tables."""

import textwrap
from collections import Counter
from dataclasses import replace

import polars as pl

from aetherjudge.judge import phrases
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.finding import elo, finding
from aetherjudge.report.markup import (
    PARTS,
    Html,
    caveat,
    count,
    digest_table,
    folded,
    gate_table,
    prose,
    ruling,
    stack,
    table,
)
from aetherjudge.report.page import Page, Sections, render
from aetherjudge.report.wording import (
    both_means,
    cluster_p,
    defeats,
    estimate,
    figure,
    pair_p,
    rate,
    ratio,
    tally,
)
from aetherjudge.study.compare import figures
from aetherjudge.study.compare.record import TERMS, ComparisonRecord, TableResult

_MOST_CAUSES = 3


def opening(record: ComparisonRecord) -> str:
    """The finding on the table that decides: the replay, if there is one."""
    result = record.results[-1]
    where = f"On {count(result.pairs.finished, 'game' if result.match else 'item')} in {record.label(result)}"
    sentences = [finding(result, record.candidate, record.baseline, where, TERMS)]
    if result.left_out:
        sentences.append(f"That leaves out {result.left_out:,} for which a system has no result.")
    if record.scoring.tie_margin and result.clusters.measure == "score":
        sentences.append(f"The test counts differences of up to {record.scoring.tie_margin:g} as 0.")
    return " ".join(sentences)


def figures_of(record: ComparisonRecord) -> tuple[list[str], list[list[str]]]:
    """A header and rows, with a column for each table."""
    columns = [_figures(record, each) for each in record.results]
    header = ["", *map(record.label, record.results)]
    return header, [[name, *(column.get(name, "") for column in columns)] for name in columns[0]]


def at_a_glance(record: ComparisonRecord) -> Html:
    return table(*figures_of(record))


def headline(result: TableResult) -> str:
    return (
        f"{result.role} table: {tally(result.raw)}, cluster p {cluster_p(result.clusters)}, mean "
        f"difference {estimate(result.mean_difference, '+.4g')}, cost {ratio(result.cost.interval)}"
    )


def setup(record: ComparisonRecord) -> Html:
    scoring = record.scoring
    rule = f"The {'lower' if scoring.lower_is_better else 'higher'} score wins a pair"
    rule += f", and scores within {scoring.tie_margin:g} of each other tie." if scoring.tie_margin else "."
    if scoring.column("baseline", "failed"):
        rule += " If only one system failed, it loses whatever the scores, and the pair's costs are left out."
    rows = [
        ("Baseline", record.baseline),
        ("Candidate", record.candidate),
        *((phrases.opening(getattr(TERMS, each.role)), each.source) for each in record.results),
        ("Clusters", f"the column “{scoring.cluster}”" if scoring.cluster else "none: each row stands alone"),
        *(("Only rows where", f"“{name}” is “{value}”") for name, value in scoring.where.items()),
        *([("Paired by", "the order of the rows")] if scoring.by_order else []),
        ("Judged by", f"the {record.gain}, at alpha {record.criteria.alpha:g}"),
    ]
    test = (
        f"The test that gates adds up the {record.gain} in each cluster. It asks how often coin flips, one "
        "for each cluster, would give so large a total, and allows for a few large losses among many small "
        "gains. Every row weighs the same. Intervals are 95%, by cluster."
    )
    return stack(
        prose(f"A pair is both systems' results on one item. {rule} {test}"), table((), rows, labels=2)
    )


def provenance(record: ComparisonRecord) -> Html:
    digests = {record.label(each): each.trials_digest for each in record.results}
    origin = (
        "These results were made elsewhere, and are judged as they were given. A digest covers every value "
        "that was read, whatever the order of the rows or the format of the file."
    )
    return stack(prose(origin), digest_table(digests))


def in_a_notebook(record: ComparisonRecord, judgement: Judgement) -> Html:
    parts = stack(
        ruling(judgement),
        at_a_glance(record),
        *map(caveat, record.warnings),
        folded("Gates", gate_table(judgement.gates)),
    )
    # Dollar signs in a name are not mathematics.
    return PARTS.without_math(parts)


def _figures(record: ComparisonRecord, result: TableResult) -> dict[str, str]:
    clusters, scores = result.clusters, result.measures.get("score")
    means = (figure(each, digits=4) for each in (result.baseline_mean, result.candidate_mean))
    unit = "game" if result.match else "pair"
    figures = {
        "Size": f"{count(result.pairs.finished, unit)}, {count(clusters.count, 'cluster')}",
        "Mean score, baseline → candidate": " → ".join(
            both_means(scores) if scores and not scores.is_rate else means
        ),
        "Mean difference in score": estimate(result.mean_difference, "+.4g"),
        "Wins–losses–ties": tally(result.raw),
        "Wins among decided pairs": rate(result.rates.raw),
    }
    if result.match:
        figures["Difference in rating"] = elo(result.match)
        figures["Pairs of games with 0, ½, 1, 1½, 2 points"] = ", ".join(map(str, result.match.pentanomial))
    if result.defeats:
        figures["Failures, baseline → candidate"] = defeats(result)
    if any(set(causes) - {"failed"} for each in record.results for _, causes in each.failures):
        figures |= {f"Causes, {side}": _causes(causes) for side, causes in result.failures}
    if clusters.measure != "score":
        figures[f"{phrases.opening(record.gain)} a pair"] = estimate(clusters.mean_difference, "+.3g")
    figures |= {
        "p by cluster (gates)": cluster_p(clusters),
        "p by pair, on wins (never gates)": pair_p(result),
    }
    if record.scoring.column("baseline", "cost"):
        figures[f"Cost (gate {record.criteria.cost_gate:g}×)"] = ratio(result.cost.interval)
    return figures


def _causes(causes: dict[str, int]) -> str:
    """List the commonest causes of failure, each shortened, as one may be a whole traceback."""
    common = Counter(causes).most_common(_MOST_CAUSES)
    shown = [
        f"{number:,} {textwrap.shorten(repr(cause)[1:-1], 30, placeholder='…')}" for cause, number in common
    ]
    rest = sum(causes.values()) - sum(number for _, number in common)
    return ", ".join(shown + [f"{rest:,} other"] * bool(rest)) or "none"


def comparison_sections(record: ComparisonRecord, *, is_draft: bool = False) -> Sections:
    glance = at_a_glance(record)
    # A draft has no verdict to show the figures beside.
    shown = stack(setup(record), glance) if is_draft else setup(record)
    closing = {"Provenance": provenance(record)}
    return Sections(closing, shown, glance, figure=figures.gain_and_cost(record), gate_banner=banners.GATE)


def standalone(record: ComparisonRecord, judgement: Judgement) -> str:
    """The report outside any slice, where no notebook draws the figures."""
    drawn = stack(figures.net_by_cluster(record).as_image(), figures.score_by_cluster(record).as_image())
    claim = "better than" if record.criteria.goal == "better" else "cheaper than, and no worse than,"
    sections = comparison_sections(record)
    page = Page(
        "Comparison",
        f"{record.candidate} against {record.baseline}",
        f"Is {record.candidate} really {claim} {record.baseline}?",
        judgement,
        replace(sections, closing={"Figures": drawn, **sections.closing}, gate_banner=banners.COMPARISON),
        record.warnings,
        footer="Nothing shows that this comparison's terms were fixed before its results were seen.",
    )
    return render(page)


_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"


def as_csv(frame: pl.DataFrame) -> bytes:
    """Encode as CSV with a UTF-8 BOM. An apostrophe keeps a spreadsheet from running a name as a formula."""
    guarded = frame.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'${1}"))
    # Quotes round all text keep a name in one cell, even where a spreadsheet splits at semicolons.
    return guarded.write_csv(quote_style="non_numeric").encode("utf-8-sig")
