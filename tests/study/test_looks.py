"""Slices whose replay may stop early."""

import json

import pytest
from lottery import write_tickets
from toy_slices import read_results

import aetherjudge
from aetherjudge.bench.summary import summarize
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice
from aetherjudge.study.verify import verify

pytestmark = pytest.mark.usefixtures("undrawn")

SLICE = """
title = "Rich against safe"
question = "Does it pay?"
game = "lottery:Lottery"
baseline = "lottery:Player"
baseline_parameters = {{ move = "safe" }}
candidate = "lottery:Player"
key = "trier"
candidate_parameters = {{ move = "{move}", work = "{work}" }}
world = "exact"
{more}

[corpora]
design = "design"
independent = "{corpus}"

[criteria]
cost_unit = "steps"
{criteria}
"""


@pytest.fixture
def folder(tmp_path):
    write_tickets(tmp_path, count=20)
    write_tickets(tmp_path, "unseen", 100, 400, held_out=True)
    (tmp_path / "slices").mkdir()
    return tmp_path


def run(folder, name="1", options=None, **settings):
    settings = {"move": "rich", "work": "", "corpus": "unseen", "more": "", "criteria": ""} | settings
    (folder / "slices" / f"{name}.toml").write_text(SLICE.format(**settings), encoding="utf-8")
    return run_slice(folder, name, options or RunOptions(workers=1))


def replayed(record):
    return record["results"][-1]["clusters"]["count"]


def test_a_clear_win_on_400_is_decided_with_160_and_says_so(folder, capsys):
    done = run(folder, options=RunOptions(workers=1, fresh=True))
    record, ledger = done.record, read_ledger(folder)
    assert (record["verdict"], record["work"]) == ("OK", {"played": 180, "reused": 0})
    assert (ledger.registration("1").looks, ledger.verdict("1").last_look) == ((80, 160, 240, 320, 400), 2)
    assert len(ledger.looks_by("1")[0].corpus.combats) == 400
    assert record["looks"]["combats"] != sorted(record["looks"]["combats"])
    assert "after 160 of 400" in record["finding"]
    assert "flattering to the candidate" in record["finding"]
    assert 'alt="At look 2 of 5 the replay' in done.report.read_text(encoding="utf-8")
    assert "look 2/5" in (bars := capsys.readouterr().err)
    assert f"gain {record['results'][1]['clusters']['mean_difference']['value']:+.3g} a pair" in bars

    results = read_results(done.report.parent)
    bench = results.deciding()
    plain = summarize(results.pairs(bench), "score").clusters
    assert bench.clusters.mean_difference.low < plain.mean_difference.low
    assert bench.clusters.lower_bound < plain.lower_bound
    assert results.per_pair(bench, "score") == bench.clusters.mean_difference

    (done.report.parent / "trials.parquet").unlink()
    again = aetherjudge.open_slice("1", folder).pairs(role="independent")
    assert (again.frame.height, again.caveat) == (160, "")

    assert verify(folder).holds
    record["looks"]["taken"].pop()
    (done.report.parent / "verdict.json").write_text(json.dumps(record))
    assert not verify(folder).holds


@pytest.mark.slow
@pytest.mark.parametrize("today", [None, "futile"])
def test_a_closed_slice_plays_exactly_as_far_again_on_any_workers(folder, monkeypatch, today):
    run(folder)
    monkeypatch.setattr("aetherjudge.study.paired.looks.why_stop", lambda *_: today)
    record = run(folder, options=RunOptions(workers=2, fresh=True)).record
    assert (record["reproduction"]["reproduced"], replayed(record)) == (True, 160)


def test_an_equal_engine_stops_for_futility_and_what_it_played_is_pooled(folder):
    first = run(folder, move="same").record
    assert (first["verdict"], first["looks"]["stop"], replayed(first)) == ("INCONCLUSIVE", "futile", 240)
    write_tickets(folder, "small", 1000, 30, held_out=True)
    second = run(folder, "2", move="same", corpus="small").record
    assert "looks" not in second
    assert "Earlier replays add 240" in " ".join(second["reasons"])


@pytest.mark.slow
def test_playing_a_stopped_replay_whole_is_a_second_replay(folder):
    run(folder, move="same")
    same = run(folder, "2", move="same").record
    assert (replayed(same), same["work"]["played"]) == (240, 0)
    assert "other replay" not in " ".join(same["ledger"]["notes"])
    whole = run(folder, "3", move="same", criteria="looks = false").record
    assert replayed(whole) == 400
    assert "Cluster p ≤ 0.01" in [gate["requirement"] for gate in whole["gates"]]


@pytest.mark.slow
def test_a_slice_registered_without_looks_keeps_that_and_so_does_its_repeat(folder, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("aetherjudge.study.paired.prepare.look_sizes", lambda clusters: ())
        run(folder)
    for name in ("1", "2"):
        record = run(folder, name).record
        assert (record["verdict"], replayed(record), "looks" in record) == ("OK", 400, False)


@pytest.mark.slow
@pytest.mark.parametrize(("reference", "replays"), [("a", [160, 160]), ("best", [160])])
def test_every_cell_that_is_replayed_is_played_to_the_same_look(folder, reference, replays):
    cells = f'reference = "{reference}"\n'
    cells += 'cells = [{ name = "b", parameters = { steps = 2 } }, { name = "a" }]'
    record = run(folder, more=cells).record
    assert [each["clusters"]["count"] for each in record["results"]] == [20, 20, *replays]


@pytest.mark.slow
def test_a_look_that_runs_out_of_time_gives_no_verdict_and_pools_nothing(folder):
    record = run(folder, work="wait", more="budget_seconds = 4").record
    assert (record["verdict"], record["reasons"][0][:12]) == ("INCONCLUSIVE", "Time ran out")
    assert "stopped" not in record["finding"]
    assert read_ledger(folder).verdict("1").replay == {}
