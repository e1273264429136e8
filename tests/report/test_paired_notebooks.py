"""What the notebooks of paired slices say, and what their reports open with."""

import ast
import html
import re

import nbformat
import polars as pl
import pytest
from toy_game import MOVES
from toy_slices import CHECKOUT, workspace, write_slice

from aetherjudge import open_slice
from aetherjudge.io.errors import InputError
from aetherjudge.report.chart import Chart
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.paired.fallback import class_counts
from aetherjudge.study.run import run_slice
from aetherjudge.study.slices import read_slice

pytestmark = pytest.mark.usefixtures("warm_workers", "undrawn")
ANY_SLICE = ("bench", "sweep", "forensic", "replay")
STANDARD = ('rule = "paper"', 'measure = "score"')


def run(folder, *edits, draft=False):
    write_slice(workspace(folder), "1", *edits)
    return run_slice(folder, "1", RunOptions(draft=draft, workers=1))


def execute(name, finished, **parameters):
    """Run a shipped notebook without a kernel. Returns its variables, and all that it shows as text."""
    names, shown = {}, []
    for cell in nbformat.read(CHECKOUT / "notebooks" / f"{name}.ipynb", 4).cells:
        if cell.cell_type == "code":
            tree = ast.parse(cell.source)
            last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
            exec(ast.unparse(tree), names)
            shown.append(eval(ast.unparse(last), names))
        if "parameters" in cell.metadata.get("tags", ()):
            names.update(folder=finished.report.parent, **parameters)
    texts = (each.title if isinstance(each, Chart) else getattr(each, "data", each) for each in shown if each)
    return names, " ".join(texts)


def text_of(finished):
    return html.unescape(re.sub("<[^>]*>", "", finished.report.read_text(encoding="utf-8")))


def candidate(key, two="{}", three=None):
    old = '{{ top_k = {}, base = "toy_game:Greedy" }}'.format
    return ("beam-rerank-v1", f"toy_game:{key}"), (old(2), two), (old(3), three or two)


def test_the_notebooks_find_what_the_record_holds(tmp_path):
    finished = run(tmp_path)
    benches = {(each["cell"], each["role"]): each for each in finished.record["results"]}
    two, three = benches["two", "independent"], benches["three", "independent"]

    names, _ = execute("bench", finished)
    assert (names["rescued"], names["totals"].sum()) == (two["defeats"]["saved"], two["clusters"]["total"])
    names, _ = execute("sweep", finished)
    assert names["edge"]["three"].value * 72 == pytest.approx(
        three["clusters"]["total"] - two["clusters"]["total"]
    )
    names, said = execute("replay", finished)
    assert names["lead"]["independent"].high == pytest.approx(two["clusters"]["mean_difference"]["high"])
    assert f"to {two['cost']['ratio']:.2f}×" in said
    assert names["dice"]["won"].sum() == benches["two", "sampled"]["strict"]["wins"]


def test_the_forensic_classes_follow_the_tolerance(tmp_path, monkeypatch):
    finished = run(tmp_path, draft=True)
    pairs = execute("forensic", finished)[0]["pairs"].head(3).select(pl.exclude("^.*_final_.*$"))
    planted = pairs.with_columns(
        raw=1,
        strict=0,
        decided_by=pl.lit("final_score"),
        baseline_final_hp=pl.Series([50, 45, 20]),
        candidate_final_hp=50,
    )
    monkeypatch.setattr("aetherjudge.study.explore.slices.OpenSlice.frame", lambda *_: planted)
    bench = finished.record["results"][0]
    bench["strict"]["wins"], bench["raw"]["wins"] = 0, 3
    monkeypatch.setattr("aetherjudge.study.explore.slices.OpenSlice.record", finished.record)

    names, said = execute("forensic", finished)
    assert {"legitimate_tie": len(names["ties"]), "comparator_gap": len(names["gaps"])} == class_counts(
        planted
    )
    assert "1 of 3 fallback wins hide" in said
    assert f"Snapshot {pairs['snapshot'][2]}" in said
    assert "2 of 3 fallback wins hide" in execute("forensic", finished, tolerance=0.05)[1]


@pytest.mark.parametrize(
    ("edits", "draft", "said"),
    [
        (candidate("Greedy"), False, "Every pair is a tie"),
        (candidate("Faulty", '{ fault = "raise" }'), True, "No pair has a cost"),
        ((*candidate("Dice"), STANDARD), False, "gain in score"),
        ((('"two"\nseeds', '"best"\nseeds'), STANDARD), False, "The choice"),
    ],
    ids=["identical play", "a draft that always fails", "no steps", "a chosen cell"],
)
def test_they_run_on_thin_results(tmp_path, edits, draft, said):
    finished = run(tmp_path, *edits, draft=draft)
    shown = " ".join(execute(name, finished)[1] for name in ANY_SLICE)
    assert said in shown
    assert not re.search(r"\b(nan|inf|None)\b", shown)


