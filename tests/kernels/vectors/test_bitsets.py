import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mlbench.kernels.jit import kernel
from mlbench.kernels.vectors import bitsets


@kernel
def mark(items, marks, members):
    inside = bitsets.within(items, 0, 3, 9)
    bitsets.fill_where(marks, 0, inside, 7)
    return inside, bitsets.among(items, 0, members)


@kernel
def list_bits(words, out):
    return bitsets.list_bits(words, out)


def unpacked(words):
    return np.unpackbits(np.array(words, np.int64).view(np.uint8), bitorder="little") > 0


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_ranges_and_sets_of_items(dtype):
    items, marks = np.random.default_rng(0).permutation(64).astype(dtype) % 32, np.ones(64, dtype)
    inside, among = mark(items, marks, 1 << 31 | 1 << 4 | 1)
    assert_array_equal(unpacked([inside]), (items >= 3) & (items <= 12))
    assert_array_equal(unpacked([among]), np.isin(items, (0, 4, 31)))
    assert_array_equal(marks, np.where(unpacked([inside]), 7, 1))


@pytest.mark.parametrize("density", [0, 0.05, 0.3, 1])
def test_set_bits_are_listed_in_order(density):
    bits, out = np.random.default_rng(0).random(640) < density, np.empty(640 + 64, np.uint32)
    count = list_bits(np.packbits(bits, bitorder="little").view(np.int64), out)
    assert_array_equal(out[:count], np.flatnonzero(bits))
