"""The tables of a calibration study."""

from collections.abc import Iterable, Sequence

from aetherjudge.core.games import stored_profile
from aetherjudge.report.markup import Html, count, prose, signed, stack, table
from aetherjudge.report.wording import estimate, percent, tally
from aetherjudge.stats.exact import format_p
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.calibration.record import (
    RULES,
    CalibrationRecord,
    CaseResult,
    SelfResult,
    TableCaseResult,
)


def false_oks(record: CalibrationRecord) -> Html:
    header = ("Simulated case", *(f"False OK, {rule}" for rule in RULES), *(f"REJECT, {r}" for r in RULES))
    return _verdicts(header, record.nulls)


def true_gains(record: CalibrationRecord) -> Html:
    header = ("Simulated case", *(f"OK, {rule}" for rule in RULES), *(f"False REJECT, {r}" for r in RULES))
    return _verdicts(header, record.of("gain"))


def bare_tests(record: CalibrationRecord) -> Html:
    header = ("Simulated case", "Sign test, design", "Sign test, independent", "Cluster test, independent")
    rows = (
        _row(case, map(case.share, (case.sign_test_on_design, case.sign_test, case.cluster_test)))
        for case in record.cases
    )
    return table(header, rows)


def wrong_verdicts(cases: Iterable[TableCaseResult]) -> Html:
    rows = (
        (
            case.name,
            case.truth,
            case.wrong,
            percent(case.error_rate),
            "not gated" if case.limit is None else f"{case.limit * 100:g}%",
            *(f"{case.rate(verdict).value:.1%}" for verdict in ("OK", "REJECT")),
        )
        for case in cases
    )
    return table(
        ("Simulated case", "Truth", "Wrong answer", "How often", "Limit", "OK", "REJECT"), rows, labels=3
    )


def self_bench(bench: SelfResult) -> Html:
    summary, corpus = bench.summary, bench.corpus
    rules = f". {stored_profile(bench.game).rules_label(bench.game, None)}"
    rows = [
        (
            name,
            signed(each.total),
            estimate(each.mean_difference, "+.3f"),
            format_p(each.p_value),
            format_p(each.reverse_p_value),
        )
        for name, each in bench.tests.items()
    ]
    return stack(
        prose(
            f"{bench.engine} played itself with the engine seeds {bench.engine_seeds[0]} and "
            f"{bench.engine_seeds[1]}, on {corpus.id} ({corpus.provenance}){rules}: "
            f"{count(summary.pairs.finished, 'pair')} from {count(corpus.combats, 'combat')}, with "
            f"{count(bench.seeds, 'seed')} a snapshot in the sampled world. STRICT wins, losses and ties "
            f"were {tally(summary.strict)}, and the sign test on RAW gives p = {format_p(summary.p_value)}."
        ),
        table(("Measure", "Total", "A pair, with 95% interval", "Cluster p", "Reversed p"), rows),
    )


def _verdicts(header: Sequence[str], cases: Iterable[CaseResult]) -> Html:
    rows = (
        _row(case, [*(case.rate(r, "OK") for r in RULES), *(case.rate(r, "REJECT") for r in RULES)])
        for case in cases
    )
    return table(header, rows)


def _row(case: CaseResult, rates: Iterable[Estimate]) -> tuple[str, ...]:
    return (case.name, *map(percent, rates))
