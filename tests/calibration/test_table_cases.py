from dataclasses import replace

import numpy as np
import pytest

from aetherjudge.judge import standard
from aetherjudge.stats.exact import cluster_test
from aetherjudge.study.calibration.compared import compare_case
from aetherjudge.study.calibration.table_cases import TABLE_CASES


def drawn(name, tables=4000):
    rng = np.random.default_rng(0)
    return [TABLE_CASES[name].draw(rng) for _ in range(tables)]


@pytest.mark.parametrize(
    ("name", "gain"),
    [
        ("+1, or −9 in 10% of rows", 0),
        ("+1, or −30 in 10% of rows", -2.1),
        ("−1, or +30 in 10% of rows", 2.1),
        ("Lognormal scores", 0),
        ("10% of clusters lose all 9 rows", 0),
        ("5% of clusters lose all 19 rows", 0),
        ("2% of clusters lose all 100 rows", -0.0102),
        ("5% of clusters are large, and lose", 0),
        ("Cheaper, at the margin of 0.02, alpha 0.05", -0.02),
        ("Cheaper, 200 rows, margin 0.05", 0),
    ],
)
def test_the_true_gain_for_each_row_is_as_stated(name, gain):
    gains = [each["candidate"] - each["baseline"] for each in drawn(name)]
    excess = np.array([(each - gain).sum() for each in gains])
    assert abs(excess.mean()) < 4 * excess.std() / np.sqrt(excess.size)


@pytest.mark.parametrize(("name", "ratio"), [("Costs 2×, or 202× in 2% of rows", 6), ("Lognormal cost", 4)])
def test_the_true_cost_is_as_stated(name, ratio):
    tables = drawn(name)
    ours, theirs = (sum(each[f"{side}_cost"].sum() for each in tables) for side in ("candidate", "baseline"))
    assert ours / theirs == pytest.approx(ratio, rel=0.05)


def test_a_case_repeats_with_its_seed_and_changes_with_another():
    name = "2% of clusters lose all 100 rows"
    first, again, *others = (compare_case(name, 6, seed) for seed in (0, 0, 1, 2))
    assert first == again
    assert any(each != first for each in others)


def test_a_judge_that_counts_wins_is_caught(monkeypatch):
    name = "+1, or −9 in 10% of rows"
    assert compare_case(name, 10, 0).errors <= 1

    def wins(totals):
        return cluster_test(np.sign(totals))

    monkeypatch.setattr(standard.Signal, "gate_p", property(lambda signal: wins(signal.totals)))
    monkeypatch.setattr(standard, "hall_test", wins)
    assert compare_case(name, 10, 0).errors == 10


@pytest.mark.parametrize("name", [name for name, case in TABLE_CASES.items() if case.unless])
def test_only_its_own_warning_excuses_a_verdict(monkeypatch, name):
    case = TABLE_CASES[name]
    found = compare_case(name, 4, 0)
    assert found.errors == 0 < found.verdicts[case.wrong]
    monkeypatch.setitem(TABLE_CASES, name, replace(case, unless="some other warning"))
    assert compare_case(name, 4, 0).errors == found.verdicts[case.wrong]
