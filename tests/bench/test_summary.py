import json

import numpy as np
import polars as pl
import pytest

from aetherjudge.bench.pairs import compare
from aetherjudge.bench.summary import summarize
from aetherjudge.bench.trial import Trial
from aetherjudge.io.errors import InputError

SWE, MMLU, ATARI = "swebench-verified.csv", "mmlu-routellm.csv", "atari-dopamine.csv"


def made_up(clusters=12, rows=60):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "cluster": rng.integers(clusters, size=rows),
            "raw": rng.choice([1, 1, 0, -1], rows),
            "trigger": rng.random(rows) < 0.5,
            "baseline_defeated": rng.random(rows) < 0.4,
            "candidate_defeated": rng.random(rows) < 0.3,
            "baseline_steps": rng.integers(10, 20, rows),
            "candidate_steps": rng.integers(30, 60, rows),
        }
    )


@pytest.mark.parametrize(
    ("file", "candidate", "baseline", "raw", "p", "clusters", "cluster_p", "cost"),
    [
        (SWE, "sonnet_4_5_resolved", "sonnet_4_resolved", "54-25-421", 7.3304e-4, 12, 0.0234375, 1.5031),
        (SWE, "gpt_5_resolved", "gpt_5_mini_resolved", "54-28-418", 2.7180e-3, 12, 0.046875, 7.9032),
        (SWE, "gpt_5_resolved", "sonnet_4_resolved", "41-40-419", 0.5, 12, 0.5, 0.7548),
        (MMLU, "gpt4_correct", "mixtral_correct", "2497-742-10803", 2.3238e-220, 57, 1.5727e-10, None),
        (ATARI, "rainbow", "dqn", "270-26-4", 1.2460e-52, 60, 1.2164e-13, None),
        (ATARI, "iqn", "rainbow", "143-152-5", 0.71975, 60, 0.62949, None),
    ],
)
def test_published_results(shared, file, candidate, baseline, raw, p, clusters, cluster_p, cost):
    columns = {"raw": (pl.col(candidate) - pl.col(baseline)).sign()}
    if cost:
        columns["candidate_cpu_seconds"] = pl.col(candidate.replace("resolved", "cost"))
        columns["baseline_cpu_seconds"] = pl.col(baseline.replace("resolved", "cost"))
    summary = summarize(
        pl.read_csv(shared / "results" / file, infer_schema_length=None).select("cluster", **columns)
    )
    assert (str(summary.raw), summary.clusters.count) == (raw, clusters)
    assert (summary.p_value, summary.clusters.p_value) == pytest.approx((p, cluster_p), rel=5e-5, abs=0)
    assert summary.cost.ratio == pytest.approx(cost, abs=5e-5)


def test_copies_in_one_cluster_are_one_unit_of_evidence():
    summary = summarize(pl.DataFrame({"cluster": ["a"] * 20, "raw": [1] * 20}))
    assert (summary.p_value, summary.clusters.p_value) == (pytest.approx(2**-20), 0.5)
    assert summary.clusters.mean_difference.low is summary.rates.raw.low is None


def test_repeating_rows_inside_their_clusters_moves_nothing():
    def figures(summary):
        estimates = (summary.clusters.mean_difference, summary.cost.interval, *dict(summary.rates).values())
        return [summary.clusters.p_value, *(end for each in estimates for end in vars(each).values())]

    assert figures(summarize(pl.concat([made_up()] * 100))) == pytest.approx(figures(summarize(made_up())))


@pytest.mark.parametrize("sign", [1, 0, -1])
@pytest.mark.parametrize(("clusters", "rows"), [(1, 0), (1, 1), (1, 9), (12, 60)])
def test_one_sided_results_give_finite_figures(sign, clusters, rows):
    summary = summarize(made_up(clusters, rows).with_columns(raw=pl.col("raw") * 0 + sign))
    json.dumps(summary.model_dump(), allow_nan=False)
    assert summary.clusters.total == sign * rows
    assert (summary.rates.raw is None) == (sign * rows == 0)


