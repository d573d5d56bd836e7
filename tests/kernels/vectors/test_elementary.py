import numpy as np
import pytest
from numpy.testing import assert_allclose

from mlbench.kernels.jit import kernel
from mlbench.kernels.vectors import elementary, simd

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def applied(function, values):
    @kernel
    def apply(values, out):
        for at in range(0, len(values), simd.LANES):
            simd.store(out, at, function(simd.load(values, at)))

    out = np.empty_like(values)
    apply(values, out)
    return out


def test_exp(dtype):
    x = np.linspace(-60, 80, 4096, dtype=dtype)
    x[:2] = -np.inf, -1e4
    assert_allclose(applied(elementary.exp, x), np.exp(x.astype(float)), 4 * np.finfo(dtype).eps)


def test_log(dtype):
    x = np.geomspace(1e-30, 1e30, 4096).astype(dtype)
    assert_allclose(applied(elementary.log, x), np.log(x.astype(float)), 4 * np.finfo(dtype).eps)


def test_cos(dtype):
    turns = np.linspace(-50, 50, 4096, dtype=dtype)
    expected = np.cos(2 * np.pi * (turns - turns.round()).astype(float))
    assert_allclose(applied(elementary.cos_turns, turns), expected, atol=4 * np.finfo(dtype).eps)
