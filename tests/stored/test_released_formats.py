"""Files as released versions wrote them. They must open whole for ever, so never rewrite them."""

import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import mlbench
from mlbench.results import storage

HERE = Path(__file__).parent


def test_a_dense_dataset_of_format_1():
    data = mlbench.load(HERE / "format-1-dense.mlb")
    assert_array_equal(data.X, [[0.1, 0], [np.nan, 1]])
    assert [one.values for one in data.attributes] == [(), ("red", "grün")]
    assert (data.labels.tolist(), data.weights.tolist()) == (["no", "yes"], [1, 2.5])


def test_a_sparse_dataset_of_format_1():
    data = mlbench.load(HERE / "format-1-sparse.mlb")
    assert_array_equal(data.X.toarray(), [[0.5, 0, 2], [0, 1, 0]])
    assert (data.y.tolist(), data.groups.tolist()) == ([1, -1], [7, 8])


def without_later_keys(opened, stored):
    if isinstance(stored, dict):
        return {key: without_later_keys(opened[key], stored[key]) for key in stored}
    if isinstance(stored, list):
        return [without_later_keys(*pair) for pair in zip(opened, stored, strict=True)]
    return opened


def test_a_result_of_format_1():
    path = HERE / "format-1-result.json"
    stored, opened = json.loads(path.read_text()), storage.load(path).model_dump(mode="json")
    assert without_later_keys(opened, stored) == stored
