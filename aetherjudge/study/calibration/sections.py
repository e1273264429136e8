"""The parts of a calibration slice's report that are shown whichever notebooks run."""

from collections.abc import Iterable

from aetherjudge.core.games import stored_profile
from aetherjudge.report import banners
from aetherjudge.report.markup import Html, count, digest_table, prose, signed, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import estimate, percent, tally
from aetherjudge.stats.exact import format_p
from aetherjudge.study.calibration.record import (
    RULES,
    CalibrationRecord,
    SelfResult,
    TableCaseResult,
)
from aetherjudge.study.kind import Result

_METHOD = (
    "Each simulated study draws its data from a known truth: combats and pairs from the model below, or "
    "tables of scores for “aetherjudge compare”. The tests and the ladder that judge it are those that judge "
    "every slice. Brackets hold 95% intervals."
)
_BEYOND_ANY_TEST = (
    "In these, the mean rests on events so rare that a replay often holds none, and then looks just like "
    "that of a candidate who deserves to pass. So no test can promise alpha, and no gate covers them. A "
    "low rate here owes much to the first table, which would not help if the candidate were tuned on it."
)


def caveats(record: CalibrationRecord) -> list[str]:
    return [
        _on_rare_events(record),
        _on_replays(record),
        "The rates are simulated, from assumed distributions. Power above all depends on them: for a real "
        "candidate, run a draft and then “aetherjudge power”. Only the A/A bench played a game.",
    ]


def sections(result: Result[CalibrationRecord]) -> Sections:
    record = result.details
    setup = stack(prose(_METHOD), table(("Simulated", "Assumption"), record.assumptions.items(), labels=2))
    closing = {
        "Hard tables, gated": stack(prose(record.table_provenance), _wrong_verdicts(record.gated_tables)),
        "Hard tables, not gated": stack(prose(_BEYOND_ANY_TEST), _wrong_verdicts(record.ungated_tables)),
        "The A/A bench": _self_bench(record.bench),
        "Provenance": _provenance(record),
    }
    return Sections(closing, setup, _on_power(record), gate_banner=banners.CALIBRATION)


def headlines(record: CalibrationRecord) -> tuple[str, ...]:
    of_model = (
        f"{case.name}: "
        + "; ".join(
            f"{rule} OK {case.rate(rule, 'OK').value:.1%}, REJECT {case.rate(rule, 'REJECT').value:.1%}"
            for rule in RULES
        )
        + f"; sign test {case.sign_test / case.studies:.1%}"
        for case in record.cases
    )
    of_tables = (
        f"{case.name}: wrong {case.error_rate.value:.1%}"
        + " (not gated)" * (case.limit is None)
        + f"; OK {case.rate('OK').value:.1%}, REJECT {case.rate('REJECT').value:.1%}"
        for case in record.tables
    )
    return (record.provenance, *of_model, record.table_provenance, *of_tables)


def opening(record: CalibrationRecord) -> str:
    equal, replayed = (percent(case.rate("standard", "OK")) for case in (record.cases[0], record.replayed))
    return (
        f"The standard rule promotes an engine that is no better in {equal} of simulated studies, where "
        f"{record.alpha * 100:g}% is allowed. If the best of many such engines is replayed again and again, "
        f"that becomes {replayed}."
    )


def _on_power(record: CalibrationRecord) -> str:
    gains = record.of("gain")
    case = gains[len(gains) // 2]
    fates = (
        f"the {rule} rule gives OK in {percent(case.rate(rule, 'OK'))} of simulated studies and REJECT in "
        f"{percent(case.rate(rule, 'REJECT'))}"
        for rule in RULES
    )
    return f"For an engine that truly {case.name.lower()}, {'; '.join(fates)}."


def _on_rare_events(record: CalibrationRecord) -> str:
    skewed = max((case.rate("standard", "OK") for case in record.of("skewed")), key=lambda rate: rate.value)
    worst = max(record.ungated_tables, key=lambda case: case.errors)
    return (
        "No test holds alpha where the mean rests on rare large losses or costs, because a corpus can miss "
        f"them. Under the standard rule, a false OK came in up to {percent(skewed)} of simulated studies of "
        f"the skewed null, and in {percent(worst.error_rate)} for the worst table, “{worst.name}”. "
        "No gate covers these."
    )


def _on_replays(record: CalibrationRecord) -> str:
    hidden = next(case for case in record.of("replays") if not case.halving)
    return (
        f"Alpha covers only the replays that the ledger knows of. {len(hidden.promoted_at['standard'])} "
        f"replays gave a false OK in {percent(record.replayed.rate('standard', 'OK'))} of simulated studies "
        f"under the standard rule, but in {percent(hidden.rate('standard', 'OK'))} with the earlier ones "
        "hidden. “aetherjudge compare” keeps no ledger."
    )


def _provenance(record: CalibrationRecord) -> Html:
    digests = {"results": record.trials_digest, **record.fingerprints}
    return stack(
        prose(f"The judge is version {record.judge}, and the simulation's seed is {record.seed}."),
        digest_table(digests),
    )


def _wrong_verdicts(cases: Iterable[TableCaseResult]) -> Html:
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


def _self_bench(bench: SelfResult) -> Html:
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