@pytest.mark.slow
def test_an_ablation_credits_only_what_play_is_worse_without(tmp_path):
    edits = ('baseline = "toy_game:Greedy"', 'baseline = "toy_game:Solver"'), STANDARD
    cells = ('name = "three"', 'name = "three"\ncandidate = "toy_game:Greedy"')
    edits = (*candidate("Solver", "{ steps = 3 }", "{}"), *edits, cells)
    finished = run(tmp_path, *edits, draft=True)
    write_slice(tmp_path, "1", *edits, ("notebooks = []", 'notebooks = ["ablation", "sensitivity"]'))
    assert execute("sensitivity", finished)[0]["moving"]["cell"].to_list() == ["three"]
    names, said = execute("ablation", finished)
    readings = names["readings"]
    assert "Play looks worse in 1 of 2 cells" in said
    assert readings == {"two": "costs, with no gain shown", "three": "earns its cost"}


@pytest.mark.slow
def test_scaling_finds_the_budget_and_the_point_of_equal_cost(tmp_path):
    finished = run(tmp_path, *candidate("Steady", "{ steps = 1 }", "{ steps = 4 }"), draft=True)
    names, _ = execute("scaling", finished)
    assert (names["parameter"], names["slope"], names["equal"][0]) == (
        "steps",
        pytest.approx(0),
        pytest.approx(len(MOVES)),  # Greedy takes a step for each move.
    )


def test_a_slice_offers_and_lists_only_the_figures_that_fit_it(tmp_path):
    run(tmp_path)
    study = open_slice("1", tmp_path)
    with pytest.raises(InputError, match="needs cells that each switch off"):
        study.figure("strength_against_cost")
    with pytest.raises(InputError, match="unknown figure") as refused:
        study.figure("pie")
    listed = str(refused.value).partition("choose from: ")[2].split(", ")
    assert not {"strength_against_cost", "forest", "looks"} & set(listed)
    assert "strength_by_budget" in listed
    assert len({study.figure(name).title for name in listed}) == len(listed)
    assert [read_slice(CHECKOUT, name).plan.is_ablation for name in ("ablation", "9")] == [True, False]


def test_a_lead_cell_opens_the_report_and_changes_no_plan(tmp_path):
    first = run(tmp_path)
    write_slice(tmp_path, "1", ("seeds = 2", 'seeds = 2\nlead = "three"'))
    led = run_slice(tmp_path, "1", RunOptions(workers=1)).record
    assert (led["verdict"], led["ledger"]) == (first.record["verdict"], first.record["ledger"])
    assert re.search(r"\(three\) wins.*The verdict rests on another cell.*\(two\) wins", led["finding"])
    write_slice(tmp_path, "1", ("seeds = 2", 'seeds = 2\nlead = "four"'))
    with pytest.raises(InputError, match="lead: unknown cell"):
        read_slice(tmp_path, "1")


def test_a_differing_verdict_is_traced_to_the_figures_that_differ(tmp_path):
    published = (
        ('verdict = "REJECT"', 'verdict = "OK"'),
        ("raw_losses = 3", "defeats_delta = -2\ncost_ratio = 2"),
    )
    said = text_of(run(tmp_path, *published))
    assert re.search(r"candidate cost 2.00×; on ours it costs [^;]* That is why our verdict is SERIOUS", said)
    assert re.search(r"both find that the candidate saves defeats \(ours \d+, theirs 2\)", said)


def test_an_opening_names_its_corpus_its_share_of_defeats_and_the_limit_of_a_saving(tmp_path):
    workspace(tmp_path)
    (tmp_path / "corpora/design").rename(mine := tmp_path / "corpora/mine")
    manifest = next(mine.glob("manifest.*"))
    manifest.write_text(manifest.read_text().replace('"design"', '"mine"'))
    criteria = ('rule = "paper"', 'measure = "defeats_saved"\ngoal = "cheaper"')
    write_slice(
        tmp_path, "1", ('design = "design"', 'design = "mine"'), ("seeds = 2", 'world = "exact"'), criteria
    )
    record = run_slice(tmp_path, "1", RunOptions(draft=True, workers=1)).record
    lost = record["results"][0]["defeats"]
    assert "of the design corpus “mine”" in record["finding"]
    assert f"or {1 - lost['candidate'] / lost['baseline']:.0%} fewer defeats" in record["finding"]
    assert "only in the exact world" in record["finding"]
