"""Print the figures of "More combats, fewer seeds" in docs/calibration.md. It takes a few minutes."""

import os
import tempfile
import time

import numpy as np
import polars as pl

from aetherjudge import Aethermancer, BenchPlan, EngineSpec, find_corpus, run_bench, write_corpus
from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, generate

COMBATS = 640


def play():
    """The pairs, and the CPU seconds that it took to generate a combat."""
    game = Aethermancer()
    generate(CorpusRecipe(seed="warm-up", combats=1), game)
    start = time.process_time()
    snapshots = generate(CorpusRecipe(seed="sizes", combats=COMBATS, every=1), game)
    generating = (time.process_time() - start) / COMBATS
    write_corpus("corpora/sizes", snapshots, provenance="synthetic")
    plan = BenchPlan(EngineSpec("beam"), EngineSpec("beam-value-averaged-v1"), world="sampled", seeds=2)
    return run_bench(plan, find_corpus("sizes")).pairs, generating


def with_interval(figures, form=".1f"):
    """The sample's figure comes first, and then those of its bootstrap."""
    low, high = np.quantile(figures[1:], [0.05, 0.95])
    return f"{figures[0]:{form}} [{low:{form}}, {high:{form}}]"


def report(pairs, generating):
    saved = pairs.select(pl.col("baseline_defeated").cast(int) - pl.col("candidate_defeated").cast(int))
    gains = saved.to_numpy().reshape(-1, 2)  # A snapshot a row, a seed a column.
    centred = gains - gains.mean()
    combat = pairs["cluster"].rle_id().to_numpy()[::2]
    seconds = (pairs["baseline_cpu_seconds"] + pairs["candidate_cpu_seconds"]).to_numpy()
    playing = np.bincount(combat, seconds.reshape(-1, 2).mean(axis=1))
    draws = np.random.default_rng(0).multinomial(COMBATS, [1 / COMBATS] * COMBATS, 2000)
    weights = np.vstack([np.ones(COMBATS), draws]) / COMBATS

    def information(every, seeds):
        kept = combat * every + np.arange(len(gains)) % every
        a, b = (np.bincount(kept, each, COMBATS * every) for each in centred.T)
        squares = (a * b + (a - b) ** 2 / 2 / seeds).reshape(COMBATS, every).mean(axis=1)
        variance = weights @ squares / (weights @ np.bincount(combat) / every) ** 2
        return 1 / (variance * (generating + seeds * weights @ playing / every))

    within = weights @ np.bincount(combat, (centred[:, 0] - centred[:, 1]) ** 2 / 2)
    whole = weights @ np.bincount(combat, (centred**2).mean(axis=1))
    print(f"{len(gains):,} snapshots; {generating:.3f} s a combat, and {seconds.mean():.3f} s a pair")
    print(f"Defeats saved: {gains.sum() / pairs['baseline_defeated'].sum():.1%}")
    print("Variance within a snapshot:", with_interval(within / whole, ".0%"))
    for every in (1, 2, 3):
        row = (with_interval(information(every, seeds) / information(1, 8)) for seeds in (1, 2, 4, 8))
        print(f"| {every} |", " | ".join(row), "|")
    print("One seed over two:", with_interval(information(2, 1) / information(2, 2), ".2f"))
    print("Every second round over every one:", with_interval(information(2, 1) / information(1, 1), ".2f"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        report(*play())
