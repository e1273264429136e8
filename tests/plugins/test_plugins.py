"""Games, audits and kinds of slice from outside the package."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import toy_game
from pages import unlinked

from aetherjudge import InputError, audit_finding, judge_engine, run_audit, write_corpus
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.index import write_index
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice
from aetherjudge.study.verify import verify

ALONE = RunOptions(workers=1)
PLUGINS = """
from toy_game import Duel
from aetherjudge import GameProfile, Judgement, Kind, Registration, Result, Sections, SlicePlan

class Doubting(GameProfile):
    def doubts(self, workspace):
        return {"blows": lambda state: True} if (workspace / "doubt").exists() else {}

BOUT = Doubting(Duel, champion="toy_game:Greedy", cluster="bout", caveats=("Blows are guessed.",))

def width(game, corpus, extra: int = 0):
    moves = (len(game.legal_moves(game.decode(each.state))) for each in corpus.snapshots)
    combats = (each.combat for each in corpus.snapshots)
    return [{"combat": combat, "moves": n + extra + int(combat[-1])} for combat, n in zip(combats, moves)]

class CountPlan(SlicePlan):
    number: int = 1

def prepare(plan, workspace, options):
    return Registration(plan)

def run(registration, history, folder):
    return Result(Judgement("OK", (), ("<b>Counted</b>",)), {"number": registration.prepared.number})

def sections(result):
    return Sections({"<i>Count</i>": "<u>text</u>"})

COUNT = Kind(CountPlan, prepare, run, sections)
"""
HEAD = 'title = "T"\nquestion = "Q?"\n'


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "slices").mkdir()
    (tmp_path / "mine.py").write_text(PLUGINS)
    write_corpus("corpora/design", toy_game.snapshots(), provenance="synthetic", game="mine:BOUT")
    forget()
    yield tmp_path
    forget()


def forget():
    from aetherjudge.core.engines.code import module_digest

    sys.modules.pop("mine", None)
    module_digest.cache_clear()


def edit(old, new):
    assert old in PLUGINS
    Path("mine.py").write_text(PLUGINS.replace(old, new))
    forget()


def run(home, text, options=ALONE):
    (home / "slices/s.toml").write_text(HEAD + text)
    return run_slice(home, "s", options)


def install(home, **groups):
    (about := home / "site/mine-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: mine\nVersion: 1\n")
    lines = (f"[aetherjudge.{group}]\n{entry}\n" for group, entry in groups.items())
    (about / "entry_points.txt").write_text("".join(lines))
    sys.path += [str(home / "site"), str(home)]


@pytest.mark.slow
def test_judging_a_users_game_imports_nothing_of_aethermancer(home):
    (home / "slices/s.toml").write_text(
        HEAD + 'game = "mine:BOUT"\nbaseline = "toy_game:Greedy"\ncandidate = "random"\nseeds = 1\n'
        'corpora = { design = "design" }\n[[diagnostics]]\naudit = "mine:width"\n'
    )
    # The workers inherit the variable, and so list their imports too.
    program = """
