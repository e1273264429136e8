"""An engine is what it runs, and a mishap spends nothing."""

import shutil
import sys
from pathlib import Path

import pytest

from aetherjudge.core.engines import spec
from aetherjudge.io.errors import InputError
from aetherjudge.judge.ledger.events import Look
from aetherjudge.study.verify import verify

ENGINE = """
from pathlib import Path
from aetherjudge import Decision
{imports}

class Mine:
    def __init__(self, game):
        {build}

    def decide(self, state):
        {decide}
        return Decision(["strike"], 1)
"""
STEPS = 'cost_unit = "steps"\nmeasure = "defeats_saved"'


@pytest.fixture
def bench(lab, monkeypatch):
    """The lab, whose slices judge the engine that `write_engine` wrote."""
    monkeypatch.syspath_prepend(lab.folder)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def close(name, replay="first", candidate="mine:Mine", **parts):
        lab.write(name, replay, criteria=STEPS, **parts)
        lab.edit(f"slices/{name}.toml", "toy_game:Steady", candidate)
        return lab.run(name)

    lab.judge = close
    forget_modules()
    yield lab
    forget_modules()


def forget_modules():
    for name in ("mine", "moved", "helper"):
        sys.modules.pop(name, None)
    spec._imported.cache_clear()


def write_engine(imports="", build="pass", decide="pass"):
    Path("mine.py").write_text(ENGINE.format(imports=imports, build=build, decide=decide))


def spent(record):
    return any("can reject this candidate but not promote it" in each for each in record["ledger"]["notes"])


def breaches(lab):
    return [each for check in verify(lab.folder).checks for each in check.breaches or ()]


@pytest.mark.parametrize(
    ("file", "parts"),
    [
        ("helper.py", {"imports": "import helper"}),
        ("helper.py", {"decide": "import helper"}),
        ("weights.txt", {"build": "Path('weights.txt').read_text()"}),
        ("weights.txt", {"decide": "Path('weights.txt').read_text()"}),
        (
            "solve.sh",
            {
                "imports": "import subprocess",
                "decide": "state.round > 1 or subprocess.run(['sh', 'solve.sh'])",
            },
        ),
    ],
)
def test_what_an_engine_runs_or_reads_is_part_of_it(bench, cli, file, parts):
    write_engine(**parts)
    Path(file).write_text("x=1\n")
    assert bench.judge("1")["verdict"] == "OK"
    again = bench.judge("1")
    assert (again["verdict"], again["work"]["played"], breaches(bench)) == ("OK", 0, [])
    assert str(bench.folder) not in Path("slices/ledger.jsonl").read_text()

    Path(file).write_text("x=2\n")
    retuned = bench.judge("2", top='key = "retuned"')
    assert (retuned["verdict"], retuned["work"]["reused"], spent(retuned)) == ("SERIOUS_SIGNAL", 0, True)
    (breach,) = breaches(bench)
    assert f"mine:Mine is no longer what slice 1 judged: {file} changed" in breach
    assert breach in cli("engines").err
    bench.write("3", None)
    bench.edit("slices/3.toml", "toy_game:Greedy", "mine:Mine")
    with pytest.raises(InputError, match="is no longer what slice 1 judged"):
        bench.run("3", draft=True)


def test_a_file_that_it_also_writes_is_no_part_of_it(bench):
    Path("memo.txt").write_text("")
    write_engine(build="Path('memo.txt').read_text()", decide="open('memo.txt', 'a').write('x')")
    assert bench.judge("1")["verdict"] == "OK"
    assert not spent(bench.judge("2", top='surface = "advisor"'))
    assert breaches(bench) == []


@pytest.mark.parametrize(("renamed", "edited", "kept"), [(0, 1, 1), (1, 0, 1), (1, 1, 0)])
def test_renaming_or_moving_it_does_not_make_a_corpus_fresh(bench, renamed, edited, kept):
    write_engine()
    bench.judge("1", baseline="Steady")
    name = "Yours" if renamed else "Mine"
    code = Path("mine.py").read_text().replace("Mine", name).replace("], 1)", f"], {1 + edited})")
    Path("moved.py").write_text(code)
    if not kept:
        Path("mine.py").unlink()
        sys.modules.pop("mine")
        spec._imported.cache_clear()
    assert spent(bench.judge("2", candidate=f"moved:{name}"))


def test_another_engine_of_the_users_finds_the_corpus_fresh(bench):
    write_engine()
    bench.judge("1", baseline="Steady")
    assert not spent(bench.close("2"))


def test_the_fingerprints_of_the_first_release_still_verify_and_a_change_is_seen(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[1] / "formats/v1-helper", tmp_path / "old"))
    monkeypatch.syspath_prepend(Path.cwd())
    again = cli("slice", "run", "1", "--workers", 1, "--json").json
    assert (again["verdict"], again["reproduction"]["moved"], cli("verify").code) == ("OK", [], 0)
    Path("striker.py").write_text(Path("striker.py").read_text() + "\nEDITED = True\n")
    assert "striker:Striker is no longer what slice 1 judged" in cli("verify").out


@pytest.mark.parametrize("failing", ["True", "state.arena % 4"])
@pytest.mark.parametrize("replay", ["first", None])
def test_an_outage_rejects_nothing_and_spends_nothing(bench, failing, replay):
    write_engine(decide=f"assert not (Path('down').exists() and {failing}), 'connection refused'")
    Path("down").touch()
    down = bench.judge("1", replay, baseline="Solver")
    assert (down["verdict"], down["tags"][0]) == ("INCONCLUSIVE", "EXECUTION_BLOCKED")
    assert "(raised). First on c" in bench.report("1")
    assert "connection refused" in bench.report("1")
    assert bench.types == ["registered", "verdict"]

    Path("down").unlink()
    up = bench.run("1")
    assert "EXECUTION_BLOCKED" not in up["tags"]
    assert up["results"][0]["failures"]["candidate"] == {}
    assert (len(bench.ledger.events(Look)), breaches(bench)) == (bool(replay), [])


def test_an_outage_during_the_replay_burns_no_key(bench):
    write_engine(decide="assert not (Path('down').exists() and state.arena >= 100)")
    Path("down").touch()
    assert bench.judge("1")["tags"] == ["EXECUTION_BLOCKED"]
    assert bench.kinds("mine:Mine") == ("candidate", "candidate")
    Path("down").unlink()
    assert (bench.run("1")["verdict"], breaches(bench)) == ("OK", [])


def test_a_loss_that_holds_without_the_crashes_is_rejected(bench):
    record = bench.close(
        "1", baseline="Steady", candidate="Faulty", parameters='fault = "raise"\narena = 3', criteria=STEPS
    )
    assert record["verdict"] == "REJECT"


def test_a_file_that_changes_during_the_design_corpus_keeps_the_replay_unseen(bench):
    Path("weights.txt").write_text("1")
    retrain = "state.arena == 9 and os.system('echo 2 | dd status=none of=$(echo weights).txt')"
    write_engine("import os", "Path('weights.txt').read_text()", retrain)
    record = bench.judge("1")
    assert (record["verdict"], record["tags"]) == ("INCONCLUSIVE", ["CHANGED"])
    assert "weights.txt" in " ".join(record["reasons"])
    assert bench.ledger.events(Look) == []


def test_a_run_that_is_out_of_time_records_no_look(bench):
    assert bench.close("1", top="budget_seconds = 0.001")["verdict"] == "INCONCLUSIVE"
    assert bench.ledger.events(Look) == []
