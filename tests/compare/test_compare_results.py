import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from aetherjudge import compare
from aetherjudge.io.errors import InputError
from aetherjudge.stats.exact import sign_test

SIDES = {"baseline": "old", "candidate": "new"}


def made_up(clusters=24, first=0, gain=1.0):
    luck, size = np.random.default_rng(first), 4 * clusters
    old = luck.normal(size=size).round(2)
    return pl.DataFrame(
        {
            "id": [f"{4 * first + row:04}" for row in range(size)],
            "group": [f"g{first + row // 4}" for row in range(size)],
            "old": old,
            "new": (old + luck.normal(gain, size=size)).round(2),
            "old_cost": luck.uniform(1, 2, size),
            "new_cost": luck.uniform(2, 4, size),
        }
    )


def judged(*frames, **options):
    return compare(*frames, **(SIDES | {"cluster": "group"} | options))


def long(frame):
    return frame.unpivot(["old", "new"], index=["id", "group"], variable_name="system", value_name="score")


def gates(found):
    return {each.name: each.status for each in found.judgement.gates}


@pytest.mark.parametrize(
    ("file", "candidate", "baseline", "tally", "p_value", "clusters", "cluster_p", "cost"),
    [
        (
            "swebench-verified",
            "sonnet_4_5_resolved",
            "sonnet_4_resolved",
            "54-25-421",
            7.3304e-4,
            12,
            0.0234375,
            1.5031,
        ),
        (
            "swebench-verified",
            "gpt_5_resolved",
            "gpt_5_mini_resolved",
            "54-28-418",
            2.7180e-3,
            12,
            0.046875,
            7.9032,
        ),
        ("swebench-verified", "gpt_5_resolved", "sonnet_4_resolved", "41-40-419", 0.5, 12, 0.5, 0.7548),
        (
            "mmlu-routellm",
            "gpt4_correct",
            "mixtral_correct",
            "2497-742-10803",
            2.3238e-220,
            57,
            1.5727e-10,
            None,
        ),
        ("atari-dopamine", "rainbow", "dqn", "270-26-4", 1.2460e-52, 60, 1.2164e-13, None),
        ("atari-dopamine", "iqn", "rainbow", "143-152-5", 0.71975, 60, 0.62949, None),
    ],
)
def test_public_results(cli, shared, file, candidate, baseline, tally, p_value, clusters, cluster_p, cost):
    options = ["--baseline", baseline, "--candidate", candidate, "--cluster", "cluster", "--json"]
    options += ["--measure", "strict_wins"]
    if cost:
        options += ["--baseline-cost", baseline.replace("resolved", "cost")]
        options += ["--candidate-cost", candidate.replace("resolved", "cost")]
    found = json.loads(cli("compare", shared / f"results/{file}.csv", *options).out)
    assert "{wins}-{losses}-{ties}".format(**found["raw"]) == tally
    figures = (
        found["p_value"],
        found["clusters"]["count"],
        found["clusters"]["p_value"],
    )
    assert figures == pytest.approx((p_value, clusters, cluster_p), rel=1e-4, abs=0)
    assert found["cost"]["ratio"] == (cost and pytest.approx(cost, abs=5e-5))
    assert found["verdict"] == ("SERIOUS_SIGNAL" if cluster_p <= 0.05 else "INCONCLUSIVE")


def test_85_wins_from_50_clusters():
    frame = pl.DataFrame({"old": 0, "new": 1, "group": [row % 50 for row in range(85)]})
    found = judged(frame).summary
    assert (found.p_value, found.clusters.p_value) == pytest.approx((2.585e-26, 2**-50), rel=1e-4, abs=0)


def test_copies_in_one_cluster_are_one_unit_of_evidence():
    found = judged(pl.DataFrame({"old": [0] * 20, "new": 1, "group": "a"}))
    assert (found.summary.clusters.p_value, found.summary.p_value) == (0.5, sign_test(20, 0))


def test_repeating_every_row_moves_no_cluster_figure():
    once, often = (judged(pl.concat([made_up(gain=0.3)] * times)).summary for times in (1, 100))
    assert often.clusters.p_value == once.clusters.p_value
    assert vars(often.mean_difference) == pytest.approx(vars(once.mean_difference))
    assert vars(often.clusters.mean_difference) == pytest.approx(vars(once.clusters.mean_difference))


