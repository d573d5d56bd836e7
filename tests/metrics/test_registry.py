"""What every metric gets from its one entry."""

import pytest

from mlbench.errors import InputError
from mlbench.metrics.registry import METRIC_NAMES, METRICS, find_metric
from mlbench.results import storage
from mlbench.results.analysis.recommendation import recommend
from mlbench.results.gate.comparison import compare_results
from mlbench.results.gate.rules import Rules
from tests.results.made_up import case, result


def scoring(name, loss, label="model"):
    metric = METRICS[name]
    return case(label, metric=metric.loss_name, sample={name: metric.loss(loss), "test_rows": 1000})


@pytest.mark.parametrize("name", METRIC_NAMES)
def test_it_is_stored_recommended_and_judged_in_its_own_direction(name, tmp_path):
    storage.save(result(scoring(name, 0.2, "worse"), scoring(name, 0.1)), tmp_path / "run.json")
    assert recommend(storage.load(tmp_path / "run.json"))[0].best.label == "model"

    good, bad = (result(scoring(name, loss)) for loss in (0.1, 0.2))
    rules = Rules(ignore_times=True)
    assert compare_results(good, bad, rules).exit_code() == 1
    assert compare_results(bad, good, rules).exit_code() == 0


def test_names_are_read_as_people_type_them():
    typed = ["Macro-F1", "average precision", "roc_auc"]
    assert [find_metric(name).name for name in typed] == ["macro_f1", "average_precision", "auc"]
    with pytest.raises(InputError, match="Did you mean 'macro_f1'"):
        find_metric("macrof1")
