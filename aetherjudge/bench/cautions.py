"""What a reader must know before trusting a bench's cost ratio."""

from collections.abc import Iterator, Mapping

import polars as pl

from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.bench.results import Cost


def cost_warnings(pairs: pl.DataFrame, cost: Cost, compiled: Mapping[Side, bool]) -> Iterator[str]:
    if cost.ratios.named and cost.unit not in ("cpu", "wall"):
        return
    for side in SIDES:
        sound = pairs.filter(pl.col(f"{side}_failure").is_null())
        if silent := sound[f"{side}_steps"].null_count():
            extent = "" if silent == sound.height else " in some of its trials"
            yield (
                f"The {side} reports no steps{extent}, so the cost ratio is in CPU or wall time, which "
                "varies with the machine and its load. Return Decision(plan, steps) to report them."
            )
    if cost.cpu_ratio is not None and compiled["baseline"] != compiled["candidate"]:
        fast, slow = SIDES if compiled["baseline"] else SIDES[::-1]
        reading = "Steps gate here." if cost.unit == "steps" else "Time gates here."
        yield (
            f"The {slow} is interpreted and the {fast} is compiled, so the ratio of CPU time compares "
            f"Python with machine code more than one method with another. {reading} An engine whose work is "
            "done in compiled code can declare compiled = True."
        )
