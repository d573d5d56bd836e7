import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from mlbench import create
from mlbench.kernels import parallel


@pytest.mark.parametrize(("shared", "iterates"), [(0, True), (3, False)])
@pytest.mark.parametrize("offset", [0, 1e6])
def test_they_reach_the_optimum_or_give_way_to_cholesky(shared, iterates, offset):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 9001))
    X += shared * rng.normal(size=(700, 60)) * 0.9 ** np.arange(60) @ rng.normal(size=(60, 9001))
    y, weights = X[:, 0] + rng.normal(size=700), rng.uniform(0.9, 1, 700) * (np.arange(700) > 2)
    model = create("linear.ridge", alpha=0.01).fit(X + offset, y, weights)
    plain = Ridge(0.01 * weights.sum(), solver="cholesky").fit(X, y, weights)
    errors = np.average((plain.predict(X) - y) ** 2, weights=weights)
    assert (model.n_iter_ > 1) == iterates
    assert model.objective_ == pytest.approx(
        (errors + 0.01 * plain.coef_ @ plain.coef_) / 2, rel=1e-6
    )
    assert_allclose(model.predict(X + offset), plain.predict(X), atol=1e-3)
    with parallel.using_threads(1):
        alone = create("linear.ridge", alpha=0.01).fit(X + offset, y, weights)
    assert (alone.coef_ == model.coef_).all()
