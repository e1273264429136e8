import json
import re
import shutil
import sys
from html import unescape
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest
from pages import unlinked
from toy_slices import CHECKOUT, read_results, workspace, write_slice

from aetherjudge import open_slice
from aetherjudge.core.games import GameSpec
from aetherjudge.io.errors import InputError
from aetherjudge.report.page import Page, Sections, render
from aetherjudge.study.index import write_index
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.paired import comparison, sections
from aetherjudge.study.paired.published import FIGURES
from aetherjudge.study.paired.record import PairedRecord, Results
from aetherjudge.study.run import run_slice

NOTEBOOKS = ("bench", "sweep", "forensic", "replay")
ODD_NAME = "<script>$x^$ & é</script>"
ODD_ID = "{x}[1]$a^$ %s#&"


# The mark reaches every test that uses the fixture.
@pytest.fixture(scope="module", params=[pytest.param("kernels", marks=pytest.mark.slow)])
def report(tmp_path_factory):
    folder = workspace(tmp_path_factory.mktemp("workspace"))
    edits = (
        ("notebooks = []", f"notebooks = {list(NOTEBOOKS)}"),
        ('"two"', f'"{ODD_NAME}"'),
        ("greed", ODD_NAME),
    )
    write_slice(folder, ODD_ID, *edits)
    (folder / f"slices/{ODD_ID}.md").write_text(
        f"# Hypothesis\n\n{ODD_NAME} ![plot](plot.png)", encoding="utf-8"
    )
    return run_slice(folder, ODD_ID).report


@pytest.fixture(scope="module")
def html(report):
    return unlinked(report)


def test_verdict_diagnostics_gates_and_published_figures_come_in_that_order(html):
    landmarks = [
        "wins more often than toy_game:Greedy",
        "but costs too much.",
        "HYPOTHESIS-GENERATING METRICS",
        "(NOT a promotion gate)",
        "One pair, move by move</h3>",
        "Does the cost depend on the length of a trial?</h3>",
        "PROMOTION-GATE",
        'id="gate-table"',
        "Could the difference be luck?</h3>",
        "the published one is REJECT",
    ]
    places = [html.index(each) for each in landmarks]
    assert places == sorted(places)
    assert html.count("PROMOTION-GATE") == html.count("HYPOTHESIS-GENERATING") == 1


def test_its_limits_stand_beside_the_verdict(html):
    opening = html[: html.index("<nav>")]
    assert "corpora are synthetic" in opening
    assert "hold by construction" in opening


def test_it_runs_nothing_and_fetches_nothing_whatever_the_names(report):
    tags, html = [], report.read_text(encoding="utf-8")
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    assert not {"script", "link", "iframe"} & {tag for tag, _ in tags}
    images = [attributes for tag, attributes in tags if tag == "img"]
    assert len(images) in (6, 7)
    assert all(each["src"].startswith("data:image/") and each["alt"] for each in images)
    links = {attributes["href"] for tag, attributes in tags if tag == "a"}
    places = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    files = {each for each in links - places if not each.startswith("data:image/")}
    assert files == {"../index.html", *(f"./{name}.ipynb" for name in NOTEBOOKS)}
    assert all((report.parent / each).is_file() for each in files)
    assert "&lt;script&gt;$x^$ &amp; é" in html


def test_the_index_links_to_a_slice_whatever_its_id(report):
    index = report.parents[1] / "index.html"
    (link,) = re.findall(r'href="([^"#]+)"', index.read_text(encoding="utf-8"))
    assert index.parent / unquote(link) == report


def test_committed_files_are_small_and_name_no_path_of_this_machine(report):
    committed = [path for path in report.parent.iterdir() if path.suffix in (".html", ".json", ".ipynb")]
    assert len(committed) == len(NOTEBOOKS) + 4
    for path in committed:
        text = path.read_text(encoding="utf-8")
        assert len(text) < 100_000 + 80_000 * text.count("image/png")
        assert not any(str(place) in text for place in (report.parents[2], CHECKOUT, sys.prefix))
        assert "<script>" not in text or path.suffix == ".json"


def test_every_figure_is_filed_as_png_and_svg_with_its_provenance(report):
    drawings = sorted((report.parent / "figures").glob("*.svg"))
    assert len(drawings) == report.read_text(encoding="utf-8").count("<img")
    for path in drawings:
        assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        assert "AetherJudge," in path.read_text(encoding="utf-8")
        assert "(synthetic)" in path.read_text(encoding="utf-8")


