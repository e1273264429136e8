"""A comparison in words and tables."""

from aetherjudge.judge.verdict import Judgement, with_tags
from aetherjudge.report.compare.results import Record, TableResult
from aetherjudge.report.markup import Html, caveat, count, digest_table, prose, stack, table
from aetherjudge.report.wording import defeats, estimate, rate, ratio, tally
from aetherjudge.stats.exact import format_p


def figures_of(record: Record) -> tuple[list[str], list[list[str]]]:
    """A header and rows, with a column for each table."""
    columns = [_figures(record, each) for each in record.results]
    header = ["", *(f"{each.role.capitalize()} table" for each in record.results)]
    return header, [[name, *(column[name] for column in columns)] for name in columns[0]]


def at_a_glance(record: Record) -> Html:
    return table(*figures_of(record))


def headline(result: TableResult) -> str:
    return (
        f"{result.role} table: {tally(result.raw)}, cluster p {format_p(result.clusters.p_value)}, mean "
        f"difference {estimate(result.mean_difference, '+.4g')}, cost {ratio(result.cost.interval)}"
    )


def setup(record: Record) -> Html:
    scoring = record.scoring
    rule = f"The {'lower' if scoring.lower_is_better else 'higher'} score wins a pair"
    rule += f", and scores within {scoring.tie_margin:g} of each other tie." if scoring.tie_margin else "."
    if scoring.column("baseline", "failed"):
        rule += " If only one system failed, it loses whatever the scores."
    rows = [
        ("Baseline", record.baseline),
        ("Candidate", record.candidate),
        *((f"{each.role.capitalize()} table", each.source) for each in record.results),
        ("Clusters", f"the column “{scoring.cluster}”" if scoring.cluster else "none: each row stands alone"),
        ("Judged by", f"{record.measure}, at alpha {record.criteria.alpha:g}"),
    ]
    test = (
        f"The test that gates adds up the {record.measure} in each cluster, and gives the chance of a total "
        "this large if each cluster's sign were a coin flip. Intervals are 95%, by cluster."
    )
    return stack(
        prose(f"A pair is both systems' results on one item. {rule} {test}"), table((), rows, labels=2)
    )


def provenance(record: Record) -> Html:
    digests = {f"{each.role.capitalize()} table": each.trials_digest for each in record.results}
    origin = (
        "These results were made elsewhere, and are judged as they were given. A digest covers every value "
        "that was read, whatever the order of the rows or the format of the file."
    )
    return stack(prose(origin), digest_table(digests))


def in_a_notebook(record: Record, judgement: Judgement) -> Html:
    verdict = with_tags(judgement.verdict, judgement.tags)
    gates = [(each.name, each.status, each.requirement, each.finding) for each in judgement.gates]
    parts = stack(
        Html("<h4>{} against {}: {}</h4>").format(record.candidate, record.baseline, verdict),
        prose(*judgement.reasons),
        at_a_glance(record),
        *map(caveat, record.warnings),
        Html("<details><summary>Gates</summary>{}</details>").format(
            table(("Gate", "Status", "Requires", "Found"), gates, labels=4)
        ),
    )
    # Dollar signs in a name are not mathematics.
    return Html('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(parts)


def _figures(record: Record, result: TableResult) -> dict[str, str]:
    clusters = result.clusters
    means = f"{result.baseline_mean:.4g} → {result.candidate_mean:.4g}".replace("-", "−")
    return {
        "Size": f"{count(result.pairs.finished, 'pair')}, {count(clusters.count, 'cluster')}",
        "Wins–losses–ties": tally(result.raw),
        "Wins among decided pairs": rate(result.rates.raw),
        "Mean score, baseline → candidate": means,
        "Mean difference in score": estimate(result.mean_difference, "+.4g"),
        "Failures, baseline → candidate": defeats(result),
        f"{record.measure.capitalize()} a pair": estimate(clusters.mean_difference, "+.3g"),
        "p by cluster (gates)": format_p(clusters.p_value),
        "p by pair (never gates)": format_p(result.p_value),
        f"Cost (gate {record.criteria.cost_gate:g}×)": ratio(result.cost.interval),
    }
