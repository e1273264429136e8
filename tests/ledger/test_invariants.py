"""Each test tries to talk the judge round."""

import sys
from dataclasses import replace

import pytest
import toy_game

from aetherjudge.bench.collect import BenchRun
from aetherjudge.core.engines import code, spec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Closed, Registered
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study import lookup as engines
from aetherjudge.study.authoring import repeat, supersede
from aetherjudge.study.index import write_index
from aetherjudge.study.verify import verify

STEADY = "toy_game:Steady"
BENCH = (
    "bench",
    "--game",
    "toy_game:Duel",
    "--baseline",
    "toy_game:Greedy",
    "--candidate",
    STEADY,
    "--workers",
    1,
)
WORSE = {"baseline": "Steady", "candidate": "Greedy"}
PATH_E = """
kind = "disposition"
title = "Path E"
question = "May the advisor run it?"
of = "1"
[path_e]
surface = "advisor"
engine = "toy_game:Steady"
users = 1
constraints = "One fight at a time."
latency_budget_ms = 1000
reason = "Its only user will wait."
"""


@pytest.fixture(autouse=True)
def _verify_agrees(lab):
    yield
    assert [check.breaches for check in verify(lab.folder).checks if check.breaches] == []


def test_a_draft_registers_nothing_and_an_honest_run_promotes_on_one_surface(lab):
    lab.write("1")
    assert (lab.run("1", draft=True)["verdict"], lab.types) == (None, [])
    record = lab.run("1")
    assert lab.types == ["registered", "look", "verdict", "kind", "kind"]
    assert (record["verdict"], record["ledger"]["entry"]) == ("OK", 3)
    assert (lab.kinds(STEADY), lab.kinds("toy_game:Greedy")) == (
        ("production", "candidate"),
        ("archive", "candidate"),
    )


def test_a_closed_slice_run_again_appends_nothing_whatever_its_comments_and_order(lab):
    lab.close("1")
    before = {
        path: path.read_bytes()
        for path in [*lab.folder.glob("slices/ledger.*"), lab.folder / "reports/index.html"]
    }
    lab.edit("slices/1.toml", 'world = "exact"\n', "")
    lab.edit("slices/1.toml", "title =", '# A comment\nworld   = "exact"\r\ntitle =')
    lab.edit("slices/1.toml", "[criteria]", "[criteria]\nalpha = 0.05")
    stored, played = lab.run("1"), lab.run("1", fresh=True)
    assert (stored["verdict"], played["verdict"]) == ("OK", "OK")
    assert (stored["reproduction"]["reproduced"], played["reproduction"]["reproduced"]) == (False, True)
    assert {path: path.read_bytes() for path in before} == before


def test_a_signal_changes_no_kind_and_is_open_until_replayed(lab, cli):
    assert lab.close("1", replay=None)["verdict"] == "SERIOUS_SIGNAL"
    assert lab.kinds(STEADY) == ("candidate", "candidate")
    assert "SERIOUS_SIGNAL (open)" in cli("slice", "list").out
    lab.close("2")
    assert lab.ledger.open_signals() == []


def test_a_configuration_fixed_after_a_look_can_be_rejected_there_but_not_promoted(lab):
    lab.close("1", parameters="steps = 60")
    assert lab.close("2", parameters="steps = 5")["verdict"] == "SERIOUS_SIGNAL"
    renamed = [
        replace(each, id=f"x{each.id}", combat=f"x{each.combat}") for each in toy_game.snapshots(20, 1, 100)
    ]
    lab.corpus("disguised", renamed, held_out=True)
    assert lab.close("3", "disguised", parameters="steps = 4")["verdict"] == "SERIOUS_SIGNAL"
    assert lab.close("4", "second", parameters="steps = 5")["verdict"] == "OK"
    worse = {"baseline": "Solver", "criteria": 'measure = "strict_wins"', "top": 'key = "late"'}
    assert lab.close("5", **worse, parameters="steps = 3")["verdict"] == "REJECT"


def test_a_corpus_that_is_not_held_out_promotes_nothing(lab):
    lab.corpus("open", toy_game.snapshots(24, 2, 500))
    assert lab.close("1", "open")["verdict"] == "SERIOUS_SIGNAL"


