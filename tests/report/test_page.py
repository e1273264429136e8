"""The page builder on made-up notebooks, and the same page in a browser."""

import re
from dataclasses import replace
from html import unescape
from typing import get_args
from xml.etree import ElementTree

import polars as pl
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from toy_slices import write_slice

from aetherjudge.judge.ledger.ledger import read_ledger
from aetherjudge.judge.verdict import Gate, Judgement, Verdict
from aetherjudge.report.chart import chart
from aetherjudge.report.drawing import pngs_in
from aetherjudge.report.glossary import glossary
from aetherjudge.report.markup import marked_up, table
from aetherjudge.report.page import Links, Page, Sections, file_figures, render
from aetherjudge.study.related import links_of
from aetherjudge.study.slices import PLACEHOLDER, read_slice

GATES = (Gate.of("Gain", "It wins.", True, "It won."), Gate.of("Cost", "It is cheap.", False, "It costs 5×."))
FINDING = (
    "On 50 independent combats in the exact world, beam-rerank-v1 wins more often than beam, 107 pairs to 0 "
    "of 354 (STRICT): 30.2 points more (95% interval 22.3 to 38.2). With real dice it has no measurable lead."
)
JUDGEMENT = Judgement(
    "SERIOUS_SIGNAL", ("NON_PROMOTABLE_COST",), ("Too dear.", "It costs 5×."), GATES, FINDING
)


def drawn(name):
    with chart(name, f"The {name} <figure>", "", 3, "1") as made:
        made.panel.subplots().plot([0, 1])
    return made


def code(source, *tags, data=None, metadata=None):
    outputs = [new_output("display_data", data, metadata=metadata or {})] if data else []
    return new_code_cell(source, outputs=outputs, metadata={"tags": list(tags)})


def figure(name, *tags):
    data, metadata = drawn(name)._repr_mimebundle_()
    return code(f"draw_{name}()", *tags, data=data, metadata=metadata)


def wide(columns):
    titles = [f'Title "{number}" </style>' for number in range(columns)]
    return code("wide", data={"text/html": str(table(titles, [["−1,234.56"] * columns] * 2))})


@pytest.fixture(scope="module")
def page():
    frame = pl.DataFrame({f"a_long_name_{number}": [0.123456] for number in range(7)})
    cells = [
        code("folder = '.'", "parameters"),
        code("hidden()", "standalone"),
        new_markdown_cell("## What's the cost?\n\nAs in slices 2 and 3, not slice 2.5, each pair is a pair."),
        code("a = 1"),
        code("b = '<b>'"),
        figure("cost", "main"),
        new_markdown_cell("## What's the cost?"),
        figure("other"),
        *map(wide, (3, 6, 9, 14)),
        code("frame", data={"text/html": frame._repr_html_()}),
        code("frame", data={"text/html": frame.to_pandas().to_html()}),
        code("name", data={"text/html": str(table(("Key", "Value"), [("k" * 150, 1)]))}),
        code("log", data={"text/plain": "a line\n" * 50}),
        new_markdown_cell("## What we found\n\nLength drives it.", metadata={"tags": ["answer"]}),
        new_markdown_cell("## The tally", metadata={"tags": ["gate"]}),
    ]
    links = Links(
        "../index.html", {each: f"../slice-{each}/report.html" for each in "23"}, {"Follows": ["2"]}
    )
    return Page(
        "Slice 1",
        "A title",
        "Is it better?",
        JUDGEMENT,
        Sections({"Provenance": "Digests.", "Published": "Theirs."}, "A setup.", "A summary."),
        ["Mind this."],
        notebooks=[new_notebook(cells=cells)],
        links=links,
        game="aethermancer",
    )


@pytest.fixture(scope="module")
def html(page):
    return render(page).partition("<body>")[2]


