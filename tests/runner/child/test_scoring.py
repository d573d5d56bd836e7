import numpy as np
import pytest
from sklearn.metrics import log_loss

from mlbench.data.prepared import Part
from mlbench.results.record import Sample
from mlbench.runner.child.scoring import predicted_classes, score_probabilities

TEST = Part(None, np.array([0, 2, 2]), np.array([1.0, 1.0, 2.0]))


def test_scores_are_weighted_and_follow_the_models_classes():
    sample, probabilities = Sample(), [[0.9, 0.1], [0.3, 0.7], [0.6, 0.4]]
    score_probabilities(sample, probabilities, np.array([0, 2]), TEST)
    expected = log_loss(TEST.y, probabilities, sample_weight=TEST.weights)
    assert (sample.log_loss, sample.error) == (pytest.approx(expected), 0.5)


@pytest.mark.parametrize(
    "predicted", [[0, 2], [0.5, 1, 1], ["a", "b", "c"], [0, np.nan, 1], [0, 1, 3]]
)
def test_predictions_that_are_not_classes_are_refused(predicted):
    with pytest.raises(ValueError, match="predict"):
        predicted_classes(predicted, np.array([0, 2, 5]), rows=3)
