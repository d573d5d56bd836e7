import contextlib
import csv
from types import SimpleNamespace

import numpy as np
import pytest

from mlbench.data.dataset import Attribute, Notation
from mlbench.data.prepared import Origin
from mlbench.results.record import CaseResult, Measurement, Sample
from mlbench.runner.child.predicted import Predicted
from mlbench.runner.predictions.files import write_predictions
from mlbench.runner.predictions.spool import Spool
from mlbench.runner.predictions.table import PredictionTable
from mlbench.runner.protocol import Reply

TARGET = Attribute("y", "nominal", ("=1+1", "-1", 'a,"b"\nc'))
ROWS = np.arange(3)


@pytest.fixture
def written(tmp_path):
    def written(found, places=((0, None),), **keys):
        names = {"experiment": "@e", "label": "+l", "algorithm": "a:b", "library": "import"}
        case = CaseResult(dataset="d", params={}, **names, **keys)
        with contextlib.closing(Spool()) as spool:
            spool.origins["d"] = Origin(TARGET, [ROWS.astype(float)], (), ROWS[:0], Notation())
            for repeat, fold in places:
                case.add(one := Measurement(fit_seconds=1, sample=Sample(repeat=repeat, fold=fold)))
                spool.add(case, Reply(measurement=one, predictions=found.pack()))
            table = PredictionTable(spool, SimpleNamespace(rows=[case]))
            write_predictions(table.schema, table.batches(), tmp_path / "found.csv")
        with (tmp_path / "found.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    return written


def test_text_stays_text(written):
    lines = written(Predicted(ROWS, ROWS))
    assert [line["prediction"] for line in lines] == ["'=1+1", "-1", 'a,"b"\nc']
    assert (lines[0]["experiment"], lines[0]["case"]) == ("'@e", "'+l")


def test_weights_and_a_class_that_the_model_never_saw(written):
    found = Predicted(ROWS, ROWS, ROWS + 0.5, np.array([2, 0]), np.tile([0.25, 0.75], (3, 1)))
    line = written(found)[1]
    assert [line[f"p({label})"] for label in TARGET.values] == ["0.75", "0", "0.25"]
    assert line["weight"] == "1.5"


def test_only_whole_repeats_of_a_case_with_a_score_are_written(written):
    found, places = Predicted(ROWS, ROWS), [(0, 0), (0, 1), (1, 0)]
    assert {line["repeat"] for line in written(found, places, folds=2)} == {"0"}
    assert written(found, places, folds=2, status="failed") == []