def test_it_opens_with_what_was_found_and_closes_with_the_answer(html):
    rest = html
    for landmark in (
        "wins more often", "Too dear.", "figure-cost", "HYPOTHESIS-GENERATING METRICS", "Failed: Cost",
        "It costs 5×.", "Mind this.", "A summary.", "<nav>", "A setup.", "HYPOTHESIS-GENERATING METRICS",
        "top of the page", "GATES", "The tally", "Theirs.", "Is it better?", "Too dear.", "Length drives it.",
        ">Provenance<", "<dl>",
    ):  # fmt: skip
        _, found, rest = rest.partition(landmark)
        assert found, landmark
    assert html.partition("<nav>")[0].count("It costs 5×.") == html.count('id="figure-cost"') == 1
    assert "What we found" not in html


def test_a_kinds_own_figure_comes_first_and_all_are_filed(page, tmp_path, undrawn):
    page = replace(page, sections=Sections(figure=drawn("other")))
    html = render(page)
    assert re.findall('<figure id="(.*?)"', html) == ["figure-other", "figure-cost", "figure-other-2"]
    assert html.count("HYPOTHESIS-GENERATING") == 1
    assert list(pngs_in(html)) == ["The other <figure>", "The cost <figure>"]
    file_figures(page, tmp_path)
    names = {f"{stem}.{kind}" for stem in ("other", "cost", "other-2") for kind in ("png", "svg")}
    assert {path.name for path in (tmp_path / "figures").iterdir()} == names


def test_code_without_output_shares_a_fold_and_a_long_log_has_its_own(html):
    fold = re.search('<details class="code">(.*?)</details>', html)[1]
    assert [unescape(each) for each in re.findall("<pre>(.*?)</pre>", fold)] == [
        "folder = '.'", "a = 1", "b = '<b>'", "draw_cost()",
    ]  # fmt: skip
    assert "hidden()" not in html
    assert "<summary>Show 50 lines</summary><pre>a line" in html


def test_every_anchor_is_made_of_words_is_unique_and_resolves(html):
    ids = re.findall(r' id="(.*?)"', html)
    assert len(ids) == len(set(ids))
    assert set(re.findall('href="#(.*?)"', html)) <= set(ids)
    assert re.findall('<h3 id="(.*?)"', html) == ["whats-the-cost", "whats-the-cost-2", "the-tally"]
    assert re.findall(r'href="\.\./slice-(.)', html) == ["2", "2", "3"]


def test_the_glossary_holds_the_terms_used_each_linked_once(page, html):
    linked = re.findall('class="term" href="#term-(.*?)"', html)
    assert sorted(linked) == sorted(re.findall('id="term-(.*?)"', html))
    assert {"pair", "strict", "combat", "serious_signal"} <= set(linked)
    assert "snapshot" not in linked
    assert ", beam-rerank-v1 wins" in html
    other_game, no_game = (render(replace(page, notebooks=(), game=game)) for game in ("spiel:2048", None))
    assert ("term-strict" in other_game, "term-combat" in other_game) == (True, False)
    assert ("term-pair" in no_game, "term-strict" in no_game) == (True, False)


def test_the_glossary_defines_every_verdict_and_keeps_one_games_words_to_it():
    assert set(get_args(Verdict)) <= {term.name for term in glossary("aethermancer")}
    assert not re.search("combat|monster|HP", " ".join(term.meaning for term in glossary("spiel:2048")))


def test_a_frames_words_are_set_left_and_its_figures_right():
    frame = pl.DataFrame({"id": [1, 2], "kind": ["a", "b"], "share": ["−3%", None], "note": ["x", "y"]})
    assert '<td>2</td><td>b</td><td class="figure">n/a</td><td>y</td>' in marked_up(frame)


