import csv

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import SVC

import mlbench
from mlbench.peers.registry import find_library


def test_reaches_libsvms_dual_objective_on_every_benchmark_file(corpus):
    with (corpus / "SOURCES.tsv").open(encoding="utf-8") as table:
        files = [row[0] for row in csv.reader(table, delimiter="\t") if "BENCH" in row[4]]
    assert files
    for file in files:
        data = mlbench.load(corpus / file)
        X = data.X if sparse.issparse(data.X) else np.nan_to_num(data.X)
        if sparse.issparse(X) and X.shape[1] < 200:
            X = X.toarray()  # LIBSVM's dense code is several times quicker
        ours, theirs = mlbench.create("svm.smo").fit(X, data.y), SVC().fit(X, data.y)
        expected = find_library("sklearn").outcome("svm.smo", {}, theirs, X, data.y, None)
        assert ours.objective_ == pytest.approx(expected.objective, rel=1e-3), file
