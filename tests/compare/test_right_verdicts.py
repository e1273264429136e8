"""Made-up tables on which counting wins, or a plain test of the mean, gives the wrong verdict."""

import re

import numpy as np
import polars as pl
import pytest

from aetherjudge import InputError, compare

FAILED = {"baseline_failed": "old_failed", "candidate_failed": "new_failed"}
COSTS = {"baseline_cost": "old_cost", "candidate_cost": "new_cost"}


def judged(replay=True, **columns):
    """The columns are those of a table; other keywords go to `compare`. The replay is its twin."""
    table = {
        name: columns.pop(name) for name, each in list(columns.items()) if isinstance(each, list | np.ndarray)
    }
    first = pl.DataFrame(table, strict=False).with_row_index("id")
    twin = first.with_columns(pl.col("id") + 1000, pl.col("^topic$") + " again") if replay else None
    return compare(first, baseline="old", candidate="new", id="id", replay=twin, **columns)


def outcome(result):
    return result.verdict, *result.judgement.tags


FALLS = {"old": [80.0] * 200, "new": [80.1, 80.1, 80.1, 0.0] * 50}


def test_the_mean_gates_and_not_the_count_of_wins():
    assert outcome(judged(**FALLS)) == ("REJECT",)
    assert outcome(judged(old=FALLS["new"], new=FALLS["old"])) == ("OK",)
    assert outcome(judged(**FALLS, lower_is_better=True)) == ("OK",)


def test_the_finding_names_both_systems_the_size_and_the_cost():
    result = judged(**FALLS, old_cost=[2.0] * 200, new_cost=[3.0] * 200, **COSTS, lower_is_better=True)
    assert result.finding == (
        "On 200 items in the replay, new averages 60.08 (less is better) against 80 for old: 19.9 less "
        "(95% interval 15.1 to 24.8), at 1.5× the cost."
    )
    html = result._repr_html_()
    assert html.index("new averages") < html.index("OK")
    assert result.to_dict()["finding"] == result.finding


def test_named_wins_are_counted_as_wins():
    result = judged(**FALLS, measure="strict_wins")
    assert result.verdict == "OK"
    assert "wins more often" in result.finding
    assert result.finding.endswith("Its mean score points the other way: 60.08 against 80.")
    assert not any("is better" in each for each in result.judgement.reasons)


def test_failures_guard_the_score_and_the_score_guards_failures():
    fewer_failures = {"old": [0.0] * 5 + [0.9] * 35, "new": [0.2] * 40, **FAILED}
    fewer_failures |= {"old_failed": [True] * 5 + [False] * 35, "new_failed": [False] * 40}
    assert outcome(judged(**fewer_failures)) == ("REJECT",)
    assert outcome(judged(**fewer_failures, measure="defeats_saved")) == ("INCONCLUSIVE", "TRADE_OFF")
    crashes = {"old": [0.5] * 40, "new": [None] * 6 + [0.9] * 34, **FAILED}
    crashes |= {"old_failed": [False] * 40, "new_failed": [True] * 6 + [False] * 34}
    assert outcome(judged(**crashes)) == ("INCONCLUSIVE", "TRADE_OFF")


@pytest.mark.parametrize("measure", [None, "defeats_saved"])
def test_forfeits_reject_though_the_baseline_never_fails(measure):
    flags = {"old_failed": [False] * 20, "new_failed": [True] * 12 + [False] * 8, **FAILED}
    assert judged(False, old=[1] * 20, new=[0] * 12 + [1] * 8, measure=measure, **flags).verdict == "REJECT"


@pytest.mark.parametrize("measure", [None, "strict_wins"])
def test_rounding_is_a_tie(measure):
    tenths = np.arange(30) % 10 + 1
    result = judged(old=tenths / 10, new=tenths * 0.1, measure=measure)
    assert (result.verdict, str(result.summary.raw)) == ("INCONCLUSIVE", "0-0-30")


def test_differences_that_cancel_inside_a_cluster_leave_nothing():
    topics = [f"t{at // 2}" for at in range(60)]
    result = judged(old=[0.3, 0.1] * 30, new=[0.2, 0.2] * 30, topic=topics, cluster="topic")
    assert (result.summary.clusters.total, result.summary.clusters.better) == (0, 0)


def test_the_cost_of_a_pair_with_a_failed_run_is_left_out():
    flags = {"old_failed": [False] * 40, "new_failed": [True] * 2 + [False] * 38, **FAILED}
    costs = {"old_cost": [1.0] * 40, "new_cost": [None, 0.0] + [4.1] * 38, **COSTS}
    result = judged(old=[0] * 40, new=[1] * 40, **flags, **costs)
    assert result.summary.cost.ratio == pytest.approx(4.1)
    assert "NON_PROMOTABLE_COST" in result.judgement.tags


def test_it_is_said_when_the_clusters_would_vote_the_other_way():
    topics = ["large"] * 100 + [f"t{at}" for at in range(30)]
    result = judged(False, old=[0] * 130, new=[1] * 100 + [-1] * 30, topic=topics, cluster="topic")
    assert "the candidate would be behind, by 0.935 a pair" in result.record.warnings[0]


@pytest.mark.parametrize("replay", [False, True])
@pytest.mark.parametrize(("better", "trusting"), [(4, ("SERIOUS_SIGNAL", "OK")), (2, ("REJECT",))])
def test_a_verdict_that_an_unnamed_cluster_would_undo_is_withheld(replay, better, trusting):
    rows = np.arange(300) % 6
    table = {"old": [1] * 300, "new": np.where(rows < better, 2, 0), "topic": [f"t{each}" for each in rows]}
    result = judged(replay, **table)
    assert result.verdict == "INCONCLUSIVE"
    assert "--cluster topic" in result.judgement.reasons[1]
    assert judged(replay, **table, independent=True).verdict in trusting


