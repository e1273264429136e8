import json
import subprocess
import sys

import nbformat
import pytest
import toy_slices
from nbformat.v4 import new_code_cell, new_notebook

from aetherjudge import InputError, banner, open_report, open_slice
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

PLUG_INS = """
import polars as pl
from aetherjudge import Audit, Judgement, Kind, Registration, Result, Sections, SlicePlan

class Plan(SlicePlan):
    number: int

def run(registration, history, folder):
    pl.DataFrame({"n": [registration.prepared]}).write_parquet(folder / "numbers.parquet")
    return Result(Judgement("NO_VERDICT", ("MAP",), ("Counted.",)), {"audits": registration.prepared})

def doubled_table(report, times=2):
    return report.frame()["n"][0] * times

def rows(audit):
    return audit.frame.height

TABLES = [doubled_table]
KIND = Kind(Plan, lambda plan, *_: Registration(plan.number), run, lambda result: Sections(), views=__name__)
AUDIT = Audit(lambda game, corpus: [{"id": each.id} for each in corpus.snapshots], "Ids", tables=[rows])
"""
HEAD = 'title = "t"\nquestion = "q"\n'


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (toy_slices.workspace(tmp_path) / "counting_plug_ins.py").write_text(PLUG_INS)
    return tmp_path


@pytest.mark.slow
def test_a_notebook_gets_this_runs_results_and_not_the_last_reports(home):
    plan = HEAD + 'kind = "counting_plug_ins:KIND"\n'
    (home / "slices/1.toml").write_text(plan + "number = 1")
    run_slice(home, "1")
    source = """import aetherjudge as aj
both = aj.open_report(folder), aj.open_slice("1")
print([[each.record["audits"], each.frame("numbers")["n"][0], each.table("doubled")] for each in both])"""
    cells = [new_code_cell('folder = ""', metadata={"tags": ["parameters"]}), new_code_cell(source)]
    (home / "notebooks").mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=cells), home / "notebooks/mine.ipynb")
    (home / "slices/1.toml").write_text(plan + 'number = 5\nnotebooks = ["mine"]')
    draft = run_slice(home, "1", RunOptions(draft=True)).report.parent
    assert json.loads(nbformat.read(draft / "mine.ipynb", 4).cells[-1].outputs[0].text) == [[5, 5, 10]] * 2
    assert (open_slice("1", home).table("doubled", times=3), open_report(draft).frame()["n"][0]) == (3, 5)

    for mistake, told in {
        lambda: open_report(draft).table("doubled", tims=3): "it takes times",
        lambda: open_report(draft).frame("number"): "choose from: numbers",
        lambda: open_report(draft).figure("pie"): "unknown figure",
        lambda: open_report(home): "holds no report",
        lambda: banner("gates"): "unknown banner",
    }.items():
        with pytest.raises(InputError, match=told):
            mistake()


def test_an_audit_of_ones_own_gives_its_frame_finding_and_tables(home):
    plan = HEAD + 'kind = "audit"\ngame = "toy_game:Duel"\ncorpus = "design"\n[[audits]]\nname = "ids"\n'
    (home / "slices/1.toml").write_text(plan + 'audit = "counting_plug_ins:AUDIT"')
    report = open_report(folder := run_slice(home, "1").report.parent)
    assert report.frame().height == report.audit("ids").table("rows") == 72
    assert "It gave 72 rows." in report.audit().finding()

    (home / "slices/1.toml").write_text(plan + 'audit = "tail"')
    with pytest.raises(InputError, match="no longer lists the audit"):
        open_report(folder).audit()


@pytest.mark.slow
def test_running_a_slice_loads_no_matplotlib():
    program = """import sys, aetherjudge.study.run
from aetherjudge.core.registry import audits, kinds
[kinds.load(name) for name in ("paired", "audit", "ceiling", "calibration")], audits.load("regret")
print("matplotlib" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_a_missing_frame_is_made_again_and_a_sample_says_so(home, capsys):
    plan = HEAD + 'kind = "audit"\ngame = "toy_game:Duel"\ncorpus = "design"\n[[audits]]\nname = "ids"\n'
    (home / "slices/1.toml").write_text(plan + 'audit = "counting_plug_ins:AUDIT"')
    whole = open_report(folder := run_slice(home, "1").report.parent, sample=2).frame()
    (folder / "ids.parquet").unlink()
    assert open_report(folder).frame().equals(whole)
    assert "sample" not in capsys.readouterr().out

    report = open_report(folder, sample=2)
    assert report.frame()["id"].str.split("-").list.first().n_unique() == 2
    assert capsys.readouterr().out.count("A sample: 2 of ") == 1
    assert report.audit().provenance.startswith(report.sampling)
    with report.chart("mine", "A title") as chart:
        caption = " ".join(" ".join(each.get_text() for each in chart.figure.texts).split())
    assert f"corpus design (synthetic). {report.sampling} AetherJudge, slice 1." in caption
    with pytest.raises(InputError, match="sample is 0"):
        open_report(folder, sample=0)
