import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from mlbench.kernels import cpu
from mlbench.kernels.codes import encode, encode_on_grid, fit_quantiser
from mlbench.kernels.rows import as_rows


def code_distances(codes):
    return pdist(codes.pairs.view(np.int16).astype(float))


@pytest.mark.parametrize("width", [1, 15, 16, 100])
def test_codes_never_overstate_a_distance_even_with_wild_rows(width):
    X = as_rows(np.random.default_rng(0).standard_cauchy((300, width)) + 1e4)
    quantiser = fit_quantiser(X)
    distances = code_distances(encode(quantiser, X))
    assert (distances <= quantiser.scale * pdist(X) + quantiser.slack).all()
    assert np.median(quantiser.scale * pdist(X) - distances) < quantiser.slack
    assert distances.max() ** 2 < 2**31


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("step", "offset"), [(1, 0), (1 / 255, 0), (2 / 15, -1)])
def test_a_grid_is_found_and_keeps_distances(dtype, step, offset):
    X = (np.random.default_rng(0).integers(256, size=(300, 9)) * step + offset).astype(dtype)
    (codes,), found = encode_on_grid(as_rows(X))
    assert_allclose(found * code_distances(codes), pdist(X), rtol=1e-5)


@pytest.mark.parametrize("stray", [0.5, 1 + 1e-9, 1e6])
def test_one_value_off_the_grid_or_out_of_range_rules_it_out(stray):
    X = np.random.default_rng(0).integers(4, size=(3000, 9)).astype(float)
    X[1, 1] = stray
    assert encode_on_grid(as_rows(X)) is None


@pytest.mark.parametrize("stray", [0, -40, 140, -200, 400])
def test_wide_rows_keep_their_distances_whether_or_not_bytes_hold_them(stray):
    X = np.random.default_rng(0).integers(100, size=(300, 131)).astype(float)
    X[1, 1] = stray
    (codes,), step = encode_on_grid(as_rows(X))
    is_bytes = codes.pairs.dtype == np.uint32
    values = codes.pairs.view(np.uint8 if is_bytes else np.int16).astype(float)
    assert is_bytes == (cpu.HAS_VNNI and -100 < stray < 200)
    assert_allclose(step * pdist(values), pdist(X))
    assert_allclose(codes.norms, np.square(values).sum(axis=1))
