import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mlbench.kernels import rows as primitives
from mlbench.kernels.jit import kernel
from mlbench.kernels.random import new_state, next_word, shuffle
from mlbench.kernels.rows import as_matrix, as_rows, scan_values, squared_norms


@kernel
def use_primitives(rows, vector):
    dot = primitives.row_dot(rows, 1, vector)
    primitives.row_add(rows, 2, 0.5, vector)
    return dot, primitives.distance2(rows, 0, rows, 2)


@pytest.mark.parametrize("width", [1, 16, 37, 64])
@pytest.mark.parametrize("dense", [True, False])
def test_primitives_match_numpy(width, dense):
    rng = np.random.default_rng(width)
    X, vector = rng.normal(size=(3, width)).clip(0), rng.normal(size=width)
    rows, changed = as_rows(X, dense), vector.copy()
    assert_allclose(use_primitives(rows, changed), (X[1] @ vector, ((X[0] - X[2]) ** 2).sum()))
    assert_allclose(changed, vector + 0.5 * X[2])
    assert_allclose(squared_norms(rows), (X**2).sum(axis=1))
    assert scan_values(X) == (np.count_nonzero(X), True)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [0, 70_000, -1])
def test_a_scan_finds_what_is_not_finite(bad, place):
    X = np.full((1, 70_019), 3e38, np.float32)
    X[0, place] = bad
    assert not scan_values(X)[1]


def test_repeated_and_unsorted_entries_are_merged_in_a_copy():
    X = sparse.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3]), shape=(1, 3))
    assert_array_equal(as_matrix(as_rows(X)).data, [2, 5])
    assert_array_equal(X.indices, [2, 0, 2])


def test_generator_is_xoshiro256_plus_plus():
    draw, state = kernel(lambda state: next_word(state)), np.array([1, 2, 3, 4], np.uint64)
    assert [draw(state) for _ in range(3)] == [41943041, 58720359, 3588806011781223]


def test_every_order_is_as_likely():
    mix, state, firsts = kernel(lambda state, items: shuffle(state, items)), new_state(0), []
    for _ in range(3000):
        items = np.arange(3)
        mix(state, items)
        firsts.append(3 * items[0] + items[1])
    assert_allclose(np.unique(firsts, return_counts=True)[1], [500] * 6, atol=80)
