"""How many combats an effect needs: from a slice's results, or else from the simulation's model."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from aetherjudge.bench.plan import Measure
from aetherjudge.errors import InputError
from aetherjudge.report.folder import VERDICT_FILE, last_verdict, report_folder
from aetherjudge.report.paired.results import Record
from aetherjudge.report.wording import MEASURES
from aetherjudge.stats.power import clusters_needed
from aetherjudge.study.calibration.assumptions import of_pairs
from aetherjudge.study.calibration.model import Model

_SIMULATED_COMBATS = 20_000
_SIMULATED_BATCH = 100


@dataclass(frozen=True)
class Pilot:
    """Combats like those to come."""

    source: str
    """The folder of the results, or "assumptions"."""
    basis: tuple[str, ...]
    """What the answer rests on, in words."""
    measure: Measure
    totals: list[int]
    pairs_per_combat: float
    defeat_rate: float | None
    effect: float
    """The measure per pair."""
    least_effect: float | None = None
    """Its one-sided 95% bound, if it was observed."""

    def combats(self, effect: float, alpha: float, power: float) -> int | None:
        return clusters_needed(self.totals, alpha, power, mean=effect * self.pairs_per_combat)

    def effect_of_saving(self, share: float) -> float:
        """Net defeats saved per pair, if the candidate saves this share of the baseline's."""
        if self.measure != "defeats_saved":
            raise InputError(f"--saves: {self.source} measures net {MEASURES[self.measure]}; use --effect")
        if not self.defeat_rate:
            raise InputError(f"--saves: the baseline is never defeated in {self.source}; use a harder corpus")
        return share * self.defeat_rate


def latest_results(workspace: Path, slice_id: str) -> tuple[Path, Record] | None:
    """Of the slice's draft and its report, the one that was written last."""
    folders = [report_folder(workspace, slice_id, draft=draft) for draft in (True, False)]
    written = {each: path.stat().st_mtime for each in folders if (path := each / VERDICT_FILE).is_file()}
    if not written:
        return None
    folder = max(written, key=written.__getitem__)
    try:
        return folder, Record.model_validate(last_verdict(folder))
    except ValidationError as error:
        raise InputError(f"{folder}: holds no paired results, or is damaged; run the slice again") from error


def observed(folder: Path, record: Record) -> Pilot:
    """The reference cell, on the independent corpus if that was run."""
    bench = [b for b in record.results if b.cell == record.reference and b.role != "sampled"][-1]
    clusters, pairs = bench.clusters, bench.pairs.finished
    if clusters.count < 2 or not clusters.better + clusters.worse:
        raise InputError(
            f"{folder}: its combats are too few or all level, so they show no spread; "
            "use a larger or harder corpus, or name no slice to plan from assumptions"
        )
    facts = next(each for each in record.corpora.values() if each.id == bench.corpus)
    basis = (
        f"Results: {folder.as_posix()}, cell {bench.cell}, on {facts.id} ({facts.provenance}), "
        f"{bench.world} world.",
        f"Observed: {clusters.total:+} net {MEASURES[clusters.measure]} in {pairs:,} pairs from "
        f"{clusters.count} combats.",
        "Assumed: new combats are as long as these and vary as much, whatever the effect.",
    )
    return Pilot(
        source=folder.as_posix(),
        basis=basis,
        measure=clusters.measure,
        totals=clusters.totals,
        pairs_per_combat=pairs / clusters.count,
        defeat_rate=bench.defeats.baseline / pairs if bench.defeats else None,
        effect=clusters.total / pairs,
        least_effect=clusters.mean_difference.at_least if clusters.mean_difference else None,
    )


def assumed(saves: float, defeat_rate: float, correlation: float, seeds: int) -> Pilot:
    """The spread is that of many simulated combats; the mean is known."""
    model = replace(
        Model(), gain=saves, defeat_rate=(defeat_rate, defeat_rate), correlation=correlation, seeds=seeds
    )
    rng = np.random.default_rng(0)
    totals: list[int] = []
    while len(totals) < _SIMULATED_COMBATS:
        matchup = model.matchup(model.combats(_SIMULATED_BATCH, rng), rng)
        totals += model.play(matchup, seeds, rng).totals("defeats_saved").tolist()
    return Pilot(
        source="assumptions",
        basis=tuple(f"{topic}: {text}" for topic, text in of_pairs(model).items()),
        measure="defeats_saved",
        totals=totals,
        pairs_per_combat=model.mean_snapshots * seeds,
        defeat_rate=defeat_rate,
        effect=saves * defeat_rate,
    )