def test_a_single_cluster_has_no_interval():
    found = judged(made_up().with_columns(group=pl.lit("a")))
    assert found.verdict == "INCONCLUSIVE"
    assert found.summary.mean_difference.low is found.summary.clusters.mean_difference.low is None


@pytest.mark.parametrize(("new", "verdict"), [(1, "SERIOUS_SIGNAL"), (-1, "REJECT"), (0, "INCONCLUSIVE")])
def test_one_result_throughout_gives_no_nan(new, verdict):
    found = judged(made_up().with_columns(old=0, new=new))
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["verdict"] == verdict
    assert (found.summary.mean_difference.value, found.summary.mean_difference.low) == (new, None)


def test_a_tiny_p_value_is_a_bound():
    found = compare(pl.DataFrame({"old": 0, "new": [1] * 45_000 + [-1] * 5_000}), **SIDES)
    assert found.summary.p_is_bound
    assert found.summary.clusters.p_is_bound
    assert "&lt; 1e-300" in found._repr_html_()


def test_the_mean_difference_of_equal_clusters_has_the_t_interval_of_their_means():
    from scipy import stats

    frame = made_up()
    means = (frame["new"] - frame["old"]).to_numpy().reshape(-1, 4).mean(axis=1)
    found = judged(frame).summary.mean_difference
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(means, 0).confidence_interval()))


def test_every_shape_gives_the_same_result(tmp_path):
    frame = made_up()
    shuffled = frame.sample(fraction=1, shuffle=True, seed=1)
    frame.drop("new").write_csv(tmp_path / "a.csv")
    shuffled.drop("old").write_parquet(tmp_path / "b.parquet")
    third = long(frame).head(3).with_columns(system=pl.lit("other"), score=float("nan"))
    shapes = [
        judged(frame, id="id"),
        judged(pd.DataFrame(shuffled.to_dict(as_series=False)), id="id"),
        judged(tmp_path / "a.csv", tmp_path / "b.parquet", id="id"),
        judged(pl.concat([third, long(shuffled)]), id="id", system="system", score="score"),
    ]
    assert len({each.summary.model_dump_json(exclude={"source"}) for each in shapes}) == 1


def test_ids_stay_text(tmp_path):
    (tmp_path / "a.csv").write_text("id,old\n7,0\n007,5\n7.0,9\n")
    (tmp_path / "b.csv").write_text("id,new\n7.0,10\n7,1\n007,6\n")
    assert str(compare(tmp_path / "a.csv", tmp_path / "b.csv", id="id", **SIDES).summary.raw) == "3-0-0"


def changed(column, row, value):
    return made_up().with_columns(
        pl.when(pl.int_range(pl.len()) == row).then(pl.lit(value)).otherwise(column).alias(column)
    )


LONG = {"id": "id", "system": "system", "score": "score"}


