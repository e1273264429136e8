"""Simulated replays with planned looks, through the real ladder, beside the fixed design on the same data."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from aetherjudge.io.files import seed_from
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, PlannedLook, Run, Signal, Totals, UnitCost
from aetherjudge.judge.ladder import judge, to_pool
from aetherjudge.judge.stopping import why_stop
from aetherjudge.judge.verdict import Verdict
from aetherjudge.stats.intervals import TAILS, Tails, cost_ratio
from aetherjudge.stats.means import hall_bound
from aetherjudge.stats.sequential import LOOKS_INFLATION, look_sizes
from aetherjudge.study.calibration.model import Model
from aetherjudge.study.calibration.record import Claim, Design, LooksCaseResult
from aetherjudge.study.calibration.simulate import COLLAPSE

Draw = Callable[[int, np.random.Generator], Totals]
"""Gives the totals of so many clusters."""

CLUSTERS = 400
PLANNED = 0.41
"""The mean total that a fixed first replay of `CLUSTERS` finds with the power 0.8, at an alpha of 0.05."""
_SPREAD = 3
_DESIGN_CLUSTERS = 32
_DESIGN = Run(
    "on the design corpus",
    Signal("score", np.resize([4.0, 2, 1, -1], _DESIGN_CLUSTERS), np.ones(_DESIGN_CLUSTERS, np.int64)),
    _DESIGN_CLUSTERS,
)
"""Flattering, as if the candidate were tuned on it, so that only the replay holds back a false pass."""


def _normal(mean: float, clusters: int, rng: np.random.Generator) -> Totals:
    return np.rint(rng.normal(mean, _SPREAD, clusters))


def _rare(usual: float, rare: float, clusters: int, rng: np.random.Generator) -> Totals:
    return np.where(rng.random(clusters) < 0.1, rare, usual)


def _combats(model: Model, clusters: int, rng: np.random.Generator) -> Totals:
    matchup = model.matchup(model.combats(clusters, rng), rng)
    return model.play(matchup, 2, rng).totals("defeats_saved").astype(np.float64)


@dataclass(frozen=True)
class LooksCase:
    name: str
    claim: Claim
    draw: Draw
    mean: float = 0.0
    """The true mean of `draw`."""
    fixed: int = CLUSTERS
    """The fixed design's clusters. With looks there are `LOOKS_INFLATION` times as many."""
    inflation: float = LOOKS_INFLATION
    replays: int = 1
    """The most that are run, each on a new corpus. OK or REJECT ends them."""
    guard: Draw | None = None
    cost: float | None = None
    """The candidate's true cost over the baseline's, against a gate of 4."""

    @property
    def most(self) -> int:
        return math.ceil(round(self.fixed * self.inflation, 6))


def _gain(name: str, claim: Claim, times: float) -> LooksCase:
    return LooksCase(name, claim, partial(_normal, times * PLANNED), times * PLANNED)


LOOKS_CASES = (
    replace(_gain("Equal engines, up to 4 replays", "null", 0), fixed=220, replays=4),
    LooksCase("Equal engines, in the model of combats", "null", partial(_combats, Model())),
    replace(_gain("A clear win, with the cost just at the gate", "null", 4), cost=4),
    LooksCase("Skewed null: +1, or -9 in a tenth", "skewed", partial(_rare, 1, -9)),
    LooksCase("Skewed null: collapses", "skewed", partial(_combats, Model(collapse=COLLAPSE))),
    LooksCase("Mirrored null: -1, or +9 in a tenth", "mirrored", partial(_rare, -1, 9), fixed=110),
    _gain("The planned effect", "power", 1),
    replace(_gain("The planned effect of 400, in up to 3 replays of 150", "power", 1), fixed=150, replays=3),
    _gain("Twice the planned effect", "half", 2),
    replace(_gain("A clear win on 400", "clear", 4), inflation=1, cost=2),
    replace(_gain("A clear win, with a loss on a guard", "guard", 4), guard=partial(_normal, -PLANNED)),
)


