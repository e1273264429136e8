import json
import re
import shutil
from pathlib import Path

import pytest
from pages import unlinked

from aetherjudge.io.errors import InputError
from aetherjudge.stats.intervals import Estimate
from aetherjudge.study.front_page.claims import outcome
from aetherjudge.study.front_page.outline import OUTLINE, Claim, read_outline
from aetherjudge.study.index import write_index
from aetherjudge.study.slices import slice_ids

CHECKOUT = Path(__file__).parents[2]
FORMATS = CHECKOUT / "tests/formats"
LEAGUE = "reports/league/league.json"


@pytest.fixture
def released(tmp_path):
    """A workspace of the first release, which has no outline and no record of a league."""
    for folder in ("slices", "reports", "corpora"):
        shutil.copytree(FORMATS / "v1" / folder, tmp_path / folder)
    return tmp_path


@pytest.fixture
def outlined(released):
    return shutil.copytree(FORMATS / "front-page", released, dirs_exist_ok=True)


def page(workspace, **options):
    return unlinked(write_index(workspace, **options))


def outcomes(html):
    return re.findall(r'class="outcome [a-z-]+">(.*?)<', html)


@pytest.mark.parametrize(
    ("claimed", "ours", "expected"),
    [
        ({"above": 0}, Estimate(2, 1, 3), "Held"),
        ({"above": 0}, Estimate(2, -1, 5), "Unsettled"),
        ({"above": 0}, Estimate(-2, -5, 1), "Unsettled"),
        ({"above": 0}, Estimate(-2, -3, -1), "Did not hold"),
        ({"above": 0}, Estimate(0), "Did not hold"),
        ({"below": 0}, Estimate(-2, -3, -1), "Held"),
        ({"below": 0}, Estimate(-2, -5, 1), "Unsettled"),
        ({"below": 0}, Estimate(2, 1, 3), "Did not hold"),
        ({"equals": 3}, Estimate(2, 1, 3), "Compatible"),
        ({"equals": 4}, Estimate(2, 1, 3), "Did not hold"),
        ({"equals": 0}, Estimate(2, 1, 3), "Did not hold"),
    ],
)
def test_a_claim_needs_our_whole_interval_to_hold_or_to_fail(claimed, ours, expected):
    assert outcome(Claim(claim="C", slice="1", figure="f", **claimed), ours) == expected


def test_a_workspace_with_no_outline_lists_every_slice_and_claims_nothing(released):
    html = page(released, strict=True)
    assert html.count('<details class="line"') == len(slice_ids(released))
    assert not re.search(r"published claims|<svg|Other slices", html)
    assert "data are synthetic" in html


def test_a_new_workspace_says_how_to_begin(tmp_path):
    (tmp_path / "slices").mkdir()
    html = page(tmp_path)
    assert ("slice new" in html, "What was found" in html) == (True, False)


def test_the_outline_and_the_league_of_format_1_are_shown(outlined):
    html = page(outlined, strict=True)
    assert outcomes(html) == ["Held", "Did not hold", "Compatible", "Not measured"]
    assert "Our verdict is REJECT + FEW_CLUSTERS, where the published one is OK." in html
    assert html.count('<details class="line"') == len(slice_ids(outlined))
    assert html.index("&lt;b&gt;Benches") < html.index("Other slices")
    assert html.count("<circle") == 3
    assert not re.search(r"https?:|<script|<b>Benches", html)


def test_a_report_that_the_ledger_does_not_vouch_for_measures_nothing(outlined):
    path = outlined / "reports/slice-ceiling/verdict.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"trials_digest": "another"}))
    assert outcomes(page(outlined))[2] == "Not measured"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (OUTLINE, "readings.measured", "readings.measure", "key 'measure'"),
        (OUTLINE, "readings.measured", "readings.label", "is no number"),
        (OUTLINE, "equals = 0.4", 'equals = 0.4\nwhere.name = "?"', "no row of axes"),
        (OUTLINE, "equals = 0.4", "equals = 0.4\nabove = 0", "give one of"),
        (OUTLINE, "format = 1", "format = 2", "upgrade"),
        (LEAGUE, '"format_version": 1', '"format_version": 2', "upgrade"),
        (LEAGUE, '"kinds"', '"sorts"', "is damaged"),
    ],
)
def test_a_mistake_is_refused_by_the_command_and_fails_no_run(outlined, name, old, new, message):
    text = (path := outlined / name).read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        page(outlined, strict=True)
    html = page(outlined)
    assert ("Left out of this page" in html, str(outlined) in html) == (True, False)
    assert html.count('<details class="line"') == len(slice_ids(outlined))


def test_the_shipped_page_finds_every_claim_and_names_the_champion(tmp_path, cli, monkeypatch):
    shutil.copytree(CHECKOUT / "slices", tmp_path / "slices")
    for path in CHECKOUT.glob("reports/slice-*/verdict.json"):
        (folder := tmp_path / "reports" / path.parent.name).mkdir(parents=True)
        shutil.copy(path, folder)
    monkeypatch.chdir(tmp_path)
    html = Path(cli("slice", "index", "--json").json["index"]).read_text(encoding="utf-8")
    assert len(outcomes(html)) == len(read_outline(CHECKOUT).claims)
    assert not {"Not measured"} & set(outcomes(html))
    assert "Other slices" not in html
    record = json.loads(Path("reports/slice-averaged/verdict.json").read_bytes())
    defeats = record["results"][-1]["defeats"]
    saved = (defeats["saved"] - defeats["caused"]) / defeats["baseline"]
    assert f"is {record['candidate']}, with {saved:.0%} fewer defeats than beam" in html