@pytest.mark.parametrize(
    ("frames", "options", "message"),
    [
        (
            [made_up(), made_up().reverse().slice(1)],
            {"id": "id"},
            "candidate's frame has no row for id '0095'",
        ),
        ([made_up().slice(1), made_up()], {"id": "id"}, "baseline's frame has no row for id '0000'"),
        ([made_up(), changed("group", 2, "x")], {"id": "id"}, "cluster of id '0002'.*'g0' and 'x'"),
        ([made_up(), made_up()], {}, "name the id column"),
        ([changed("id", 5, "0001")], {"id": "id"}, "rows 2 and 6: duplicate id '0001'"),
        ([long(changed("id", 5, "0001"))], LONG, "rows 2 and 6: duplicate id '0001'"),
        ([long(made_up()).head(-1)], LONG, r"\(system 'new'\) has no row for id '0095'"),
        ([long(changed("new", 0, float("nan")))], LONG, "row 97: .*not a finite"),
        ([long(made_up())], LONG | {"candidate": "newer"}, "unknown system 'newer'"),
        ([changed("new", 3, float("nan"))], {}, "row 4: .*not a finite"),
        ([changed("new", 3, 1e308)], {}, "row 4: .*rescale"),
        ([made_up().with_columns(group=pl.Series(["a", " "] * 48))], {}, "rows 2, 4, 6 and 45 more"),
        (
            [changed("old_cost", 0, -1.0)],
            {"baseline_cost": "old_cost", "candidate_cost": "new_cost"},
            "row 1: .*under 0",
        ),
        (
            [made_up().with_columns(free=0)],
            {"baseline_cost": "free", "candidate_cost": "new_cost"},
            "0 throughout",
        ),
        ([made_up()], {"baseline_cost": "old_cost"}, "only one system"),
        ([made_up()], {"cost": "old_cost"}, "its own cost column"),
        ([made_up()], {"goal": "cheaper"}, "needs costs"),
        ([made_up()], {"measure": "defeats_saved"}, "failure columns"),
        ([made_up()] * 2, {"id": "id", "candidate": "old", "replay": made_up()}, "the replay needs as many"),
        ([made_up()], {"alpha": 0}, "alpha"),
        ([made_up()], {"tie_margin": float("nan")}, "tie_margin"),
        ([made_up()], {"cluster": None, "replay": made_up()}, "an id or a cluster"),
    ],
)
def test_a_fault_is_named(frames, options, message):
    with pytest.raises(InputError, match=message):
        judged(*frames, **options)


def test_rows_without_a_cluster_count_as_independent_with_a_warning():
    found = compare(made_up(gain=0.3), **SIDES, measure="strict_wins")
    assert found.summary.clusters.p_value == pytest.approx(found.summary.p_value)
    assert "count as independent" in found.record.warnings[0]
    assert not judged(made_up()).record.warnings


def test_lower_is_better_turns_the_wins_and_not_the_difference():
    higher, lower = judged(made_up()), judged(made_up(), lower_is_better=True)
    assert (lower.verdict, lower.summary.raw.losses) == ("REJECT", higher.summary.raw.wins)
    assert lower.summary.mean_difference == higher.summary.mean_difference


def test_a_difference_on_the_margin_ties_whatever_its_rounding():
    old, new = [0.7, 0.2, 0.8, 1e6 + 0.7, 0.7, 0.7], [0.8, 0.3, 0.7, 1e6 + 0.8, 0.8000001, 0.5]
    assert (
        str(compare(pl.DataFrame({"old": old, "new": new}), tie_margin=0.1, **SIDES).summary.raw) == "1-1-4"
    )


def test_failures_outrank_scores_and_gate_or_guard():
    frame = made_up().with_columns(old=0, new=1, a=False, b=pl.int_range(pl.len()) % 4 == 0)
    options = {"baseline_failed": "b", "candidate_failed": "a"}
    saving = judged(frame, **options, measure="defeats_saved")
    assert (saving.verdict, saving.summary.defeats_delta, saving.summary.clusters.total) == (
        "SERIOUS_SIGNAL",
        -24,
        24,
    )
    failing = frame.rename({"a": "b", "b": "a"})
    assert str(judged(failing, **options).summary.raw) == "72-24-0"
    winning = judged(failing, **options, measure="strict_wins")
    assert (winning.verdict, *winning.judgement.tags) == ("INCONCLUSIVE", "TRADE_OFF")
    assert (gates(winning)["First table"], gates(winning)["Guard: failures"]) == ("passed", "failed")


def test_a_mean_that_points_the_other_way_withholds_a_pass_and_is_shown_beside_named_wins():
    frame = changed("new", 0, -1000.0)
    scored, counted = judged(frame), judged(frame, measure="strict_wins")
    assert (scored.verdict, counted.verdict) == ("INCONCLUSIVE", "SERIOUS_SIGNAL")
    assert "new averages −9.406 against 0.1171 for old" in scored.finding
    assert "0.1171 → −9.406" in counted._repr_html_()


