import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from mlbench.algorithms.trees.shared.columns import MISSING_RANK, sorted_columns
from mlbench.algorithms.trees.shared.sorting import TALLY_SIZE, sort_words
from mlbench.kernels.rows import as_rows


@pytest.mark.parametrize("count", [0, 1, 20, 21, 61, 3000])
@pytest.mark.parametrize(("spread", "step"), [(1, 1), (3, 1), (500, 64), (2**31, 1)])
def test_words_are_sorted_by_key_and_keep_their_order_within_one(count, spread, step):
    keys = np.random.default_rng(0).integers(-spread, spread - 1, count) * step
    words = keys << 32 | np.arange(count)[::-1]
    expected = words[np.argsort(keys, kind="stable")]
    sort_words(words, np.empty_like(words), np.empty(TALLY_SIZE, np.uint32))
    assert_array_equal(words, expected)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [1, 70, 1500])
def test_columns_hold_their_non_zeros_in_order(rows, dtype, layout):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    awkward = [0, -0.0, np.nan, -np.nan, 1, -1, limits.max, limits.min, limits.max / 3]
    awkward += [limits.smallest_subnormal * n for n in (-2, -1, 1, 2)]
    kinds = [
        lambda: rng.normal(size=rows),
        lambda: rng.choice(np.array(awkward, dtype), rows),
        lambda: rng.choice([-1, 1], rows) * (1 + rng.integers(99, size=rows) * limits.eps),
        lambda: rng.integers(256, size=rows) / 255 * (rng.random(rows) < 0.3),
        lambda: np.zeros(rows),
    ]
    X = np.column_stack([kind() for kind in kinds * 8]).astype(dtype)
    columns = sorted_columns(as_rows(layout(X)))
    for j, column in enumerate(X.T):
        expected = [row for row in np.argsort(column, kind="stable") if column[row] != 0]
        words = columns.words[slice(*columns.starts[j : j + 2])]
        assert_array_equal(words.astype(np.uint32), expected)
        known = ~np.isnan(column[expected])
        assert all(words[~known] >> 32 == MISSING_RANK)
        levels = columns.levels[columns.origins[j] + (words[known] >> 32)]
        assert_array_equal(levels, column[expected][known])
        assert columns.highest[j] - columns.lowest[j] == len(set(levels))
        assert columns.levels[columns.origins[j]] == 0
