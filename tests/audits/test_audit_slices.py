import json
import shutil

import pytest
from toy_slices import CHECKOUT

from aetherjudge.core.catalogue import AUDITS
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.io.errors import InputError
from aetherjudge.judge.criteria import Criteria
from aetherjudge.judge.ladder import judge
from aetherjudge.judge.ledger.chain import writing
from aetherjudge.judge.ledger.events import Closed, KindChanged
from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.study.audits.audit import audit_finding
from aetherjudge.study.audits.record import AuditResult
from aetherjudge.study.authoring import supersede
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice, slice_ids
from aetherjudge.study.verify import verify

HEAD = 'kind = "audit"\ntitle = "Look"\nquestion = "Where?"\ncorpus = "small"\n'


@pytest.fixture
def workspace(tmp_path):
    design = find_corpus("design", CHECKOUT).snapshots
    late = [each for each in design if each.tags["round"] == each.tags["rounds"] - 1]
    write_corpus(tmp_path / "corpora/small", late[:2], provenance="synthetic")
    write_corpus(tmp_path / "corpora/kept", late[2:3], provenance="synthetic", held_out=True)
    shutil.copytree(CHECKOUT / "notebooks", tmp_path / "notebooks")
    (tmp_path / "slices").mkdir()
    return tmp_path


def write(workspace, name, audit="tail", head=HEAD, tail=""):
    (workspace / f"slices/{name}.toml").write_text(f'{head}[[audits]]\naudit = "{audit}"\n{tail}')


@pytest.mark.slow
def test_the_regret_report_carries_both_of_its_strings_over_its_triage(workspace):
    write(workspace, "r", "regret", HEAD + 'notebooks = ["regret"]\n')
    html = run_slice(workspace, "r").report.read_text(encoding="utf-8")
    triage = html[html.rindex("Triage") :]
    assert "HYPOTHESIS-GENERATING METRICS" in triage
    assert "NOT a promotion gate" in triage
    assert "PROMOTION-GATE" not in html
    assert "gate-table" not in html.partition("<body>")[2]


def test_an_audit_slice_is_recorded_with_no_verdict_and_is_reproduced(workspace):
    write(workspace, "a", tail="combats = 1\n")
    first, again = run_slice(workspace, "a"), run_slice(workspace, "a")
    assert (first.record["verdict"], first.record["tags"]) == ("NO_VERDICT", ["MAP"])
    assert again.record["reproduction"]["reproduced"]
    assert first.record["finding"].startswith("The rollout tail of `beam` ")
    assert AuditResult.read(first.report.parent, "tail").frame.height == 1
    assert json.loads((first.report.parent / "verdict.json").read_text())["gates"] == []
    assert "MAP" in (workspace / "reports/index.html").read_text(encoding="utf-8")
    assert verify(workspace).holds


def test_an_audits_result_cannot_be_passed_to_a_gate(workspace):
    with writing(workspace) as append:
        append([Closed(slice="old", verdict="OK", trials_digest="0")])
    write(workspace, "a")
    result = AuditResult.read(run_slice(workspace, "a").report.parent, "tail")
    for offered in (result.frame, audit_finding("tail", result.frame), result.record):
        with pytest.raises(TypeError, match="only the Evidence of paired benches"):
            judge(offered, Criteria())
    (workspace / "slices/d.toml").write_text('kind = "disposition"\ntitle = "T"\nquestion = "Q"\nof = "a"\n')
    with pytest.raises(InputError, match="benched no candidate"):
        run_slice(workspace, "d")
    with pytest.raises(InputError, match="is an audit, and cannot replace a verdict"):
        supersede(workspace, "old", "a", "The regret count is high.")
    assert not read_ledger(workspace).events(KindChanged)


@pytest.mark.parametrize(
    ("audit", "head", "tail", "message"),
    [
        ("regrets", HEAD, "", "unknown audit 'regrets'"),
        ("regret", HEAD, "settings = { topk = 2 }", "topk: no such setting"),
        ("regret", HEAD, 'settings = { engine = "bean" }', "unknown engine 'bean'"),
        ("features", HEAD, 'settings = { baseline = "bean" }', "unknown engine 'bean'"),
        ("tail", HEAD, '[[audits]]\naudit = "tail"', "listed twice"),
        ("tail", HEAD.replace("small", "kept"), "", "is held out"),
        (
            "tail",
            HEAD,
            '[[freezes]]\nkey = "beam"\nflag = "lookahead"\nvalue = 3\nreason = "R"',
            "binds no engine",
        ),
    ],
)
def test_a_mistake_is_refused_before_anything_is_registered(workspace, audit, head, tail, message):
    write(workspace, "a", audit, head, tail)
    with pytest.raises(InputError, match=message):
        run_slice(workspace, "a")
    assert not read_ledger(workspace).entries


def test_every_audit_is_in_a_shipped_slice():
    plans = [read_slice(CHECKOUT, each).plan for each in slice_ids(CHECKOUT)]
    steps = [step for plan in plans for key in ("audits", "diagnostics") for step in getattr(plan, key, ())]
    assert {step.audit for step in steps} == set(AUDITS)