def test_an_open_report_has_the_pages_figures_which_its_notebooks_hold_once(report):
    titles = re.findall('<img alt="(.*?)"', report.read_text(encoding="utf-8"))
    assert open_slice(ODD_ID, report.parents[2]).figures.keys() == set(map(unescape, titles))
    assert not any("image/svg" in path.read_text(encoding="utf-8") for path in report.parent.glob("*.ipynb"))


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_a_notebook_read_alone_has_its_banners(report, name):
    banners = re.findall(
        "HYPOTHESIS-GENERATING [A-Z]+|PROMOTION-GATE", (report.parent / f"{name}.ipynb").read_text()
    )
    # The replay's notebook holds only diagnostics.
    gated = ["HYPOTHESIS-GENERATING METRICS", *["PROMOTION-GATE"] * (name != "replay")]
    assert banners == (["HYPOTHESIS-GENERATING ONLY"] if name == "forensic" else gated)


def test_every_figure_that_can_be_published_is_measured(report):
    results = read_results(report.parent)
    assert comparison._measured(results, results.deciding()).keys() == FIGURES.keys()


def test_the_real_game_is_labelled_partly_assumed(report):
    results = read_results(report.parent)
    results = Results(results.record.model_copy(update={"game": "aethermancer"}), results.trials)
    assert "partly assumed" in sections.caveats(results, GameSpec().profile.caveats)[0]
    assert "partly assumed" in results.provenance(results.sweep())


def other_candidate(key, parameters):
    cells = [(f'{{ top_k = {k}, base = "toy_game:Greedy" }}', parameters) for k in (2, 3)]
    return ("beam-rerank-v1", f"toy_game:{key}"), *cells


@pytest.mark.parametrize(
    ("edits", "draft", "verdict", "said"),
    [
        (other_candidate("Greedy", "{}"), False, "INCONCLUSIVE", "0 pairs to 0"),
        (
            other_candidate("Faulty", '{ fault = "raise" }'),
            False,
            "INCONCLUSIVE",
            "the candidate failed in every trial",
        ),
        (other_candidate("Dice", "{}"), True, None, "This is a draft"),
    ],
    ids=["identical play", "a candidate that always fails", "a draft of an engine without steps"],
)
def test_thin_results_still_make_a_whole_report(tmp_path, undrawn, edits, draft, verdict, said):
    write_slice(workspace(tmp_path), "1", *edits)
    run = run_slice(tmp_path, "1", RunOptions(draft=draft))
    text = unlinked(run.report)
    assert run.record["verdict"] == verdict
    assert said in text
    assert "by construction" not in text


def test_the_figures_beside_the_verdict_say_what_they_count(html):
    opening = html[: html.index("<nav>")]
    assert "<td>p by game, for the net STRICT wins</td>" in opening
    assert "<td>Seeds</td><td>2 a snapshot</td>" in html


def test_the_index_says_why_a_bench_got_its_verdict(report):
    index = (report.parents[1] / "index.html").read_text(encoding="utf-8")
    finding, grounds = re.findall('<p class="grounds">(.*)</p>', index)
    assert "wins more often than toy_game:Greedy, 22 pairs to 0 of 72" in finding
    assert "but costs too much." in grounds
    assert "wholly over 4×" in grounds
    assert "Luck is an unlikely cause" not in grounds


def test_the_index_words_the_figures_as_the_report_does(report, tmp_path):
    home = shutil.copytree(report.parents[2], tmp_path / "copy")
    path = home / report.parent.relative_to(report.parents[2]) / "verdict.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    assert "cluster p" in stored["headlines"][0]
    path.write_text(json.dumps(stored | {"headlines": ["cluster p 0.001 for a loss"]}))
    assert "<li>cluster p 0.001 for a loss</li>" in write_index(home).read_text(encoding="utf-8")


def test_a_command_in_a_caveat_is_set_as_code_and_still_escaped():
    page = Page("", "", "", None, Sections(), ["Run `a <b>` or ` alone."])
    assert '<p class="caveat">Run <code>a &lt;b&gt;</code> or ` alone.</p>' in render(page)


@pytest.mark.parametrize(
    ("stored", "message"), [('{"format": 1}', "of the kind “paired”"), ('{"format": 2}', "a later release")]
)
def test_a_verdict_of_another_kind_or_format_is_refused(tmp_path, stored, message):
    (tmp_path / "verdict.json").write_text(stored)
    with pytest.raises(InputError, match=message):
        PairedRecord.read(tmp_path)
