"""What every registered algorithm promises. `-k NAME` runs one algorithm's share."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import estimator_checks_generator

from mlbench import create
from mlbench.algorithms.registry import ALGORITHMS
from mlbench.kernels import parallel

pytestmark = [
    pytest.mark.parametrize(
        ("name", "task"), [(name, task) for name, one in ALGORITHMS.items() for task in one.classes]
    ),
    # scikit-learn's checks use unscaled rows, on which the dual solvers rightly warn.
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

WEIGHT_CHECKS = {
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
}
# A weight of 2 is not quite a repeated row. scikit-learn expects the same two failures of the
# counterpart that is named.
WEIGHTS_DIFFER_FROM_REPEATS = {
    "kmeans": "KMeans: the seeding draws other rows",
    "logistic.sgd": "SGDClassifier: the rows are visited in another order",
    "logistic.dcd": "LogisticRegression: the solver stops at a tolerance, by another path",
    "svm.smo": "SVC: the solver stops at a tolerance, by another path",
    "svm.linear": "LinearSVC: the solver stops at a tolerance, by another path",
    "svm.rks": "LinearSVC: the solver stops at a tolerance, by another path",
    "linear.elastic_net": "ElasticNet: the solver stops at a tolerance, by another path",
    "forest.random": "RandomForestClassifier: the bootstrap draws other rows",
    "boost": "HistGradientBoostingClassifier: bins, leaves and folds count rows, not weight",
    "knn": "none: as in Weka, a neighbour counts for its weight, but takes one of the k places",
    "stack.batch": "StackingRegressor: the folds hold other rows",
}


def build(name, task, **wanted):
    model = create(name, task)
    offered = model.get_params()
    wanted = {"random_state": 0, **wanted}
    if name == "linear.elastic_net":
        wanted["alpha"] = 0.01  # the default suits a target that varies far more
    return model.set_params(**{key: value for key, value in wanted.items() if key in offered})


def answer(name, task, X, y):
    model = build(name, task, n_clusters=4, n_estimators=8, n_components=100, budget=50).fit(X, y)
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(model, method):
            return getattr(model, method)(X)


def problem(density, dtype, rows=300, columns=50):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=rows)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(3, columns))[y]
    return (X * (rng.random(X.shape) < density)).astype(dtype), y


def test_scikit_learns_estimator_checks(name, task):
    excused = any(name.startswith(prefix) for prefix in WEIGHTS_DIFFER_FROM_REPEATS)
    model = build(name, task, n_estimators=8, n_components=200)
    for estimator, check in estimator_checks_generator(model):
        title = check.func.__name__
        # The array API check skips itself unless SciPy was imported with a special flag.
        if title != "check_array_api_input" and not (excused and title in WEIGHT_CHECKS):
            check(estimator)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("density", [0.04, 0.9])
def test_sparse_equals_dense_and_neither_is_changed(name, task, density, dtype):
    X, y = problem(density, dtype)
    dense, compressed = X.copy(), sparse.csr_array(X)
    assert_array_equal(answer(name, task, dense, y), answer(name, task, compressed, y))
    assert_array_equal(dense, X)
    assert_array_equal(compressed.toarray(), X)


@pytest.mark.parametrize("density", [0.04, 0.9])
def test_threads_change_nothing(name, task, density, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 100)
    X, y = problem(density, np.float32, rows=1500)
    with parallel.using_threads(1):
        alone = answer(name, task, X, y)
    with parallel.using_threads(3):
        assert_array_equal(answer(name, task, X, y), alone)


@pytest.mark.parametrize("zero_columns", [0, 60], ids=["dense", "sparse"])
def test_solves_three_far_blobs_in_the_plane(name, task, zero_columns):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 3
    X = np.array([[-2, -1], [2, -1], [0, 2]])[y] + rng.normal(scale=0.2, size=(600, 2))
    X = np.pad(X, [(0, 0), (0, zero_columns)])
    model = build(name, task, n_clusters=3, gamma=0.5).fit(X[:300], y[:300])
    predicted = model.predict(X[300:])
    if task == "cluster":
        assert adjusted_rand_score(y[300:], predicted) == 1
    elif task == "regress":
        assert np.abs(predicted - y[300:]).mean() < 0.15
    else:
        assert_array_equal(predicted, y[300:])
    assert model.work_
    assert all(type(count) is int and count >= 0 for count in model.work_.values())