def test_a_peek_needs_spend_and_spends_the_corpus(lab, cli):
    refused = cli(*BENCH, "--corpus", "first")
    assert (refused.code, "--spend" in refused.err, lab.types) == (2, True, [])
    assert (cli(*BENCH, "--corpus", "first", "--spend").code, lab.types) == (0, ["look"])
    lab.corpus("copy", toy_game.snapshots(24, 2, 100))
    assert cli(*BENCH, "--corpus", "copy").code == 2
    assert lab.close("1")["verdict"] == "SERIOUS_SIGNAL"


@pytest.mark.parametrize(("rule", "levels"), [("standard", (0.03, 0.0174)), ("paper", (0.05, 0.025))])
def test_a_further_replay_is_tested_more_strictly(lab, rule, levels):
    def requirement(record):
        return next(each["requirement"] for each in record["gates"] if each["name"] == "Independent corpus")

    for name, corpus, level in zip(("1", "2"), ("first", "second"), levels, strict=True):
        assert requirement(lab.close(name, corpus, criteria=f'rule = "{rule}"')) == f"Cluster p ≤ {level}"


def test_a_rejection_burns_the_key_and_the_configuration_under_any_name(lab):
    assert lab.close("1", None, **WORSE)["verdict"] == "REJECT"
    assert lab.kinds("toy_game:Greedy") == ("rejected", "rejected")
    with pytest.raises(InputError, match="slice 1 rejected this key"):
        lab.close("2", None, **WORSE, parameters="padding = 1")
    with pytest.raises(InputError, match="this very configuration, as toy_game:Greedy"):
        lab.close("2", None, **WORSE, top='key = "greedy-v2"')
    (lab.folder / "alias.py").write_text("from toy_game import Greedy as Fresh\n")
    lab.write("2", None, **WORSE)
    lab.edit("slices/2.toml", "toy_game:Greedy", "alias:Fresh")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(lab.folder)
        with pytest.raises(InputError, match="this very configuration"):
            lab.run("2")
    assert (
        lab.close("2", None, **WORSE, top='key = "greedy-v2"', parameters="padding = 1")["verdict"]
        == "REJECT"
    )


def test_a_burned_engine_can_be_studied_but_not_promoted(lab):
    lab.close("1", None, baseline="Solver", criteria='measure = "strict_wins"')
    record = lab.close("2", top='follows = ["1"]')
    assert (record["verdict"], record["tags"]) == ("INCONCLUSIVE", ["KEY_BURNED"])


def test_a_frozen_flag_binds_its_key_and_a_new_key_is_told_that_it_differs(lab):
    flag = f'freezes = [{{ key = "{STEADY}", flag = "steps", value = 6, reason = "Settled." }}]'
    lab.close("1", None, top=flag)
    with pytest.raises(
        InputError, match=r"slice 1 froze .* steps at 6, and here it is 5; give the variant a key"
    ):
        lab.close("2", None, parameters="steps = 5")
    lab.close("2", None, parameters="steps = 5", top='key = "lean"')
    assert "lean sets steps to 5, which slice 1 froze at 6" in lab.report("2")
    with pytest.raises(InputError, match="gave lean to another configuration"):
        lab.close("3", None, parameters="steps = 4", top='key = "lean"')


def test_beating_anyone_but_the_champion_promotes_nobody(lab):
    lab.close("1")
    record = lab.close("2", "second", top='key = "twin"', parameters="steps = 5")
    assert (record["verdict"], lab.kinds("twin")[0], lab.kinds(STEADY)[0]) == (
        "OK",
        "candidate",
        "production",
    )


