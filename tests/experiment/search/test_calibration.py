import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax

from mlbench.experiment.search.blending import blend_weights
from mlbench.experiment.search.calibration import fit_calibration, probabilities
from mlbench.experiment.search.judging import Judge
from mlbench.metrics.registry import METRICS
from mlbench.tasks.registry import find_task


def evidence_and_truth(classes, signal, rows=600):
    rng = np.random.default_rng(0)
    truth = rng.choice(classes, rows, p=np.arange(1, classes + 1) / sum(range(classes + 1)))
    return rng.normal(size=(classes, rows)) + signal * np.eye(classes)[truth].T, truth


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("unit", [1e-2, 1, 1e3])
def test_calibration_reaches_a_plain_solvers_optimum(classes, unit):
    evidence, truth = evidence_and_truth(classes, 1.5)
    weights = np.resize([0.5, 1.5], len(truth))
    doubt = 1 / (len(truth) + 1)
    wanted = (1 - doubt) * np.eye(classes)[truth].T + doubt / classes

    def loss(point):
        logs = log_softmax(point[0] * evidence + point[1:, None], axis=0)
        return -(weights * wanted * logs).sum() + np.square(point[1:]).sum() / 2

    slope, biases = fit_calibration(unit * evidence, truth, weights)
    least = minimize(loss, np.zeros(classes + 1)).fun
    assert loss(np.append(slope * unit, biases)) == pytest.approx(least, rel=2e-4)


def test_a_model_that_is_worse_than_chance_is_ignored_and_a_perfect_one_is_not_certain():
    evidence, truth = evidence_and_truth(2, -1)
    found = probabilities(evidence, *fit_calibration(evidence, truth, np.ones(len(truth))))
    np.testing.assert_allclose(found[1], truth.mean(), atol=0.01)
    perfect = 50.0 * np.eye(2)[truth].T
    found = probabilities(perfect, *fit_calibration(perfect, truth, np.ones(len(truth))))
    assert 1e-4 < found.min() < 1e-2


def test_thresholds_favour_a_rare_class_only_where_the_metric_does():
    rng = np.random.default_rng(0)
    truth = (rng.random(4000) < 0.05).astype(np.intp)
    scores = rng.normal(size=len(truth)) + 1.5 * truth

    def judged(metric, balances=False):
        judge = Judge(find_task("classify"), METRICS[metric], truth, np.ones(4000), 2, balances)
        return judge.judge(np.stack([-scores, scores]), 0)

    assert judged("error").calibration.factors is None
    assert judged("balanced_error", True).score < 0.26
    common, rare = judged("macro_f1").calibration.factors
    assert rare > common


def test_a_blend_takes_models_that_err_differently_as_far_as_it_can_afford():
    errors = np.random.default_rng(0).normal(size=(4, 5000)) * np.array([[1], [1.05], [1.1], [9]])

    def weights(costs, most):
        return blend_weights(errors, lambda some: np.square(some).mean(axis=1), costs, most)

    np.testing.assert_allclose(weights(np.ones(4), np.inf), [0.37, 0.33, 0.3, 0], atol=0.06)
    assert np.flatnonzero(weights(np.array([1, 5, 1, 1]), 2)).tolist() == [0, 2]
    assert weights(np.full(4, 3), 2).tolist() == [1, 0, 0, 0]
