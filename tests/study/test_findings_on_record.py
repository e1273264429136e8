"""Slices that rest on others' verdicts say what those mean today. Nothing is played or written."""

import pytest
from toy_slices import CHECKOUT

from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.registration import history_of
from aetherjudge.study.slices import read_slice


@pytest.mark.parametrize(
    ("slice_id", "words"),
    [
        ("4.4", ("is not archived", "slice 4 rejected")),
        ("18", ("may not run on the advisor", "slice 4 rejected")),
        ("transfer-2048-archive", ("is archived", "today's judge gives the same trials INCONCLUSIVE")),
        ("transfer", ("better in none of 2 games", "In spiel:2048")),
    ],
)
def test_the_finding_answers_the_slices_own_question(slice_id, words, tmp_path):
    if "2048" in slice_id:
        pytest.importorskip("pyspiel")
    slice_, ledger = read_slice(CHECKOUT, slice_id), read_ledger(CHECKOUT)
    registration = slice_.kind.prepare(slice_.plan, CHECKOUT, RunOptions())
    result = slice_.kind.run(registration, history_of(slice_, registration, ledger), tmp_path)
    recorded = ledger.verdict(slice_id)
    assert (result.judgement.verdict, result.digest) == (recorded.verdict, recorded.trials_digest)
    assert [each for each in words if each not in result.judgement.finding] == []
