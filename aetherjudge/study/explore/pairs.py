"""A bench's pairs: filtering them, and opening one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.bench.plan import SIDES
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.workspace import find_workspace
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.study.lookup import Named
from aetherjudge.study.resolved import ResolvedPlan, resolve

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
    """One bench, with all that it takes to go through its fights again.

    Attributes:
        frame: A row for each pair.
        caveat: Why these pairs may mislead, if they may.
    """

    bench: ResolvedPlan = field(repr=False)
    frame: pl.DataFrame = field(repr=False)
    caveat: str = ""

    @property
    def title(self) -> str:
        (baseline, candidate), corpus, world = self.bench.names, self.bench.corpus, self.bench.plan.world
        where = f"{corpus.id} ({corpus.manifest.provenance}), in the {world} world"
        return f"{candidate} against {baseline} on {where}"

    def where(
        self, show: str = "all", decided_by: str | None = None, combat: str | None = None
    ) -> pl.DataFrame:
        """The rows of the pairs that pass every filter given.

        Args:
            show: `all`, `first decisions differ`, `candidate wins`, `candidate loses`, `ties`,
                `a fight is lost`, `defeat saved` or `defeat caused`.
            decided_by: The step of the comparison that decided the pair, such as `outcome`.
            combat: The cluster that its snapshot is from.
        """
        if show not in FILTERS:
            raise InputError(unknown("filter", show, FILTERS))
        equal = {"decided_by": decided_by, "cluster": combat}
        return self.frame.filter(FILTERS[show], **{name: each for name, each in equal.items() if each})

    def duel(self, snapshot: str, repeat: int = 0) -> Any:
        """Both engines' fights of one pair, move by move. Only a game that can draw them has any.

        Args:
            snapshot: Its id, as in the frame's column `snapshot`.
            repeat: Which of its seeds, from 0, in the sampled world.
        """
        rows = self.frame.filter(snapshot=snapshot)
        if rows.is_empty():
            raise InputError(unknown("snapshot", snapshot, self.frame["snapshot"].unique().sort()))
        if repeat not in rows["repeat"]:
            raise InputError(f"snapshot {snapshot}: has no repeat {repeat}; give 0 to {rows.height - 1}")
        return self.bench.plan.game.profile.duel(self, rows.filter(repeat=repeat).row(0, named=True))


def pair_label(pair: dict[str, Any]) -> str:
    """A pair in one line: how each side ended, and who won.

    Args:
        pair: A row of a bench's frame.
    """
    seed = f" #{pair['repeat']}" if pair["world"] == "sampled" else ""
    endings = " / ".join(pair[f"{side}_outcome"] or "failed" for side in SIDES)
    winner = "candidate" if pair["raw"] > 0 else "baseline"
    result = f"{winner} wins on {pair['decided_by'].replace('_', ' ')}" if pair["raw"] else "tie"
    return f"{pair['snapshot']}{seed}: {endings}, {result}"


def open_bench(
    baseline: Named,
    candidate: Named,
    corpus: str = "design",
    *,
    workspace: Path | str | None = None,
    **settings: Any,
) -> Pairs:
    """The pairs of `aetherjudge bench`, from its store or played now.

    Args:
        baseline: An engine, named as for `judge_engine`.
        candidate: The engine to set against it.
        corpus: An id or a folder. A held-out one opens only to engines that have already seen it.
        workspace: By default, the one that holds the current folder.
        **settings: Fields of `BenchPlan`, such as `world`, `seeds` and `limit`.
    """
    home = find_workspace(workspace)
    bench = resolve(home, baseline, candidate, find_corpus(corpus, home), **settings)
    bench.check_seen()
    result = bench.play(progress=False)
    late = "Time ran out, so these pairs are not a fair sample." if result.summary.timed_out else ""
    return Pairs(bench, result.pairs, late)