def test_tens_of_thousands_of_pairs_give_a_bound():
    summary = summarize(pl.DataFrame({"cluster": range(50_000), "raw": [1, 1, 1, -1] * 12_500}))
    assert summary.p_value == summary.clusters.p_value == 1e-300
    assert (summary.p_is_bound, summary.clusters.p_is_bound) == (True, True)


@pytest.mark.parametrize("blank", [None, "", " "])
def test_blank_clusters_are_refused_by_row(blank):
    with pytest.raises(InputError, match="cluster is blank in rows 2, 4"):
        summarize(pl.DataFrame({"cluster": ["a", blank, "b", blank], "raw": [1, 1, 1, 1]}))


@pytest.mark.parametrize(("column", "bad"), [("raw", 2.0), ("raw", np.nan), ("baseline_steps", np.nan)])
def test_a_bad_cell_is_named(column, bad):
    pairs = made_up(rows=3).with_columns(pl.Series(column, [1.0, 1.0, bad]))
    with pytest.raises(InputError, match=f"{column} .* in rows 3"):
        summarize(pairs)


def test_each_figure_of_a_small_bench():
    pairs = pl.DataFrame(
        {
            "cluster": ["a", "a", "b", "c"],
            "raw": [1, 1, -1, 0],
            "strict": [1, 0, -1, 0],
            "trigger": [True, True, False, False],
            "baseline_defeated": [True, False, False, True],
            "candidate_defeated": [False, False, False, True],
            "baseline_steps": [10] * 4,
            "candidate_steps": [60] * 4,
            "baseline_decisions": [2] * 4,
            "candidate_decisions": [3] * 4,
            "baseline_latencies": [[0.001, 0.003]] * 4,
        }
    )
    found = summarize(pairs, "defeats_saved", "per_decision", planned=5)
    tallies = found.raw, found.strict, found.trigger, found.trigger_strict
    assert list(map(str, tallies)) == ["2-1-1", "1-1-2", "2-0-0", "1-0-1"]
    assert (found.defeats_delta, found.clusters.totals, found.clusters.p_value) == (-1, [0, 0, 1], 0.5)
    assert summarize(pairs).clusters.totals == [-1, 0, 1]
    assert (found.cost.total.steps.value, found.cost.ratio, found.cost.cpu_ratio) == (6, 4, None)
    assert (found.latency["baseline"].mean_ms, found.latency["baseline"].max_ms) == (2, 3)
    assert found.timed_out


@pytest.mark.parametrize(
    ("steps", "cpu", "unit"),
    [
        ([2, 2, 2], [3.9, 3.9, 3.9], "steps"),
        ([2, 2, 2], [1.0, 5.0, 9.0], "steps"),
        ([2, 2, 2], [5.0, 5.1, 4.9], "cpu"),
        ([2, None, 2], [1.0, 1.0, 1.0], "cpu"),
        ([0, 0, 0], [1.0, 1.0, 1.0], "cpu"),
    ],
)
def test_cpu_time_gates_only_where_steps_do_not_tell_the_cost(steps, cpu, unit):
    pairs = pl.DataFrame({"cluster": [1, 2, 3], "candidate_steps": steps, "candidate_cpu_seconds": cpu})
    cost = summarize(pairs.with_columns(raw=0, baseline_steps=1, baseline_cpu_seconds=1.0)).cost
    assert (cost.unit, cost.ratio) == (unit, pytest.approx(np.mean(steps if unit == "steps" else cpu)))


def test_the_first_difference_in_the_chain_decides():
    def versus(*chain):
        return compare(Trial(chain=[0, 5, 5]), Trial(chain=list(chain)), ("outcome", "hp", "score"))

    assert versus(1, 0, 0) == (1, 1, "outcome")
    assert versus(0, 4, 9) == (-1, -1, "hp")
    assert versus(0, 5, 6) == (1, 0, "score")
    assert versus(0, 5, 5) == (0, 0, None)
