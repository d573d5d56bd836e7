import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.base import clone
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import BernoulliNB
from sklearn.neighbors import KNeighborsRegressor

from mlbench import create
from mlbench.peers.pipelines import fit_keyword
from tests.runner.models import Strict


def noise(rows, columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, columns)), rng.integers(2, size=rows)


def test_the_combiner_prefers_a_sound_model_to_one_that_memorises():
    X, flips = noise(1200, 30)
    y = (X[:, 0] > 0) ^ (flips & (X[:, 1] > 0.8))
    parts = [("memory", create("knn.brute")), ("line", create("logistic.lbfgs"))]
    stack = create("stack.batch", estimators=parts, random_state=0).fit(X[:600], y[:600])
    memory, line = np.abs(stack.final_estimator_.coef_[0])
    assert line > 5 * memory
    assert stack.score(X[600:], y[600:]) > 0.8


@pytest.mark.parametrize("name", ["stack.batch", "stack.online"])
def test_random_labels_give_chance_error(name):
    X, y = noise(1000, 400)
    model = create(name, random_state=0).fit(X[:200], y[:200])
    assert 0.44 < model.score(X[200:], y[200:]) < 0.56


def test_columns_stay_aligned_when_a_fold_lacks_a_class():
    y = np.repeat([0, 1, 2], [30, 1, 30])
    stack = create("stack.batch", estimators=[("near", create("knn.brute"))], random_state=0)
    assert list(stack.fit(y[:, None] * 1.0, y).predict([[0.0], [2.0]])) == [0, 2]


def test_online_updates_the_combiner_before_the_base_models_on_each_row():
    X, _ = noise(60, 2)
    y = (X[:, 0] * X[:, 1] > 0).astype(int)
    parts = [
        create("logistic.kernel_sgd", gamma=2.0),
        create("svm.sgd", gamma=0.5),
        BernoulliNB(fit_prior=False),
    ]
    stack = create("stack.online", estimators=list(enumerate(parts)))
    models, combiner = [clone(part) for part in parts], create("linear.passive_aggressive")
    stack.partial_fit(X[:25], y[:25], classes=[0, 1]).partial_fit(X[25:], y[25:])
    for i in range(len(y)):
        row, first_class = X[i : i + 1], np.full(3, 0.5)
        if i:
            first_class[[0, 2]] = [model.predict_proba(row)[0, 0] for model in models[::2]]
            first_class[1] = models[1].predict(row)[0] == 0
        combiner.partial_fit([2 * first_class - 1], [y[i]], classes=[0, 1])
        for model in models:
            model.partial_fit(row, y[i : i + 1], classes=[0, 1])
    assert_allclose(stack.final_estimator_.coef_, combiner.coef_, atol=1e-5)


def test_a_batch_learner_cannot_join_an_online_stack():
    stack = create("stack.online", estimators=[("tree", create("tree.c45"))])
    with pytest.raises(ValueError, match="cannot learn online"):
        stack.fit(*noise(10, 2))


@pytest.mark.parametrize("name", ["logistic.sgd", "logistic.kernel_sgd"])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_rows_recorded_score_is_from_before_its_step(name, classes):
    X, y = np.sign(noise(41, 3)[0]), np.arange(41) % classes
    settings = {"alpha": 0} | ({"gamma": 0.5} if "kernel" in name else {})
    whole, earlier = create(name, **settings), create(name, **settings)
    recorded = whole.score_then_learn(X, y, range(classes))
    earlier.score_then_learn(X[:-1], y[:-1], range(classes))
    assert_allclose(softmax(recorded[-1:], axis=1), earlier.predict_proba(X[-1:]), atol=1e-6)


def test_copies_in_one_group_do_not_teach_the_combiner_to_trust_memory():
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(150, 4)), (4, 1)), np.tile(rng.integers(0, 2, 150), 4)

    def certainty(**options):
        stack = create("stack.batch", estimators=[("memory", create("knn.brute"))], random_state=0)
        return stack.fit(X, y, **options).predict_proba(X).max()

    assert certainty(groups=np.arange(600) % 150) < 0.7 < certainty()


@pytest.mark.parametrize("name", ["stack.batch", "calibrate.platt"])
def test_a_part_gets_labels_from_0_in_a_fold_that_lacks_a_class(name):
    y = np.array([0, *[1, 2, 3] * 30])
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + 6 * y[:, None]
    part = {"estimator": Strict()} if "platt" in name else {"estimators": [("a", Strict())]}
    assert create(name, random_state=0, **part).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("name", ["stack.average", "stack.batch"])
def test_rows_of_no_weight_teach_no_part_of_a_regression_stack(name):
    X, is_wrong = noise(600, 3)
    y = X[:, 0] + 100 * is_wrong
    model = create(name, "regress", random_state=0).fit(X, y, sample_weight=1.0 - is_wrong)
    assert model.score(X, X[:, 0]) > 0.99


def test_a_regression_stack_takes_weights_only_if_its_parts_do():
    X, y = noise(60, 3)
    model = create("stack.batch", "regress", estimators=[("near", KNeighborsRegressor())])
    assert fit_keyword(model, "sample_weight") is None
    assert fit_keyword(VotingRegressor(model.estimators), "sample_weight") is None
    assert fit_keyword(VotingRegressor([("line", Ridge())]), "sample_weight") == "sample_weight"
    with pytest.raises(ValueError, match="one of the estimators takes none"):
        model.fit(X, y, sample_weight=np.ones(60))
