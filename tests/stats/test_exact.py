import itertools
import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from aetherjudge.stats.exact import P_FLOOR, cluster_test, format_p, holm, sign_test
from aetherjudge.stats.power import clusters_needed


def in_whole_numbers(totals):
    """The cluster test with no float in it: a polynomial's coefficients, packed in one big integer."""
    width, product = len(totals) + 1, 1
    for total in totals:
        product += product << (width * abs(total))
    # Adding up packed coefficients is a remainder, as in casting out nines.
    ways = (product >> (width * sum(total for total in totals if total > 0))) % (2**width - 1)
    return float(Fraction(ways, 2 ** len(totals)))


@pytest.mark.parametrize(
    ("wins", "losses", "p"),
    [
        (85, 0, 2.585e-26),
        (54, 25, 7.3304e-4),
        (54, 28, 2.7180e-3),
        (41, 40, 0.5),
        (2497, 742, 2.3238e-220),
        (270, 26, 1.2460e-52),
        (143, 152, 0.71975),
        (0, 0, 1),
        (0, 9, 1),
    ],
)
def test_sign_test(wins, losses, p):
    assert sign_test(wins, losses) == pytest.approx(p, rel=5e-5, abs=0)


def test_a_vanishing_p_value_is_a_bound():
    assert sign_test(60_000, 10_000) == cluster_test([3] * 30_000 + [-2] * 5_000) == P_FLOOR
    assert (format_p(P_FLOOR), format_p(0.0234375)) == ("< 1e-300", "0.0234")


@pytest.mark.parametrize("seed", range(40))
def test_cluster_test_agrees_with_trying_every_sign(seed):
    rng = np.random.default_rng(seed)
    totals = rng.integers(-6, 9, rng.integers(1, 11))
    sums = np.array(list(itertools.product((1, -1), repeat=totals.size))) @ totals
    assert cluster_test(totals) == np.mean(sums >= totals.sum())
    assert cluster_test(totals, reverse=True) == np.mean(sums <= totals.sum())


@pytest.mark.parametrize(
    "totals",
    [
        *(np.random.default_rng(0).integers(-8, top, 1100).tolist() for top in (7, 9, 10, 14, 24)),
        np.random.default_rng(1).integers(-900, 3000, 90).tolist(),
        [1] * 1000 + [-1] * 200 + [-700, 2000],
        [9] * 700 + [-9] * 300 + [1],
    ],
)
def test_large_inputs_keep_small_p_values(totals):
    assert cluster_test(totals) == pytest.approx(in_whole_numbers(totals), rel=1e-9, abs=0)


def test_equal_magnitudes_give_the_sign_test():
    totals = [7] * 104_000 + [-7] * 100_000
    assert cluster_test(totals) == pytest.approx(stats.binom.sf(103_999, 204_000, 0.5), rel=1e-7, abs=0)


def test_a_cluster_is_one_unit_of_evidence():
    assert cluster_test([20]) == 0.5
    assert cluster_test([4] * 50) == 2**-50
    assert cluster_test([]) == cluster_test([0, 0]) == 1


@pytest.mark.parametrize("totals", [[math.nan], [math.inf], [[1, 2]]])
def test_cluster_test_refuses_what_it_cannot_count(totals):
    with pytest.raises(ValueError, match="finite number"):
        cluster_test(totals)


@pytest.mark.slow
def test_a_notebook_loads_no_slow_library_for_the_statistics():
    program = "import sys, aetherjudge.study.paired.views; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"scipy.stats", "scipy.optimize", "statsmodels", "pandas"} & set(loaded)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([]) == []


@pytest.mark.parametrize("pilot", [[3, -2, 1, 0, -1, 2, 0, -1], [1, 0, 0, 0], [5, 4, 6, -3]])
def test_the_clusters_said_to_be_needed_give_about_that_power(pilot):
    rng, needed = np.random.default_rng(0), clusters_needed(pilot)
    assert 0.72 < np.mean([cluster_test(rng.choice(pilot, needed)) <= 0.05 for _ in range(600)]) < 0.9


def test_no_number_of_clusters_settles_a_loss_or_beats_the_coin():
    assert clusters_needed([1, -2]) is None
    assert clusters_needed([]) is None
    assert clusters_needed([9, 9]) == 5


@pytest.mark.parametrize("alpha", [0, 1.5, math.nan])
def test_an_impossible_alpha_is_refused(alpha):
    with pytest.raises(ValueError, match="alpha"):
        clusters_needed([1, 2], alpha)
