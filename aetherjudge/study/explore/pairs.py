"""A bench's pairs: filtering them, and opening one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from aetherjudge.bench.collect import BenchResult, engine_seeds
from aetherjudge.bench.plan import SIDES, Side
from aetherjudge.core.corpus.storage import find_corpus
from aetherjudge.core.workspace import find_workspace
from aetherjudge.io.errors import InputError, unknown
from aetherjudge.io.files import digest
from aetherjudge.judge.evidence import Terms
from aetherjudge.judge.phrases import one
from aetherjudge.report.terms import played_terms
from aetherjudge.study.lookup import Named
from aetherjudge.study.paired.evidence import SOUND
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
    "an engine failed": ~SOUND,
}
_OF_TRIALS = ("first decisions differ", "a fight is lost", "defeat saved", "defeat caused")
_FAILURES = {
    "never_started": "did not start",
    "raised": "raised an error",
    "illegal_move": "made an illegal move",
    "changed_state": "changed the game",
    "overran": "ran out of time",
    "died": "ended its process",
}


@dataclass(frozen=True)
class Pairs:
    """One bench, with all that it takes to go through its trials again.

    Attributes:
        frame: A row for each pair.
        caveat: Why these pairs may mislead, if they may.
    """

    bench: ResolvedPlan = field(repr=False)
    frame: pl.DataFrame = field(repr=False)
    caveat: str = ""

    @property
    def title(self) -> str:
        (baseline, candidate), corpus = self.bench.names, self.bench.corpus
        world = self.terms.world(self.bench.plan.world)
        where = f"{corpus.id} ({corpus.manifest.provenance}){world and f',{world}'}"
        return f"{candidate} against {baseline} on {where}"

    @property
    def terms(self) -> Terms:
        """Its game's words."""
        return played_terms(self.bench.plan, self.frame)

    @property
    def filters(self) -> list[tuple[str, str]]:
        """The values of `show` that mean something here, each after its label in the game's words."""
        terms = self.terms
        names = [name for name in FILTERS if terms.play == "trials" or name not in _OF_TRIALS]
        return [
            (name.replace("a fight", one(terms.trial)).replace("defeat", terms.defeat), name)
            for name in names
        ]

    @property
    def caveats(self) -> list[str]:
        """Its `caveat`, and a line for each cause of failed trials, with the first error."""
        lines = [self.caveat] if self.caveat else []
        for side in SIDES:
            failed = self.frame.drop_nulls(f"{side}_failure")
            for rows in failed.partition_by(f"{side}_failure"):
                first = rows.row(0, named=True)
                lines.append(
                    f"{self.name(side)} failed in {rows.height:,} of {self.frame.height:,} trials. "
                    f"The first, {first['snapshot']}, {failure_of(first, side)}"
                )
        return lines

    def name(self, side: Side) -> str:
        return f"{self.bench.names[SIDES.index(side)]} ({side})"

    def where(
        self, show: str = "all", decided_by: str | None = None, combat: str | None = None
    ) -> pl.DataFrame:
        """The rows of the pairs that pass every filter given.

        Args:
            show: `all`, `first decisions differ`, `candidate wins`, `candidate loses`, `ties`,
                `a fight is lost`, `defeat saved`, `defeat caused` or `an engine failed`.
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
        return self.bench.plan.game.profile.duel(self, self.row(snapshot, repeat))

    def row(self, snapshot: str, repeat: int) -> dict[str, Any]:
        rows = self.frame.filter(snapshot=snapshot)
        if rows.is_empty():
            raise InputError(unknown("snapshot", snapshot, self.frame["snapshot"].unique().sort()))
        if repeat not in rows["repeat"]:
            raise InputError(f"snapshot {snapshot}: has no repeat {repeat}; give 0 to {rows.height - 1}")
        return rows.filter(repeat=repeat).row(0, named=True)

    def engine_seed(self, pair: Mapping[str, Any], side: Side) -> int:
        """What started that engine's own random stream in one of these pairs."""
        state = next(each.state for each in self.bench.corpus.snapshots if each.id == pair["snapshot"])
        return engine_seeds(self.bench.plan, digest(state), pair["repeat"])[side]


def pairs_of(result: BenchResult, names: tuple[str, str] | None = None) -> Pairs:
    """The pairs of a bench that has been played.

    Args:
        result: What `run_bench` gave.
        names: The baseline's and the candidate's. By default, their keys.
    """
    plan, corpus = result.plan, result.corpus
    names = names or (plan.baseline.key, plan.candidate.key)
    late = "Time ran out, so these pairs are not a fair sample." if result.summary.timed_out else ""
    return Pairs(
        ResolvedPlan(plan, names, corpus.id, result.workspace, find=lambda *_: corpus), result.pairs, late
    )


def failure_of(pair: Mapping[str, Any], side: Side) -> str:
    """How a trial failed, as in "raised an error: KeyError: 3". Empty if it did not.

    Args:
        pair: A row of a bench's frame.
        side: `baseline` or `candidate`.
    """
    cause = pair[f"{side}_failure"]
    return f"{_FAILURES[cause]}: {pair[f'{side}_error']}" if cause else ""


def pair_label(pair: dict[str, Any]) -> str:
    """A pair in one line: how each side ended, and who won.

    Args:
        pair: A row of a bench's frame.
    """
    games, outcomes = pair.get("candidate_games"), [pair[f"{side}_outcome"] or "failed" for side in SIDES]
    # A match and episodes seldom play a snapshot twice.
    repeats = pair["repeat"] if games or "finished" in outcomes else pair["world"] == "sampled"
    seed = f" #{pair['repeat']}" if repeats else ""
    if games:
        first, second = (each.replace("_", " ") for each in games)
        return f"{pair['snapshot']}{seed}: candidate first: {first}; candidate second: {second}"
    endings = " / ".join(
        f"return {pair[f'{side}_chain'][0]:.6g}" if outcome == "finished" else outcome
        for side, outcome in zip(SIDES, outcomes, strict=True)
    )
    step = "" if "finished" in outcomes else f" on {pair['decided_by']}".replace("_", " ")
    result = f"{'candidate' if pair['raw'] > 0 else 'baseline'} wins{step}" if pair["raw"] else "tie"
    return f"{pair['snapshot']}{seed}: {endings}, {result}"


def open_bench(
    baseline: Named,
    candidate: Named,
    corpus: str = "design",
    *,
    workspace: Path | str | None = None,
    **settings: Any,
) -> Pairs:
    """The pairs of `aetherjudge bench`, from its store, or played now under a progress bar.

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
    return pairs_of(bench.play(), bench.names)
