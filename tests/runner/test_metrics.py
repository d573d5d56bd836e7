import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from mlbench.data.prepared import Part
from mlbench.results.analysis.accuracy import tied_with_best
from mlbench.results.record import Sample
from mlbench.runner.child import scoring
from tests.results.made_up import case, result

RANDOM = np.random.default_rng(0)
Y = RANDOM.choice(3, 600, p=[0.8, 0.15, 0.05])
TEST = Part(None, Y, RANDOM.random(600))


def test_auc_and_balanced_error_are_scikit_learns():
    scores = np.round(np.random.default_rng(1).random((600, 3)) + 0.3 * np.eye(3)[Y], 1)
    scoring.score_ranking(sample := Sample(), scores, np.arange(3), TEST)
    areas = [roc_auc_score(k == Y, scores[:, k], sample_weight=TEST.weights) for k in range(3)]
    balanced = balanced_accuracy_score(Y, scores.argmax(axis=1), sample_weight=TEST.weights)
    assert (sample.auc, sample.balanced_error) == pytest.approx((np.mean(areas), 1 - balanced))


def test_the_jackknife_ties_like_models_and_parts_unlike_ones():
    def model(label, wrong, seed):
        predicted = (Y + (np.random.default_rng(seed).random(600) < wrong)) % 3
        metric = scoring.score_classes(sample := Sample(), predicted, TEST)["balanced_error"]
        figures = {"balanced_error": sample.balanced_error}
        figures["jackknife"] = scoring.jackknife(metric, TEST)
        return case(label, metric="balanced_error", sample=figures)

    tied = tied_with_best(result(model("a", 0.2, 1), model("b", 0.2, 2), model("c", 0.6, 3)))
    assert {label for _, label, _ in tied} == {"a", "b"}
