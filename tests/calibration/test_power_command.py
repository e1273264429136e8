import json
import os
import shutil

import numpy as np
import polars as pl
import pytest
from toy_slices import workspace, write_slice

from aetherjudge.stats.means import gate_test
from aetherjudge.stats.power import clusters_needed
from aetherjudge.stats.sequential import LOOKS_FLOOR, LOOKS_INFLATION
from aetherjudge.study.calibration.assumptions import Assumptions
from aetherjudge.study.calibration.model import Model
from aetherjudge.study.calibration.sample_size import assumed, model_of
from aetherjudge.study.kind import RunOptions
from aetherjudge.study.run import run_slice

DRAFT = ".cache/drafts/slice-1"


def totals(model, combats, rng):
    matchup = model.matchup(model.combats(combats, rng), rng)
    return model.play(matchup, model.seeds, rng).totals("defeats_saved")


def simulated_power(model, combats, level=0.03):
    rng = np.random.default_rng(1)
    return np.mean([gate_test(totals(model, combats, rng)) <= level for _ in range(600)])


@pytest.mark.parametrize(
    ("saves", "alpha", "power", "correlation", "seeds"),
    [(0.09, 0.05, 0.8, 0.3, 8), (0.15, 0.05, 0.8, 0.3, 8), (0.2, 0.01, 0.9, 0.6, 2), (0.1, 0.05, 0.6, 0, 1)],
)
def test_the_answer_from_assumptions_has_that_power(cli, saves, alpha, power, correlation, seeds):
    asked = ("--saves", saves, "--alpha", alpha, "--power", power, "--correlation", correlation)
    combats = cli("power", *asked, "--seeds", seeds, "--json").json["combats"]
    model = model_of(Assumptions(saves, correlation=correlation, seeds=seeds))
    fixed = round(combats / LOOKS_INFLATION) if combats > LOOKS_FLOOR else combats
    assert simulated_power(model, fixed, 0.6 * alpha) == pytest.approx(power, abs=0.07)


def test_a_very_large_gain_is_sized_to_within_a_few_combats(cli):
    combats = cli("power", "--saves", 0.6, "--json").json["combats"]
    model = model_of(Assumptions(0.6))
    assert simulated_power(model, combats + 2) > 0.8 > simulated_power(model, combats - 3)


@pytest.mark.parametrize(("snapshots", "seeds", "measured"), [(3.5, 1, 0.0199), (7, 2, 0.0095)])
def test_the_assumptions_have_the_spread_of_the_manuals_bench(snapshots, seeds, measured):
    pilot = assumed(Assumptions(snapshots=snapshots, seeds=seeds))
    assert np.var(pilot.totals) / pilot.pairs_per_combat**2 == pytest.approx(measured, rel=0.15)


def test_a_pilot_of_equal_engines_can_plan_for_a_gain():
    equal = Model(defeat_rate=(0.4, 0.4))
    pilot = totals(equal, 3000, np.random.default_rng(0))
    combats = clusters_needed(pilot, 0.03, mean=0.09 * 0.4 * equal.mean_snapshots * 8)
    assert simulated_power(Model(defeat_rate=(0.4, 0.4), gain=0.09), combats) == pytest.approx(0.8, abs=0.07)


def test_assumptions_are_printed(cli):
    out = cli("power", "--defeat-rate", 0.25, "--effect", 0.05).out
    assert all(words in out for words in ("From assumptions", "loses 25%", "20.0% of the baseline's defeats"))
    assert all(words in out for words in ("p ≤ 0.03", "first replay"))


@pytest.fixture(scope="module")
def drafted(tmp_path_factory):
    folder = workspace(tmp_path_factory.mktemp("power"))
    write_slice(folder, "1", ('rule = "paper"', 'alpha = 0.01\nmeasure = "defeats_saved"'))
    write_slice(folder, "2", ('rule = "paper"', "alpha = 0.02"))
    write_slice(folder, "4", ('rule = "paper"', 'measure = "score"'))
    run_slice(folder, "1", RunOptions(draft=True, workers=1))
    return folder


@pytest.fixture
def here(drafted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(drafted, tmp_path / "copy"))
    return tmp_path / "copy"


def edit_clusters(here, **figures):
    path = here / DRAFT / "verdict.json"
    record = json.loads(path.read_text())
    record["results"][0]["clusters"] |= figures
    path.write_text(json.dumps(record))
    return record["results"][0]


def test_a_draft_gives_the_effect_the_spread_and_alpha(cli, here):
    plan = here / "slices/1.toml"
    plan.write_text(plan.read_text().replace("alpha =", "looks = false\nalpha ="))
    bench = edit_clusters(here, histogram=[[-2, 6], [0, 8], [3, 10]], total=18, better=10, worse=6)
    found = cli("power", 1, "--json").json
    assert (found["source"], found["alpha"], found["effect"]) == (DRAFT, 0.01, 18 / 144)
    assert found["level"] == pytest.approx(0.006)
    assert 1 <= found["combats"] / clusters_needed([-2] * 6 + [0] * 8 + [3] * 10, 0.006) < 1.15
    assert cli("power", 1, "--effect", 9 / 144, "--json").json["combats"] > 3 * found["combats"]
    halved = cli("power", 1, "--saves", 0.5, "--json").json
    assert halved["effect"] == pytest.approx(bench["defeats"]["baseline"] / 144 / 2)
    fixed = cli("power", 1, "--effect", 0.1, "--json").json["combats"]
    plan.write_text(plan.read_text().replace("looks = false", ""))
    assert cli("power", 1, "--effect", 0.1, "--json").json["combats"] == np.ceil(fixed * LOOKS_INFLATION)


