"""Putting simulated studies through the real ladder and the real tests."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from aetherjudge.io.files import seed_from
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run, Signal, Totals
from aetherjudge.judge.ladder import judge, to_pool
from aetherjudge.judge.verdict import Verdict
from aetherjudge.stats.exact import sign_test
from aetherjudge.study.calibration.model import Combats, Measure, Model, SimulatedPairs
from aetherjudge.study.calibration.record import RULES, CaseResult, Family, Rule

CANDIDATES = 20
REPLAYS = 8
GAINS = (0.02, 0.05, 0.09, 0.15, 0.3)
COLLAPSE = 0.05


@dataclass(frozen=True)
class Case:
    """A named model, and how its studies are run.

    Args:
        name: It also seeds the case.
        family: The group of cases that a report shows it in.
        model: The assumptions.
        candidates: How many are tried on the design corpus. The one with the highest total is replayed.
        replays: The most that are run, each on a new corpus. OK or REJECT ends them.
        halving: Whether the ladder is told of the earlier replays. It pools them, or under `paper` halves
            alpha.
    """

    name: str
    family: Family
    model: Model
    candidates: int = 1
    replays: int = 1
    halving: bool = True


def cases(model: Model) -> list[Case]:
    skewed = replace(model, collapse=COLLAPSE)
    return [
        Case("Equal engines", "equal", model),
        Case(f"Best of {CANDIDATES} equal engines", "equal", model, CANDIDATES),
        Case(f"Up to {REPLAYS} replays", "replays", model, CANDIDATES, REPLAYS),
        Case(
            f"Up to {REPLAYS} replays, earlier ones hidden",
            "replays",
            model,
            CANDIDATES,
            REPLAYS,
            halving=False,
        ),
        Case("Skewed null", "skewed", skewed),
        Case("Skewed null, no other difference", "skewed", replace(skewed, divergence=0.0)),
        *(Case(f"Saves {gain:.0%} of defeats", "gain", replace(model, gain=gain)) for gain in GAINS),
    ]


def simulated_run(pairs: SimulatedPairs, measure: Measure) -> Run:
    """The judge's input for simulated pairs. It omits the cost and the intervals, which are slow."""
    defeats = int(pairs.baseline_defeated.sum())
    return Run(
        where="on a simulated corpus",
        signal=Signal(measure, pairs.totals(measure).astype(np.float64), np.bincount(pairs.cluster)),
        decided=int(np.count_nonzero(pairs.strict)),
        trigger_net=int(pairs.strict[pairs.trigger].sum()),
        baseline_defeats=defeats,
        defeats_delta=int(pairs.candidate_defeated.sum()) - defeats,
    )


class _Benches:
    """One candidate on one corpus, in both worlds."""

    def __init__(self, model: Model, combats: Combats, rng: np.random.Generator) -> None:
        # A stream of its own, so that whether the sampled world is asked for changes no other draw.
        self._model, self._rng = model, rng.spawn(1)[0]
        self._matchup = model.matchup(combats, self._rng)
        self.exact = model.play(self._matchup, 1, self._rng)

    @cached_property
    def sampled(self) -> SimulatedPairs:
        return self._model.play(self._matchup, self._model.seeds, self._rng)

    @cached_property
    def standard(self) -> Run:
        return simulated_run(self.sampled, "defeats_saved")

    @cached_property
    def paper(self) -> Run:
        return simulated_run(self.exact, "strict_wins")

    @cached_property
    def sign_p(self) -> float:
        return sign_test(int((self.exact.strict > 0).sum()), int((self.exact.strict < 0).sum()))


