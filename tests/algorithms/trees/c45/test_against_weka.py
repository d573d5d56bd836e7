import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlbench
from mlbench.peers.library import Problem
from mlbench.peers.weka.adapter import Weka

pytestmark = pytest.mark.skipif(Weka().missing() is not None, reason="Weka is not installed")


@pytest.mark.parametrize("prune", [True, False], ids=["pruned", "unpruned"])
@pytest.mark.parametrize(
    "name", ["iris", "vote", "soybean", "labor", "credit_g", "breast_cancer", "glass"]
)
def test_predicts_as_j48_does(corpus, name, prune):
    data = mlbench.load(corpus / "arff" / f"weka_{name}.arff")
    nominal = {j: len(a.values) for j, a in enumerate(data.attributes) if a.kind == "nominal"}
    params = {"prune": prune, "categorical_features": nominal}
    for training in (slice(None), slice(None, None, 2)):
        X, y = data.X[training], data.y[training]
        problem = Problem(*X.shape, classes=len(np.unique(y)), total_weight=len(y))
        ours = mlbench.create("tree.c45", **params).fit(X, y)
        theirs = Weka().create("tree.c45", params, problem).fit(X, y)
        assert np.mean(ours.predict(data.X) == theirs.predict(data.X)) >= 0.99
        assert_allclose(ours.predict_proba(data.X), theirs.predict_proba(data.X), atol=1e-6)
