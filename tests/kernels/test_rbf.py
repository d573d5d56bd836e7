import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from mlbench.kernels import cpu
from mlbench.kernels.distances import as_columns, distance_rows
from mlbench.kernels.rbf import kernel_rows, new_distances, rbf_spaces
from mlbench.kernels.rows import as_rows

ODD = np.arange(200)[:, None] % 2
FIRST_COLUMN = np.arange(5) == 0
# Each gives rows and their gamma.
SHAPES = {
    "ordinary": lambda X: (X, 0.3),
    "offset": lambda X: (X + 1e4, 0.3),
    "0 or 1e5 added": lambda X: (X + 1e5 * ODD * FIRST_COLUMN, 0.3),
    "0 or 1.7e9 added": lambda X: (X + 1.7e9 * ODD * FIRST_COLUMN, 0.3),
    "tiny": lambda X: (X * 1e-25, 3e49),
    "huge": lambda X: (X * 1e25, 3e-51),
    "one query overflows": lambda X: (np.vstack([X, np.full(5, 3e38)]), 0.3),
    "nearly a coarse grid": lambda X: (np.vstack([1.7e9 * (X > 0), X[:5] / 10]), 0.3),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_values_are_those_of_true_distances(shape, dense, dtype):
    X, gamma = SHAPES[shape](np.random.default_rng(0).normal(size=(200, 5)).clip(-0.5) + 0.5)
    basis, queries = X[:101].astype(dtype), X[101:].astype(dtype)
    exact = np.exp(-gamma * cdist(basis, queries, "sqeuclidean"))
    for value_type, error in ((np.float32, 3e-6), (np.float64, 1e-14)):
        sets = as_rows(basis, dense), as_rows(queries, dense)
        ours, theirs = rbf_spaces(gamma, *sets, value_type=value_type)
        columns, everyone = as_columns(theirs, np.arange(len(queries))), np.arange(len(basis))
        found = np.empty((len(basis), len(columns.norms)), value_type)
        kernel_rows(ours, everyone, columns, new_distances(columns), found, everyone)
        assert_allclose(found[:, : len(queries)], exact, rtol=0, atol=error)


@pytest.mark.parametrize("width", [128, 131, 300])
@pytest.mark.parametrize("levels", [256, 257])
def test_whole_numbers_give_exact_distances_as_bytes_or_codes(width, levels):
    X = np.random.default_rng(0).integers(levels, size=(150, width)) - np.arange(width)
    basis, queries = as_rows(X[:101].astype(float)), as_rows(X[101:].astype(float))
    ours, theirs = rbf_spaces(1e-7, basis, queries)
    assert (ours.rows.dtype == np.uint32) == (cpu.HAS_VNNI and levels == 256)
    found = np.empty((101, 64), np.int32)
    distance_rows(ours, np.arange(101), as_columns(theirs, np.arange(49)), found)
    assert_array_equal(found[:, :49], cdist(basis, queries, "sqeuclidean"))
