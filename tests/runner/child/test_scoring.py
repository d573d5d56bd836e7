import numpy as np
import pytest
from sklearn import metrics

from mlbench.data.prepared import Part
from mlbench.metrics.registry import METRICS
from mlbench.peers.library import Unsupported
from mlbench.results.analysis.accuracy import tied_with_best
from mlbench.results.record import Sample
from mlbench.runner.child import scoring
from mlbench.tasks.registry import find_task
from tests.results.made_up import case, result

RANDOM = np.random.default_rng(0)
Y = RANDOM.choice(3, 600, p=[0.8, 0.15, 0.05])
TEST = Part(None, Y, RANDOM.random(600))
SCORES = np.round(RANDOM.random((600, 3)) + 0.3 * np.eye(3)[Y], 1)


def scored(name, answers, test=TEST, classes=(0, 1, 2)):
    task, metric, sample = find_task("classify"), METRICS[name], Sample()
    predicted, scorer = task.read_answers(answers, None, np.array(classes), test.y, metric)
    scoring.enter_scores(sample, task, metric, predicted, scorer, test)
    sample.jackknife = scoring.jackknife(task, metric, scorer, test)
    return sample


def test_scores_are_weighted_and_follow_the_models_classes():
    test = Part(None, np.array([0, 2, 2]), np.array([1.0, 1.0, 2.0]))
    probabilities = [[0.9, 0.1], [0.3, 0.7], [0.6, 0.4]]
    sample = scored("log_loss", probabilities, test, classes=[0, 2])
    expected = metrics.log_loss(test.y, probabilities, sample_weight=test.weights)
    assert (sample.log_loss, sample.error) == (pytest.approx(expected), 0.5)


@pytest.mark.parametrize(
    "predicted", [[0, 2], [0.5, 1, 1], ["a", "b", "c"], [0, np.nan, 1], [0, 1, 3]]
)
def test_predictions_that_are_not_classes_are_refused(predicted):
    with pytest.raises(ValueError, match="predict"):
        scored("error", predicted, Part(None, np.array([0, 2, 2])), classes=[0, 2, 5])


def test_auc_and_balanced_error_are_scikit_learns():
    sample, weights = scored("auc", SCORES), {"sample_weight": TEST.weights}
    areas = [metrics.roc_auc_score(k == Y, SCORES[:, k], **weights) for k in range(3)]
    balanced = metrics.balanced_accuracy_score(Y, SCORES.argmax(axis=1), **weights)
    assert (sample.auc, sample.balanced_error) == pytest.approx((np.mean(areas), 1 - balanced))


def test_macro_f1_and_average_precision_are_scikit_learns():
    weights, predicted = {"sample_weight": TEST.weights}, SCORES.argmax(axis=1)
    f1 = metrics.f1_score(Y, predicted, average="macro", **weights)
    precision = metrics.average_precision_score(Y, SCORES, **weights)
    assert scored("macro_f1", predicted).macro_f1 == pytest.approx(f1)
    assert scored("average_precision", SCORES).average_precision == pytest.approx(precision)


@pytest.mark.parametrize("rare", [0, 1])
def test_of_two_classes_average_precision_is_the_rarer_ones(rare):
    test, scores = Part(None, np.where(Y == 2, rare, 1 - rare)), SCORES[:, 2] * (2 * rare - 1)
    found = scored("average_precision", scores, test, classes=[0, 1]).average_precision
    assert found == pytest.approx(metrics.average_precision_score(Y == 2, SCORES[:, 2]))


def test_rows_of_one_class_have_no_auc():
    with pytest.raises(Unsupported, match="one class only"):
        scored("auc", SCORES, Part(None, np.ones(600, int)))


def test_the_jackknife_ties_like_models_and_parts_unlike_ones():
    def model(label, wrong, seed):
        sample = scored(
            "balanced_error", (Y + (np.random.default_rng(seed).random(600) < wrong)) % 3
        )
        figures = {"balanced_error": sample.balanced_error, "jackknife": sample.jackknife}
        return case(label, metric="balanced_error", sample=figures)

    tied = tied_with_best(result(model("a", 0.2, 1), model("b", 0.2, 2), model("c", 0.6, 3)))
    assert {label for _, label, _ in tied} == {"a", "b"}
