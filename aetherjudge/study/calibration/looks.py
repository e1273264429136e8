"""The calibration of planned looks: its run, its gates and its part of the report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from aetherjudge.io.files import digest
from aetherjudge.io.parallel import parallel_map
from aetherjudge.judge import ladder
from aetherjudge.judge.verdict import Judgement
from aetherjudge.report import banners
from aetherjudge.report.markup import digest_table, prose, stack, table
from aetherjudge.report.page import Sections
from aetherjudge.report.wording import percent
from aetherjudge.stats.intervals import TAILS
from aetherjudge.study.calibration.figures import looks_figure
from aetherjudge.study.calibration.looks_cases import ASSUMPTIONS, LOOKS_CASES, simulate_looks
from aetherjudge.study.calibration.plan import LEAST_STUDIES, CalibrationPlan
from aetherjudge.study.calibration.record import LooksCaseResult, LooksRecord
from aetherjudge.study.calibration.table_cases import MOST_FALSE_REJECTS
from aetherjudge.study.calibration.verdict import Checked, at_most, check, conclude, with_luck
from aetherjudge.study.kind import Result

_AS_WELL = 0.03
"""How far power, or a guard's, may fall short of the fixed design's."""
_ABOUT_HALF = 0.6
_NEARLY_ALWAYS = 0.95
_SIMULATED = "The rates are simulated, from assumed distributions. No game was played."


def calibrate(plan: CalibrationPlan, workers: int) -> Result[LooksRecord]:
    simulate = partial(simulate_looks, studies=plan.studies, seed=plan.seed, alpha=plan.alpha)
    cases = list(parallel_map(simulate, LOOKS_CASES, workers, "Simulating looks", "case"))
    record = LooksRecord(
        trials_digest=digest([each.model_dump() for each in cases]),
        fingerprints={
            "model": digest([ASSUMPTIONS, [(case.name, case.claim) for case in LOOKS_CASES]]),
            "judge": digest(ladder.VERSION),
            "numpy": digest(np.__version__),
        },
        judge=ladder.VERSION,
        alpha=plan.alpha,
        seed=plan.seed,
        assumptions=ASSUMPTIONS,
        looks_cases=cases,
    )
    judgement = replace(judge_looks(record), finding=_opening(record))
    headlines = tuple(map(_headline, cases))
    return Result(judgement, record.model_dump(mode="json"), record, [_SIMULATED], headlines=headlines)


def judge_looks(record: LooksRecord) -> Judgement:
    cases = record.looks_cases
    studies = max(case.studies for case in cases)
    enough = check(
        "Studies",
        f"At least {LEAST_STUDIES:,} for each null",
        studies >= LEAST_STUDIES,
        f"Simulated studies for each null: {studies:,}, and a verdict needs {LEAST_STUDIES:,}.",
    )
    claims = [*(_claim(case, record.alpha) for case in cases), *_bounds(cases)]
    ratios = [case.cluster_ratio for case in cases]
    success = (
        "With planned looks the judge keeps to its limits and its power. It plays fewer clusters in "
        f"{sum(ratio < 1 for ratio in ratios)} of {len(cases)} cases, and at most {max(ratios):.2f} times as "
        "many."
    )
    return conclude([enough], claims, success, [])


def sections(record: LooksRecord) -> Sections:
    rows = (
        (
            case.name,
            *map(percent, case.rates("OK")),
            *(f"{rate.value:.1%}" for rate in case.rates("REJECT")),
            f"{case.cluster_ratio:.2f}×",
        )
        for case in record.looks_cases
    )
    header = ("Simulated case", "OK, looks", "OK, fixed", "REJECT, looks", "REJECT, fixed", "Clusters played")
    method = (
        f"Each null has {record.looks_cases[0].studies:,} simulated studies, and each true gain half as "
        "many. The ladder and the stopping rule are those of every slice. Clusters are a multiple of the "
        "fixed design's. The design corpus always flatters the candidate here, so an equal engine passes "
        "more often than where it must get past that corpus too. Brackets hold 95% intervals."
    )
    provenance = stack(
        prose(f"The judge is version {record.judge}, and the simulation's seed is {record.seed}."),
        digest_table({"results": record.trials_digest, **record.fingerprints}),
    )
    return Sections(
        {"Every case": stack(prose(method), table(header, rows)), "Provenance": provenance},
        table(("Simulated", "Assumption"), record.assumptions.items(), labels=2),
        figure=looks_figure(record),
        gate_banner=banners.CALIBRATION,
    )


def _claim(case: LooksCaseResult, alpha: float) -> Checked:
    (ok, fixed), name, finding = case.rates("OK"), case.name, f"{_headline(case)}."
    match case.claim:
        case "null" | "skewed":
            limit = max(alpha, fixed.value) if case.claim == "skewed" else alpha
            most = with_luck(limit, case.studies)
            or_fixed = ", or the fixed design's rate" * (case.claim == "skewed")
            requirement = f"OK in at most alpha{or_fixed}, which with sampling error is {most * 100:.3g}%"
            return check(name, requirement, ok.value <= most, finding, ok.value > most)
        case "mirrored":
            rejected, fixed = case.rates("REJECT")
            limit = max(MOST_FALSE_REJECTS, fixed.value)
            requirement = f"REJECT in at most {MOST_FALSE_REJECTS:.0%}, or the fixed design's rate"
            return at_most(name, requirement, rejected, limit, finding)
        case "guard":
            requirement = f"OK at most {_AS_WELL * 100:g} points more often than under the fixed design"
            return at_most(name, requirement, ok, fixed.value + _AS_WELL, finding)
        case "power":
            least = fixed.value - _AS_WELL
            requirement = f"OK at most {_AS_WELL * 100:g} points less often than under the fixed design"
            return check(name, requirement, ok.value >= least, finding, (ok.high or 1) < least)
        case "half":
            holds = case.cluster_ratio <= _ABOUT_HALF and ok.value >= _NEARLY_ALWAYS
            requirement = f"OK in {_NEARLY_ALWAYS:.0%}, with at most {_ABOUT_HALF:g}× the clusters"
            return check(name, requirement, holds, finding, not holds)
        case "clear":
            early = case.share(case.looks.within_half)
            finding += f" OK with at most half of them: {percent(early)}."
            requirement = f"OK with at most half the clusters in {_NEARLY_ALWAYS:.0%}"
            holds = early.value >= _NEARLY_ALWAYS
            return check(name, requirement, holds, finding, (early.high or 1) < _NEARLY_ALWAYS)


def _bounds(cases: list[LooksCaseResult]) -> Iterator[Checked]:
    worst = max((case for case in cases if case.claim != "skewed"), key=lambda case: case.looks.overstated)
    rate, most = worst.share(worst.looks.overstated), with_luck(TAILS[1], worst.studies)
    yield check(
        "Bounds after a stop",
        f"Over the true mean in at most {TAILS[1]:.0%}, which with sampling error is {most * 100:.3g}%",
        rate.value <= most,
        f"Skewed nulls aside, the one-sided 95% bound overstated the mean in {percent(rate)} of simulated "
        f"studies at worst, for “{worst.name}”.",
        rate.value > most,
    )


def _headline(case: LooksCaseResult) -> str:
    (ok, fixed_ok), (rejected, fixed_rejected) = case.rates("OK"), case.rates("REJECT")
    return (
        f"{case.name}: OK {ok.value:.1%} (fixed {fixed_ok.value:.1%}), REJECT {rejected.value:.1%} "
        f"({fixed_rejected.value:.1%}), with {case.cluster_ratio:.2f}× the clusters"
    )


def _opening(record: LooksRecord) -> str:
    null, power, half = (
        next(case for case in record.looks_cases if case.claim == claim)
        for claim in ("null", "power", "half")
    )
    ok, fixed = power.rates("OK")
    return (
        f"A replay that may stop early finds the planned effect in {ok.value:.1%} of simulated studies, "
        f"against {fixed.value:.1%} for one of fixed size, and needs {half.cluster_ratio:.2f}× the clusters "
        "for twice that effect. An equal engine that is replayed again and again passes in "
        f"{percent(null.rates('OK')[0])}, where {record.alpha * 100:g}% is allowed."
    )