def test_slices_link_both_ways_whichever_have_run_and_a_draft_only_to_what_is_there(tmp_path):
    (tmp_path / "slices").mkdir()
    files = {
        "1": "",
        "2": 'Follows = ["1"]',
        "3": 'repeats = "2"',
        "4": 'kind = "disposition"\nof = "2"',
        "5": "[",
    }
    for name, text in files.items():
        (tmp_path / f"slices/{name}.toml").write_text(text)
    links = links_of(tmp_path, read_ledger(tmp_path), "2", tmp_path / "reports/slice-2", [])
    assert list(links.related.values()) == [["1"], ["3"], ["4"]]
    assert (links.index, links.slices["4"]) == ("../index.html", "../slice-4/report.html")
    (tmp_path / "reports/slice-1").mkdir(parents=True)
    (tmp_path / "reports/slice-1/report.html").touch()
    links = links_of(tmp_path, read_ledger(tmp_path), "2", tmp_path / ".cache/drafts/slice-2", [])
    assert (links.index, links.slices) == ("", {"1": "../../../reports/slice-1/report.html"})


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("## Hypothesis\n\n{}\n", ""),
        ("## Hypothesis\n\n{}\n\n## After\n\nIt won.", "## After\n\nIt won."),
        ("## Hypothesis\n\n{}\nIt wins.", "## Hypothesis\n\n\nIt wins."),
    ],
)
def test_the_scaffolds_placeholder_is_never_shown(tmp_path, written, shown):
    (tmp_path / "slices").mkdir()
    write_slice(tmp_path)
    (tmp_path / "slices/1.md").write_text(written.format(PLACEHOLDER))
    assert read_slice(tmp_path, "1").notes == shown


@pytest.fixture(scope="module")
def address(page, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(render(page), encoding="utf-8")
    return path.as_uri()


CLIPPED = """() => [...document.querySelectorAll('html, .wide, td, th')]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.outerHTML.slice(0, 80))"""
UNTITLED = """() => [...document.querySelectorAll('table:has(thead th) tbody td')].filter(cell =>
    !cell.closest('table').tHead.checkVisibility()
    && getComputedStyle(cell, '::before').content == 'none').length"""
SCREENS = {
    "wide": (1500, 800, {}),
    "tablet": (720, 900, {}),
    "phone": (390, 780, {}),
    "dark": (1100, 800, {"color_scheme": "dark"}),
    "paper": (688, 1000, {"media": "print", "color_scheme": "dark"}),
}


@pytest.mark.slow
@pytest.mark.parametrize("screen", SCREENS)
def test_in_a_browser_nothing_is_clipped_or_fetched_and_the_figure_comes_early(browser, address, screen):
    width, height, media = SCREENS[screen]
    tab, asked = browser.new_page(viewport={"width": width, "height": height}), []
    tab.on("request", lambda request: asked.append(request.url))
    tab.emulate_media(**media)
    tab.goto(address)
    assert [each for each in asked if not each.startswith("data:")] == [address]
    assert tab.evaluate(CLIPPED) == []
    assert tab.evaluate(UNTITLED) == 0
    assert tab.evaluate("[...document.images].every(each => each.naturalWidth)")
    for part in (".finding", ".main img", ".failed-gates", ".caveat"):
        box = tab.locator(part).first.bounding_box()
        assert box["y"] + box["height"] < 2 * height
    red = int(re.findall(r"\d+", tab.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    assert (red < 64) == (screen == "dark")
    tab.close()


@pytest.mark.slow
def test_in_a_browser_figures_download_code_unfolds_and_a_term_leads_to_its_entry(browser, address):
    tab = browser.new_page()
    tab.goto(address)
    saved = {}
    for kind in ("SVG", "PNG"):
        with tab.expect_download() as download:
            tab.locator("#figure-cost").get_by_text(kind, exact=True).click()
        saved[download.value.suggested_filename] = download.value.path()
    assert "The cost <figure>" in "".join(ElementTree.parse(saved["slice-1-cost.svg"]).getroot().itertext())
    with Image.open(saved["slice-1-cost.png"]) as picture:
        assert (picture.format, picture.width) == ("PNG", 1260)
    assert not tab.get_by_text("draw_cost()").is_visible()
    tab.locator(".code summary").first.click()
    assert tab.get_by_text("draw_cost()").is_visible()
    tab.get_by_role("link", name="STRICT").click()
    assert "only the last step" in tab.locator(":target").inner_text()
    tab.close()