import aetherjudge as aj
from aetherjudge.cli.main import main
print(aj.judge_engine("beam-generic", game="mine:BOUT", seeds=1, workers=1))
main(["slice", "run", "s", "--workers", "1"])
"""
    environment = {"PYTHONPROFILEIMPORTTIME": "1", "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr[-2000:]
    assert "aetherjudge.bench.worker" in done.stderr
    assert "aetherjudge.aethermancer" not in done.stderr
    assert "On 8 bouts" in done.stdout
    assert "for toy_game:Greedy" in done.stdout
    assert "Blows are guessed." in done.stdout
    report = unlinked(home / "reports/slice-s/report.html")
    assert "Blows are guessed." in report
    assert (
        report.index("HYPOTHESIS-GENERATING") < report.index("Width (MAP)") < report.index("PROMOTION-GATE")
    )


def test_an_installed_game_needs_no_naming_and_supplies_its_suspects(home):
    install(home, games="bout = mine:BOUT")
    write_corpus("corpora/own", toy_game.snapshots(), provenance="synthetic", game="bout")
    (home / "doubt").touch()
    gates = judge_engine("toy_game:Solver", corpus="own", seeds=1, workers=1).judgement.gates
    assert "blows" in next(gate.finding for gate in gates if gate.name == "Open drift")


def test_only_the_declared_champions_defeat_promotes(home):
    write_corpus("corpora/design", toy_game.snapshots(40, 1), provenance="synthetic", replace=True)
    write_corpus("corpora/new", toy_game.snapshots(40, 1, 100), provenance="synthetic", held_out=True)
    done = run(
        home,
        'game = "mine:BOUT"\nbaseline = "random"\ncandidate = "toy_game:Solver"\nseeds = 1\n'
        'corpora = { design = "design", independent = "new" }\n'
        'criteria = { promotion = true, cost_gate = 1e9, cost_unit = "steps" }\n',
    )
    assert done.record["verdict"] == "OK", done.record["reasons"]
    assert read_ledger(home).champion("bench", "mine:BOUT") is None
    assert verify(home).holds


def test_an_audit_is_one_function_for_any_game():
    def turns(game, corpus, scale=1):
        return pd.DataFrame({"n": [scale, 3 * scale], "odd": [float("nan"), 1.0], "name": ["a", "b"]})

    frame = run_audit(turns, toy_game.Duel(), toy_game.corpus(), scale=2)
    assert audit_finding(turns, frame).figures == {"n": 4, "odd": 1}
    with pytest.raises(InputError, match="knows only Aethermancer"):
        run_audit("regret", toy_game.Duel(), toy_game.corpus())
    with pytest.raises(InputError, match="a NoneType is no table"):
        run_audit(lambda game, corpus: None, toy_game.Duel(), toy_game.corpus())


AUDIT = """kind = "audit"
game = "mine:BOUT"
corpus = "design"
audits = [{{ audit = "{}", settings = {{ extra = {} }} }}]
"""


@pytest.mark.parametrize("name", ["mine:width", "width"])
def test_a_slice_runs_an_audit_by_module_or_entry_point(home, name):
    install(home, audits="width = mine:width")
    with pytest.raises(InputError, match="extra: Input should be a valid integer"):
        run(home, AUDIT.format(name, '"many"'))
    assert not read_ledger(home).entries
    figures = run(home, AUDIT.format(name, 100)).record["audits"]["width"]["figures"]
    assert 100 < figures["moves_low"] <= figures["moves"] <= figures["moves_high"]
    assert (home / "reports/slice-s/width.parquet").exists()
    edit("n + extra", "n + extra + 0")
    assert run_slice(home, "s").record["tags"] == ["CHANGED"]


@pytest.mark.parametrize("name", ["mine:COUNT", "count"])
def test_a_kind_is_registered_held_to_its_record_and_escaped(home, name):
    install(home, kinds="count = mine:COUNT")
    assert run(home, f'kind = "{name}"\n', RunOptions(draft=True)).record["verdict"] is None
    assert not read_ledger(home).entries
    done = run_slice(home, "s")
    assert (done.record["verdict"], done.record["number"]) == ("OK", 1)
    assert not re.search("<[biu]>", done.report.read_text())
    assert run_slice(home, "s").record["reproduction"]["reproduced"]
    assert verify(home).holds
    edit("<u>text</u>", "reworded")
    assert run_slice(home, "s").record["verdict"] == "OK"
    assert "reworded" in done.report.read_text()
    assert "PROMOTION" not in done.report.read_text()
    edit('"OK"', '"REJECT"')
    assert run_slice(home, "s").record["tags"] == ["CHANGED"]
    assert read_ledger(home).verdict("s").verdict == "OK"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Registration(plan)", 'Registration(plan, {"dice": 5})', "'dice' is no text"),
        ("Registration(plan)", "plan", "prepare returned a CountPlan; return a Registration"),
        ('"OK"', '"PASS"', "unknown verdict 'PASS'"),
        ('("<b>Counted</b>",)', "()", "no Judgement with a reason"),
        ('("<b>Counted</b>",)', '"Counted"', "reasons is text"),
        ('{"number"', '{"verdict"', "already has the key 'verdict'"),
        ("registration.prepared.number", 'float("nan")', "record is not JSON"),
        ("Kind(CountPlan, prepare, run, sections)", "run", "is no Kind"),
        ("from toy_game", "from nowhere", "cannot be imported"),
    ],
)
def test_a_faulty_kind_is_told_what_to_mend_and_records_no_verdict(home, old, new, message):
    edit(old, new)
    with pytest.raises(InputError, match=message):
        run(home, 'kind = "mine:COUNT"\n')
    assert read_ledger(home).verdict("s") is None


def test_listing_a_slice_does_not_import_its_kind(home, cli):
    edit("from toy_game", "open('imported', 'w'); from toy_game")
    (home / "slices/s.toml").write_text(HEAD + 'kind = "mine:COUNT"\n')
    assert cli("slice", "list", "--json").json["slices"][0]["title"] == "T"
    assert "Q?" in write_index(home).read_text()
    assert not (home / "imported").exists()


@pytest.mark.parametrize(
    "plan",
    [
        'kind = "recording"\nseed = "s"',
        'kind = "fidelity"\ncapture = "c.jsonl"',
        'kind = "calibration"\nbench = { engine = "random", corpus = "design" }',
    ],
)
def test_every_kind_that_could_freeze_a_flag_still_opens(home, plan):
    flag = '\nfreezes = [{ key = "beam", flag = "lookahead", value = 3, reason = "Enough" }]'
    (home / "slices/s.toml").write_text(HEAD + plan + flag)
    assert read_slice(home, "s").plan.freezes[0].flag == "lookahead"


def test_numpy_numbers_and_a_pandas_index_are_kept(home):
    edit("registration.prepared.number", '__import__("numpy").int64(3)')
    assert run(home, 'kind = "mine:COUNT"\n').record["number"] == 3
    grouped = pd.DataFrame({"combat": ["a", "a", "b"], "n": [1, 3, 5]}).groupby("combat").mean()
    assert run_audit(lambda game, corpus: grouped, "mine:BOUT", "design").rows() == [("a", 2), ("b", 5)]


def test_a_crash_on_the_record_says_that_the_code_is_registered(home, cli):
    edit('"OK"', '"PASS"')
    (home / "slices/s.toml").write_text(HEAD + 'kind = "mine:COUNT"\n')
    assert "is registered with your code" in cli("slice", "run", "s").err


def test_a_slice_that_forgets_its_game_is_told_to_name_it(home):
    with pytest.raises(InputError, match='add game = "mine:BOUT"'):
        run(home, AUDIT.format("mine:width", 1).replace('game = "mine:BOUT"\n', ""))
