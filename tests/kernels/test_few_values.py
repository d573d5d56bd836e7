import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlbench.kernels.few_values import few_levels, guess_grid, sample_positions


def test_a_sample_reaches_both_ends_and_repeats_no_row():
    assert_array_equal(sample_positions(101, 3), [0, 50, 100])
    assert_array_equal(sample_positions(3, 64), [0, 1, 2])


def test_levels_are_found_up_to_the_limit():
    sample = np.array([[7, -1, 7], [3, 3, -1]])
    assert_array_equal(few_levels(sample, 3), [-1, 3, 7])
    assert few_levels(sample, 2) is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_grid_is_found_from_some_of_its_values(dtype):
    sample = (np.array([0, 100, 101, 255]) / 255 - 1).astype(dtype)
    assert guess_grid(sample, 256) == (-1, 0, 1 / 255)


@pytest.mark.parametrize("values", [[2, 2], [0, 1, 256], [0, 1e-300, 1], range(257)])
def test_constant_or_too_finely_spaced_values_have_no_grid(values):
    assert guess_grid(np.array(values, float), 256) is None
