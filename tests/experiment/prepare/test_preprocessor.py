import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from mlbench.data.dataset import Attribute
from mlbench.experiment.prepare.preprocessor import Preprocessor, columns_with_gaps

nan = np.nan
NOMINAL = {1: 3, 2: 2}
TRAIN = np.array([[0, 2, 1], [4, 2, 0], [nan, 0, 1], [2, nan, nan]], np.float32)
TEST = np.array([[nan, nan, 0], [100, 1, nan]], np.float32)


def attributes(width, nominal):
    return [
        Attribute(f"c{at}", "nominal", tuple("abc"[: nominal[at]].ljust(nominal[at])))
        if at in nominal
        else Attribute(f"c{at}")
        for at in range(width)
    ]


def preprocess(parts, nominal, scale, raw):
    columns, gaps = attributes(parts[0].shape[1], nominal), columns_with_gaps(parts[-1])
    return list(map(Preprocessor(columns, scale, raw, gaps).fit(parts[0]).transform, parts))


def test_it_names_its_columns_and_can_be_pickled():
    fitted = pickle.loads(pickle.dumps(Preprocessor(attributes(3, NOMINAL), "minmax").fit(TRAIN)))
    names = " ".join(fitted.get_feature_names_out())
    assert names == "c0 c1=a c1=b c1=c c1=? c2=a c2=b c2=?"
    assert_array_equal(fitted.transform(TEST[1:]), [[25, 0, 1, 0, 0, 0, 0, 1]])


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_everything_is_learnt_from_the_training_rows(layout):
    given = [layout(TRAIN.copy()), layout(TEST.copy())]
    train, test = preprocess(given, NOMINAL, "minmax", raw=False)
    assert (sparse.issparse(test), test.dtype) == (sparse.issparse(given[0]), np.float32)
    # Each nominal column's last level is the missing one.
    expected = [[0.5, 0, 0, 0, 1, 1, 0, 0], [25, 0, 1, 0, 0, 0, 0, 1]]
    assert_array_equal(sparse.csr_array(test).toarray(), expected)
    assert_array_equal(sparse.csr_array(train).toarray()[:, 0], [0, 1, 0.5, 0.5])
    assert_array_equal(sparse.csr_array(given[0]).toarray(), TRAIN)


def test_raw_columns_keep_their_codes_and_gaps():
    _, test = preprocess([TRAIN, TEST], NOMINAL, "minmax", raw=True)
    assert_array_equal(test, [[nan, nan, 0], [25, 1, nan]])


def test_plain_rows_are_not_copied():
    X = np.ones((3, 2))
    assert preprocess([X], {}, "none", raw=False)[0] is X


@pytest.mark.parametrize("scale", ["minmax", "standard"])
def test_constant_and_empty_columns_stay_finite(scale):
    [X] = preprocess([np.array([[5, nan, 1], [5, nan, 3]])], {}, scale, raw=False)
    assert_allclose(X, [[0, 0, 0 if scale == "minmax" else -1], [0, 0, 1]])


def test_many_sparse_nominal_columns_stay_sparse():
    X = sparse.random_array((2000, 1000), density=0.001, format="csr", rng=0)
    X.data[:] = 2
    [coded] = preprocess([X], dict.fromkeys(range(1000), 3), "standard", raw=False)
    assert coded.nnz == X.nnz
    assert_array_equal(coded[:, 1::2].toarray(), X.toarray() == 2)


def test_a_column_of_many_levels_is_coded_sparsely():
    X = np.column_stack([np.arange(9000) % 900, np.arange(9000.0)])
    train, test = preprocess([X, X[:2]], {0: 900}, "none", raw=False)
    assert train.nnz < X.size
    assert_array_equal(test.toarray(), preprocess([X[:2]], {0: 900}, "none", raw=False)[0])
