"""Cells that name other engines, and `reference = "best"`."""

import numpy as np
import pytest

from aetherjudge import open_slice
from aetherjudge.io.errors import InputError
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.evidence import Cell, Evidence, Run, Signal, UnitCost
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Chosen
from aetherjudge.study.authoring import repeat
from aetherjudge.study.paired import choice
from aetherjudge.study.paired import run as paired
from aetherjudge.study.slices import read_slice
from aetherjudge.study.verify import verify

pytestmark = pytest.mark.usefixtures("undrawn")

DEAR = '{ name = "dear", key = "dear", parameters = { steps = 60 } }'
GREEDY = '{ name = "greedy", candidate = "toy_game:Greedy", key = "padded", parameters = { padding = 1 } }'
BROKEN = '{ name = "broken", candidate = "toy_game:Faulty", parameters = { fault = "raise" } }'
STEADY = '{ name = "steady" }'
IN_STEPS = 'cost_unit = "steps"'


def sweep(*cells, reference="best", more="", **parts):
    top = f'reference = "{reference}"\ncells = [{", ".join(cells)}]\n{more}'
    return {"top": top, "criteria": IN_STEPS, **parts}


def played(record):
    return [(each["cell"], each["role"]) for each in record["results"]]


def never(*_):
    raise AssertionError("this step must not be reached")


def run(totals, cost=1.0, guard=0, **more):
    def signal(name, gains):
        return Signal(name, np.array(gains, float), np.ones(len(gains), int))

    ones = np.ones(len(totals))
    costs = [UnitCost(cost, cost, cost, "steps", cost * ones, ones)]
    return Run("here", signal("score", totals), 1, [signal("deaths", guard * ones)], costs=costs, **more)


def test_only_the_winner_is_replayed_and_promoted_and_its_choice_stands(lab, monkeypatch):
    record = lab.close("1", **sweep(GREEDY, DEAR, BROKEN, STEADY, parameters="steps = 5"))
    assert (record["verdict"], record["reference"]) == ("OK", "steady")
    assert played(record)[3:] == [("steady", "design"), ("steady", "independent")]
    assert record["choice"]["passed_over"] == {"dear": choice.OBSTACLES[1], "broken": choice.OBSTACLES[0]}
    assert "chosen as the best of 4" in record["finding"]
    assert lab.types[:4] == ["registered", "chosen", "look", "verdict"]
    assert len(lab.ledger.entries[0].event.subjects) == 4
    assert [each.key for each in lab.ledger.looks_by("1")[0].subjects] == [
        "toy_game:Steady",
        "toy_game:Greedy",
    ]
    assert [lab.kinds(key)[0] for key in ("toy_game:Steady", "dear")] == ["production", "candidate"]

    opened = open_slice("1", lab.folder)
    assert [(each.cell, each.role) for each in opened.benches][:3] == [
        *played(record)[3:],
        ("greedy", "design"),
    ]
    assert opened.pairs(role="independent").frame.height == 48
    table = str(opened.table("sweep"))
    assert table.index("(steady) ★") < table.index("padded (greedy)") < table.index("(broken)")

    monkeypatch.setattr(paired, "choose", never)
    entries, again = len(lab.types), lab.run("1")
    assert again["reproduction"]["digest_matches"]
    assert (again["ledger"], again["choice"], len(lab.types)) == (record["ledger"], record["choice"], entries)
    repeat(lab.folder, "1", "2")
    assert lab.run("2")["verdict"] == "OK"
    assert verify(lab.folder).holds

    with writing(lab.folder) as append:
        append([Chosen(slice="1", cell="dear", subject=lab.ledger.verdict("1").baseline)])
    assert sum(len(each.breaches) for each in verify(lab.folder).checks) == 2


