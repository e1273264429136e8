"""The parts of a calibration study's report that no notebook may leave out."""

from aetherjudge.report import banners
from aetherjudge.report.markup import Html, digest_table, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import percent
from aetherjudge.study.calibration import tables
from aetherjudge.study.calibration.record import RULES, CalibrationRecord
from aetherjudge.study.kind import Result

_METHOD = (
    "Each simulated study draws its data from a known truth: combats and pairs from the model below, or "
    "tables of scores for “aetherjudge compare”. The tests and the ladder that judge it are those that judge "
    "every slice. Brackets hold 95% intervals."
)
_BEYOND_ANY_TEST = (
    "In these, the mean rests on events so rare that a replay often holds none, and then looks just like "
    "that of a candidate who deserves to pass. So no test can promise alpha, and no clause covers them. A "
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
        "Hard tables, gated": stack(
            prose(record.table_provenance), tables.wrong_verdicts(record.gated_tables)
        ),
        "Hard tables, not gated": stack(
            prose(_BEYOND_ANY_TEST), tables.wrong_verdicts(record.ungated_tables)
        ),
        "The A/A bench": tables.self_bench(record.bench),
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
        f"In simulated studies at an alpha of {record.alpha * 100:g}%, the standard rule passes an equal "
        f"engine in {equal}, and the best of many, replayed again and again, in {replayed}."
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
        "No clause covers these."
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
