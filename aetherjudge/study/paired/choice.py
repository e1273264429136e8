"""The rule by which `reference = "best"` chooses a cell on the design corpus."""

from collections.abc import Mapping

from aetherjudge.judge import cost, standard
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run
from aetherjudge.study.paired.evidence import run_of
from aetherjudge.study.paired.record import Choice, Results

OBSTACLES = (
    "it failed in some trials",
    "its cost is unknown or over the gate",
    "it clearly loses on a guard",
    "its mean loss is over the margin",
)
"""Why a cell is passed over, the gravest first."""


def choose(design: Results) -> Choice:
    """Choose among cells that have each played the design corpus."""
    record = design.record
    runs = {each.cell: run_of(design.pairs(each), each, "", record.guards) for each in record.results}
    failed = {each.cell for each in record.results if each.failures.candidate}
    cell, passed_over = best(runs, failed, record.criteria)
    return Choice(cell=cell, passed_over=passed_over)


def best(runs: Mapping[str, Run], failed: set[str], criteria: Criteria) -> tuple[str, dict[str, str]]:
    """Return the winner, and the gravest obstacle of each cell that has one. Ties go to the first cell."""
    obstacles = {name: _obstacles(run, name in failed, criteria) for name, run in runs.items()}

    def rank(name: str) -> tuple[object, ...]:
        run = runs[name]
        steady = (each.ratio for each in run.costs or () if not each.noisy)
        price = max(steady, default=0.0) if criteria.goal == "cheaper" else 0.0
        # A failed baseline spoils the comparison. Its cell comes first, so that the slice is blocked.
        return not run.baseline_failures, obstacles[name], price, -run.signal.total

    return min(runs, key=rank), {
        name: OBSTACLES[found.index(True)] for name, found in obstacles.items() if any(found)
    }


def _obstacles(run: Run, failed: bool, criteria: Criteria) -> tuple[bool, ...]:
    """Whether each of `OBSTACLES` applies."""
    limit, cell = criteria.cost_limit, Cell(run)
    return (
        failed,
        run.costs is not None
        and bool(not run.costs or cost.over(run, limit) or cost.likely_over(run, limit)),
        any(gate.failed for gate in standard.guards(cell, criteria, Evidence(cell))),
        criteria.goal == "cheaper" and run.signal.forgiving(criteria.margin).total < 0,
    )