def test_a_choice_survives_an_interrupted_replay(lab, monkeypatch):
    lab.write("1", **sweep(DEAR, STEADY))
    with monkeypatch.context() as patched:
        patched.setattr(paired, "_judge", never)
        with pytest.raises(AssertionError):
            lab.run("1")
    monkeypatch.setattr(paired, "choose", never)
    assert lab.run("1")["verdict"] == "OK"
    assert lab.types[:6] == ["registered", "chosen", "look", "abandoned", "resumed", "verdict"]


def test_a_winners_replays_pool_with_those_of_a_named_cell(lab):
    lab.close("1", **sweep(DEAR, STEADY))
    notes = lab.close("2", "second", criteria=IN_STEPS)["ledger"]["notes"]
    assert "Pooled with this one: 1." in " ".join(notes)


def test_a_rejection_burns_the_winner_alone_and_a_burned_cell_cannot_compete(lab):
    worse = '{ name = "worse", key = "worse", candidate = "toy_game:Greedy", parameters = { padding = 99 } }'
    assert lab.close("1", **sweep(worse, GREEDY, baseline="Steady"))["verdict"] == "REJECT"
    assert [lab.kinds(key)[0] for key in ("padded", "worse")] == ["rejected", "candidate"]
    with pytest.raises(InputError, match="cell greedy: candidate: slice 1 rejected"):
        lab.close("2", **sweep(STEADY, GREEDY))


def test_a_draft_or_a_blocked_slice_chooses_nothing(lab):
    lab.write("1", **sweep(DEAR, STEADY))
    assert (lab.run("1", draft=True)["reference"], lab.types) == ("steady", [])
    record = lab.close("2", **sweep(BROKEN, BROKEN.replace("broken", "too").replace("raise", "illegal")))
    assert ("EXECUTION_BLOCKED" in record["tags"], "chosen" in record["finding"]) == (True, False)
    assert (lab.types, lab.ledger.verdict("2").candidate) == (["registered", "verdict"], None)


def test_a_cell_named_best_is_the_reference_and_another_engine_cannot_contradict_it(lab):
    record = lab.close("1", **sweep(BROKEN, '{ name = "best" }'))
    assert (record["verdict"], "choice" in record, "chosen" in lab.types) == ("OK", False, False)
    assert ("broken", "independent") in played(record)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        (sweep(STEADY, '{ name = "x", rules = "paper" }'), "play different games"),
        (sweep(DEAR, GREEDY.replace("padded", "dear")), "another engine has the key dear"),
        (sweep(BROKEN, GREEDY, more='key = "k"'), "key: no cell plays"),
        (sweep(DEAR, STEADY, reference="bets"), "best"),
    ],
)
def test_a_muddled_sweep_is_refused(lab, parts, message):
    lab.write("1", **parts)
    with pytest.raises(InputError, match=message):
        read_slice(lab.folder, "1")


def test_the_rule():
    def winner(criteria=None, failed="", **runs):
        return choice.best(runs, set(failed), criteria or Criteria())[0]

    small, large = [1] * 8, [2] * 8
    assert winner(a=run(small), b=run(large), c=run(large)) == "b"
    assert winner(a=run(large, cost=5), b=run(large, guard=-1), c=run(large), d=run(small), failed="c") == "d"
    assert winner(a=run(small, cost=5), b=run(large, cost=9)) == "b"
    assert winner(a=run(large), b=run(small, baseline_failures=1)) == "b"
    cheaper = Criteria(goal="cheaper", margin=0.1)
    assert winner(cheaper, a=run(large, 0.9), b=run([0] * 8, 0.5), c=run([-1] * 8, 0.1)) == "b"


@pytest.mark.parametrize("rule", ["standard", "paper"])
def test_with_no_replay_a_winner_earns_no_signal_on_its_own_p(rule):
    def verdict(wins, **more):
        return judge(Evidence(Cell(run([1] * wins + [0] * 20)), **more), Criteria(rule=rule)).verdict

    assert verdict(6, rivals=19) == verdict(14, rivals=19, chosen=True) == "SERIOUS_SIGNAL"
    assert verdict(6, rivals=19, chosen=True) == "INCONCLUSIVE"
