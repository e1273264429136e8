"""A workspace in which the reranker meets the toy duel's greedy engine."""

import shutil
from pathlib import Path

import toy_game

from aetherjudge.core.corpus.storage import write_corpus
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.report.folder import read_parquet
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.paired.record import PairedRecord, Results
from aetherjudge.study.registration import history_of
from aetherjudge.study.slices import read_slice

CHECKOUT = Path(__file__).resolve().parents[1]

SLICE = """
title = "Rerank against greed"
question = "Does looking to the end help?"
notebooks = []
game = "toy_game:Duel"
baseline = "toy_game:Greedy"
candidate = "beam-rerank-v1"
reference = "two"
seeds = 2

[corpora]
design = "design"
independent = "independent"

[criteria]
rule = "paper"

[[cells]]
name = "two"
parameters = { top_k = 2, base = "toy_game:Greedy" }

[[cells]]
name = "three"
parameters = { top_k = 3, base = "toy_game:Greedy" }

[published]
verdict = "REJECT"

[[published.benches]]
role = "independent"
combats = 24
raw_losses = 3
"""


def workspace(folder):
    shutil.copytree(CHECKOUT / "notebooks", folder / "notebooks")
    (folder / "slices").mkdir()
    for name, first_arena in (("design", 0), ("independent", 100)):
        snapshots = toy_game.snapshots(24, 3, first_arena)
        write_corpus(folder / "corpora" / name, snapshots, provenance="synthetic", held_out=name != "design")
    return folder


def write_slice(folder, name="1", *edits):
    """`edits` are pairs of a text in `SLICE` and what replaces it."""
    text = SLICE
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    (folder / "slices" / f"{name}.toml").write_text(text, encoding="utf-8")


def run_kind(workspace, slice_id, folder, **options):
    """Only the kind's own `prepare` and `run`: nothing is recorded, and no report is written."""
    slice_ = read_slice(workspace, slice_id)
    registration = slice_.kind.prepare(slice_.plan, workspace, RunOptions(**options))
    return slice_.kind.run(registration, history_of(slice_, registration, read_ledger(workspace)), folder)


def read_results(folder):
    """A paired report's record and trials."""
    return Results(PairedRecord.read(folder), read_parquet(Path(folder) / "trials.parquet"))
