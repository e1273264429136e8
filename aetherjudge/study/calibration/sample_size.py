"""How many clusters an effect needs: from a slice's results, or else from the simulation's model."""

import functools
import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import ValidationError

from aetherjudge.bench.totals import ByCluster
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.io.errors import InputError
from aetherjudge.judge.criteria import COUNTED, Criteria
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.ladder import FEW_CLUSTERS
from aetherjudge.report.folder import VERDICT_FILE, last_verdict, read_parquet, report_folder
from aetherjudge.report.wording import figure
from aetherjudge.stats.means import hall_test
from aetherjudge.stats.power import clusters_needed
from aetherjudge.stats.sequential import LOOKS_FLOOR, LOOKS_INFLATION, replay_share
from aetherjudge.study.calibration.assumptions import CHANCE, Assumptions
from aetherjudge.study.calibration.model import Model
from aetherjudge.study.calibration.simulate import of_pairs
from aetherjudge.study.paired.record import TRIALS_FILE, Bench, PairedRecord

_SIMULATED_COMBATS = 20_000
_SIMULATED_BATCH = 100
_RISK_CONCENTRATION = 0.2
"""Most generated combats are always won or always lost, so a few hold most of the differences."""
_RESAMPLES = 1000
_MOST_RESAMPLED = 10_000
"""With more combats than this, skew hardly matters and resampling is slow."""
_REACH = 1e6


@dataclass(frozen=True)
class Pilot:
    """A pilot sample, observed or simulated, from which the size of a future corpus is planned."""

    source: str
    """The folder of the results, or "assumptions"."""
    basis: tuple[str, ...]
    """What the answer rests on, in words."""
    measure: str
    totals: list[float]
    pairs_per_combat: float
    defeat_rate: float | None
    effect: float
    """The mean gain per pair, in the measure's units."""
    least_effect: float | None = None
    """Its one-sided 95% bound, if it was observed."""
    terms: Terms = field(default_factory=Terms)
    is_match: bool = False
    """If so, an effect is the candidate's share of the points less the baseline's."""

    @property
    def effects(self) -> tuple[float, float]:
        """The least and the greatest effect that can be planned for, in the measure's own units."""
        if self.measure in COUNTED or self.is_match:
            return 1 / _REACH, 1
        size = max(map(abs, self.totals)) / self.pairs_per_combat
        return size / _REACH, size * _REACH

    def combats(self, effect: float, level: float, power: float, criteria: Criteria) -> int | None:
        """The combats needed to pass the rule's test with this `power`. None if the effect is no gain."""
        mean = effect * self.pairs_per_combat
        totals = np.array(self.totals, dtype=np.float64)
        if self.is_match and abs(self.effect) < 1 and abs(effect) < 1:
            # The nearer a match is to level, the more its games vary.
            totals *= math.sqrt((1 - effect**2) / (1 - self.effect**2))
        needed = clusters_needed(totals, level, power, mean=mean)
        if needed and criteria.rule == "standard":
            # That is enough for the sign flips. Hall's test asks for more where a few losses are large.
            shifted = totals - totals.mean() + mean
            while needed < _MOST_RESAMPLED and _hall_power(shifted, needed, level) < power:
                needed = math.ceil(needed * 1.05)
            if criteria.looks and needed > LOOKS_FLOOR:
                needed = math.ceil(needed * LOOKS_INFLATION)
        return needed

    def effect_of_saving(self, share: float) -> float:
        """Net defeats saved per pair, if the candidate saves this share of the baseline's."""
        if self.measure != "defeats_saved":
            raise InputError(f"--saves: {self.source} measures {self.terms.gain(self.measure)}; use --effect")
        if not self.defeat_rate:
            raise InputError(f"--saves: the baseline is never defeated in {self.source}; use a harder corpus")
        return share * self.defeat_rate


def effect_of_elo(elo: float) -> float:
    """The candidate's share of the points less the baseline's, at this logistic Elo difference."""
    return math.tanh(elo * math.log(10) / 800)


def assumed_match(effect: float) -> Pilot:
    """A pilot of independent games that are never drawn, which vary the most that such games can."""
    score = (1 + effect) / 2
    shares = {-1.0: (1 - score) ** 2, 0.0: 2 * score * (1 - score), 1.0: score**2}
    return Pilot(
        source="assumptions",
        basis=(
            "Assumed: an opening is one pair of independent games, and none is drawn.",
            "Draws, and openings that decide both their games, make for fewer. A draft shows how many.",
        ),
        measure="score",
        totals=[gain for gain, share in shares.items() for _ in range(math.ceil(share * _RESAMPLES))],
        pairs_per_combat=1,
        defeat_rate=None,
        effect=effect,
        terms=Terms(cluster="opening"),
        is_match=True,
    )


def _hall_power(totals: NDArray[np.float64], combats: int, level: float) -> float:
    """The share of corpora, drawn from these totals, that pass Hall's test."""
    rng = np.random.default_rng(0)
    return sum(hall_test(rng.choice(totals, combats)) <= level for _ in range(_RESAMPLES)) / _RESAMPLES


def latest_results(workspace: Path, slice_id: str) -> tuple[Path, PairedRecord] | None:
    """The folder and record of the slice's draft or its report, whichever was written last."""
    folders = [report_folder(workspace, slice_id, draft=draft) for draft in (True, False)]
    written = {each: path.stat().st_mtime for each in folders if (path := each / VERDICT_FILE).is_file()}
    if not written:
        return None
    folder = max(written, key=written.__getitem__)
    try:
        return folder, PairedRecord.model_validate(last_verdict(folder))
    except ValidationError as error:
        raise InputError(f"{folder}: holds no paired results, or is damaged; run the slice again") from error


