import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlbench.algorithms.linear.squares.bytes import byte_equations
from mlbench.algorithms.linear.squares.problem import pose
from mlbench.kernels.rows import frozen


@pytest.mark.parametrize(("count", "width"), [(1, 16), (1027, 80), (140_001, 16)])
def test_they_are_the_plain_covariances(count, width):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-127, 128, (count, width), dtype=np.int8), rng.normal(size=count)
    X[:, 1], X[:, 2] = 127, -127  # the largest sums
    found = byte_equations(pose(frozen(X), y, np.ones(count)))
    plain = np.cov(np.column_stack([X, y]).T, bias=True)
    assert_allclose(found.gram, np.triu(plain[:-1, :-1]), atol=1e-8)
    assert_allclose(np.append(found.with_target, found.variance), plain[-1], atol=1e-8)
    assert_allclose(found.means, X.mean(axis=0))
