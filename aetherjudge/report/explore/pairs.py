"""A bench's pairs: filtering them, and opening one."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from aetherjudge.bench.plan import SIDES, BenchPlan, Side
from aetherjudge.bench.replay import replay
from aetherjudge.corpus.model import Corpus
from aetherjudge.errors import InputError, unknown
from aetherjudge.games.aethermancer.game import Aethermancer
from aetherjudge.games.protocol import AnyGame
from aetherjudge.report.explore.fights import Duel, Fight, Setting

FILTERS = {
    "all": pl.lit(True),
    "first decisions differ": pl.col("trigger"),
    "candidate wins": pl.col("raw") == 1,
    "candidate loses": pl.col("raw") == -1,
    "ties": pl.col("raw") == 0,
    "a fight is lost": pl.col("baseline_defeated") | pl.col("candidate_defeated"),
    "defeat saved": pl.col("baseline_defeated") & ~pl.col("candidate_defeated"),
    "defeat caused": ~pl.col("baseline_defeated") & pl.col("candidate_defeated"),
}


@dataclass(frozen=True)
class Pairs:
    """One bench, with all that it takes to go through its fights again."""

    names: tuple[str, str]
    """Of the baseline and the candidate."""
    plan: BenchPlan = field(repr=False)
    game: AnyGame = field(repr=False)
    corpus: Corpus = field(repr=False)
    frame: pl.DataFrame = field(repr=False)
    caveat: str = ""

    @property
    def title(self) -> str:
        corpus = f"{self.corpus.id} ({self.corpus.manifest.provenance})"
        return f"{self.names[1]} against {self.names[0]} on {corpus}, in the {self.plan.world} world"

    def where(
        self, show: str = "all", decided_by: str | None = None, combat: str | None = None
    ) -> pl.DataFrame:
        if show not in FILTERS:
            raise InputError(unknown("filter", show, FILTERS))
        equal = {"decided_by": decided_by, "cluster": combat}
        return self.frame.filter(FILTERS[show], **{name: each for name, each in equal.items() if each})

    def duel(self, snapshot: str, repeat: int = 0) -> Duel:
        if not isinstance(game := self.game, Aethermancer):
            raise InputError("only Aethermancer has a board to draw; read this bench as a frame")
        rows = self.frame.filter(snapshot=snapshot)
        if rows.is_empty():
            raise InputError(unknown("snapshot", snapshot, self.frame["snapshot"].unique().sort()))
        if repeat not in rows["repeat"]:
            raise InputError(f"snapshot {snapshot}: has no repeat {repeat}; give 0 to {rows.height - 1}")
        pair = rows.filter(repeat=repeat).row(0, named=True)

        def fight(side: Side) -> Fight:
            played = replay(game, self.corpus, pair, side)
            setting = Setting(game, self.plan.engine(side), pair["world"], pair["world_seed"])
            moments = tuple(setting.moment(step.before, step.move, step.decision) for step in played.steps)
            return Fight(f"{self.names[SIDES.index(side)]} ({side})", setting, moments, played.final)

        return Duel(f"{snapshot}: {self.title}", (fight("baseline"), fight("candidate")))


def pair_label(pair: dict[str, Any]) -> str:
    seed = f" #{pair['repeat']}" if pair["world"] == "sampled" else ""
    endings = " / ".join(pair[f"{side}_outcome"] or "failed" for side in SIDES)
    winner = "candidate" if pair["raw"] > 0 else "baseline"
    result = f"{winner} wins on {pair['decided_by'].replace('_', ' ')}" if pair["raw"] else "tie"
    return f"{pair['snapshot']}{seed}: {endings}, {result}"