class _Corpus:
    """One simulated replay, of which any prefix can be judged."""

    def __init__(self, case: LooksCase, rng: np.random.Generator) -> None:
        self._totals = case.draw(case.most, rng)
        self._guards = [case.guard(case.most, rng)] if case.guard else []
        self._costs = (
            [rng.poisson(5 * each, case.most).astype(np.float64) for each in (case.cost, 1)]
            if case.cost
            else []
        )

    def run(self, clusters: int, tails: Tails) -> Run:
        rows, costs = np.ones(clusters, np.int64), None
        if self._costs:
            ours, theirs = (each[:clusters] for each in self._costs)
            ratio = cost_ratio(ours, theirs, tails=tails)
            assert ratio is not None
            costs = [UnitCost(ratio.value, ratio.low or 0, ratio.high or math.inf, "steps", ours, theirs)]
        guards = [Signal("defeats_saved", each[:clusters], rows) for each in self._guards]
        signal = Signal("score", self._totals[:clusters], rows)
        return Run("on a simulated corpus", signal, clusters, guards, costs=costs)


def _study(
    case: LooksCase, corpora: Callable[[int], _Corpus], criteria: Criteria, sizes: tuple[int, ...]
) -> tuple[Verdict, int, bool]:
    """The verdict, the clusters played, and whether the first replay's 95% bound overstated the mean."""
    pooled: list[dict[str, Totals]] = []
    looks: list[PlannedLook | None] = [PlannedLook(sizes, at + 1) for at in range(len(sizes))]
    played, overstated = 0, False
    for number in range(case.replays):
        for look in looks or [None]:
            tails = look.tails if look else TAILS
            run = corpora(number).run(look.clusters if look else case.fixed, tails)
            evidence = Evidence(
                Cell(_DESIGN, run), earlier_replays=pooled, look=look, earlier_sizes=[sizes] * number
            )
            verdict = judge(evidence, criteria).verdict
            if why_stop(verdict, evidence, criteria):
                break
        played += run.clusters
        if not number:
            bound = hall_bound(run.signal.totals, run.signal.rows, tails[1])
            overstated = bound is not None and bound > case.mean
        if verdict in ("OK", "REJECT"):
            break
        pooled.append(to_pool(evidence, criteria))
    return verdict, played, overstated


def simulate_looks(case: LooksCase, studies: int, seed: int, alpha: float) -> LooksCaseResult:
    """Run one case under both designs. Only a null's rare errors need all the `studies`; others get half."""
    studies = studies if case.claim in ("null", "skewed", "mirrored") else math.ceil(studies / 2)
    criteria, stream = Criteria(alpha=alpha), seed_from(case.name)
    designs: dict[str, list[tuple[Verdict, int, bool]]] = {"looks": [], "fixed": []}
    for study in range(studies):
        corpora = cache(partial(_corpus, case, (seed, stream, study)))
        designs["looks"].append(_study(case, corpora, criteria, look_sizes(case.most)))
        designs["fixed"].append(_study(case, corpora, criteria, ()))
    looks, fixed = (
        Design(
            verdicts=dict(sorted(Counter(verdict for verdict, _, _ in found).items())),
            clusters=sum(played for _, played, _ in found),
            within_half=sum(verdict == "OK" and 2 * played <= case.most for verdict, played, _ in found),
            overstated=sum(overstated for _, _, overstated in found),
        )
        for found in designs.values()
    )
    return LooksCaseResult(name=case.name, studies=studies, claim=case.claim, looks=looks, fixed=fixed)


def _corpus(case: LooksCase, stream: tuple[int, ...], replay: int) -> _Corpus:
    return _Corpus(case, np.random.default_rng([*stream, replay]))


ASSUMPTIONS = {
    "Designs": f"The fixed design judges {CLUSTERS} clusters once, and the looks have up to "
    f"{LOOKS_INFLATION} times as many of the same draw. The clear win on 400 has 400 under both. Equal "
    "engines have replays of 220, and the mirrored null one of 110.",
    "Totals": f"Whole numbers, normal with a spread of {_SPREAD}, unless the case says otherwise. The "
    f"planned effect is a mean of {PLANNED}, and a clear win four times that. The model of combats has 2 "
    f"seeds a snapshot, and collapses in {COLLAPSE:.0%} of combats where it is skewed.",
    "Design corpus": f"Always the same {_DESIGN_CLUSTERS} clusters, in which the candidate clearly leads, "
    "as if it were tuned on them.",
    "Replays": "A new corpus is played until OK or REJECT, even after a stop for futility. All are pooled.",
    "Cost and guard": "A cluster's cost is Poisson, with a mean of 5 for the baseline; the clear win on 400 "
    "costs twice that. The guard loses the planned effect.",
    "Left out": "Failed trials, drift, other cells, and the goal “cheaper”.",
}