def deciding_bench(record: PairedRecord) -> Bench:
    """The reference cell's results, on the independent corpus if that was run."""
    return [b for b in record.results if b.cell == record.reference and b.role != "sampled"][-1]


def observed(folder: Path, record: PairedRecord) -> Pilot:
    """A pilot from the deciding bench."""
    bench = deciding_bench(record)
    clusters, pairs = bench.clusters, bench.pairs.finished
    cluster, is_modelled = record.cluster, record.game == DEFAULT_GAME or bool(bench.match)
    if clusters.count < 2 or not clusters.better + clusters.worse:
        raise InputError(
            f"{folder}: its {cluster}s are too few or all level, so they show no spread; use a larger or "
            "harder corpus" + ", or name no slice to plan from assumptions" * is_modelled
        )
    facts = next(each for each in record.corpora.values() if each.id == bench.corpus)
    seen = f"{figure(clusters.total, '+')} {record.terms.gain(clusters.measure)}"
    if bench.match:
        seen = f"a score of {bench.match.score.value:.1%}"
    basis: tuple[str, ...] = (
        f"Results: {folder.as_posix()}, cell {bench.cell}, on {facts.id} ({facts.provenance}), "
        f"{bench.world} world.",
        f"Observed: {seen} in {pairs:,} pairs from {clusters.count} {cluster}s.",
        "Assumed: new openings are like these, and games vary more as the score nears 50%."
        if bench.match
        else f"Assumed: new {cluster}s are as long as these and vary as much, whatever the effect.",
    )
    if clusters.count < FEW_CLUSTERS:
        basis = (*basis[:-1], f"Rough: {clusters.count} {cluster}s say little of how they vary.", basis[-1])
    if record.choice and bench.role == "design":
        basis += (f"Flattering: this is the best of {len(record.cells)} cells, so plan for a smaller gain.",)
    # The first release stored only the bound that takes no account of skew.
    plain_bound = clusters.mean_difference.at_least if clusters.mean_difference else None
    return Pilot(
        source=folder.as_posix(),
        basis=basis,
        measure=clusters.measure,
        totals=clusters.totals,
        pairs_per_combat=pairs / clusters.count,
        defeat_rate=bench.defeats.baseline / pairs if bench.defeats else None,
        effect=clusters.total / pairs,
        least_effect=plain_bound if clusters.lower_bound is None else clusters.lower_bound,
        terms=record.terms,
        is_match=bool(bench.match),
    )


def thinned(pilot: Pilot, folder: Path, bench: Bench, stride: int) -> Pilot:
    """The pilot, had its corpus kept one snapshot in `stride`. Each way to thin a combat counts as one."""
    pairs = read_parquet(folder / TRIALS_FILE).filter(cell=bench.cell, role=bench.role)
    ways = pairs.with_columns(cluster=pl.format("{} {}", "cluster", pl.col("snapshot").rle_id() % stride))
    totals = ByCluster(ways).gains(pilot.measure).tolist()
    # A combat with fewer snapshots than the stride may keep none.
    totals += [0.0] * (stride * pairs["cluster"].n_unique() - len(totals))
    kept = f"Assumed: new combats are like these, with one snapshot in {stride} kept, whatever the effect."
    return replace(
        pilot, basis=(*pilot.basis[:-1], kept), totals=totals, pairs_per_combat=pairs.height / len(totals)
    )


@functools.cache
def combats_for(assumptions: Assumptions) -> int:
    """The combats with which a first replay shows the assumed gain, under the default criteria."""
    pilot, criteria = assumed(assumptions), Criteria()
    combats = pilot.combats(pilot.effect, replay_share(1, criteria.alpha), CHANCE, criteria)
    if combats is None:
        raise InputError("the assumed candidate saves no defeat; plan for a larger gain")
    return combats


def model_of(assumptions: Assumptions) -> Model:
    fewest = max(1, round(assumptions.snapshots / 2))
    return Model(
        snapshots=(fewest, max(fewest, round(2 * assumptions.snapshots) - fewest)),
        taper=1,
        seeds=assumptions.seeds,
        defeat_rate=(assumptions.defeat_rate, assumptions.defeat_rate),
        risk_concentration=_RISK_CONCENTRATION,
        correlation=assumptions.correlation,
        gain=assumptions.saves,
    )


def assumed(assumptions: Assumptions) -> Pilot:
    """A pilot from assumptions. Its spread comes from many simulated combats, and its mean is exact."""
    model, seeds = model_of(assumptions), assumptions.seeds
    rng = np.random.default_rng(0)
    totals: list[float] = []
    while len(totals) < _SIMULATED_COMBATS:
        matchup = model.matchup(model.combats(_SIMULATED_BATCH, rng), rng)
        totals += model.play(matchup, seeds, rng).totals("defeats_saved").tolist()
    return Pilot(
        source="assumptions",
        basis=tuple(f"{topic}: {text}" for topic, text in of_pairs(model).items()),
        measure="defeats_saved",
        totals=totals,
        pairs_per_combat=model.mean_snapshots * seeds,
        defeat_rate=assumptions.defeat_rate,
        effect=assumptions.saves * assumptions.defeat_rate,
    )
