import math

import numpy as np
import pytest
from scipy import stats

from memshift.analysis.statistics import Ratio

A, B = np.array([[10.0], [12], [11], [15]]), np.array([[7.0], [9], [8]])


def ratio(means):
    return means[0][0], means[1][0]


def test_a_difference_gets_welchs_interval():
    found = Ratio(lambda means: (means[0][0] - means[1][0], 1), [A, B]).interval()
    expected = stats.ttest_ind(A[:, 0], B[:, 0], equal_var=False).confidence_interval()
    assert found == pytest.approx(tuple(expected))


def test_values_of_one_trial_stay_paired():
    low, high = Ratio(lambda means: tuple(means[0]), [np.hstack([2 * A, A])]).interval()
    assert (low, high) == pytest.approx((2, 2), abs=1e-6)


def test_a_denominator_that_may_be_zero_leaves_only_a_lower_end():
    low, high = Ratio(ratio, [A, np.array([[0.0], [0.3], [0.0]])]).interval()
    assert 10 < low < 120
    assert high == math.inf
    assert Ratio(ratio, [A, np.zeros((3, 1))]).interval() == (math.inf, math.inf)


def test_two_trials_give_no_interval():
    assert np.isnan(Ratio(ratio, [A, B[:2]]).interval()).all()


@pytest.mark.parametrize("trials", [3, 6])
def test_the_interval_covers_the_true_ratio(trials):
    rng, covered = np.random.default_rng(1), 0
    for _ in range(1000):
        low, high = Ratio(ratio, [rng.normal(12, 2, (trials, 1)), rng.normal(8, 1, (trials, 1))]).interval()
        covered += low <= 1.5 <= high
    assert 930 <= covered <= 980
