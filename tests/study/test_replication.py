"""The kind of slice that takes fresh draws of the corpora through a sequence of slices."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from aetherjudge.aethermancer.corpora.generator import CorpusRecipe, write_generated
from aetherjudge.aethermancer.replication import sequence
from aetherjudge.aethermancer.replication.draws import Scratch
from aetherjudge.aethermancer.replication.plan import read_sources, read_steps
from aetherjudge.aethermancer.replication.record import Draw, Outcome, ReplicationRecord, Series
from aetherjudge.aethermancer.replication.run import SCRATCH
from aetherjudge.aethermancer.replication.sections import finding
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.evidence import Signal
from aetherjudge.judge.ledger.events import Closed, KindChanged, Look
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.paired import evidence
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice

SHIPPED = Path(__file__).parents[2] / "slices"
STEPS = ["4", "4.2ter", "4.4", "18"]
PLAN = """kind = "replication"
title = "Again"
question = "Was it luck?"
sequence = {}
seed = "again"
draws = 2
"""
ONE_WORKER = RunOptions(workers=1)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    """The shipped sequence, on corpora of six short combats."""
    folder = tmp_path_factory.mktemp("replication")
    (folder / "slices").mkdir()
    for name in STEPS:
        shutil.copy(SHIPPED / f"{name}.toml", folder / "slices")
    (folder / "slices/again.toml").write_text(PLAN.format(STEPS))
    for name in ("design", "independent"):
        recipe = CorpusRecipe(seed=name, combats=6, stages="first", every=3)
        write_generated(folder / "corpora" / name, recipe, GameSpec(), held_out=name == "independent")
    return folder, run_slice(folder, "again", ONE_WORKER).record


@pytest.fixture
def workspace(first_run, tmp_path):
    return shutil.copytree(first_run[0], tmp_path / "workspace")


def test_each_draw_has_corpora_and_a_ledger_of_its_own(first_run):
    folder, record = first_run
    assert (record["verdict"], record["tags"]) == ("NO_VERDICT", ["MAP"])
    assert [draw["seed"] for draw in record["draws"]] == ["again-1", "again-2"]
    assert len({each for draw in record["draws"] for each in draw["corpora"].values()}) == 4
    for draw in record["draws"]:
        assert draw["shared_snapshots"] == 0
        played = [(each["slice"], each["role"]) for each in draw["benches"]]
        assert played == [("4", "design"), *(("4.2ter", r) for r in ("design", "independent", "sampled"))]
        closed = read_ledger(folder / SCRATCH / "again" / draw["seed"]).events(Closed)
        assert [(c.slice, c.verdict) for c in closed] == [
            (name, each["verdict"]) for name, each in draw["without_clause"].items()
        ]
    ledger = read_ledger(folder)
    assert [each.slice for each in ledger.events(Closed)] == ["again"]
    assert not ledger.events(KindChanged) + ledger.events(Look)
    pairs = sum(each["figures"]["pairs"] for draw in record["draws"] for each in draw["benches"])
    assert record["work"] == {"played": pairs, "reused": 0}


def test_a_second_run_plays_nothing_and_a_lost_draw_is_made_again(first_run, workspace):
    again = run_slice(workspace, "again", ONE_WORKER).record
    assert again["work"] == {"played": 0, "reused": first_run[1]["work"]["played"]}
    assert again["draws"] == first_run[1]["draws"]
    shutil.rmtree(workspace / SCRATCH / "again/again-2")
    again = run_slice(workspace, "again", ONE_WORKER).record
    assert again["work"]["played"] == sum(b["figures"]["pairs"] for b in again["draws"][1]["benches"])
    assert again["reproduction"]["digest_matches"]


def test_an_edit_to_a_slice_of_the_sequence_voids_the_run(workspace):
    edit(workspace / "slices/18.toml", "users = 1", "users = 2")
    record = run_slice(workspace, "again", ONE_WORKER).record
    assert record["tags"] == ["CHANGED"]
    assert "the plan of slice 18" in " ".join(record["reasons"])


def judged(workspace, monkeypatch, saved_in_slice_4):
    """The first draw, with a clear and costly lead planted in the exact world, and none with real dice."""
    real = evidence.run_of

    def planted(pairs, summary, where, *rest):
        run = real(pairs, summary, where, *rest)
        first = pairs["cell"][0].startswith("top_k=3")
        totals = run.signal.rows * (0.0 if "sampled" in where else 1.0)
        costs = [replace(run.costs[0], ratio=9.0, low=8.0, high=10.0)]
        signal = Signal("strict_wins", totals, run.signal.rows)
        delta = -saved_in_slice_4 if first else -1
        return replace(
            run, signal=signal, costs=costs, decided=9, baseline_defeats=9, trigger_net=1, defeats_delta=delta
        )

    monkeypatch.setattr(evidence, "run_of", planted)
    steps = read_steps(read_slice(workspace, "again").plan, workspace)
    folder = workspace / SCRATCH / "again/again-1"
    draw, _ = sequence.judge_draw(Scratch("again-1", folder, steps, read_sources(steps, workspace)))
    return [[each.verdict for each in rule.values()] for rule in (draw.outcomes, draw.without_clause)]


def test_without_the_clause_a_lead_that_fails_with_real_dice_reaches_path_e(workspace, monkeypatch):
    edit(workspace / "slices/18.toml", "latency_budget_ms = 1500", "latency_budget_ms = 1e9")
    assert judged(workspace, monkeypatch, saved_in_slice_4=1) == [
        ["SERIOUS_SIGNAL", "INCONCLUSIVE", "INCONCLUSIVE", "INCONCLUSIVE"],
        ["SERIOUS_SIGNAL", "SERIOUS_SIGNAL", "ARCHIVE", "OK"],
    ]


def test_a_rejection_stops_the_series_under_both_rules(workspace, monkeypatch):
    burned = ["REJECT", "INCONCLUSIVE", "REJECT", "REJECT"]
    assert judged(workspace, monkeypatch, saved_in_slice_4=0) == [burned, burned]


def test_a_step_that_the_ledger_forbids_is_an_outcome(workspace, monkeypatch):
    edit(workspace / "slices/4.2ter.toml", 'follows = ["4", ', "follows = [")
    refused = ["REJECT", "REFUSED", "NOT_REACHED", "NOT_REACHED"]
    assert judged(workspace, monkeypatch, saved_in_slice_4=0) == [refused, refused]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("slices/again.toml", "'4.2ter', ", "", "slice 4.4: rests on slice 4.2ter; list that before it"),
        ("slices/again.toml", "'18'", "'again'", "is of the kind replication"),
        ("slices/again.toml", "'18'", "'4'", "listed twice"),
        ("slices/again.toml", "'18'", "'81'", "sequence: slice 81"),
        ("slices/again.toml", '"again"', '"../again"', "seed"),
        ("slices/4.2ter.toml", 'reference = "top_k=2/none"', 'reference = "best"', "chooses its reference"),
        ("slices/4.toml", '"beam-rerank-v1"', '"mine:Engine"', "shipped Aethermancer engines"),
        ("corpora/design/manifest.json", '"rules": "game"', '"rules": "my.toml"', "cannot be drawn again"),
    ],
)
def test_what_cannot_be_drawn_again_is_refused(workspace, file, old, new, message):
    edit(workspace / file, old, new)
    with pytest.raises(InputError, match=message):
        run_slice(workspace, "again", ONE_WORKER)


@pytest.mark.parametrize(
    ("rejections", "reading", "share"),
    [
        (3, "was an unlucky draw", "3 of 20 draws (95% interval 3% to 38%)"),
        (10, "may be the exception or the rule", "10 of 20 draws (95% interval 27% to 73%)"),
        (20, "is the usual outcome", "20 of 20 draws (95% interval 83% to 100%)"),
    ],
)
def test_the_finding_says_only_what_the_interval_allows(rejections, reading, share):
    def series(verdict):
        return {"outcomes": {"4": Outcome(verdict=verdict)}, "benches": []}

    def draw(verdict):
        rest = {"seed": "", "corpora": {}, "shared_snapshots": 0, "trials_digest": ""}
        return Draw(**series(verdict), without_clause=series(verdict)["outcomes"], **rest)

    said = finding(
        ReplicationRecord(
            trials_digest="",
            sequence={"4": ""},
            published=Series(**series("SERIOUS_SIGNAL")),
            recorded=Series(**series("REJECT")),
            draws=[draw("REJECT")] * rejections + [draw("SERIOUS_SIGNAL")] * (20 - rejections),
        )
    )
    assert said.startswith(f"Our REJECT in slice 4 {reading}")
    assert f"it comes in {share}" in said
    assert f"published verdicts in {20 - rejections} of 20" in said
