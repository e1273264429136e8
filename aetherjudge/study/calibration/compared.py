"""Putting simulated tables through the real `compare`."""

from collections import Counter
from typing import Any

import numpy as np
import polars as pl

from aetherjudge.io.files import seed_from
from aetherjudge.judge.verdict import Verdict
from aetherjudge.study.calibration.record import TableCaseResult
from aetherjudge.study.calibration.table_cases import TABLE_CASES, Columns, TableCase
from aetherjudge.study.compare.comparison import Comparison, compare


def compare_case(name: str, studies: int, seed: int) -> TableCaseResult:
    """Run one case's studies, each on its own random stream. It takes a name as cases cannot be pickled."""
    case, stream = TABLE_CASES[name], seed_from(name)
    verdicts: Counter[Verdict] = Counter()
    errors = 0
    for number in range(studies):
        found = _study(case, np.random.default_rng([seed, stream, number]))
        said = " ".join((*found.judgement.tags, *found.record.warnings))
        verdicts[found.verdict] += 1
        errors += found.verdict == case.wrong and not (case.unless and case.unless in said)
    return TableCaseResult(
        name=name,
        studies=studies,
        truth=case.truth,
        wrong=f"{case.wrong} with no warning of that" if case.unless else case.wrong,
        limit=case.limit,
        least_power=case.least_power,
        verdicts=dict(sorted(verdicts.items())),
        errors=errors,
    )


def _study(case: TableCase, rng: np.random.Generator) -> Comparison:
    first, replay = _frame(case.draw(rng), "first"), None
    if case.replay != "none":
        replay = _frame((case.draw if case.replay == "alike" else case.replay)(rng), "replay")
    arguments: dict[str, Any] = case.asked | {name: name for name in first.columns}
    return compare(first, replay=replay, **arguments)


def _frame(columns: Columns, table: str) -> pl.DataFrame:
    """Build a frame whose clusters are named after `table`, since a replay must hold other clusters."""
    frame = pl.DataFrame({"cluster": np.arange(columns["baseline"].size)} | columns)
    return frame.with_columns(cluster=pl.format(f"{table}-{{}}", "cluster"))
