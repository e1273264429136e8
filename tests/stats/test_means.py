import numpy as np
import pytest
from scipy import stats

from aetherjudge.stats.exact import cluster_test
from aetherjudge.stats.means import bounded_test, gate_test, hall_bound, hall_test, unseen_share
from aetherjudge.stats.rounding import differences
from aetherjudge.stats.sequential import last_level, replay_share


@pytest.mark.parametrize("unit", [1, 1e-30, 1e90])
@pytest.mark.parametrize(
    ("totals", "flips", "hall", "bound"),
    [
        ([3, 1, 2, -1, 4, 2, 0, 1, -2, 5], 0.041016, 0.028456, 0.24031),
        ([1] * 48 + [-9] * 2, 0.013929, 0.122496, -1.38772),
        ([0.5, 1.25, -0.25, 2, 0.75, 1.5], 0.03125, 0.022604, 0.24773),
    ],
)
def test_the_gate_is_the_weaker_of_two_tests_in_any_unit(totals, flips, hall, bound, unit):
    scaled = np.array(totals) * unit
    assert hall_test(scaled) == pytest.approx(hall, abs=1e-6)
    assert hall_bound(scaled, np.ones(len(totals))) / unit == pytest.approx(bound, abs=1e-5)
    if unit == 1:
        assert cluster_test(totals) == pytest.approx(flips, abs=1e-6)
        assert gate_test(totals) == pytest.approx(max(flips, hall), abs=1e-6)
    assert (gate_test(scaled) <= 0.05) == (max(flips, hall) <= 0.05)


def test_where_every_total_is_the_same_the_sign_flips_decide():
    assert gate_test([0.1] * 6) == 2**-6
    assert gate_test([0] * 6) == gate_test([-0.1] * 6) == gate_test([]) == 1
    assert hall_bound([0.1] * 6, [1] * 6) is None


def test_sign_flips_of_real_totals_hold_their_level():
    rng = np.random.default_rng(0)
    passed = [cluster_test(rng.standard_cauchy(12)) <= 0.05 for _ in range(2000)]
    assert 0.035 < np.mean(passed) < 0.06


@pytest.mark.parametrize(
    ("losses", "rows", "margin", "p"), [(3, 200, 0.05, 0.009078), (0, 50, 0.02, 0.36584)]
)
def test_the_bounded_test_is_nearly_clopper_and_pearsons(losses, rows, margin, p):
    totals = np.array([-1] * losses + [0] * (rows - losses)) + margin
    assert bounded_test(totals, 1 - margin) == pytest.approx(p, rel=1e-4)
    assert p == pytest.approx(stats.binom.cdf(losses, rows, margin), rel=0.01)


def test_ties_without_a_margin_prove_nothing():
    assert bounded_test(np.zeros(10_000), 1) == 1


def test_fifty_clusters_can_miss_a_kind_as_common_as_one_in_seventeen():
    assert unseen_share(50, 0.05) == pytest.approx(0.058, abs=5e-4)


def levels(sizes):
    shares = tuple(replay_share(number, 0.05) for number in range(1, len(sizes) + 1))
    return [last_level(sizes[:looks], shares[:looks]) for looks in range(1, len(sizes) + 1)]


def test_the_levels_of_equal_replays():
    assert levels((50,) * 4) == pytest.approx([0.03, 0.01742, 0.00901, 0.00559], abs=2e-5)


def test_replays_of_any_sizes_total_alpha():
    sizes = (50, 800, 20, 50, 400, 5, 50, 50)
    sums = np.random.default_rng(0).normal(0, np.sqrt(sizes), (400_000, len(sizes))).cumsum(axis=1)
    passed = (stats.norm.sf(sums / np.sqrt(np.cumsum(sizes))) <= levels(sizes)).any(axis=1)
    assert passed.mean() == pytest.approx(0.05 * (1 - 0.4 / 8), abs=0.001)


@pytest.mark.parametrize(
    ("ours", "theirs", "real"),
    [
        (3 * 0.1, 0.3, False),
        (0.1 + 0.2 - 0.3, 0.0, False),
        (float(np.float32(0.1)), 0.1, False),
        (float(np.cumsum([0.1] * 10_000)[-1]), 1000.0, False),
        (0.3000001, 0.3, True),
        (1e15 + 1, 1e15, True),
        (16_777_217.0, 16_777_216.0, True),
    ],
)
def test_only_rounding_is_a_tie(ours, theirs, real):
    assert ours != theirs
    assert differences([ours, 0.5, 0.7], [theirs, 0.5, 0.7])[0] == (ours - theirs if real else 0)


def test_tiny_scores_differ_on_their_own_scale():
    assert differences([2e-20, 3e-20], [1e-20, 1e-20]) == pytest.approx([1e-20, 2e-20], rel=1e-12, abs=0)