class _Study:
    """One simulated study. Both rules and the bare tests see the same corpora."""

    def __init__(self, case: Case, alpha: float, rng: np.random.Generator) -> None:
        self._case, self._alpha, self._rng = case, alpha, rng
        corpus = case.model.combats(case.model.design_combats, rng)
        tried = [_Benches(case.model, corpus, rng) for _ in range(case.candidates)]
        self._picked = {
            "standard": max(tried, key=lambda each: int(each.sampled.totals("defeats_saved").sum())),
            "paper": max(tried, key=lambda each: int(each.exact.strict.sum())),
        }
        self._replayed: list[_Benches] = []

    def verdict(self, rule: Rule) -> tuple[Verdict, int]:
        """Return the verdict under this rule, and the number of replays that it took."""
        criteria, design = Criteria(rule=rule, alpha=self._alpha), self._picked[rule]
        pooled: list[dict[str, Totals]] = []
        for number, (earlier, replay) in enumerate(self._replays(), 1):
            if rule == "standard":
                cell = Cell(design.standard, replay.standard)
            else:
                cell = Cell(design.paper, replay.paper, simulated_run(replay.sampled, "strict_wins"))
            evidence = Evidence(cell, earlier_looks=earlier, earlier_replays=pooled[:earlier])
            verdict = judge(evidence, criteria).verdict
            if verdict in ("OK", "REJECT"):
                return verdict, number
            pooled.append(to_pool(evidence, criteria))
        return verdict, self._case.replays

    def tests_fired(self) -> dict[str, bool]:
        """Which bare tests were significant in the exact world. Replays use the paper rule's levels."""
        levels = [(self._alpha * 0.5**earlier, replay) for earlier, replay in self._replays()]
        return {
            "sign_design": self._picked["paper"].sign_p <= self._alpha,
            "sign": any(replay.sign_p <= alpha for alpha, replay in levels),
            "cluster": any(each.paper.signal.flip_p <= alpha for alpha, each in levels),
        }

    def _replays(self) -> Iterator[tuple[int, _Benches]]:
        """Yield each replay with the number of earlier ones that the judge is told of."""
        model = self._case.model
        for index in range(self._case.replays):
            if index == len(self._replayed):
                corpus = model.combats(model.independent_combats, self._rng)
                self._replayed.append(_Benches(model, corpus, self._rng))
            yield index if self._case.halving else 0, self._replayed[index]


def simulate(case: Case, studies: int, seed: int, alpha: float) -> CaseResult:
    """Put simulated studies through the real ladder, and count their verdicts.

    Args:
        case: What is true in them.
        studies: How many. Each has a random stream of its own, so more studies extend fewer.
        seed: Chooses those streams.
        alpha: The level of the tests.
    """
    stream = seed_from(case.name)
    verdicts: dict[Rule, Counter[Verdict]] = {rule: Counter() for rule in RULES}
    promoted_at = {rule: [0] * case.replays for rule in RULES}
    fired: Counter[str] = Counter()
    for number in range(studies):
        study = _Study(case, alpha, np.random.default_rng([seed, stream, number]))
        for rule in RULES:
            verdict, replays = study.verdict(rule)
            verdicts[rule][verdict] += 1
            promoted_at[rule][replays - 1] += verdict == "OK"
        fired.update({name: int(did) for name, did in study.tests_fired().items()})
    return CaseResult(
        name=case.name,
        family=case.family,
        gain=case.model.gain,
        halving=case.halving,
        studies=studies,
        verdicts={rule: dict(sorted(each.items())) for rule, each in verdicts.items()},
        promoted_at=promoted_at,
        sign_test_on_design=fired["sign_design"],
        sign_test=fired["sign"],
        cluster_test=fired["cluster"],
    )


def of_corpora(model: Model) -> dict[str, str]:
    return {
        "Corpora": f"{model.design_combats} design combats and {model.independent_combats} independent "
        "ones, drawn anew for each study. The exact world has one pair a snapshot, and the same combats "
        "as the sampled world.",
        "Chain": f"Where play parts but the outcomes agree, a later step decides {model.later_steps:.0%} of "
        f"pairs, and final score none. {model.trigger:.0%} of decided pairs are in the trigger subset.",
    }


def of_pairs(model: Model) -> dict[str, str]:
    low, high = model.defeat_rate
    rate = f"{low:.0%}" if low == high else f"{low:.0%} to {high:.0%}"
    return {
        "Combats": f"{model.snapshots[0]} to {model.snapshots[1]} snapshots each, {model.mean_snapshots:.1f} "
        f"on average, with {model.seeds} seeds a snapshot in the sampled world.",
        "Defeats": f"The baseline loses {rate} of a corpus's trials. Combats differ widely around that "
        f"rate (beta, concentration {model.risk_concentration:g}).",
        "Play": f"It parts in {model.divergence:.0%} of pairs, and each engine then meets a fate of its own.",
        "Correlation": "A combat suits one engine or the other, with even odds: the winners of two of its "
        f"decided pairs correlate at {model.correlation:g}.",
        "True gain": "The candidate escapes that share of its defeats, and is no better in any other way.",
    }


def of_cases() -> dict[str, str]:
    return {
        f"Best of {CANDIDATES}": f"{CANDIDATES} candidates, all equal to the baseline, play one design "
        "corpus. The one with the highest total in the rule's measure is replayed once.",
        "Replays": f"That winner is replayed on new corpora until it gets OK or REJECT, at most {REPLAYS} "
        "times. The standard rule pools the replays, and the paper rule halves alpha at each, unless the "
        "earlier ones are hidden from the ladder.",
        "Skewed null": f"In {COLLAPSE:.0%} of combats the candidate loses every trial. In the others it "
        "saves just enough defeats to break even. With “no other difference”, play never parts by luck.",
        "Left out": "Cost, guards, failed trials, drift, and any shift from one corpus to the other beyond "
        "its rate of defeat.",
    }
