"""A game's own words, for its findings and reports."""

from dataclasses import replace

import polars as pl

from aetherjudge.bench.collect import BenchResult
from aetherjudge.bench.plan import SIDES, BenchPlan
from aetherjudge.core.catalogue import DEFAULT_GAME
from aetherjudge.judge.evidence import Play, Terms

ANY_GAME = Terms(cluster="cluster", trial="trial", chance="chance")
_BY_PLAY: dict[Play, Terms] = {
    "trials": ANY_GAME,
    "match": replace(ANY_GAME, play="match", trial="game", steps="search steps"),
    "episodes": replace(ANY_GAME, play="episodes", trial="episode", steps="search steps", score="return"),
}


def terms_of(game: str, play: Play, chain_steps: int, **nouns: str) -> Terms:
    """`chain_steps` is their number. `nouns` are fields of `Terms`."""
    terms = Terms() if game == DEFAULT_GAME else _BY_PLAY[play]
    return replace(terms, counting=terms.counting * (chain_steps != 1), **nouns)  # type: ignore[arg-type]


def plan_terms(plan: BenchPlan, chain_steps: int) -> Terms:
    name, profile = plan.game.name, plan.game.profile
    if plan.match:
        return terms_of(name, "match", 1, cluster=plan.cluster, item="position", defeat="lost pair")
    play: Play = "episodes" if profile.episodic else "trials"
    return terms_of(name, play, chain_steps, cluster=plan.cluster, item=profile.item, defeat=profile.defeat)


def bench_terms(bench: BenchResult) -> Terms:
    return played_terms(bench.plan, bench.pairs)


def played_terms(plan: BenchPlan, pairs: pl.DataFrame) -> Terms:
    """The chains' length is read from the pairs, as loading a game can be slow."""
    lengths = (length for side in SIDES for length in pairs[f"{side}_chain"].list.len())
    return plan_terms(plan, max(lengths, default=0))