def test_the_replay_decides_promotion_and_cost():
    options = {"replay": made_up(first=24), "baseline_cost": "old_cost", "candidate_cost": "new_cost"}
    assert judged(made_up(), **options).verdict == "OK"
    assert "NON_PROMOTABLE_COST" in judged(made_up(), **options, cost_gate=1.5).judgement.tags
    assert judged(made_up(), replay=made_up(first=24, gain=0)).verdict == "INCONCLUSIVE"
    swapped = options | {"baseline_cost": "new_cost", "candidate_cost": "old_cost", "candidate": "old"}
    assert judged(made_up(), **swapped, goal="cheaper").verdict == "INCONCLUSIVE"
    assert judged(made_up(), **swapped, goal="cheaper", margin=1).verdict == "OK"


@pytest.mark.parametrize(("column", "label", "name"), [("id", "id", "0003"), ("group", "cluster", "g3")])
def test_a_replay_that_shares_an_id_or_a_cluster_is_no_replay(column, label, name):
    replay = made_up(first=24)
    replay[0, column] = name
    found = judged(made_up(), id="id", replay=replay)
    assert (found.verdict, gates(found)["Distinct tables"]) == ("INCONCLUSIVE", "failed")
    assert f"shares {label} '{name}'" in found.record.warnings[0]


def test_gates_that_do_not_apply_are_left_out_but_for_the_cost():
    statuses = gates(judged(made_up(), replay=made_up(first=24)))
    assert not {"Failures to save", "Sound baseline", "Registration", "Sampled world", "Key"} & set(statuses)
    assert [name for name, status in statuses.items() if status == "not applicable"] == ["Cost"]


@pytest.mark.parametrize(
    ("gain", "options", "code"),
    [
        (-1, [], 0),
        (-1, ["--require", "SERIOUS_SIGNAL"], 1),
        (1, ["--require", "SERIOUS_SIGNAL"], 0),
        (1, ["--require", "OK"], 1),
        (1, ["--require", "OK", "--replay", "b.csv"], 0),
        (1, ["--require", "REJECT"], 2),
        (1, ["--goal", "faster"], 2),
        (1, ["--report", "."], 2),
        (1, ["--export", "a.csv"], 2),
    ],
)
def test_exit_codes(cli, tmp_path, monkeypatch, gain, options, code):
    monkeypatch.chdir(tmp_path)
    made_up(gain=gain).write_csv("a.csv")
    made_up(first=24).write_csv("b.csv")
    ended = cli("compare", "a.csv", "--baseline", "old", "--candidate", "new", "--cluster", "group", *options)
    assert ended.code == code
    assert pl.read_csv("a.csv").height == 96


@pytest.mark.slow
def test_it_needs_no_numba_no_jupyter_and_no_workspace(tmp_path):
    made_up().write_csv(tmp_path / "a.csv")
    script = (
        "import atexit, sys; atexit.register(lambda: print({'numba', 'nbformat'} & {*sys.modules}))\n"
        "from aetherjudge.cli.main import main\n"
        "main('compare a.csv --baseline old --candidate new --report r.html'.split())"
    )
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert ended.stdout.split()[-1] == b"set()"
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.csv", "r.html"]
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert html.count("<img") == 3
    words = re.sub(r'base64,[^"]+', "", html).lower()
    assert not re.findall("combat|aethermancer|snapshot|corpus|defeat|strict|https?:", words)


ODD = ["<script>x</script>", "$\\nope$", "=1+1", "@a;=b", "-2", "../../up", "名前\x07", "long " * 400]


@pytest.mark.filterwarnings("error")
def test_names_stay_text(tmp_path):
    frame = made_up(len(ODD)).with_columns(group=pl.Series(ODD * 4)).rename({"old": ODD[0], "new": ODD[1]})
    found = judged(frame, baseline=ODD[0], candidate=ODD[1])
    for html in (found.save_report(tmp_path / "r.html").read_text(encoding="utf-8"), found._repr_html_()):
        assert "<script" not in html
        assert "&lt;script&gt;x" in html
    exported = pl.read_csv(found.save_clusters(tmp_path / "c.csv"))["cluster"].to_list()
    assert set(exported) == {f"'{name}" if name[0] in "=@-" else name.strip() for name in ODD}
    assert sorted(each.name for each in tmp_path.iterdir()) == ["c.csv", "r.html"]
