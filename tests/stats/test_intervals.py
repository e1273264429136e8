from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from aetherjudge.stats.intervals import Estimate, cost_ratio, mean, rate


def a_mean(rng, sizes):
    wins = rng.binomial(sizes, rng.beta(1.4, 0.93333, sizes.size))
    return mean(2 * wins - sizes, sizes, (-1, 1)), 0.2


def a_rate(rng, sizes):
    return rate(rng.binomial(sizes, rng.beta(1.8, 1.2, sizes.size)), sizes), 0.6


def a_high_rate(rng, sizes):
    return rate(rng.binomial(sizes, rng.beta(2.85, 0.15, sizes.size)), sizes), 0.95


def a_cost(rng, sizes):
    baseline = sizes * rng.lognormal(0, 0.5, sizes.size)
    return cost_ratio(baseline * rng.gamma(6, 0.5, sizes.size), baseline), 3


def a_cost_per_decision(rng, sizes):
    ours, theirs = 1 + rng.poisson(8 * sizes), 1 + rng.poisson(5 * sizes)
    hardness = rng.lognormal(0, 0.5, sizes.size)
    return cost_ratio(ours * hardness * rng.gamma(6, 0.5, sizes.size), theirs * hardness, (ours, theirs)), 3


def coverage(study, clusters):
    """How often the interval, and the worse of the one-sided bounds, hold in uneven, correlated clusters."""
    rng = np.random.default_rng(0)
    studies = [study(rng, rng.integers(1, 13, clusters)) for _ in range(1000)]
    covered = [(e.low <= truth <= e.high, e.at_least <= truth, truth <= e.at_most) for e, truth in studies]
    interval, *bounds = np.mean(covered, axis=0)
    return interval, min(bounds)


@pytest.mark.parametrize("clusters", [12, 50])
@pytest.mark.parametrize("study", [a_mean, a_rate, a_cost, a_cost_per_decision])
def test_intervals_cover_the_truth(study, clusters):
    interval, bound = coverage(study, clusters)
    assert 0.925 < interval < 0.98
    assert bound > 0.91


@pytest.mark.parametrize("clusters", [12, 50])
def test_coverage_slips_only_a_little_where_a_few_clusters_hold_all_the_losses(clusters):
    interval, bound = coverage(a_high_rate, clusters)
    assert interval > 0.925
    assert bound > 0.9


def test_with_one_row_a_cluster_the_mean_has_students_interval():
    values = np.random.default_rng(0).normal(size=9)
    found = mean(values, np.ones(9))
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert found.at_least == pytest.approx(
        stats.ttest_1samp(values, 0, alternative="greater").confidence_interval().low
    )


def test_one_cluster_gives_no_interval():
    assert mean([3, 0], [4, 0]) == rate([3], [4]) == cost_ratio([3], [4]) == Estimate(0.75)


def test_nothing_to_divide_by_gives_no_figure():
    assert mean([], []) is rate([0, 0], [0, 0]) is cost_ratio([1, 2], [0, 0]) is None


def test_clusters_that_agree_do_not_give_certainty():
    sizes = np.arange(1, 11)
    assert rate(sizes, sizes).low == pytest.approx(0.025**0.1)
    assert mean(0 * sizes, sizes, (-1, 1)).at_least == pytest.approx(0.05**0.1 - 1)
    assert mean(0.1 * sizes, sizes).low is None


def test_a_cost_in_fixed_proportion_is_known_exactly():
    assert astuple(cost_ratio([2, 8, 6], [1, 4, 3])) == pytest.approx((2,) * 5)
    assert cost_ratio([0, 0], [1, 4]).high == 0


def test_cost_per_decision_allows_for_longer_fights():
    assert cost_ratio([40, 80], [5, 10], per=([4, 8], [2, 4])).value == pytest.approx(4)