def test_a_pass_that_survives_the_unnamed_cluster_stands():
    rows = np.arange(300) % 10
    assert judged(old=[0] * 300, new=rows + 1, topic=[f"t{each}" for each in rows]).verdict == "OK"


def test_a_replay_that_spells_a_cluster_otherwise_still_shares_it():
    first, again = (
        pl.DataFrame({"topic": list(names), "old": 0, "new": 1}) for names in ("abcdef", "Aghijk")
    )
    result = compare(first, baseline="old", candidate="new", cluster="topic", replay=again)
    assert result.verdict == "INCONCLUSIVE"
    assert "shares cluster 'A'" in result.record.warnings[0]


def test_a_margin_is_in_the_measures_own_units():
    table = {
        "old": [70, 90] * 100,
        "new": [69, 90] * 100,
        "old_cost": [2] * 200,
        "new_cost": [1] * 200,
        **COSTS,
    }
    assert judged(**table, goal="cheaper", margin=2).verdict == "OK"
    assert judged(**table, goal="cheaper", margin=2, worst_loss=1000).verdict == "INCONCLUSIVE"
    assert judged(**table, goal="cheaper", margin=0.1).verdict == "REJECT"
    with pytest.raises(InputError, match="give a margin under 1"):
        judged(**table, goal="cheaper", margin=2, measure="strict_wins")


def test_a_comparison_speaks_of_files_and_of_no_game(cli, tmp_path):
    path, page = tmp_path / "mine.csv", tmp_path / "page.html"
    pl.DataFrame({"old": FALLS["new"], "new": FALLS["old"]}).write_csv(path)
    arguments = ("compare", path, "--baseline", "old", "--candidate", "new")
    told = cli(*arguments, "--report", page).out
    assert told.startswith("On 200 items in mine.csv, new averages 80 against 60.08 for old")
    text = re.sub(r"<style.*?</style>|<[^>]*>", " ", page.read_text(), flags=re.S)
    assert text.index("new averages") < text.index("SERIOUS_SIGNAL")
    gates = str(cli(*arguments, "--json").json["gates"])
    assert re.findall(r"(?i)\b(?:ledger|key|world|drift|corpus|combat|slice)", told + text + gates) == []


@pytest.mark.parametrize(
    ("name", "candidate", "baseline", "flips", "hall"),
    [
        ("swebench-verified", "sonnet_4_5_resolved", "sonnet_4_resolved", 0.02344, 0.009293),
        ("atari-dopamine", "rainbow", "dqn", 0.0003045, 0.001831),
        ("atari-dopamine", "iqn", "rainbow", 0.2605, 0.2062),
    ],
)
def test_public_results_on_the_score(shared, name, candidate, baseline, flips, hall):
    path = shared / "results" / f"{name}.csv"
    clusters = compare(path, baseline=baseline, candidate=candidate, cluster="cluster").summary.clusters
    assert (clusters.p_value, clusters.gate_p_value) == pytest.approx((flips, max(flips, hall)), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("opponent", list(range(1, 9))),
        ("noise", [each / 10 for each in range(8)]),
        ("time_control", [f"tc{each}" for each in range(8)]),
        ("grade", [f"grade {each}" for each in range(8)]),
    ],
)
def test_settings_are_not_taken_for_results(name, labels):
    group, old = np.repeat(np.arange(8), 30), np.arange(240) % 11
    new = old + np.array([3, -2, 3, -2, 2, -2, 3, -1])[group]
    result = judged(False, old=old, new=new, **{name: np.array(labels)[group]})
    assert f"--cluster {name}" in result.judgement.reasons[1]


@pytest.mark.parametrize("unit", [1, 0.1])
def test_one_large_gain_does_not_drown_the_others(unit):
    old, new = np.full(1000, 10 * unit), np.array([11] * 999 + [510]) * unit
    assert (judged(old=old, new=new).verdict, judged(old=new, new=old).verdict) == ("OK", "REJECT")


def test_a_tie_margin_cannot_pass_a_lower_mean():
    result = judged(old=[50.0] * 60, new=[51.5, 49.1, 49.1, 49.1] * 15, tie_margin=1)
    assert result.verdict == "INCONCLUSIVE"
    assert "49.7 against 50 for old: 0.300 less" in result.finding


def test_a_quick_crash_is_no_gain_in_time():
    flags = {"old_failed": [True, False] * 30, "new_failed": [False] * 60, **FAILED}
    result = judged(old=[0.1, 55.0] * 30, new=[50.0] * 60, lower_is_better=True, **flags)
    assert result.verdict == "INCONCLUSIVE"
    assert result.finding.endswith("Failed runs: 0 of its 60, and 30 of old's.")


def test_where_every_score_is_the_same_failures_can_reject():
    flags = {"old_failed": [False] * 60, "new_failed": [True, False, False] * 20, **FAILED}
    assert judged(old=[1] * 60, new=[None, 1, 1] * 20, **flags).verdict == "REJECT"


def test_a_cost_exactly_on_the_gate_is_within_it():
    costs = {"old_cost": [3] * 40, "new_cost": [3] * 40, **COSTS}
    assert judged(old=[0] * 40, new=[1] * 40, cost_gate=1, **costs).verdict == "OK"
    assert judged(old=[0] * 40, new=[1] * 40, goal="cheaper", **costs).verdict == "INCONCLUSIVE"
