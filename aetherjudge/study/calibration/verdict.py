"""The verdict of a calibration slice. A limit missed within sampling error gives INCONCLUSIVE."""

from collections.abc import Iterator
from typing import NamedTuple

from scipy import stats

from aetherjudge.judge.gates import LEAST_CLUSTERS
from aetherjudge.judge.standard import FALSIFYING_P
from aetherjudge.judge.verdict import Gate, Judgement, Verdict
from aetherjudge.report.markup import count, signed
from aetherjudge.report.wording import percent, tally
from aetherjudge.stats.exact import format_p
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.calibration.plan import LEAST_STUDIES, LEAST_TABLE_STUDIES
from aetherjudge.study.calibration.record import RULES, CalibrationRecord, SelfResult
from aetherjudge.study.calibration.table_cases import MOST_FALSE_REJECTS

_BAD_LUCK = 0.01
"""The greatest chance that a judge whose replays spend exactly alpha fails the gate on replays."""


class Checked(NamedTuple):
    gate: Gate
    falsified: bool


def judge_calibration(record: CalibrationRecord) -> Judgement:
    admissible = [_enough_studies(record), _sound(record.bench)]
    of_model = [*_false_oks(record), _replays(record), _false_rejects(record)]
    same = _no_difference(record.bench, record.alpha)
    claims = [*of_model, *_tables(record), same]
    conclusion = (
        "The judge keeps to its limits on a false OK and a false REJECT, in the model of combats and in all "
        f"{len(record.gated_tables)} kinds of hard table that a test can get right."
    )
    return conclude(admissible, claims, conclusion, [of_model[-1], same])


def conclude(
    admissible: list[Checked], claims: list[Checked], success: str, shown: list[Checked]
) -> Judgement:
    """The verdict on these checks. If all hold, its reasons are `success` and the findings of `shown`."""
    gates = tuple(each.gate for each in (*admissible, *claims))

    def close(verdict: Verdict, conclusion: str, grounds: list[Checked]) -> Judgement:
        return Judgement(verdict, (), (conclusion, *(each.gate.finding for each in grounds)), gates)

    if faults := [each for each in admissible if each.gate.failed]:
        return close("INCONCLUSIVE", "This evidence cannot support a verdict on the judge.", faults)
    if faults := [each for each in claims if each.falsified]:
        return close("REJECT", "The judge errs more often than it claims to.", faults)
    if faults := [each for each in claims if each.gate.failed]:
        return close(
            "INCONCLUSIVE", "The judge misses a limit, but by so little that it may be luck.", faults
        )
    return close("OK", success, shown)


def with_luck(rate: float, studies: int) -> float:
    """The most that a true `rate` measures in so many studies, bad luck aside."""
    return float(stats.binom.ppf(1 - _BAD_LUCK, studies, rate)) / studies


def check(name: str, requirement: str, holds: bool, finding: str, falsified: bool = False) -> Checked:
    return Checked(Gate.of(name, requirement, holds, finding), falsified)


def at_most(name: str, requirement: str, rate: Estimate, limit: float, finding: str) -> Checked:
    return check(name, requirement, rate.value <= limit, finding, (rate.low or 0) > limit)


def _enough_studies(record: CalibrationRecord) -> Checked:
    of_model, of_tables = (min(case.studies for case in cases) for cases in (record.cases, record.tables))
    finding = f"Simulated studies for each case: {of_model:,} of the model, and {of_tables:,} of tables."
    enough = of_model >= LEAST_STUDIES and of_tables >= LEAST_TABLE_STUDIES
    remedy = f" Set studies to at least {LEAST_STUDIES}, and table_studies to at least {LEAST_TABLE_STUDIES}."
    requirement = f"At least {LEAST_STUDIES:,} a case of the model, and {LEAST_TABLE_STUDIES} of tables"
    return check("Studies", requirement, enough, finding if enough else finding + remedy)


def _sound(bench: SelfResult) -> Checked:
    summary = bench.summary
    failures = sum(sum(causes.values()) for _, causes in summary.failures)
    # An engine that ignores its seed ties every pair, and no test could then find a difference.
    combats = summary.clusters.better + summary.clusters.worse
    return check(
        "Sound A/A bench",
        f"No failed trial, and at least {LEAST_CLUSTERS} combats that are not level",
        not failures and combats >= LEAST_CLUSTERS,
        f"In the A/A bench, a side leads in {count(combats, 'combat')}. Failed trials: {failures or 'none'}.",
    )


def _false_oks(record: CalibrationRecord) -> Iterator[Checked]:
    for case in record.of("equal"):
        for rule in RULES:
            rate = case.rate(rule, "OK")
            yield at_most(
                f"False OK ({case.name.lower()}, {rule})",
                f"At most alpha, {record.alpha * 100:g}%",
                rate,
                record.alpha,
                f"{case.name}, {rule} rule: a false OK in {percent(rate)} of simulated studies.",
            )


def _replays(record: CalibrationRecord) -> Checked:
    """The gate on replays. They spend nearly all of alpha, so it allows for sampling error above it."""
    case = record.replayed
    rate = case.rate("standard", "OK")
    most = with_luck(record.alpha, case.studies)
    return check(
        f"False OK ({case.name.lower()}, standard)",
        f"At most alpha in all, which with sampling error is {most * 100:.3g}%",
        rate.value <= most,
        f"{case.name}, standard rule: a false OK in {percent(rate)} of simulated studies.",
        falsified=rate.value > most,
    )


def _tables(record: CalibrationRecord) -> Iterator[Checked]:
    for case in record.tables:
        if case.limit is not None:
            finding = f"{case.name}: {case.wrong} in {percent(case.error_rate)} of simulated studies."
            requirement = f"{case.wrong} in at most {case.limit * 100:g}%"
            yield at_most(case.name, requirement, case.error_rate, case.limit, finding)
        if (least := case.least_power) is not None:
            power = case.rate("OK")
            yield check(
                f"{case.name} (power)",
                f"OK in at least {least:.0%}",
                power.value >= least,
                f"{case.name}: OK in {percent(power)} of simulated studies.",
                falsified=(power.high or 0) < least,
            )


def _false_rejects(record: CalibrationRecord) -> Checked:
    worst = max(record.of("gain"), key=lambda case: case.rate("standard", "REJECT").value)
    rate = worst.rate("standard", "REJECT")
    return at_most(
        "False REJECT (standard)",
        f"At most {MOST_FALSE_REJECTS:.0%}, for every true gain",
        rate,
        MOST_FALSE_REJECTS,
        f"True gains, standard rule: a false REJECT in {percent(rate)} of simulated studies at worst, "
        f"for an engine that {worst.name.lower()}.",
    )


def _no_difference(bench: SelfResult, alpha: float) -> Checked:
    summary, p_value = bench.summary, bench.p_value
    return check(
        "No difference (A/A)",
        f"Cluster p > {alpha:g} both ways and in both measures, after Holm's adjustment",
        p_value > alpha,
        f"{bench.engine} against itself: STRICT {tally(summary.strict)}, net defeats saved "
        f"{signed(bench.defeats_saved.total)}. The smallest adjusted cluster p is {format_p(p_value)}.",
        p_value <= FALSIFYING_P,
    )
