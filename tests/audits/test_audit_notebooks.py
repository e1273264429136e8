"""The audits' notebooks on the least that a user's slice may give them, and the statistics that they use."""

import ast
import json
import math

import polars as pl
import pytest
from matplotlib.figure import Figure
from nbformat.v4 import new_output
from toy_slices import CHECKOUT

from aetherjudge import Finding, InputError, estimate, forest_plot
from aetherjudge.core.corpus.storage import find_corpus, write_corpus
from aetherjudge.study import notebooks
from aetherjudge.study.audits.cells import drop_absent_audits
from aetherjudge.study.audits.estimates import mean_of, rate_of
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

HEAD = 'kind = "audit"\ntitle = "Look"\nquestion = "Where?"\ncorpus = "small"\n'
ALONE = (
    "oracle", "regret", "mechanics", "damage-debt", "outcome-telemetry", "depth-disagreement",
    "forecast-drift", "features", "tail", "stability", "simulator-forecast",
)  # fmt: skip


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a slice, and its notebooks in this process. Gives what their cells show, by tag."""
    design = find_corpus("design", CHECKOUT).snapshots
    late = [each for each in design if each.tags["round"] == each.tags["rounds"] - 1]
    write_corpus(tmp_path / "corpora/small", late[:2], provenance="synthetic")
    (tmp_path / "slices").mkdir()
    shown = {"main": [], "answer": []}

    def run_here(path, parameters, folder, *_):
        notebook, names = notebooks.read_notebook(path, parameters), {}
        drop_absent_audits(notebook, folder)
        for cell in (each for each in notebook.cells if each.cell_type == "code"):
            tags, code = cell.metadata.get("tags", ()), ast.parse(cell.source)
            last = code.body.pop().value if isinstance(code.body[-1], ast.Expr) else ast.Constant(None)
            exec(compile(code, path.name, "exec"), names)
            value = eval(ast.unparse(last), names)
            names |= {**parameters, "folder": folder} if "parameters" in tags else {}
            for tag in shown.keys() & tags:
                shown[tag].append(value)
            if isinstance(value, str):
                cell.outputs = [new_output("display_data", {"text/html": str(value)})]
        return notebook

    def run(text):
        (tmp_path / "slices/a.toml").write_text(HEAD + text)
        monkeypatch.setattr(notebooks, "run_notebook", run_here)
        return run_slice(tmp_path, "a", RunOptions(workers=1)), shown

    return run


@pytest.mark.parametrize(
    ("notebook", "audits"),
    [
        *((name, [f'audit = "{name}"']) for name in ALONE),
        ("perfect-forecast", ['audit = "drift-attribution"', 'audit = "foresight"']),
        ("headroom", ['audit = "headroom"\nsettings = { engine = "beam", search_one_in = 2 }']),
    ],
)
def test_a_slice_with_one_part_gets_a_finding_a_figure_and_an_answer(run, notebook, audits):
    done, shown = run(f'notebooks = ["{notebook}"]\n' + "".join(f"[[audits]]\n{each}\n" for each in audits))
    assert shown["main"]
    assert shown["answer"]
    assert "MAP" not in done.record["finding"]
    assert not any(
        "nan" in each.split() or "nan%" in each for each in (done.record["finding"], *shown["answer"])
    )
    page = done.report.read_text(encoding="utf-8")
    assert "HYPOTHESIS-GENERATING ONLY" in page[page.index('<h2 id="diagnostics"') :]
    assert ("HYPOTHESIS-GENERATING METRICS" in page) == (notebook == "regret")
    assert "PROMOTION-GATE" not in page


def test_two_parts_run_once_and_each_reads_the_audit_that_it_is_given(run):
    done, shown = run("""notebooks = ["oracle", "regret"]
parameters.oracle.name = "two"
audits = [
    { audit = "oracle" },
    { audit = "oracle", name = "two", settings = { top_k = 2 } },
    { audit = "regret", name = "renamed", settings = { top_k = 1 } },
]""")
    assert "In `two`: Playing its best 2 plans" in done.record["finding"]
    assert sum("the oracle's 2 plans" in each.unescape() for each in shown["answer"]) == 1


def test_a_notebook_none_of_whose_audits_ran_names_what_it_lacks(run):
    with pytest.raises(InputError, match="unknown audit 'features'"):
        run('notebooks = ["features"]\naudits = [{ audit = "tail" }]')


def test_the_parts_of_an_audit_without_rows_are_left_out(tmp_path):
    audits = {"a": {"audit": "tail", "rows": 0}, "b": {"audit": "stability", "rows": 3}}
    (tmp_path / "verdict.json").write_text(json.dumps({"format": 1, "audits": audits}))
    notebook = notebooks.load_notebook(CHECKOUT / "notebooks/tail.ipynb")
    drop_absent_audits(notebook, tmp_path)
    tags = {tag for cell in notebook.cells for tag in cell.metadata.get("tags", ())}
    assert {tag for tag in tags if tag.startswith("audit:")} == {"audit:stability"}


ROWS = pl.DataFrame({"combat": [*"aabbcc"], "hit": [True, False, True, True, None, False], "hp": range(6)})


def test_an_estimate_is_the_audits_own_for_a_share_and_for_a_mean():
    share, mean = estimate(ROWS, "hit"), estimate(ROWS, pl.col("hp"))
    assert (share.hits, share.rows, share.low) == (3, 5, rate_of(ROWS, pl.col("hit")).low)
    assert (mean.hits, mean.value, mean.high) == (None, 2.5, mean_of(ROWS, pl.col("hp")).high)
    assert f"{share:.0%}" == f"60% [{share.low:.0%}, {share.high:.0%}]"
    assert (share.is_above(0), share.is_above(0.59), share.is_below(0.61)) == (True, False, False)


def test_too_few_rows_claim_nothing():
    none, one = estimate(ROWS.clear(), "hit"), estimate(ROWS.filter(combat="b"), "hit")
    assert (f"{none:.0%}", f"{one:.0%}", one.is_above(0)) == ("n/a", "100%", False)
    assert math.isnan(Finding("MAP", ()).estimate("missing").value)
    with pytest.raises(InputError, match="no column `combat`"):
        estimate(ROWS.drop("combat"), "hit")


def test_a_forest_plot_keeps_each_estimate_on_its_own_row():
    axes = Figure().subplots()
    forest_plot(axes, {"none": estimate(ROWS.clear(), "hit"), "all": estimate(ROWS, "hit")})
    assert [each.get_text() for each in axes.get_yticklabels()] == ["none", "all"]
    assert [(each.get_text(), each.xy[1]) for each in axes.texts] == [("60% (3 of 5)", 1)]
    assert axes.get_xlim()[0] == 0