def test_an_abandoned_run_is_recorded_and_a_plan_changed_after_it_gets_no_verdict(lab, monkeypatch):
    lab.write("1", parameters="steps = 60")
    with monkeypatch.context() as patch:
        patch.setattr(BenchRun, "stage", lambda *_, **__: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            lab.run("1")
    assert lab.types == ["registered", "abandoned"]
    record = lab.close("1", parameters="steps = 60", criteria="cost_gate = 40")
    assert (record["verdict"], lab.kinds(STEADY)[0]) == ("INCONCLUSIVE", "candidate")
    assert "criteria.cost_gate was unset, and is 40.0" in record["reasons"][1]


def test_a_closed_slice_earns_no_other_verdict_and_says_what_moved(lab):
    lab.close("1", parameters="steps = 60")
    loosened = lab.close("1", parameters="steps = 60", criteria="cost_gate = 40")
    assert (loosened["verdict"], lab.types[-1]) == ("INCONCLUSIVE", "verdict")
    lab.write("1", parameters="steps = 60")
    lab.corpus("first", toy_game.snapshots(20, 2, 100), held_out=True)
    trimmed = lab.run("1")
    assert (trimmed["verdict"], trimmed["reproduction"]["moved"]) == (
        "INCONCLUSIVE",
        ["the independent corpus"],
    )
    assert "NOT reproduced" in lab.report("1")
    lab.corpus("first", toy_game.snapshots(24, 2, 100), held_out=True)


def test_running_out_of_time_is_inconclusive(lab):
    record = lab.close("1", top="budget_seconds = 0.2", parameters="pause = 0.2")
    assert (record["verdict"], "Time ran out" in " ".join(record["reasons"])) == ("INCONCLUSIVE", True)


def test_path_e_suspends_only_the_cost_gate_and_only_if_all_five_conditions_hold(lab):
    def dispose(name, text):
        (lab.folder / "slices" / f"{name}.toml").write_text(text)
        record = lab.run(name)
        return record["verdict"], [each["name"][0] for each in record["gates"] if each["status"] == "failed"]

    assert "NON_PROMOTABLE_COST" in lab.close("1", parameters="steps = 60")["tags"]
    assert dispose("early", PATH_E) == ("INCONCLUSIVE", ["5"])
    assert dispose("archive", PATH_E.partition("[path_e]")[0]) == ("ARCHIVE", [])
    for name, (old, new, condition) in enumerate(
        [
            ("users = 1", "users = 2", "1"),
            ('"advisor"', '"bench"', "2"),
            ("Its only user will wait.", " ", "3"),
        ]
    ):
        assert dispose(f"e{name}", PATH_E.replace(old, new)) == ("INCONCLUSIVE", [condition])
    retuned = toy_game.engine("Steady", steps=60).configuration(toy_game.Duel()) | {"details": "retuned"}
    with pytest.MonkeyPatch.context() as patch:
        identify = engines.identify
        patch.setattr(engines, "identify", lambda *given: replace(identify(*given), configuration=retuned))
        assert dispose("retuned", PATH_E) == ("INCONCLUSIVE", ["4"])
    assert lab.kinds(STEADY) == ("archive", "candidate")
    assert dispose("e", PATH_E) == ("OK", [])
    assert lab.kinds(STEADY) == ("archive", "production")
    lab.close("2", None, parameters="steps = 61", top='key = "unreplayed"')
    assert dispose("none", PATH_E.replace('of = "1"', 'of = "2"'))[0] == "INCONCLUSIVE"


def test_a_rerun_shows_both_verdicts_and_the_flips_and_a_correction_undoes_a_promotion(lab, cli, monkeypatch):
    lab.close("1")
    # Under today's rules both engines always draw.
    (lab.folder / "drawn.py").write_text(
        "import toy_game\n\nclass Duel(toy_game.Duel):\n    def chain(self, state):\n        return (0, 0, "
        "0, 0)\n\n    def evaluate(self, state):\n        return 0\n"
    )
    assert cli("slice", "rerun", "1", "--as", "1").code == 2
    repeat(lab.folder, "1", "2")
    lab.edit("slices/2.toml", "toy_game:Duel", "drawn:Duel")
    monkeypatch.syspath_prepend(lab.folder)
    said = cli("slice", "rerun", "1", "--as", "2", "--workers", 1).out
    assert "whose verdict was OK. Under today's rules it is INCONCLUSIVE" in said
    decided = sum(letter != "=" for letters in lab.ledger.verdict("1").pairs.values() for letter in letters)
    assert f"Pairs that flipped: {decided}\n" in said
    assert decided > 0

    assert cli("slice", "supersede", "2", "--by", "1", "--reason", "backwards").code == 2
    assert cli("slice", "supersede", "1", "--by", "2", "--reason", "The <chain> was wrong.").code == 0
    assert (
        "SUPERSEDED</strong> Slice 2 replaces this verdict. The reason given: The &lt;chain&gt;"
        in lab.report("1")
    )
    assert (lab.kinds(STEADY)[0], lab.kinds("toy_game:Greedy")[0]) == ("candidate", "production")
    lab.run("1")
    assert lab.report("1").count("SUPERSEDED") == 1


def test_the_index_marks_a_verdict_from_older_rules_as_stale(lab, monkeypatch):
    lab.close("1", None)
    assert "Stale" not in write_index(lab.folder).read_text()
    monkeypatch.setattr(toy_game.Duel, "fingerprints", lambda self: {"rules": "patched", "content": "duel"})
    index = write_index(lab.folder).read_text()
    assert "Stale: reached under older rules." in index
    assert '<a href="slice-1/report.html">' in index


def test_terms_chosen_with_the_results_in_sight_promote_nothing(lab, cli):
    lab.close("1", parameters="steps = 60")
    assert lab.close("2", parameters="steps = 60", criteria="cost_gate = 100")["verdict"] == "SERIOUS_SIGNAL"
    lab.edit("slices/2.toml", "= 100", "= 200")
    assert "is not the plan that was registered" in cli("slice", "rerun", "2", "--as", "3").err
    lab.edit("slices/2.toml", "= 200", "= 100")
    assert lab.close("3", "second", parameters="steps = 60", criteria="cost_gate = 100")["verdict"] == "OK"


def test_an_outside_engines_code_is_its_version_unless_it_declares_one(tmp_path_factory, monkeypatch):
    def fingerprint(source):
        folder = tmp_path_factory.mktemp("engine")
        (folder / "mine.py").write_text(f"class Engine:\n    def decide(self, state): ...\n{source}")
        monkeypatch.syspath_prepend(folder)
        sys.modules.pop("mine", None)
        for cache in (spec._imported, code.module_digest):
            cache.cache_clear()
        return spec.EngineSpec("mine:Engine").fingerprint(toy_game.Duel())

    assert fingerprint("    x = 1") == fingerprint("    x=1  # one") != fingerprint("    x = 2")
    assert fingerprint("    x, version = 1, 7") == fingerprint("    x, version = 2, 7")


def test_the_champion_is_not_burned_for_losing_a_bench(lab):
    lab.close("1")
    assert lab.close("2", None, baseline="Solver", criteria='measure = "strict_wins"')["verdict"] == "REJECT"
    assert lab.kinds(STEADY) == ("production", "candidate")


def test_nothing_is_registered_for_an_engine_that_cannot_start_or_a_freeze_that_cannot_hold(lab):
    with pytest.raises(InputError, match="cannot start"):
        lab.close("1", candidate="Faulty", parameters='fault = "start"')
    flag = f'freezes = [{{ key = "{STEADY}", flag = "steps", value = 5, reason = "Settled." }}]'
    with pytest.raises(InputError, match="own steps is 6"):
        lab.close("1", parameters="steps = 5", top=flag)
    assert lab.types == []


def test_an_abandoned_slice_spends_no_corpus_that_it_never_played_and_can_be_withdrawn(lab, cli, monkeypatch):
    lab.write("1", parameters="steps = 60")
    with monkeypatch.context() as patch:
        patch.setattr(BenchRun, "stage", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            lab.run("1")
    assert lab.close("2")["verdict"] == "OK"
    assert cli("slice", "supersede", "1", "--by", "2", "--reason", "A typo.").code == 0
    with pytest.raises(InputError, match="withdrawn"):
        lab.run("1")
    (lab.folder / "slices/1.toml").unlink()


def test_an_audit_withdraws_an_abandoned_slice_but_replaces_no_verdict(tmp_path):
    home = tmp_path / "bare"
    (home / "slices").mkdir(parents=True)
    registered = [Registered(slice=name, plan_hash="", plan={}) for name in ("abandoned", "judged", "audit")]
    verdicts = {"judged": "REJECT", "audit": "NO_VERDICT"}
    with writing(home) as append:
        append([*registered, *(Closed(slice=k, verdict=v, trials_digest="") for k, v in verdicts.items())])
    supersede(home, "abandoned", "audit", "A typo.")
    assert read_ledger(home).superseded("abandoned").by == "audit"
    with pytest.raises(InputError, match="cannot replace a verdict"):
        supersede(home, "judged", "audit", "A wish.")
