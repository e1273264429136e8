import json
import shutil
from pathlib import Path

import pytest
import toy_game

from aetherjudge.judge.ledger.chain import HEAD, LEDGER, writing
from aetherjudge.judge.ledger.events import Frozen, KindChanged, Look
from aetherjudge.study.slices import read_slice

CHECKOUT = Path(__file__).parents[2]


def breaches(cli):
    done = cli("verify", "--json")
    found = [breach for check in json.loads(done.out)["checks"] for breach in check["breaches"] or ()]
    assert done.code == (1 if found else 0)
    return " ".join(found)


def test_the_shipped_ledger_holds(cli, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    assert breaches(cli) == ""
    assert cli("verify", "--json").json["entries"] > 0


def test_it_names_what_was_done_to_the_files(lab, cli, tmp_path_factory):
    lab.close("1", parameters="steps = 60")
    sound = shutil.copytree(lab.folder, tmp_path_factory.mktemp("sound"), dirs_exist_ok=True)
    lines = (lab.folder / LEDGER).read_text().splitlines(keepends=True)

    def ledger(*kept):
        return lambda: (lab.folder / LEDGER).write_text("".join(lines[each] for each in kept))

    def cut_with_its_head():
        ledger(0, 1)()
        (lab.folder / HEAD).write_text(json.dumps({"count": 2, "hash": json.loads(lines[1])["hash"]}))

    harms = {
        "line 3 was edited": lambda: lab.edit(LEDGER, '"SERIOUS_SIGNAL"', '"OK"'),
        "entry 2 was dropped": ledger(0, 2),
        "line 2 was reordered": ledger(0, 2, 1),
        "repeats entry 2": ledger(0, 1, 1, 2),
        "cut tail: it holds 2 entries": ledger(0, 1),
        "cut tail: reports/slice-1/verdict.json names entry 3": cut_with_its_head,
        "corpus first was edited": lambda: lab.edit(
            "corpora/first/snapshots.jsonl", '"round":2', '"round":3'
        ),
        "content hash has moved": lambda: lab.corpus("first", toy_game.snapshots(9), held_out=True),
        "no longer marked held_out": lambda: lab.edit("corpora/first/manifest.json", "true", "false"),
        "criteria.cost_gate was unset, and is 40": lambda: lab.write(
            "1", parameters="steps = 60", criteria="cost_gate = 40"
        ),
        "its plan is gone": (lab.folder / "slices/1.toml").unlink,
        "verdict.json was edited": lambda: lab.edit(
            "reports/slice-1/verdict.json", '"SERIOUS_SIGNAL",', '"OK",'
        ),
    }
    for cause, harm in harms.items():
        assert breaches(cli) == ""
        harm()
        assert cause in breaches(cli)
        shutil.copytree(sound, lab.folder, dirs_exist_ok=True)


def test_it_sees_through_entries_that_are_well_chained_and_wrong(lab, cli, tmp_path_factory):
    lab.close("1", None)
    sound = shutil.copytree(lab.folder / "slices", tmp_path_factory.mktemp("sound"), dirs_exist_ok=True)
    registered, signal = (entry.event for entry in lab.ledger.entries)
    subject, other = signal.candidate, signal.candidate.model_copy(update={"fingerprint": "other"})
    mark = registered.corpora["design"].model_copy(
        update={"id": "first", "content_hash": "x", "held_out": True}
    )
    again = registered.model_copy(update={"slice": "2", "subjects": (other,)})

    def ok(**changes):
        return signal.model_copy(update={"slice": "2", "verdict": "OK"} | changes)

    def kind(name):
        return KindChanged(slice="1", game=signal.game, subject=subject, surface="bench", kind=name)

    def look(by, who):
        return Look(by=by, corpus=mark, subjects=(who,))

    forgeries = {
        "no registration before it": [ok()],
        "has a second verdict": [signal],
        "no replay on a held-out corpus": [again, ok()],
        "did not play one configuration": [again, ok(benched={"design": "a", "independent": "b"})],
        "another configuration than it registered": [again, ok()],
        "which was spent": [look("a bench", subject), again, look("slice 2", other), ok(candidate=other)],
        "production, which no verdict gives": [kind("production")],
        "should have made": [again, ok(verdict="REJECT")],
        "had rejected": [kind("rejected"), again, ok()],
        "froze it at 7": [Frozen(slice="1", key=subject.key, flag="steps", value=7, reason="r")],
    }
    for cause, events in forgeries.items():
        with writing(lab.folder) as append:
            append(events)
        assert cause in breaches(cli)
        shutil.copytree(sound, lab.folder / "slices", dirs_exist_ok=True)


@pytest.mark.parametrize("name", ["../up", "1", ""])
def test_slice_new_refuses_a_bad_or_taken_id(lab, cli, name):
    lab.write("1")
    assert cli("slice", "new", name, "--candidate", "beam-rerank-v1").code == 2


def test_slice_new_scaffolds_a_plan_that_names_a_corpus_that_nobody_has_seen(lab, cli):
    lab.close("1")
    made = cli(
        "slice", "new", "2", "--candidate", "toy_game:Steady", "--candidate-set", "steps=2", "--json"
    ).json
    plan = read_slice(lab.folder, "2").plan
    assert (plan.key, plan.candidate_parameters, plan.corpora.independent) == (
        "Steady-2",
        {"steps": 2},
        "replay-2",
    )
    assert made["next"][-1] == "aetherjudge slice run 2"
    assert lab.ledger.registration("2") is None
