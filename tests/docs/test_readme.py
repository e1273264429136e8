"""The README's headlines are those of the committed reports, and its links lead somewhere."""

import json
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
README = " ".join((CHECKOUT / "README.md").read_text(encoding="utf-8").split())
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def verdict(slice_id):
    return json.loads((CHECKOUT / f"reports/slice-{slice_id}/verdict.json").read_text(encoding="utf-8"))


def test_the_table_is_that_of_the_central_slice():
    record = verdict("4.2ter")
    benches = [each for each in record["results"] if each["cell"] == record["reference"]]
    assert len(benches) == 3
    for bench in benches:
        tally = "{wins}–{losses}–{ties}".format(**bench["strict"])
        saved, p, cost = re.search(rf"\| {tally} \| (\S+) \| (\S+) \| (\S+)× \|", README).groups()
        assert int(saved) == -bench["defeats_delta"]
        assert float(p) == pytest.approx(bench["clusters"]["p_value"], rel=0.05, abs=0)
        assert float(cost) == pytest.approx(bench["cost"]["ratio"], abs=0.05)
    assert f"The verdict is **`{record['verdict']}`**" in README


def test_the_champions_figures_are_those_of_its_slice():
    record = verdict("averaged")
    defeats = record["results"][-1]["defeats"]
    assert f"earns **`{record['verdict']}`**" in README
    assert f"loses {defeats['candidate']:,} trials to the beam's {defeats['baseline']:,}" in README


def test_the_league_is_that_of_its_report():
    league = json.loads((CHECKOUT / "reports/league/league.json").read_text(encoding="utf-8"))["league"]
    combats, entrants = league["counts"]["combats"], league["entrants"]
    assert f"on {combats} other combats, none of {len(entrants)} engines loses less often" in README
    assert all(each["gain"]["value"] < 0 for each in entrants)


def test_the_replications_counts_are_those_of_its_slice():
    with_dice, without = re.findall(r"(?:verdicts|it does) in (\d+) of 20", verdict("replication")["finding"])
    assert f"Of 20 fresh pairs of corpora, {without} give the study's verdicts" in README
    assert f"Only {with_dice} do if" in README


def test_every_page_is_in_the_readme():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in README] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
