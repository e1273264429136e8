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


def test_the_opening_finding_is_that_of_the_central_slice():
    record = verdict("4.2ter")
    benches = {each["role"]: each for each in record["results"] if each["cell"] == record["reference"]}
    exact, sampled = (benches[role]["strict"] for role in ("independent", "sampled"))
    assert exact["losses"] == 0
    assert f"in {exact['wins']} of {sum(exact.values())} starting positions, and worse in none" in README
    assert (
        f"in {sampled['wins']} of {sum(sampled.values())} trials and worse in {sampled['losses']}," in README
    )
    assert f"costs {benches['sampled']['cost']['ratio']:.1f} times as much" in README
    assert f"Its verdict is `{record['verdict']}`" in README


def test_the_champions_figures_are_those_of_its_slice():
    defeats = verdict("averaged")["results"][-1]["defeats"]
    assert f"has {defeats['candidate']:,} defeats to `beam`'s {defeats['baseline']:,}" in README


def test_the_advisors_figures_are_those_of_its_report():
    report = (CHECKOUT / "reports/slice-thrifty/report.html").read_text(encoding="utf-8")
    overall, from_the_start = re.findall(r"\((\d+%) less\)", report)
    assert re.search(rf"takes {overall} less Corruption.*\({from_the_start} from", README)


def test_the_replications_counts_are_those_of_its_slice():
    with_dice, without = re.findall(r"(?:verdicts|it does) in (\d+) of 20", verdict("replication")["finding"])
    assert f"sets of fights, {without} give the study's verdicts. Only {with_dice}" in README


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