@pytest.mark.parametrize(
    "histogram", [[[-90.5, 3], [10.5, 97]], [[-20.25, 40], [5.5, 30], [44.75, 30]]], ids=["skewed", "even"]
)
@pytest.mark.slow
def test_a_real_valued_measure_is_sized_for_the_test_that_gates(cli, here, histogram):
    pilot, rng = np.repeat(*zip(*histogram, strict=True)), np.random.default_rng(1)
    plan = here / "slices/1.toml"
    plan.write_text(plan.read_text().replace("alpha =", "looks = false\nalpha ="))
    edit_clusters(here, measure="score", histogram=histogram, count=100, total=pilot.sum(), better=1, worse=1)
    found = cli("power", 1, "--json").json

    def power(combats):
        return np.mean([gate_test(rng.choice(pilot, combats)) <= found["level"] for _ in range(400)])

    # With few kinds of total, power rises in steps, so no number need give just 80%.
    assert power(found["combats"]) > 0.76 > power(int(0.8 * found["combats"]))
    assert "+2.5 gain in score a pair" in cli("power", 1, "--effect", 2.5).out
    assert "give a number" in cli("power", 1, "--effect", 1e-300).err


def test_a_generated_pilot_is_thinned_as_the_new_corpus_will_be(cli, here):
    assert cli("power", 1, "--json").json["every"] is None
    path = here / "corpora/design/manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"recipe": {"seed": "design"}}))
    # A combat's three snapshots agree, so one of them says as much as all.
    pairs = pl.read_parquet(trials := here / DRAFT / "trials.parquet")
    wins = pl.col("cluster").rle_id() % 3 > 0
    pairs.with_columns(baseline_defeated=wins, candidate_defeated=~wins).write_parquet(trials)
    edit_clusters(here, histogram=[[-6, 8], [6, 16]], total=48, better=16, worse=8)
    whole, third = (cli("power", 1, "--every", every, "--json").json for every in (1, 3))
    assert (whole["every"], third["every"]) == (1, 3)
    assert third["combats"] == pytest.approx(whole["combats"], rel=0.1)
    # Here they cancel in part, so one alone says less.
    wins = pl.col("snapshot").rle_id() % 3 > 0
    pairs.with_columns(baseline_defeated=wins, candidate_defeated=~wins).write_parquet(trials)
    edit_clusters(here, histogram=[[2, 24]], total=48, better=24, worse=0)
    assert cli("power", 1, "--every", 1, "--json").json["combats"] < whole["combats"] / 5
    assert f"--combats {third['combats']} --every 3" in cli("power", 1, "--every", 3).out
    trials.unlink()
    assert cli("power", 1, "--json").json["every"] == 1


def test_the_paper_rule_has_all_of_alpha(cli, here):
    write_slice(here, "5")
    finished = cli("power", 5, "--json")
    assert finished.json["level"] == finished.json["alpha"] == 0.05
    assert "first replay" not in cli("power", 5).out


def test_the_cautious_figure_allows_for_skew_where_that_was_stored(cli, here):
    gain = {"histogram": [[-2, 6], [0, 8], [3, 10]], "total": 18, "better": 10, "worse": 6}
    for stored, least in ((0.02, 0.02), (0.0, 0.0), (None, 0.05)):
        edit_clusters(here, **gain, lower_bound=stored, mean_difference={"value": 0.125, "at_least": 0.05})
        found = cli("power", 1, "--json").json
        assert found["least_effect"] == least
        assert (found["combats_at_least_effect"] or 0) > found["combats"] or not least


def test_a_loss_needs_no_number_and_level_combats_give_none(cli, here):
    edit_clusters(here, histogram=[[-2, 12], [1, 12]], total=-12, better=12, worse=12)
    assert cli("power", 1, "--json").json["combats"] is None
    assert "no gain" in cli("power", 1).out
    edit_clusters(here, histogram=[[0, 24]], total=0, better=0, worse=0)
    assert "no spread" in cli("power", 1).err


def test_the_later_of_draft_and_report_is_used(cli, here):
    report = shutil.copytree(here / DRAFT, here / "reports/slice-1") / "verdict.json"
    for written, source in ((0, DRAFT), (2**32, "reports/slice-1")):
        os.utime(report, (written, written))
        assert cli("power", 1, "--json").json["source"] == source
    report.write_text("{")
    assert "damaged" in cli("power", 1).err


def test_a_slice_without_results_lends_its_alpha_and_seeds(cli, here):
    finished = cli("power", 2, "--json")
    assert (finished.json["source"], finished.json["alpha"]) == ("assumptions", 0.02)
    assert "slice run 2 --draft" in finished.err
    assert "with 2 seeds" in finished.json["basis"][0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--saves", 9), "give a fraction"),
        (("--alpha", "nan"), "give a fraction"),
        (("--power", 1), "give a fraction"),
        (("--effect", 0), "give a fraction"),
        (("--effect", 0.5), "loses only"),
        (("--effect", 0.1, "--saves", 0.1), "keep one"),
        ((1, "--seeds", 2), "stand in for results"),
        ((1, "--effect", 2), "give a fraction"),
        ((4, "--effect", 0.1), "run a draft"),
        ((3,), "unknown slice"),
    ],
)
def test_bad_input_is_refused(cli, here, arguments, message):
    finished = cli("power", *arguments)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
