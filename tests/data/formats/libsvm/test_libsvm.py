import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import mlbench
from mlbench.data import limits
from tests.data.helping import SVMLIGHT, bits, refusal, spelled


def test_comments_groups_unsorted_indices_and_bare_labels(write):
    data = mlbench.load(write("a.svm", SVMLIGHT))
    expected = np.zeros((4, 12))
    expected[0, [0, 2, 9]] = 0.5, -2000, 0.12345678901234567
    expected[1, [1, 6]], expected[3, 11] = (np.nan, 1), 1
    assert bits(data.X) == bits(expected)
    assert (data.y.tolist(), data.groups.tolist()) == ([1, -1, 2.5, 0], [4, 4, 9, 9])
    assert (data.X.nnz, data.X.has_canonical_format, data.X.indices.dtype) == (6, True, np.int32)


@pytest.mark.parametrize("zero_based", [False, True])
def test_equals_scikit_learn(tmp_path, zero_based):
    rng, path = np.random.default_rng(0), str(tmp_path / "a.svm")
    X = sparse.random_array((3000, 200), density=0.15, rng=rng)
    dump_svmlight_file(X.toarray(), rng.normal(size=3000), path, zero_based=zero_based)
    data, (X, y) = mlbench.load(path), load_svmlight_file(path)
    assert (data.X != X).nnz == 0
    assert np.array_equal(data.y, y)
    assert data.attributes[0].name == ("x0" if zero_based else "x1")


@pytest.mark.parametrize(
    "text",
    [
        "1 1:2 3:4\n-1 2:5",
        "+1.0   1:2\t3:4  \r\n-1 2:5 \r\n\r\n",
        "\ufeff1 3:4 1:2#tight\r  -1 2:5 3:0\r",
    ],
    ids=range(3),
)
def test_spellings(write, text):
    assert spelled(mlbench.load(write("a.svm", text))) == [[2, 0, 4, 1], [0, 5, 0, -1]]


def test_an_explicit_zero_sets_the_width_and_the_base(write):
    assert spelled(mlbench.load(write("a.svm", "1 1:2 3:0\n1 0:0\n")))[0] == [0, 2, 0, 0, 1]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 2:1 2:3", "index 2 appears twice"),
        ("1 2:0 5:1 2:3", "index 2 appears twice"),
        ("1 2:daisy", "'daisy' is not a number"),
        ("1 2:?", "'?' is not a number"),
        ("1 2:1,5", "with a point"),
        ("1 2:", "no value"),
        ("1 2:1 7", "'7' is not an index:value pair"),
        ("1 -2:1", "not a whole number"),
        ("1 4294967297:1", "over the limit"),
        ("1 cost:2 1:1", "'cost:' is not supported"),
        ("1 qid:1 qid:2", "one qid"),
        ("1 qid:9223372036854775808", "one qid"),
        ("cat 1:1", "the label 'cat' is not a number"),
        ("1,2 1:1", "multi-label"),
        ("1, 2 1:1", "multi-label"),
        (" 1:1 2:1", "multi-label"),
        ("1:0.5 2:1", "label:weight"),
        ("100 20 5", "rows features labels"),
    ],
)
def test_bad_rows_are_refused_at_their_line(write, row, cause):
    message = refusal(write("a.svm", f"1 1:1\n# note\n{row}\n1 1:1\n"))
    assert message.startswith("3: ")
    assert cause in message


def test_the_largest_index_costs_no_memory(write):
    path = write("a.svm", f"1 {limits.LIBSVM_INDEX}:1\n")
    mlbench.load(write("warm.svm", "1 1:1\n"))
    tracemalloc.start()
    data = mlbench.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.X.shape == (1, limits.LIBSVM_INDEX)
    assert peak < 10e6


def test_a_file_without_rows_is_refused(write):
    assert refusal(write("a.svm", "# nothing\n")) == " holds no rows."
