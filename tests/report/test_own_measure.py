"""A slice that is judged on a game's own measure is told by that measure, and not by the chain."""

import json
import re

from lottery import write_tickets

from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

SLICE = """
title = "Lower fees"
question = "Does it pay less?"
game = "lottery:WithFees"
baseline = "lottery:Player"
baseline_parameters = { move = "rich" }
candidate = "lottery:Player"
candidate_parameters = { move = "safe" }
key = "safe"
seeds = 1
corpora = { design = "fees" }
criteria = { measure = "fees" }
"""


def test_the_report_leads_with_it_and_tells_a_pair_that_was_won_by_it(tmp_path):
    write_tickets(tmp_path, count=8)
    snapshots = find_corpus("design", tmp_path).snapshots
    write_corpus(tmp_path / "corpora/fees", snapshots, provenance="synthetic", game="lottery:WithFees")
    (tmp_path / "slices").mkdir()
    (tmp_path / "slices/1.toml").write_text(SLICE)
    finished = run_slice(tmp_path, "1", RunOptions(workers=1))

    # By the chain, which is the prize, the baseline wins every pair.
    assert finished.record["results"][0]["raw"]["losses"] == 8
    story = json.loads((finished.report.parent / "story.json").read_bytes())
    assert (story["winner"], story["decided_by"]) == ("candidate", "fees")
    said = re.sub("<[^>]*>", "", finished.report.read_text(encoding="utf-8")).partition("Contents")[0]
    assert re.search(r"Mean fees, baseline → candidate\s*5 → 1", said)
    assert "improvement in fees" in said
    assert "won–lost–tied" not in said
