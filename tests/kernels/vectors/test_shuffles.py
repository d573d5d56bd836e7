import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlbench.kernels.jit import kernel
from mlbench.kernels.vectors import shuffles, simd
from mlbench.kernels.vectors.sorting import sort_vectors


@kernel
def shuffle_all(rows, chosen, out):
    some, places = simd.load(rows, (0, 0)), simd.load(chosen, 0)
    shuffles.transpose_tile(rows, chosen, 3, out, 0)
    simd.store(out, (16, 0), shuffles.running_sums(some))
    simd.store(out, (17, 0), shuffles.look_up(rows[1], places))
    simd.store(out, (18, 0), shuffles.gather(rows[1], chosen))
    return shuffles.append(out[19], 0, some, some > 50)


def test_shuffles_equal_numpys():
    rng = np.random.default_rng(0)
    rows, chosen = (
        rng.integers(100, size=(48, 48), dtype=np.int32),
        rng.integers(48, size=16, dtype=np.int32),
    )
    count, some = shuffle_all(rows, chosen, out := np.zeros((20, 16), np.int32)), rows[0, :16]
    assert_array_equal(out[:16], rows[chosen, 3:19].T)
    assert_array_equal(out[16:19], [np.cumsum(some), rows[1, chosen], rows[1, chosen]])
    assert_array_equal(out[19, :count], some[some > 50])


@pytest.mark.parametrize("vectors", [1, 2, 3, 5, 8, 13, 100])
def test_the_network_sorts_any_number_of_vectors(vectors):
    keys = np.random.default_rng(vectors).integers(2**32, size=16 * vectors, dtype=np.uint32)
    expected = np.sort(keys)
    sort_vectors(keys)
    assert_array_equal(keys, expected)
