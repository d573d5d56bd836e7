import numpy as np
import pytest
from scipy import stats

from mlbench.results.analysis.ratios import time_ratio


def test_the_interval_is_welchs_on_log_times():
    slow, fast = [4.0, 4.4, 3.9], [1.0, 1.1, 0.95, 1.02]
    expected = stats.ttest_ind(np.log(slow), np.log(fast), equal_var=False).confidence_interval()
    ratio = time_ratio(slow, fast)
    assert ratio.value == pytest.approx(4 / 1.01)
    assert ratio.interval == pytest.approx(tuple(np.exp(expected)))


@pytest.mark.parametrize("repeats", [2, 3, 10])
def test_the_interval_covers_the_true_ratio(repeats):
    noise = np.random.default_rng(0).lognormal(0, 0.05, (1000, 2, repeats))
    intervals = [time_ratio(list(2 * slow), list(fast)).interval for slow, fast in noise]
    assert np.mean([low <= 2 <= high for low, high in intervals]) > 0.93


def test_one_sample_gives_no_interval_and_zero_gives_no_crash():
    assert time_ratio([2.0], [1.0, 1.0]).interval is None
    assert time_ratio([0.0, 0.0], [0.0, 0.0]).interval == (1, 1)
